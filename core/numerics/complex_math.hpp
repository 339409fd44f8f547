// Elementary functions of a complex number, with the branch cuts of <complex> and the special
// values of C's Annex G. None overflows or underflows unless its result does.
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

/// Whether a part is at least `bound` in magnitude, even if the other is NaN.
template <class T>
COHORT_FUNCTION bool reaches(const complex<T>& z, T bound) {
  return std::fabs(z.real()) >= bound || std::fabs(z.imag()) >= bound;
}

/// Whether 1 is lost in rounding beside `z`.
template <class T>
COHORT_FUNCTION bool dwarfs_one(const complex<T>& z) {
  return detail::reaches(z, 1 / epsilon_v<T>);
}

/// An even number of halvings or doublings after which |z| is finite and has all its digits.
template <class T>
COHORT_FUNCTION int doublings_to_normal(const complex<T>& z) {
  if (detail::reaches(z, finite_max_v<T> / 2)) return -2;
  return detail::reaches(z, 4 * norm_min_v<T>) ? 0 : 2 * digits_v<T>;
}

template <class T>
COHORT_FUNCTION T abs_after_doublings(const complex<T>& z, int doublings) {
  if (doublings == 0) return cohort::hypot(z.real(), z.imag());
  return cohort::hypot(std::ldexp(z.real(), doublings), std::ldexp(z.imag(), doublings));
}

/// log |z|.
template <class T>
COHORT_FUNCTION T log_abs(const complex<T>& z) {
  if (detail::reaches(z, T(0.5)) && !detail::reaches(z, T(2))) {
    // Rounding |z| would lose its distance from 1.
    const T x = std::fabs(z.real());
    const T y = std::fabs(z.imag());
    return std::log1p(x < y ? (y - 1) * (y + 1) + x * x : (x - 1) * (x + 1) + y * y) / 2;
  }
  const int doublings = detail::doublings_to_normal(z);
  return std::log(detail::abs_after_doublings(z, doublings)) - T(doublings) * numbers::ln2_v<T>;
}

/// Up to here, e^x is finite.
template <class T>
inline constexpr T exp_limit = T(max_exponent_v<T> - 1) * numbers::ln2_v<T>;

/// `factor` e^x (cos y + i sin y), for an x above exp_limit and a y other than 0. The sine may be
/// small enough to bring any e^x up to the cube of the largest number back in range.
template <class T>
COHORT_FUNCTION complex<T> large_exp(T x, T y, T factor) {
  if (std::isinf(x) && !std::isfinite(y)) return {x, y - y};
  const T root = std::exp(x / 4);
  return complex<T>(std::cos(y), std::sin(y)) * (root * factor) * root * root * root;
}

/// `a` times `b`, where a zero `a` is exact, and so stays zero beside an infinity or NaN.
template <class T>
COHORT_FUNCTION T times_keeping_zero(T a, T b) {
  return a * (a == 0 ? std::copysign(T(1), b) : b);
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
  if (std::isinf(z.imag())) return {std::fabs(z.imag()), z.imag()};
  const int doublings = detail::doublings_to_normal(z);
  const T x = std::fabs(doublings == 0 ? z.real() : std::ldexp(z.real(), doublings));
  T large = std::sqrt(detail::abs_after_doublings(z, doublings) / 2 + x / 2);
  if (doublings != 0) large = std::ldexp(large, -doublings / 2);
  const T small = std::fabs(z.imag()) / (2 * large);
  if (z.real() < 0) return {small, std::copysign(large, z.imag())};
  return {large, std::copysign(small, z.imag())};
}

template <class T>
COHORT_INLINE_FUNCTION complex<T> exp(const complex<T>& z) {
  if (z.imag() == 0) return {std::exp(z.real()), z.imag()};
  if (z.real() > detail::exp_limit<T>) return detail::large_exp(z.real(), z.imag(), T(1));
  if (std::isinf(z.real()) && !std::isfinite(z.imag())) return {0, std::copysign(T(0), z.imag())};
  return cohort::polar(std::exp(z.real()), z.imag());
}
template <detail::StdComplex C>
COHORT_INLINE_FUNCTION auto exp(const C& z) {
  return cohort::exp(complex<typename C::value_type>(z));
}
template <class T>
COHORT_INLINE_FUNCTION complex<T> log(const complex<T>& z) {
  return {detail::log_abs(z), cohort::arg(z)};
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
  if (power == 0) return T(1);
  const T magnitude = std::pow(cohort::abs(z), power);
  if (detail::doublings_to_normal(z) != 0 || std::isinf(magnitude)) {
    return cohort::exp(cohort::log(z) * power);
  }
  return cohort::polar(magnitude, power * cohort::arg(z));
}
template <detail::Arithmetic A, class B, class T = detail::Promoted<A, B>>
COHORT_INLINE_FUNCTION complex<T> pow(A base, const complex<B>& exponent) {
  return cohort::pow(complex<T>(static_cast<T>(base)), exponent);
}

template <class T>
COHORT_INLINE_FUNCTION complex<T> sinh(const complex<T>& z) {
  const auto [x, y] = z;
  if (std::fabs(x) > detail::exp_limit<T> && y != 0) {
    const complex<T> half = detail::large_exp(std::fabs(x), y, T(0.5));
    return {x < 0 ? -half.real() : half.real(), half.imag()};
  }
  return {detail::times_keeping_zero(std::sinh(x), std::cos(y)),
          detail::times_keeping_zero(std::sin(y), std::cosh(x))};
}
template <class T>
COHORT_INLINE_FUNCTION complex<T> cosh(const complex<T>& z) {
  const auto [x, y] = z;
  if (y == 0) return {std::cosh(x), detail::times_keeping_zero(y, x)};
  if (std::fabs(x) > detail::exp_limit<T>) {
    const complex<T> half = detail::large_exp(std::fabs(x), y, T(0.5));
    return x < 0 ? cohort::conj(half) : half;
  }
  return {std::cosh(x) * std::cos(y), detail::times_keeping_zero(std::sinh(x), std::sin(y))};
}
/// By Kahan's formula, which does not cancel.
template <class T>
COHORT_INLINE_FUNCTION complex<T> tanh(const complex<T>& z) {
  const auto [x, y] = z;
  if (y == 0) return {std::tanh(x), y};
  if (std::isinf(x) && !std::isfinite(y)) return {std::copysign(T(1), x), std::copysign(T(0), y)};
  const T tangent = std::tan(y);
  if (x == 0) return {x, tangent};
  const T secant_squared = 1 + tangent * tangent;
  if (std::fabs(x) > T(0.4) * digits_v<T> && std::isfinite(y)) {  // Then tanh(x) rounds to 1.
    const T decay = std::exp(-std::fabs(x));
    return {std::copysign(T(1), x), 4 * tangent / secant_squared * decay * decay};
  }
  const T s = std::sinh(x);
  return complex<T>(secant_squared * std::sqrt(1 + s * s) * s, tangent) /
         (1 + secant_squared * s * s);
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
// Far from them, where those would overflow, the first term of the expansion at infinity is exact.

template <class T>
COHORT_INLINE_FUNCTION complex<T> asin(const complex<T>& z) {
  if (detail::dwarfs_one(z)) {
    return {std::atan2(z.real(), std::fabs(z.imag())),
            std::copysign(detail::log_abs(z) + numbers::ln2_v<T>, z.imag())};
  }
  if (z.real() == 0) return {z.real(), std::asinh(z.imag())};
  const complex<T> a = cohort::sqrt(1 - z);
  const complex<T> b = cohort::sqrt(1 + z);
  return {std::atan2(z.real(), (a * b).real()), std::asinh((cohort::conj(a) * b).imag())};
}
template <class T>
COHORT_INLINE_FUNCTION complex<T> acos(const complex<T>& z) {
  if (detail::dwarfs_one(z)) {
    return {std::atan2(std::fabs(z.imag()), z.real()),
            std::copysign(detail::log_abs(z) + numbers::ln2_v<T>, -z.imag())};
  }
  if (z.real() == 0) return {numbers::pi_v<T> / 2, -std::asinh(z.imag())};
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
  if (detail::dwarfs_one(z)) {
    const T half = cohort::hypot(x / 2, y / 2);
    return {std::copysign(std::isinf(half) ? 0 : x / 4 / half / half, z.real()),
            std::isnan(y) || std::isnan(half) ? x + y : std::copysign(numbers::pi_v<T> / 2, y)};
  }
  if (x == 0) return {z.real(), std::atan(y)};
  const T distance = cohort::hypot(1 - x, y);
  const T real = distance < epsilon_v<T> ? (numbers::ln2_v<T> - std::log(distance)) / 2
                                         : std::log1p(4 * x / distance / distance) / 4;
  return {std::copysign(real, z.real()), std::atan2(2 * y, (1 - x) * (1 + x) - y * y) / 2};
}
template <class T>
COHORT_INLINE_FUNCTION complex<T> atan(const complex<T>& z) {
  return detail::over_i(cohort::atanh(detail::times_i(z)));
}

}  // namespace cohort
