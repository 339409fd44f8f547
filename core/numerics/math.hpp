// The functions of <cmath> and the constants of <numbers>, for host code and kernels.
#pragma once

#include <cohort/core/macros.hpp>
#include <cohort/core/numerics/traits.hpp>

#include <cmath>
#include <cstdlib>
#include <numbers>
#include <type_traits>

namespace cohort {

namespace numbers {
using namespace std::numbers;  // NOLINT(google-build-using-namespace)
}

// Device compilers implement the standard functions. Naming those, instead of wrapping them, costs
// no compile time and keeps `using namespace cohort; sqrt(x)` unambiguous.
using ::fmaxf, ::fmaxl, ::fminf, ::fminl, ::hypotf, ::hypotl;
using std::abs, std::isfinite, std::isinf, std::isnan, std::signbit;

#define COHORT_STANDARD(name) using std::name, ::name##f, ::name##l
COHORT_STANDARD(acos);
COHORT_STANDARD(acosh);
COHORT_STANDARD(asin);
COHORT_STANDARD(asinh);
COHORT_STANDARD(atan);
COHORT_STANDARD(atan2);
COHORT_STANDARD(atanh);
COHORT_STANDARD(cbrt);
COHORT_STANDARD(ceil);
COHORT_STANDARD(copysign);
COHORT_STANDARD(cos);
COHORT_STANDARD(cosh);
COHORT_STANDARD(erf);
COHORT_STANDARD(erfc);
COHORT_STANDARD(exp);
COHORT_STANDARD(exp2);
COHORT_STANDARD(expm1);
COHORT_STANDARD(fabs);
COHORT_STANDARD(fdim);
COHORT_STANDARD(floor);
COHORT_STANDARD(fma);
COHORT_STANDARD(fmod);
COHORT_STANDARD(frexp);
COHORT_STANDARD(ilogb);
COHORT_STANDARD(ldexp);
COHORT_STANDARD(lgamma);
COHORT_STANDARD(llrint);
COHORT_STANDARD(llround);
COHORT_STANDARD(log);
COHORT_STANDARD(log10);
COHORT_STANDARD(log1p);
COHORT_STANDARD(log2);
COHORT_STANDARD(logb);
COHORT_STANDARD(lrint);
COHORT_STANDARD(lround);
COHORT_STANDARD(modf);
COHORT_STANDARD(nan);
COHORT_STANDARD(nearbyint);
COHORT_STANDARD(nextafter);
COHORT_STANDARD(nexttoward);
COHORT_STANDARD(pow);
COHORT_STANDARD(remainder);
COHORT_STANDARD(remquo);
COHORT_STANDARD(rint);
COHORT_STANDARD(round);
COHORT_STANDARD(scalbln);
COHORT_STANDARD(scalbn);
COHORT_STANDARD(sin);
COHORT_STANDARD(sinh);
COHORT_STANDARD(sqrt);
COHORT_STANDARD(tan);
COHORT_STANDARD(tanh);
COHORT_STANDARD(tgamma);
COHORT_STANDARD(trunc);
#undef COHORT_STANDARD

namespace detail {

template <class T>
concept Arithmetic = std::is_arithmetic_v<T>;

/// The type in which <cmath> computes with these arguments: integers count as double.
template <class... T>
using Promoted = decltype((std::conditional_t<std::is_floating_point_v<T>, T, double>() + ...));

/// x86 has no instruction for fmin and fmax, and a call to libm keeps a loop from vectorising.
COHORT_FORCEINLINE_FUNCTION bool fmin_is_a_call() {
#if defined(__x86_64__)
  COHORT_HOST_OR_DEVICE((return true;), (return false;))
#else
  return false;
#endif
}

#if COHORT_DEVICE_PASS
namespace device_math {
using ::rsqrt, ::rsqrtf;
}
#endif

}  // namespace detail

/// The smaller of two numbers. A NaN counts as missing.
template <detail::Arithmetic A, detail::Arithmetic B>
COHORT_FORCEINLINE_FUNCTION detail::Promoted<A, B> fmin(A a, B b) {
  const auto x = static_cast<detail::Promoted<A, B>>(a);
  const auto y = static_cast<detail::Promoted<A, B>>(b);
  if (!detail::fmin_is_a_call()) return std::fmin(x, y);
  const auto smaller = y < x ? y : x;
  return std::isnan(x) ? y : smaller;
}

/// The larger of two numbers. A NaN counts as missing.
template <detail::Arithmetic A, detail::Arithmetic B>
COHORT_FORCEINLINE_FUNCTION detail::Promoted<A, B> fmax(A a, B b) {
  const auto x = static_cast<detail::Promoted<A, B>>(a);
  const auto y = static_cast<detail::Promoted<A, B>>(b);
  if (!detail::fmin_is_a_call()) return std::fmax(x, y);
  const auto larger = x < y ? y : x;
  return std::isnan(x) ? y : larger;
}

// Devices lack the standard library's versions of the rest.

template <detail::Arithmetic A, detail::Arithmetic B>
COHORT_INLINE_FUNCTION detail::Promoted<A, B> hypot(A a, B b) {
  return std::hypot(static_cast<detail::Promoted<A, B>>(a), static_cast<detail::Promoted<A, B>>(b));
}
template <detail::Arithmetic A, detail::Arithmetic B, detail::Arithmetic C>
COHORT_INLINE_FUNCTION detail::Promoted<A, B, C> hypot(A a, B b, C c) {
  using T = detail::Promoted<A, B, C>;
  const T x = static_cast<T>(a), y = static_cast<T>(b), z = static_cast<T>(c);
  const T square = x * x + y * y + z * z;
  // In this range no square has overflowed, and any that underflowed is too small to matter.
  if (square > norm_min_v<T> / epsilon_v<T> && square <= finite_max_v<T>) return std::sqrt(square);
  return cohort::hypot(cohort::hypot(x, y), z);
}

/// 1 / x.
template <detail::Arithmetic T>
COHORT_INLINE_FUNCTION detail::Promoted<T> rcp(T x) {
  return 1 / static_cast<detail::Promoted<T>>(x);
}
COHORT_INLINE_FUNCTION float rcpf(float x) { return 1 / x; }
inline long double rcpl(long double x) { return 1 / x; }

/// 1 / sqrt(x).
template <detail::Arithmetic T>
COHORT_INLINE_FUNCTION detail::Promoted<T> rsqrt(T x) {
  COHORT_HOST_OR_DEVICE(
      (return 1 / std::sqrt(static_cast<detail::Promoted<T>>(x));),
      (if constexpr (std::is_same_v<T, float>) return detail::device_math::rsqrtf(x);
       else return detail::device_math::rsqrt(static_cast<double>(x));))
}
template <detail::Arithmetic T>
COHORT_INLINE_FUNCTION float rsqrtf(T x) {
  return cohort::rsqrt(static_cast<float>(x));
}
inline long double rsqrtl(long double x) { return 1 / std::sqrt(x); }

template <detail::Arithmetic T>
COHORT_INLINE_FUNCTION int fpclassify(T x) {
  const auto size = std::fabs(static_cast<detail::Promoted<T>>(x));
  if (std::isnan(size)) return FP_NAN;
  if (std::isinf(size)) return FP_INFINITE;
  if (size == 0) return FP_ZERO;
  return size < norm_min_v<detail::Promoted<T>> ? FP_SUBNORMAL : FP_NORMAL;
}
template <detail::Arithmetic T>
COHORT_INLINE_FUNCTION bool isnormal(T x) {
  return cohort::fpclassify(x) == FP_NORMAL;
}

#define COHORT_COMPARISON(name, on_device)                                \
  template <detail::Arithmetic A, detail::Arithmetic B>                   \
  COHORT_INLINE_FUNCTION bool name(A a, B b) {                            \
    const auto x = static_cast<detail::Promoted<A, B>>(a);                \
    const auto y = static_cast<detail::Promoted<A, B>>(b);                \
    COHORT_HOST_OR_DEVICE((return std::name(x, y);), (return on_device;)) \
  }
COHORT_COMPARISON(isgreater, x > y)
COHORT_COMPARISON(isgreaterequal, x >= y)
COHORT_COMPARISON(isless, x < y)
COHORT_COMPARISON(islessequal, x <= y)
COHORT_COMPARISON(islessgreater, x < y || y < x)
COHORT_COMPARISON(isunordered, std::isnan(x) || std::isnan(y))
#undef COHORT_COMPARISON

}  // namespace cohort
