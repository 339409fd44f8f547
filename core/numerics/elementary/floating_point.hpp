// Taking floating-point numbers apart and putting them together, and arithmetic beyond their
// precision, for scalars and packs alike.
#pragma once

#include <cohort/core/numerics/elementary/packs.hpp>

namespace cohort::detail::elementary {

template <class V>
inline constexpr int fraction_bits = std::numeric_limits<Element<V>>::digits - 1;
template <class V>
inline constexpr int exponent_bias = std::numeric_limits<Element<V>>::max_exponent - 1;

/// The bits of a constant. Those of positive numbers are ordered as the numbers are.
template <class V>
consteval Word<V> bits_of(double x) {
  return __builtin_bit_cast(Word<V>, static_cast<Element<V>>(x));
}
template <class V>
inline constexpr Word<V> sign_bit = bits_of<V>(-0.0);
template <class V>
inline constexpr Word<V> one_bits = bits_of<V>(1);
template <class V>
inline constexpr Word<V> infinity_bits = bits_of<V>(std::numeric_limits<double>::infinity());
template <class V>
inline constexpr Word<V> nan_bits = infinity_bits<V> | Word<V>{1} << (fraction_bits<V> - 1);
template <class V>
inline constexpr Word<V> least_normal_bits = Word<V>{1} << fraction_bits<V>;
template <class V>
inline constexpr Word<V> fraction_mask = least_normal_bits<V> - 1;

template <class V>
COHORT_ALWAYS_INLINE Bits<V> magnitude_bits(V x) {
  return bits(x) & ~sign_bit<V>;
}
template <class V>
COHORT_ALWAYS_INLINE auto is_negative(V x) {
  return reinterpret<Integers<V>>(x) < 0;
}
template <class V>
COHORT_ALWAYS_INLINE auto is_nan(V x) {
  return magnitude_bits(x) > infinity_bits<V>;
}
/// Whether `x` is below `low`, or not below `high`.
template <class B>
COHORT_ALWAYS_INLINE auto outside(B x, Word<B> low, Word<B> high) {
  // One comparison, and a signed one, for AVX2 has no other.
  constexpr Word<B> top = ~(~Word<B>{} >> 1);
  return reinterpret<Integers<B>>(x + (top - low)) >
         reinterpret<Integers<Word<B>>>(top + high - low - 1);
}

/// `x`, negated where the sign bit of `source` is set.
template <class V>
COHORT_ALWAYS_INLINE V times_sign(V x, Bits<V> source) {
  return reinterpret<V>(bits(x) ^ (source & sign_bit<V>));
}
/// A quiet NaN with the payload of `x`.
template <class V>
COHORT_ALWAYS_INLINE V as_nan(V x) {
  return reinterpret<V>(bits(x) | nan_bits<V>);
}
template <class V>
COHORT_ALWAYS_INLINE V keep_nan(V argument, V result) {
  return select<V>(is_nan(argument), as_nan(argument), result);
}
/// `x` with its magnitude limited to the bits `high`, and zero if it is below the bits `low`.
template <class V>
COHORT_ALWAYS_INLINE V moderated(V x, Word<V> low, Word<V> high) {
  const auto size = magnitude_bits(x);
  const auto limited = select<Bits<V>>(size < low, 0, clamp(size, 0, high));
  return times_sign(reinterpret<V>(limited), bits(x));
}

/// The same, where only an unusual `x` can lie outside. Given a choice of two values, clang may
/// compute with both, and the one that was not moderated would raise exceptions.
template <class V>
COHORT_ALWAYS_INLINE V moderated_if([[maybe_unused]] bool unusual, V x, Word<V> low, Word<V> high) {
#if !defined(__clang__)
  if (!unusual) return x;
#endif
  return moderated(x, low, high);
}

/// Adding this to a number rounds it to an integer, which the low bits of the sum then hold.
template <class V>
inline constexpr Element<V> rounder = 3 * (Word<V>{1} << (fraction_bits<V> - 1));

template <class V>
COHORT_ALWAYS_INLINE Integers<V> rounded_integer(V sum_with_rounder) {
  return reinterpret<Integers<V>>(bits(sum_with_rounder) - bits_of<V>(rounder<V>));
}
/// Converts a small integer. Before AVX-512, x86 has no instruction for that on 64-bit lanes.
template <class V>
COHORT_ALWAYS_INLINE V to_real(Integers<V> n) {
  if constexpr (is_single<V> || width<V> == 1) {
    return convert<V>(n);
  } else {
    return reinterpret<V>(bits(n) + bits_of<V>(rounder<V>)) - rounder<V>;
  }
}

/// x * 2^n, where x and the result are normal numbers.
template <class V>
COHORT_ALWAYS_INLINE V scale_normal(V x, Integers<V> n) {
  return reinterpret<V>(bits(x) + (bits(n) << fraction_bits<V>));
}
/// The same where 2^n is normal too. A scalar then stays in its register, which is quicker. clang
/// would compute the product even for lanes in which it overflows.
template <class V>
COHORT_ALWAYS_INLINE V scale_result(V x, Integers<V> n) {
#if !defined(__clang__)
  if constexpr (width<V> == 1) return x * scale_normal(V{1}, n);
#endif
  return scale_normal(x, n);
}
/// x * 2^n for x between 2^-64 and 2, where the result may be infinite, subnormal or zero.
template <class V>
COHORT_ALWAYS_INLINE V scale(V x, Integers<V> n) {
  const auto exponent = reinterpret<Integers<V>>(bits(x) >> fraction_bits<V>) + n;
  // Numbers between 1 and 2 are spaced as subnormals are, so this sum rounds as one.
  const V lifted = scale_normal(x, clamp(n + (exponent_bias<V> - 1), -60, 64)) + 1;
  const V finite =
      select<V>(exponent > 0, scale_normal(x, n), reinterpret<V>(bits(lifted) - one_bits<V>));
  return select<V>(exponent > 2 * exponent_bias<V>, reinterpret<Element<V>>(infinity_bits<V>),
                   finite);
}

/// The number mantissa * 2^exponent.
template <class V>
struct Scaled {
  V mantissa;
  Integers<V> exponent;
};

/// Splits a positive normal number so that its mantissa is from the bits `least` to twice that.
template <class V>
COHORT_ALWAYS_INLINE Scaled<V> split_normal(Bits<V> x, Word<V> least) {
  const Bits<V> shifted = x + (one_bits<V> - least);
  return {reinterpret<V>((shifted & fraction_mask<V>)+least),
          reinterpret<Integers<V>>(shifted >> fraction_bits<V>) - exponent_bias<V>};
}
/// Splits the magnitude of any number. Zeros, infinities and NaNs give a harmless mantissa.
template <class V>
COHORT_ALWAYS_INLINE Scaled<V> split(V x, Word<V> least) {
  const Bits<V> size = magnitude_bits(x);
  const auto field = reinterpret<Integers<V>>(size >> fraction_bits<V>);
  // A subnormal number lacks the leading 1, and counts as having the least normal exponent.
  const V with_one = reinterpret<V>((size & fraction_mask<V>) | one_bits<V>);
  auto parts = split_normal<V>(bits(with_one - select<V>(field == 0, 1, 0)), least);
  parts.exponent += clamp(field, 1, 2 * exponent_bias<V> + 1) - exponent_bias<V>;
  return parts;
}
template <class V>
COHORT_ALWAYS_INLINE auto is_not_positive_normal(V x) {
  return outside(bits(x), least_normal_bits<V>, infinity_bits<V>);
}

/// The number high + low, which holds more bits than one V.
template <class V>
struct Sum {
  V high, low;
};

/// a + b exactly, if `a` is the larger or is a multiple of the last bit of `b`.
template <class V>
COHORT_ALWAYS_INLINE Sum<V> ordered_sum(V a, V b) {
  const V high = a + b;
  return {high, (a - high) + b};
}
/// a + b exactly.
template <class V>
COHORT_ALWAYS_INLINE Sum<V> exact_sum(V a, V b) {
  const V high = a + b;
  const V b_part = high - a;
  return {high, (a - (high - b_part)) + (b - b_part)};
}
/// a * b exactly.
template <class V>
COHORT_ALWAYS_INLINE Sum<V> exact_product(V a, V b) {
  const V high = a * b;
  return {high, fused(a, b, -high)};
}
/// a * b + c, with its rounding error. The product may not be much larger than `c`.
template <class V, class B>
COHORT_ALWAYS_INLINE Sum<V> fused_sum(V a, B b, V c) {
  const V high = fused(a, b, c);
  return {high, fused(a, b, c - high)};
}

/// The terms from `First` on, lowest first. They are taken in pairs, which halves the chain of
/// operations that wait for each other.
template <std::size_t First = 0, class V, class T, std::size_t Count>
COHORT_ALWAYS_INLINE V polynomial(V x, const T (&terms)[Count]) {
  if constexpr (First + 1 == Count) {
    return spread<V>(terms[First]);
  } else if constexpr (First + 2 == Count) {
    return fused(x, terms[First + 1], terms[First]);
  } else {
    return fused(x * x, polynomial<First + 2>(x, terms), fused(x, terms[First + 1], terms[First]));
  }
}
/// The same, with only one rounding at the size of the lowest term.
template <std::size_t First = 0, class V, class T, std::size_t Count>
COHORT_ALWAYS_INLINE V careful_polynomial(V x, const T (&terms)[Count]) {
  return fused(x, polynomial<First + 1>(x, terms), terms[First]);
}

}  // namespace cohort::detail::elementary
