// The functions of <cmath> and the constants of <numbers>, for host code and kernels.
#pragma once

#include <cohort/core/macros.hpp>
#include <cohort/core/numerics/elementary/compiled.hpp>
#include <cohort/core/numerics/speculation.hpp>
#include <cohort/core/numerics/traits.hpp>
#if defined(COHORT_ENABLE_VECTOR_MATH) && !COHORT_DEVICE_PASS
#include <cohort/core/numerics/elementary/calls.hpp>
#endif

#include <cmath>
#include <cstdint>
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
COHORT_STANDARD(atanh);
COHORT_STANDARD(ceil);
COHORT_STANDARD(copysign);
COHORT_STANDARD(cosh);
COHORT_STANDARD(erfc);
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
COHORT_STANDARD(remainder);
COHORT_STANDARD(remquo);
COHORT_STANDARD(rint);
COHORT_STANDARD(round);
COHORT_STANDARD(scalbln);
COHORT_STANDARD(scalbn);
COHORT_STANDARD(sinh);
COHORT_STANDARD(sqrt);
COHORT_STANDARD(tan);
COHORT_STANDARD(tgamma);
COHORT_STANDARD(trunc);
#ifndef COHORT_ENABLE_VECTOR_MATH
#define COHORT_FROM_C_LIBRARY(name, arity) COHORT_STANDARD(name);
COHORT_ELEMENTARY_FUNCTIONS(COHORT_FROM_C_LIBRARY)
#undef COHORT_FROM_C_LIBRARY
#endif
#undef COHORT_STANDARD

namespace detail {

/// The type in which <cmath> computes with these arguments: integers count as double.
template <class... T>
using Promoted = decltype((std::conditional_t<std::is_floating_point_v<T>, T, double>() + ...));

/// x86 has no instruction for fmin and fmax, and a call to libm keeps a loop from vectorising.
/// clang inlines them by itself, and so does a speculative kernel.
COHORT_ALWAYS_INLINE bool fmin_is_a_call() {
#if defined(__x86_64__) && !defined(__clang__) && defined(COHORT_ENABLE_VECTOR_MATH)
  return !may_speculate();
#else
  return false;
#endif
}

/// x < y, with no exception for a NaN. g++ 12 raises one when it vectorises std::isless.
template <class T>
COHORT_ALWAYS_INLINE bool is_quietly_less(T x, T y) {
  if constexpr (sizeof(T) <= sizeof(double)) {
    using Word = std::conditional_t<sizeof(T) == sizeof(float), std::uint32_t, std::uint64_t>;
    const Word keep = Word{__builtin_isunordered(x, y) != 0} - 1;
    return __builtin_bit_cast(T, __builtin_bit_cast(Word, x) & keep) <
           __builtin_bit_cast(T, __builtin_bit_cast(Word, y) & keep);
  } else {
    return __builtin_isless(x, y);
  }
}

/// Whether `y` is one of the constant exponents that compilers also take out of std::pow.
template <class T>
COHORT_FORCEINLINE_FUNCTION bool is_simple_power([[maybe_unused]] T y) {
  bool is_simple = false;
  COHORT_IF_ON_HOST((is_simple = __builtin_constant_p(y) && (y == 2 || y == 1 || y == -1);))
  return is_simple;
}
template <class Base, class T>
COHORT_FORCEINLINE_FUNCTION Base simple_power(Base x, T y) {
  return y == 2 ? x * x : y == 1 ? x : 1 / x;
}

#if COHORT_DEVICE_PASS
namespace device_math {
using ::rsqrt, ::rsqrtf;
}
#endif

}  // namespace detail

#ifdef COHORT_ENABLE_VECTOR_MATH

// exp, log, pow, sin, cos, tanh, atan2, erf and cbrt are Cohort's own on hosts, where the C
// library's would keep a loop from vectorising. All are templates, so that where `using namespace`
// shows both, the C library's function is chosen and the call is not ambiguous.

#if COHORT_DEVICE_PASS
#define COHORT_ELEMENTARY(name) std::name
#else
#define COHORT_ELEMENTARY(name) detail::routed::name
#endif

namespace detail {

#define COHORT_PROMOTED(name, arity)                                            \
  template <class T>                                                            \
  COHORT_FORCEINLINE_FUNCTION T promoted_##name(COHORT_PARAMETERS_##arity(T)) { \
    if constexpr (std::is_same_v<T, float> || std::is_same_v<T, double>) {      \
      return COHORT_ELEMENTARY(name)(COHORT_ARGUMENTS_##arity);                 \
    } else {                                                                    \
      return std::name(COHORT_ARGUMENTS_##arity);                               \
    }                                                                           \
  }
COHORT_PROMOTED(exp, 1)
COHORT_PROMOTED(log, 1)
COHORT_PROMOTED(sin, 1)
COHORT_PROMOTED(cos, 1)
COHORT_PROMOTED(tanh, 1)
COHORT_PROMOTED(erf, 1)
COHORT_PROMOTED(cbrt, 1)
COHORT_PROMOTED(atan2, 2)

template <class T>
COHORT_FORCEINLINE_FUNCTION T promoted_pow(T x, T y) {
  if constexpr (COHORT_DEVICE_PASS || !(std::is_same_v<T, float> || std::is_same_v<T, double>)) {
    return std::pow(x, y);
  } else {
    if (detail::is_simple_power(y)) return detail::simple_power(x, y);
    return COHORT_ELEMENTARY(pow)(x, y);
  }
}
#undef COHORT_PROMOTED
#undef COHORT_ELEMENTARY

}  // namespace detail

#define COHORT_UNARY(name)                                               \
  template <detail::Arithmetic T>                                        \
  COHORT_FORCEINLINE_FUNCTION detail::Promoted<T> name(T x) noexcept {   \
    return detail::promoted_##name(static_cast<detail::Promoted<T>>(x)); \
  }
COHORT_UNARY(exp)
COHORT_UNARY(log)
COHORT_UNARY(sin)
COHORT_UNARY(cos)
COHORT_UNARY(tanh)
COHORT_UNARY(erf)
COHORT_UNARY(cbrt)
#undef COHORT_UNARY

template <detail::Arithmetic A, detail::Arithmetic B>
COHORT_FORCEINLINE_FUNCTION detail::Promoted<A, B> atan2(A y, B x) noexcept {
  using T = detail::Promoted<A, B>;
  return detail::promoted_atan2(static_cast<T>(y), static_cast<T>(x));
}

template <detail::Arithmetic A, detail::Arithmetic B>
COHORT_FORCEINLINE_FUNCTION detail::Promoted<A, B> pow(A base, B exponent) noexcept {
  using T = detail::Promoted<A, B>;
  return detail::promoted_pow(static_cast<T>(base), static_cast<T>(exponent));
}

// The forms with fixed types, which also take what converts to a number, such as the element of an
// atomic View. `Unused` puts off compiling each until a program calls it.
#define COHORT_FIXED_FORM(T, name, function, arity)                                                \
  template <class Unused = void>                                                                   \
  COHORT_FORCEINLINE_FUNCTION T function(COHORT_PARAMETERS_##arity(T)) noexcept {                  \
    return detail::promoted_##name<std::conditional_t<true, T, Unused>>(COHORT_ARGUMENTS_##arity); \
  }
#define COHORT_FIXED_FORMS(name, arity)        \
  using ::name##l;                             \
  COHORT_FIXED_FORM(double, name, name, arity) \
  COHORT_FIXED_FORM(float, name, name, arity)  \
  COHORT_FIXED_FORM(float, name, name##f, arity)
COHORT_ELEMENTARY_FUNCTIONS(COHORT_FIXED_FORMS)
#undef COHORT_FIXED_FORMS
#undef COHORT_FIXED_FORM

#endif

/// The smaller of two numbers. A NaN counts as missing.
template <detail::Arithmetic A, detail::Arithmetic B>
COHORT_FORCEINLINE_FUNCTION detail::Promoted<A, B> fmin(A a, B b) {
  const auto x = static_cast<detail::Promoted<A, B>>(a);
  const auto y = static_cast<detail::Promoted<A, B>>(b);
  COHORT_IF_ON_HOST((if (detail::fmin_is_a_call()) {
    const auto smaller = detail::is_quietly_less(x, y) ? x : y;
    return std::isnan(y) ? x : smaller;
  }))
  return std::fmin(x, y);
}

/// The larger of two numbers. A NaN counts as missing.
template <detail::Arithmetic A, detail::Arithmetic B>
COHORT_FORCEINLINE_FUNCTION detail::Promoted<A, B> fmax(A a, B b) {
  const auto x = static_cast<detail::Promoted<A, B>>(a);
  const auto y = static_cast<detail::Promoted<A, B>>(b);
  COHORT_IF_ON_HOST((if (detail::fmin_is_a_call()) {
    const auto larger = detail::is_quietly_less(y, x) ? x : y;
    return std::isnan(y) ? x : larger;
  }))
  return std::fmax(x, y);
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
