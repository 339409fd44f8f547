// Elementary functions of a complex number, with the branch cuts of <complex>.
#pragma once

#include <cohort/core/macros.hpp>
#include <cohort/core/numerics/complex.hpp>
#include <cohort/core/numerics/math.hpp>

namespace cohort {
namespace detail {

template <class T>
COHORT_FUNCTION constexpr complex<T> times_i(const complex<T>& z) {
  return {-z.imag(), z.real()};
}
template <class T>
COHORT_FUNCTION constexpr complex<T> over_i(const complex<T>& z) {
  return {z.imag(), -z.real()};
}

}  // namespace detail

template <class T>
COHORT_INLINE_FUNCTION T abs(const complex<T>& z) {
  return cohort::hypot(z.real(), z.imag());
}
template <class T>
COHORT_INLINE_FUNCTION T arg(const complex<T>& z) {
  return std::atan2(z.imag(), z.real());
}
/// The squared magnitude.
template <class T>
COHORT_INLINE_FUNCTION constexpr T norm(const complex<T>& z) {
  return z.real() * z.real() + z.imag() * z.imag();
}
template <class T>
COHORT_INLINE_FUNCTION complex<T> polar(const T& magnitude, const T& angle = T()) {
  return {magnitude * std::cos(angle), magnitude * std::sin(angle)};
}

template <class T>
COHORT_INLINE_FUNCTION complex<T> sqrt(const complex<T>& z) {
  if (z == 0) return {0, z.imag()};
  const T large = std::sqrt(cohort::abs(z) / 2 + std::fabs(z.real()) / 2);
  const T small = std::fabs(z.imag()) / (2 * large);
  if (z.real() < 0) return {small, std::copysign(large, z.imag())};
  return {large, std::copysign(small, z.imag())};
}

template <class T>
COHORT_INLINE_FUNCTION complex<T> exp(const complex<T>& z) {
  if (z.imag() == 0) return {std::exp(z.real()), z.imag()};
  return cohort::polar(std::exp(z.real()), z.imag());
}
template <detail::StdComplex C>
COHORT_INLINE_FUNCTION auto exp(const C& z) {
  return cohort::exp(complex<typename C::value_type>(z));
}
template <class T>
COHORT_INLINE_FUNCTION complex<T> log(const complex<T>& z) {
  return {std::log(cohort::abs(z)), cohort::arg(z)};
}
template <class T>
COHORT_INLINE_FUNCTION complex<T> log10(const complex<T>& z) {
  return cohort::log(z) / T(numbers::ln10_v<T>);
}

template <class A, class B, class T = detail::Promoted<A, B>>
COHORT_INLINE_FUNCTION complex<T> pow(const complex<A>& base, const complex<B>& exponent) {
  if (exponent == 0) return T(1);
  if (base == 0 && exponent.real() > 0) return {};
  return cohort::exp(exponent * cohort::log(complex<T>(base)));
}
template <class A, detail::Arithmetic B, class T = detail::Promoted<A, B>>
COHORT_INLINE_FUNCTION complex<T> pow(const complex<A>& base, B exponent) {
  const complex<T> z = base;
  const auto power = static_cast<T>(exponent);
  return cohort::polar(std::pow(cohort::abs(z), power), power * cohort::arg(z));
}
template <detail::Arithmetic A, class B, class T = detail::Promoted<A, B>>
COHORT_INLINE_FUNCTION complex<T> pow(A base, const complex<B>& exponent) {
  return cohort::pow(complex<T>(static_cast<T>(base)), exponent);
}

template <class T>
COHORT_INLINE_FUNCTION complex<T> sinh(const complex<T>& z) {
  return {std::sinh(z.real()) * std::cos(z.imag()), std::cosh(z.real()) * std::sin(z.imag())};
}
template <class T>
COHORT_INLINE_FUNCTION complex<T> cosh(const complex<T>& z) {
  return {std::cosh(z.real()) * std::cos(z.imag()), std::sinh(z.real()) * std::sin(z.imag())};
}
/// By the addition theorem, which stays finite where sinh and cosh overflow.
template <class T>
COHORT_INLINE_FUNCTION complex<T> tanh(const complex<T>& z) {
  const T a = std::tanh(z.real());
  const T b = std::tan(z.imag());
  return complex<T>(a, b) / complex<T>(1, a * b);
}

template <class T>
COHORT_INLINE_FUNCTION complex<T> sin(const complex<T>& z) {
  return detail::over_i(cohort::sinh(detail::times_i(z)));
}
template <class T>
COHORT_INLINE_FUNCTION complex<T> cos(const complex<T>& z) {
  return cohort::cosh(detail::times_i(z));
}
template <class T>
COHORT_INLINE_FUNCTION complex<T> tan(const complex<T>& z) {
  return detail::over_i(cohort::tanh(detail::times_i(z)));
}

// The inverses use Kahan's products of square roots, which do not cancel near the branch points.

template <class T>
COHORT_INLINE_FUNCTION complex<T> asin(const complex<T>& z) {
  const complex<T> a = cohort::sqrt(1 - z);
  const complex<T> b = cohort::sqrt(1 + z);
  return {std::atan2(z.real(), (a * b).real()), std::asinh((cohort::conj(a) * b).imag())};
}
template <class T>
COHORT_INLINE_FUNCTION complex<T> acos(const complex<T>& z) {
  const complex<T> a = cohort::sqrt(1 - z);
  const complex<T> b = cohort::sqrt(1 + z);
  return {2 * std::atan2(a.real(), b.real()), std::asinh((cohort::conj(b) * a).imag())};
}
template <class T>
COHORT_INLINE_FUNCTION complex<T> acosh(const complex<T>& z) {
  const complex<T> angle = cohort::acos(z);
  return {std::fabs(angle.imag()), std::copysign(angle.real(), z.imag())};
}
template <class T>
COHORT_INLINE_FUNCTION complex<T> asinh(const complex<T>& z) {
  return detail::over_i(cohort::asin(detail::times_i(z)));
}
template <class T>
COHORT_INLINE_FUNCTION complex<T> atanh(const complex<T>& z) {
  const T x = std::fabs(z.real());
  const T y = z.imag();
  const T distance = cohort::hypot(1 - x, y);
  return {std::copysign(std::log1p(4 * x / distance / distance) / 4, z.real()),
          std::atan2(2 * y, (1 - x) * (1 + x) - y * y) / 2};
}
template <class T>
COHORT_INLINE_FUNCTION complex<T> atan(const complex<T>& z) {
  return detail::over_i(cohort::atanh(detail::times_i(z)));
}

}  // namespace cohort
