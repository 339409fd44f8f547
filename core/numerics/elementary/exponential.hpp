// exp, log, and the functions of their family, for scalars and packs.
#pragma once

#include <cohort/core/numerics/elementary/coefficients.hpp>
#include <cohort/core/numerics/elementary/floating_point.hpp>

#include <numbers>

namespace cohort::detail::elementary {

template <class V>
using Terms = Coefficients<Element<V>>;

/// Below `exp_normal_limit` in magnitude an exponential is a normal number. From `exp_limit` on it
/// is infinite or zero.
template <class V>
inline constexpr double exp_normal_limit = is_single<V> ? 86.5 : 707.5;
template <class V>
inline constexpr double exp_limit = is_single<V> ? 110 : 750;

/// exp(x + tail), as 2^n exp(r) with r = x + tail - n log 2. The tail, if any, is below 0.012.
template <class V, class... Tail>
COHORT_ALWAYS_INLINE Scaled<V> exp_parts(V x, Tail... tail) {
  const V sum = fused(x, std::numbers::log2e, rounder<V>);
  const V n = sum - rounder<V>;
  const V r_high = fused(n, -Terms<V>::ln2[0], x);
  const V r = fused(n, -Terms<V>::ln2[1], (r_high + ... + tail));
  const Sum<V> linear = ordered_sum(spread<V>(1), r_high);
  const V low = fused(n, -Terms<V>::ln2[1], (linear.low + ... + tail));
  return {linear.high + fused(r * r, polynomial(r, Terms<V>::exp), low), rounded_integer(sum)};
}
/// exp(x) for an x that needs no care.
template <class V>
COHORT_ALWAYS_INLINE V exp_normal(V x) {
  const Scaled<V> parts = exp_parts(x);
  return scale_result(parts.mantissa, parts.exponent);
}

template <class V>
COHORT_ALWAYS_INLINE V exp(V x) {
  constexpr Word<V> tiny = bits_of<V>(0x1p-60);
  const bool unusual =
      rarely_any(outside(magnitude_bits(x), tiny, bits_of<V>(exp_normal_limit<V>)));
  const Scaled<V> parts = exp_parts(moderated_if(unusual, x, tiny, bits_of<V>(exp_limit<V>)));
  if (unusual) return keep_nan(x, scale(parts.mantissa, parts.exponent));
  return scale_result(parts.mantissa, parts.exponent);
}

/// With x = 2^k (1 + f) and s = f / (2 + f), log x = k log 2 + f - s (f - s^2 P(s^2)).
template <class V>
COHORT_ALWAYS_INLINE V log(V x) {
  constexpr Word<V> least = bits_of<V>(std::numbers::sqrt2 / 2);
  const bool unusual = rarely_any(is_not_positive_normal(x));
  const Scaled<V> parts = unusual ? split(x, least) : split_normal<V>(bits(x), least);
  const V k = to_real<V>(parts.exponent);
  const V f = parts.mantissa - 1;
  const V s = f / (parts.mantissa + 1);
  const V z = s * s;
  const V high = fused(k, Terms<V>::ln2[0], f);
  const V low = fused(k, Terms<V>::ln2[1], fused(k, Terms<V>::ln2[0], -high) + f);
  V result = high + fused(s, fused(z, polynomial(z, Terms<V>::log), -f), low);
  if (unusual) {
    result = select<V>(bits(x) == infinity_bits<V>, x, result);
    result = select<V>(bits(x) > infinity_bits<V>, as_nan(x), result);
    result = select<V>(magnitude_bits(x) == 0, -reinterpret<Element<V>>(infinity_bits<V>), result);
  }
  return result;
}

/// The least mantissa of `log_table`, and the shift that turns a mantissa's bits into its row.
template <class V>
inline constexpr Word<V> log_table_start = bits_of<V>(1 - 75.5 / 256);
template <class V>
inline constexpr int log_table_shift = fraction_bits<V> - 7;

/// y log x, with enough bits that its exponential is right: 68 for doubles and 33 for floats.
template <class V, class D = Doubles<V>>
COHORT_ALWAYS_INLINE Sum<D> log_of_power(Scaled<V> x, D y) {
  const Bits<V> row = (bits(x.mantissa) - log_table_start<V>) >> log_table_shift<V>;
  const D r = fused(convert<D>(x.mantissa), look_up<log_table>(row, 0), -1);  // Exact.
  const D square = r * r;
  const D series = polynomial(r, Terms<V>::log1p);
  if constexpr (is_single<V>) {
    const D base = fused(convert<D>(x.exponent), std::numbers::ln2, look_up<log_table>(row, 1));
    return {y * fused(square, fused(r, series, -0.5), base + r), D{}};
  } else {
    const D k = to_real<D>(x.exponent);
    const Sum<D> linear = ordered_sum(fused(k, Terms<D>::ln2[0], look_up<log_table>(row, 1)), r);
    const Sum<D> quadratic = fused_sum(r, r * -0.5, linear.high);
    const D base_low = fused(k, Terms<D>::ln2[1], look_up<log_table>(row, 2));
    const D low = fused(r * square, series, (base_low + linear.low) + quadratic.low);
    const Sum<D> product = exact_product(y, quadratic.high);
    return {product.high, fused(y, low, product.low)};
  }
}

/// The exponential of a logarithm from `log_of_power`.
template <class V, class D>
COHORT_ALWAYS_INLINE Scaled<V> power_parts(Sum<D> t) {
  if constexpr (is_single<V>) {
    const D sum = fused(t.high, std::numbers::log2e, rounder<D>);
    const D r = fused(sum - rounder<D>, -std::numbers::ln2, t.high);
    return {convert<V>(fused(r * r, polynomial(r, Terms<V>::exp), r + 1)),
            convert<Integers<V>>(rounded_integer(sum))};
  } else {
    return exp_parts(t.high, t.low);
  }
}

/// Turns |x|^y, as computed for a finite x other than zero, into what C specifies for any x and y.
/// `moderate_y` is y limited to 2^64, and zero if y is tiny.
template <class V>
COHORT_ALWAYS_INLINE V special_power(V x, V y, V moderate_y, V result) {
  constexpr Element<V> first_without_fraction = least_normal_bits<V>;
  const Bits<V> x_size = magnitude_bits(x), y_size = magnitude_bits(y);
  const V size = reinterpret<V>(magnitude_bits(moderate_y));
  const V shift = select<V>(y_size < bits_of<V>(first_without_fraction), first_without_fraction, 0);
  const V sum = size + shift;
  const auto whole = bits(sum - shift) == bits(size) && y_size >= one_bits<V>;
  const auto odd = whole && (bits(sum) & 1) != 0 && y_size < bits_of<V>(2 * first_without_fraction);

  const auto extreme = outside(x_size, 1, infinity_bits<V>);
  const auto grows = (x_size == 0) == is_negative(y);
  result = select<V>(extreme, reinterpret<V>(select<Bits<V>>(grows, infinity_bits<V>, 0)), result);
  result = select<V>(odd, times_sign(result, bits(x)), result);
  result = select<V>(is_negative(x) && !whole && !extreme, as_nan(V{}), result);
  return select<V>(y_size == 0 || bits(x) == one_bits<V>, 1, keep_nan(x, keep_nan(y, result)));
}

template <class V>
COHORT_ALWAYS_INLINE V pow(V x, V y) {
  if constexpr (!fits_as_doubles<V>) {
    return by_halves<pow<Half<V>>>(x, y);
  } else {
    using D = Doubles<V>;
    constexpr Word<V> tiny = bits_of<V>(0x1p-66), huge = bits_of<V>(0x1p64);
    const bool unusual =
        rarely_any(is_not_positive_normal(x) || outside(magnitude_bits(y), tiny, huge));
    const V moderate_y = moderated_if(unusual, y, tiny, huge);
    Sum<D> t = log_of_power(
        unusual ? split(x, log_table_start<V>) : split_normal<V>(bits(x), log_table_start<V>),
        convert<D>(moderate_y));

    const bool extreme = rarely_any(magnitude_bits(t.high) >= bits_of<D>(exp_normal_limit<V>));
    if (extreme) {
      constexpr Word<D> limit = bits_of<D>(exp_limit<V>);
      t = {moderated(t.high, 0, limit), select<D>(magnitude_bits(t.high) < limit, t.low, 0)};
    }
    const Scaled<V> parts = power_parts<V>(t);
    const V result = extreme ? scale(parts.mantissa, parts.exponent)
                             : scale_result(parts.mantissa, parts.exponent);
    return unusual ? special_power(x, y, moderate_y, result) : result;
  }
}

/// A polynomial near zero, and 1 - 2 / (exp 2x + 1) beyond.
template <class V>
COHORT_ALWAYS_INLINE V tanh(V x) {
  constexpr Word<V> tiny = bits_of<V>(is_single<V> ? 0x1p-13 : 0x1p-28);
  const Bits<V> size = magnitude_bits(x);
  const V a = reinterpret<V>(clamp(size, tiny, bits_of<V>(20)));
  // A test of `size` would let clang drop the clamp from a branch, and then run it in every lane.
  const auto near = a < Element<V>{0.5625};
  V result = a;
  if (any(near)) {
    const V z = a * a;
    result = fused(a * z, careful_polynomial(z, Terms<V>::tanh), a);
  }
  if (any(!near)) {
    const Sum<V> divisor = ordered_sum(exp_normal(a + a), spread<V>(1));
    const V q = 1 / divisor.high;
    const V q_error = fused(q, divisor.low, fused(q, divisor.high, -1));  // Relative.
    const Sum<V> difference = fused_sum(q, -2, spread<V>(1));
    result = select<V>(near, result, difference.high + fused(q + q, q_error, difference.low));
  }
  return keep_nan(x, select<V>(size < tiny, x, times_sign(result, bits(x))));
}

/// A polynomial near zero, and one minus the exponential of another beyond.
template <class V>
COHORT_ALWAYS_INLINE V erf(V x) {
  constexpr Element<V> border = 0.8125;
  constexpr int tiny_exponent = -30;  // Below this erf is linear, so its argument can be scaled.
  constexpr Word<V> tiny = Word<V>{exponent_bias<V> + tiny_exponent} << fraction_bits<V>;
  const Bits<V> size = magnitude_bits(x);
  V a = reinterpret<V>(clamp(size, tiny, bits_of<V>(is_single<V> ? 4 : 6)));
  const auto near = a < border;
  const bool unusual = rarely_any(outside(size, tiny, infinity_bits<V>));
  Scaled<V> parts = {};
  if (unusual) {
    parts = split(x, one_bits<V>);
    a = select<V>(size < tiny, scale_normal(parts.mantissa, spread<Integers<V>>(tiny_exponent)), a);
  }
  V result = a;
  if (any(near)) result = fused(a, careful_polynomial(a * a, Terms<V>::erf), a);
  if (any(!near)) {
    const V u = select<V>(near, 0, a - border);
    const V t = fused(u, careful_polynomial<1>(u, Terms<V>::erfc), Terms<V>::erfc[0]);
    result = select<V>(near, result, fused(exp_normal(t), -0.25, 1));
  }
  if (unusual) {
    result = select<V>(size < tiny, scale(result, parts.exponent - tiny_exponent), result);
    result = keep_nan(reinterpret<V>(size), select<V>(size == 0, 0, result));
  }
  return times_sign(result, bits(x));
}

/// With |x| = 2^(3q) w, refines an estimate of w^(-1/3) by Newton's method, which needs no
/// division.
template <class V>
COHORT_ALWAYS_INLINE V cbrt(V x) {
  using T = Element<V>;
  constexpr T third = T{1} / 3;
  const Bits<V> size = magnitude_bits(x);
  const bool unusual = rarely_any(is_not_positive_normal(reinterpret<V>(size)));
  const Scaled<V> parts = unusual ? split(x, one_bits<V>) : split_normal<V>(size, one_bits<V>);
  const V exponent = to_real<V>(parts.exponent);
  const V sum = fused(exponent, third, rounder<V>);
  const Integers<V> q = rounded_integer(sum);
  const V w = scale_normal(parts.mantissa, parts.exponent - (q + q + q));

  // The parabola through 2^(-r/3) at the remainders r = -1, 0 and 1.
  constexpr double up = 1.2599210498948732, down = 1 / up;
  constexpr double parabola[] = {1, (down - up) / 2, (down + up) / 2 - 1};
  V y = polynomial(parts.mantissa - 1, Terms<V>::inverse_cbrt) *
        polynomial(fused(sum - rounder<V>, -3, exponent), parabola);
  if constexpr (!is_single<V>) y = fused(y * third, fused(w * y, -y * y, 1), y);

  const V root = w * y * y;
  const Sum<V> square = exact_product(root, root);
  const V residual = fused(square.low, -root, fused(square.high, -root, w));
  const V result = times_sign(scale_normal(fused(residual, y * y * third, root), q), bits(x));
  return unusual ? keep_nan(x, select<V>(outside(size, 1, infinity_bits<V>), x, result)) : result;
}

}  // namespace cohort::detail::elementary
