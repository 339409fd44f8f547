// The error functions and the exponential integral. Numbers in brackets are formulas of NIST's
// Digital Library of Mathematical Functions.
#pragma once

#include <cohort/core/numerics/complex_math.hpp>
#include <cohort/core/numerics/special_functions.hpp>

namespace cohort::detail::special {

/// z^2, without cancellation in its real part.
template <class T>
COHORT_FUNCTION complex<T> squared(complex<T> z) {
  return {(z.real() - z.imag()) * (z.real() + z.imag()), 2 * z.real() * z.imag()};
}

/// For a z with no negative real part: the trapezoidal rule on (7.7.1), plus the residues at the
/// poles of its integrand, after Matta and Reichel (1971). Of two grids it takes the one whose
/// nodes keep away from those poles.
template <class T>
COHORT_FUNCTION complex<T> erfcx_on_right(complex<T> z) {
  constexpr T pi = numbers::pi_v<T>, step = 0.5;
  const T size = cohort::abs(z);
  if (size > 1e9) return std::isinf(size) ? complex<T>() : T{numbers::inv_sqrtpi_v<T>} / z;

  const T phase = z.imag() / step - std::round(z.imag() / step);
  const bool has_node_at_zero = std::fabs(phase) > T(0.25);
  complex<T> sum = 0;
  for (int node = 13; node >= 0; --node) {
    const T t = (node + (has_node_at_zero ? 0 : T(0.5))) * step;
    const complex<T> shift(0, t);
    sum += std::exp(-t * t) * (t == 0 ? 1 : 2) / ((z - shift) * (z + shift));
  }
  sum *= z * (step / pi);
  if (z.real() >= pi / step) return sum;
  const complex<T> wave = cohort::exp(2 * pi * complex<T>(z.real() / step, phase));
  return sum + T(2) * cohort::exp(special::squared(z)) / (T(1) + (has_node_at_zero ? -wave : wave));
}

template <class T>
COHORT_FUNCTION T real_erfcx(T x) {
  if (x < -27) return infinity_v<T>;
  if (x > 26) return special::erfcx_on_right(complex<T>(x)).real();
  // exp would magnify the rounding error of the square.
  const T square = x * x;
  return std::exp(square) * (1 + std::fma(x, x, -square)) * std::erfc(x);
}

template <class T>
COHORT_FUNCTION complex<T> erfcx(complex<T> z) {
  if (z.imag() == 0) return {special::real_erfcx(z.real()), -z.imag()};
  if (z.real() >= 0) return special::erfcx_on_right(z);
  return T(2) * cohort::exp(special::squared(z)) - special::erfcx_on_right(-z);  // (7.4.2)
}

template <class T>
COHORT_FUNCTION complex<T> erf(complex<T> z) {
  if (z.imag() == 0) return {std::erf(z.real()), z.imag()};
  if (cohort::norm(z) < 1) {  // (7.6.1)
    complex<T> sum = 0;
    for (int k = 19; k != 0; --k) sum = (sum + T(1) / (2 * k + 1)) * special::squared(z) / T(-k);
    return (sum + T(1)) * z * (2 * numbers::inv_sqrtpi_v<T>);
  }
  const T sign = z.real() < 0 ? -1 : 1;
  const complex<T> erfc = cohort::exp(-special::squared(z)) * special::erfcx_on_right(sign * z);
  return {z.real() == 0 ? z.real() : sign * (1 - erfc.real()), -sign * erfc.imag()};
}

template <class T>
COHORT_FUNCTION T expint1(T x) {
  if (x <= 0) return x < 0 ? -infinity_v<T> : infinity_v<T>;
  if (!(x > T(0.5))) {  // (6.6.2)
    T sum = 0;
    for (int k = 16; k != 0; --k) sum = (T(1) / k - sum) * x / k;
    return sum - numbers::egamma_v<T> - std::log(x);
  }
  T tail = 0;  // The continued fraction (6.9.1), two terms at a time.
  for (int k = 8 + static_cast<int>(110 / x); k != 0; --k)
    tail = T(k * k) / (x + (2 * k + 1) - tail);
  return std::exp(-x) / (x + 1 - tail);
}

}  // namespace cohort::detail::special
