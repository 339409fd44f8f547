// Inline definitions of the C library's sqrt, fmin and fmax; see speculation.hpp.
//
// As in glibc's own headers, each serves only for inlining, and the library keeps the symbol. So
// every spelling arrives here: `sqrt`, `sqrtf`, `std::sqrt` and `Kokkos::sqrt`.
#pragma once
#pragma GCC system_header

#include <cohort/core/macros.hpp>

#include <cerrno>
#include <cmath>

#define COHORT_FOR_INLINING extern inline __attribute__((gnu_inline))

#ifdef __clang__

namespace cohort::detail {

/// Whether this call has been inlined into a kernel's speculative version.
COHORT_ALWAYS_INLINE bool may_speculate() { return __builtin_constant_p(speculation_witness()); }

template <class T>
COHORT_ALWAYS_INLINE T square_root(T x) {
  if (!may_speculate()) {
    if (!__builtin_constant_p(x)) asm volatile("" : "+x"(x));  // Holds the root inside its branch.
    if (__builtin_expect(__builtin_isless(x, T(0)), false)) errno = EDOM;
  }
  return __builtin_elementwise_sqrt(x);
}

}  // namespace cohort::detail

// clang inlines fmin and fmax by itself.
extern "C" {
COHORT_FOR_INLINING double sqrt(double x) noexcept { return cohort::detail::square_root(x); }
COHORT_FOR_INLINING float sqrtf(float x) noexcept { return cohort::detail::square_root(x); }
}

#else

// Programs do not name these two, so they can be declared to leave errno alone.
extern "C" __attribute__((const)) decltype(__builtin_sqrtf32) __builtin_sqrtf32;
extern "C" __attribute__((const)) decltype(__builtin_sqrtf64) __builtin_sqrtf64;

namespace cohort::detail {

namespace c_library {
__attribute__((const)) double fmin(double, double) noexcept __asm__("fmin");
__attribute__((const)) float fmin(float, float) noexcept __asm__("fminf");
__attribute__((const)) double fmax(double, double) noexcept __asm__("fmax");
__attribute__((const)) float fmax(float, float) noexcept __asm__("fmaxf");
}  // namespace c_library

/// Whether this call has been inlined into a kernel's speculative version: g++ evaluates a division
/// by zero only where it may ignore traps.
COHORT_ALWAYS_INLINE bool may_speculate() {
  double zero = 0;
  return __builtin_constant_p(1 / zero);
}

template <class T>
COHORT_ALWAYS_INLINE T square_root(T x) {
  if (!may_speculate()) {
    if (!__builtin_constant_p(x)) asm volatile("");  // Holds the root inside its branch.
    // A call into the library might write any memory, so the loop around it would reload
    // everything.
    if (__builtin_expect(__builtin_isless(x, T(0)), false)) errno = EDOM;
  }
  if constexpr (sizeof(T) == sizeof(float)) {
    return __builtin_sqrtf32(x);
  } else {
    return __builtin_sqrtf64(x);
  }
}

// As in glibc, a NaN counts as missing, and of two zeros the second wins.

template <class T>
COHORT_ALWAYS_INLINE T minimum(T x, T y) {
  if (!may_speculate()) return c_library::fmin(x, y);
  const T smaller = x < y ? x : y;
  return __builtin_isnan(y) ? x : smaller;
}

template <class T>
COHORT_ALWAYS_INLINE T maximum(T x, T y) {
  if (!may_speculate()) return c_library::fmax(x, y);
  const T larger = x > y ? x : y;
  return __builtin_isnan(y) ? x : larger;
}

}  // namespace cohort::detail

// <cmath>'s overloads name g++'s built-in functions, so those are defined too.
#define COHORT_DEFINE(T, name, parameters, value)                                  \
  COHORT_FOR_INLINING T name parameters noexcept { return cohort::detail::value; } \
  COHORT_FOR_INLINING T __builtin_##name parameters noexcept { return cohort::detail::value; }

extern "C" {
#ifndef __NO_MATH_ERRNO__
COHORT_DEFINE(double, sqrt, (double x), square_root(x))
COHORT_DEFINE(float, sqrtf, (float x), square_root(x))
#endif
#ifdef __x86_64__  // Arm has instructions for these.
COHORT_DEFINE(double, fmin, (double x, double y), minimum(x, y))
COHORT_DEFINE(float, fminf, (float x, float y), minimum(x, y))
COHORT_DEFINE(double, fmax, (double x, double y), maximum(x, y))
COHORT_DEFINE(float, fmaxf, (float x, float y), maximum(x, y))
#endif
}
#undef COHORT_DEFINE

#endif

#undef COHORT_FOR_INLINING
