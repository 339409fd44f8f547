// sin, cos and atan2, for scalars and packs.
#pragma once

#include <cohort/core/numerics/elementary/coefficients.hpp>
#include <cohort/core/numerics/elementary/floating_point.hpp>

#include <numbers>

namespace cohort::detail::elementary {

enum class Wave { sine, cosine };

/// An angle within pi / 2 of zero, whose sine is the result but for its sign.
template <class D>
struct ReducedAngle {
  Sum<D> angle;
  D half_turns;  ///< How many were taken off, plus `rounder`. The lowest bit gives the sign.
};

/// The zero of the wave that is nearest to `angle * per_pi`, in units of pi. Also sets
/// `half_turns`.
template <Wave W, class D>
COHORT_ALWAYS_INLINE D nearest_zero(D angle, double per_pi, D& half_turns) {
  if constexpr (W == Wave::sine) {
    half_turns = fused(angle, per_pi, rounder<D>);
    return half_turns - rounder<D>;
  } else {
    half_turns = fused(angle, per_pi, 0.5) + rounder<D>;
    return (half_turns - rounder<D>)-0.5;
  }
}

/// Cody and Waite's reduction, for |x| below 2^23. A float's angle needs no low part.
template <Wave W, bool Single, class D>
COHORT_ALWAYS_INLINE ReducedAngle<D> reduce_small(D x) {
  D half_turns;
  const D n = nearest_zero<W>(x, std::numbers::inv_pi, half_turns);
  const D first = fused(n, -pi_parts[0], x);
  if constexpr (Single) return {{fused(n, -(pi_parts[1] + pi_parts[2]), first), D{}}, half_turns};
  Sum<D> angle = fused_sum(n, -pi_parts[1], first);
  angle.low = fused(n, -pi_parts[2], angle.low);
  // `first` is exact, unless it is a small x and pi / 2.
  if constexpr (W == Wave::cosine) angle.low += x - fused(n, pi_parts[0], first);
  return {angle, half_turns};
}

/// `x` minus the nearest multiple of `unit`, a power of two.
template <class D>
COHORT_ALWAYS_INLINE D wrapped(D x, double unit = 1) {
  return x - ((x + rounder<D> * unit) - rounder<D> * unit);
}

/// Payne and Hanek's reduction, for |x| from 2^20 on: x is an integer of at most 69 bits times a
/// power of two, and a table holds the fraction of a turn that each such power makes.
template <Wave W, bool Single, class D>
COHORT_ALWAYS_INLINE ReducedAngle<D> reduce_large(D x) {
  const Bits<D> row = ((bits(x) - bits_of<D>(0x1p20)) >> (fraction_bits<D> + 4)) & 63;
  const D count = scale_normal(x, reinterpret<Integers<D>>(32 - (row << 4)));
  const Sum<D> first = exact_product(count, look_up<turn_table>(row, 0));
  const Sum<D> second = exact_product(count, look_up<turn_table>(row, 1));
  const D leading = wrapped(wrapped(first.high, 0x1p48)) + wrapped(first.low);
  D half_turns;
  const D zero = nearest_zero<W>(leading + second.high, 2, half_turns) * 0.5;
  if constexpr (Single) {
    const Sum<D> offset = ordered_sum(-zero, second.high);
    const D rest = fused(count, look_up<turn_table>(row, 2), second.low) + offset.low;
    const D turns = (leading + offset.high) + rest;
    return {{turns * (2 * pi_parts[0]), D{}}, half_turns};
  }

  const Sum<D> third = exact_product(count, look_up<turn_table>(row, 2));
  const Sum<D> coarse = exact_sum(leading, second.high);
  const Sum<D> middle = exact_sum(coarse.low, second.low);
  const Sum<D> fine = exact_sum(middle.high, third.high);
  const Sum<D> offset = exact_sum(coarse.high, -zero);
  const Sum<D> turns = exact_sum(offset.high, fine.high);
  const D rest = fused(count, look_up<turn_table>(row, 3), middle.low + fine.low + third.low) +
                 (offset.low + turns.low);
  Sum<D> angle = exact_product(turns.high, spread<D>(2 * pi_parts[0]));
  angle.low =
      fused(turns.high, 2 * (pi_parts[1] + pi_parts[2]), fused(rest, 2 * pi_parts[0], angle.low));
  return {angle, half_turns};
}

/// The sine of an angle within pi / 2 of zero.
template <bool Single, class D>
COHORT_ALWAYS_INLINE D reduced_sine(Sum<D> angle) {
  const D r = angle.high;
  const Sum<D> square = exact_product(r, r);
  const Sum<D> cube = exact_product(r, square.high);
  const D z = square.high;
  if constexpr (Single) return fused(cube.high, polynomial(z, Coefficients<float>::sin), r);

  // The cubic term is over half of the result, so its rounding errors are carried along.
  constexpr auto& terms = Coefficients<double>::sin;
  const Sum<D> cubic = fused_sum(cube.high, terms[0], r);
  const D cosine = fused(z, fused(z, 0.0385, -0.5), 1);  // Rough, for it only scales the low part.
  const D cube_low = fused(r, square.low, cube.low);
  const D low = fused(angle.low, cosine, fused(cube_low, fused(z, 0.012, terms[0]), cubic.low));
  return cubic.high + fused(cube.high * z, careful_polynomial<1>(z, terms), low);
}

template <Wave W, class V>
COHORT_ALWAYS_INLINE V wave(V x) {
  if constexpr (!fits_as_doubles<V>) {
    return by_halves<wave<W, Half<V>>>(x);
  } else {
    using D = Doubles<V>;
    constexpr Word<V> tiny = bits_of<V>(0x1p-30);
    const Bits<V> size = magnitude_bits(x);
    const bool unusual = rarely_any(outside(size, tiny, bits_of<V>(0x1p23)));
    const D a = convert<D>(moderated_if(unusual, x, tiny, infinity_bits<V> - 1));

    constexpr Word<D> large = bits_of<D>(0x1p23);
    auto reduced = reduce_small<W, is_single<V>>(moderated_if(unusual, a, 0, large));
    if (const auto is_large = magnitude_bits(a) >= large; unusual && any(is_large)) {
      const auto other = reduce_large<W, is_single<V>>(select<D>(is_large, a, 0x1p23));
      reduced = {{select<D>(is_large, other.angle.high, reduced.angle.high),
                  select<D>(is_large, other.angle.low, reduced.angle.low)},
                 select<D>(is_large, other.half_turns, reduced.half_turns)};
    }
    const D sign = reinterpret<D>(bits(reduced.half_turns) << 63 | one_bits<D>);
    V result = convert<V>(reduced_sine<is_single<V>>(reduced.angle) * sign);
    if (unusual) {
      result = select<V>(size < tiny, W == Wave::sine ? x : spread<V>(1), result);
      result = select<V>(size >= infinity_bits<V>, as_nan(x), result);
    }
    return result;
  }
}

template <class V>
COHORT_ALWAYS_INLINE V sin(V x) {
  return wave<Wave::sine>(x);
}
template <class V>
COHORT_ALWAYS_INLINE V cos(V x) {
  return wave<Wave::cosine>(x);
}

/// Splits a coordinate, giving infinity and zero exponents beyond those of any other number.
template <class V>
COHORT_ALWAYS_INLINE Scaled<V> split_coordinate(V x, int exponent_of_zero) {
  const Bits<V> size = magnitude_bits(x);
  if (!rarely_any(is_not_positive_normal(reinterpret<V>(size))))
    return split_normal<V>(size, one_bits<V>);
  const Scaled<V> parts = split(x, one_bits<V>);
  const auto exponent = select<Integers<V>>(size == 0, exponent_of_zero, parts.exponent);
  return {parts.mantissa, select<Integers<V>>(size >= infinity_bits<V>, 5000, exponent)};
}

/// A multiple of pi / 4, plus or minus the arctangent of a ratio of at most 1/2.
template <class V>
COHORT_ALWAYS_INLINE V atan2(V y, V x) {
  using Terms = Coefficients<Element<V>>;
  // Of two zeros, x counts as the larger. Past `far` binades the result is constant or linear.
  const Scaled<V> rise = split_coordinate(y, -10000), run = split_coordinate(x, -5000);
  constexpr int far = is_single<V> ? 29 : 60;
  const Integers<V> gap = rise.exponent - run.exponent;
  const Bits<V> rise_bits = bits(scale_normal(rise.mantissa, clamp(gap, -far, far)));
  const auto steep = rise_bits > bits(run.mantissa);
  const V small = select<V>(steep, run.mantissa, reinterpret<V>(rise_bits));
  const V large = select<V>(steep, reinterpret<V>(rise_bits), run.mantissa);

  // atan(small / large) = pi / 4 + atan((small - large) / (small + large)).
  const auto diagonal = bits(small + small) > bits(large);
  V quarters = select<V>(diagonal, 1, 0);
  const V dividend = fused(quarters, -large, small);
  const Sum<V> divisor = fused_sum(quarters, small, large);
  quarters = select<V>(steep, 2 - quarters, quarters);
  quarters = select<V>(is_negative(x), 4 - quarters, quarters);
  const V numerator = times_sign(dividend, select<Bits<V>>(steep, ~bits(x), bits(x)));

  const V t = numerator / divisor.high;
  const V t_low = fused(-t, divisor.low, fused(-t, divisor.high, numerator)) / divisor.high;
  const V z = t * t;
  const V high = fused(quarters, Terms::quarter_pi[0], t);
  const V low =
      fused(quarters, Terms::quarter_pi[1], fused(quarters, Terms::quarter_pi[0], -high) + t);
  V result =
      high + fused(t * z, careful_polynomial(z, Terms::atan), fused(t_low, fused(z, -0.8, 1), low));

  if (const auto flat = gap < -far && !is_negative(x); rarely_any(flat)) {
    result = select<V>(flat, scale(result, gap + far), result);
  }
  return keep_nan(y, keep_nan(x, times_sign(result, bits(y))));
}

}  // namespace cohort::detail::elementary
