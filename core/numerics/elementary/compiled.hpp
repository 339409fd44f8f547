// The elementary functions as the library exports them.
//
// g++ is told that each has vector variants, which it calls from the loops that it vectorises under
// the names of the vector function ABI. Those are defined in the .cpp files beside this one.
#pragma once

/// Calls `X(name, number of arguments)` for each function.
#define COHORT_ELEMENTARY_FUNCTIONS(X) \
  X(exp, 1) X(log, 1) X(sin, 1) X(cos, 1) X(tanh, 1) X(erf, 1) X(cbrt, 1) X(pow, 2) X(atan2, 2)

#define COHORT_PARAMETERS_1(T) T x
#define COHORT_PARAMETERS_2(T) T x, T y
#define COHORT_ARGUMENTS_1 x
#define COHORT_ARGUMENTS_2 x, y

#if defined(__x86_64__) && !defined(__clang__) && !defined(COHORT_DEFINES_ELEMENTARY_FUNCTIONS)
#define COHORT_ELEMENTARY_ATTRIBUTES __attribute__((const, simd))
#else
#define COHORT_ELEMENTARY_ATTRIBUTES __attribute__((const))
#endif

/// Code that is itself compiled for AVX2 and FMA skips the library's test for them.
#if defined(__AVX2__) && defined(__FMA__)
#define COHORT_SYMBOL(function) cohort_avx2_##function
#else
#define COHORT_SYMBOL(function) cohort_##function
#endif
#define COHORT_QUOTE(name) COHORT_QUOTE_AS_IS(name)
#define COHORT_QUOTE_AS_IS(name) #name

#define COHORT_DECLARE(name, arity)                                             \
  double COHORT_SYMBOL(name)(                                                   \
      COHORT_PARAMETERS_##arity(double)) noexcept COHORT_ELEMENTARY_ATTRIBUTES; \
  float COHORT_SYMBOL(name##f)(                                                 \
      COHORT_PARAMETERS_##arity(float)) noexcept COHORT_ELEMENTARY_ATTRIBUTES;
extern "C" {
COHORT_ELEMENTARY_FUNCTIONS(COHORT_DECLARE)
/// Only its address is used, as a number that the compiler cannot know.
extern const char cohort_opaque;
}
#undef COHORT_DECLARE
