// How a user's code reaches the elementary functions, so that its compiler can vectorise the loop
// around them. Every route gives the same bits. Each defines `detail::routed::exp` and the rest,
// for floats and doubles.
#pragma once

#include <cohort/core/macros.hpp>
#include <cohort/core/numerics/elementary/compiled.hpp>

#include <cstdint>
#include <type_traits>

#if defined(__clang__) && defined(__OPTIMIZE__) && !defined(__FAST_MATH__) && \
    (defined(__FMA__) || (defined(__aarch64__) && __clang_major__ >= 16))

// clang ignores vector variants, so it gets the code itself.
#pragma float_control(precise, on, push)
#include <cohort/core/numerics/elementary/exponential.hpp>
#include <cohort/core/numerics/elementary/trigonometric.hpp>
#pragma float_control(pop)

namespace cohort::detail {
namespace routed = elementary;
}

#else

#if defined(__x86_64__) && !defined(__clang__) && !defined(__CUDACC__) && __GNUC__ == 12 && \
    defined(__OPTIMIZE__)

// g++ 12 vectorises a call under an `if` only if it is to a built-in function. So each function
// borrows a built-in that the standard library never names, and gives it our symbol. The C
// library's function of that name is untouched. Later versions call the masked variants instead.

namespace cohort::detail {

/// `x`, but the compiler cannot know its value.
template <class T>
COHORT_ALWAYS_INLINE T opaque(T x) {
  using Word = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  const auto zero = static_cast<Word>(reinterpret_cast<std::uintptr_t>(&cohort_opaque) >> 63);
  return __builtin_bit_cast(T, __builtin_bit_cast(Word, x) ^ zero);
}

/// Whether the caller is compiled with -ffinite-math-only or -funsafe-math-optimizations, if only
/// by a pragma or an attribute. g++ would then apply the identities of the borrowed built-in, or
/// put x87 instructions in its place. Each test is one that only its flag lets g++ decide.
template <class T>
COHORT_ALWAYS_INLINE bool math_is_relaxed(T argument) {
  const double x = opaque(argument);
  const double round_trip = __builtin_tan(__builtin_atan(x));
  return __builtin_constant_p(__builtin_isnan(x)) ||
         __builtin_constant_p(__builtin_bit_cast(std::uint64_t, round_trip) ==
                              __builtin_bit_cast(std::uint64_t, x));
}

}  // namespace cohort::detail

// Only a declaration in a block can rename a built-in. `folds` says that g++ would evaluate it for
// constant arguments, which must then be hidden.
#define COHORT_BORROW_FOR(T, function, builtin, arity, folds)                                  \
  extern "C" T builtin(COHORT_PARAMETERS_##arity(T)) noexcept COHORT_ELEMENTARY_ATTRIBUTES;    \
  extern "C" COHORT_ALWAYS_INLINE T cohort_borrowed_##function(COHORT_PARAMETERS_##arity(T)) { \
    T builtin(COHORT_PARAMETERS_##arity(T)) noexcept __asm__(                                  \
        COHORT_QUOTE(COHORT_SYMBOL(function)));                                                \
    if (cohort::detail::math_is_relaxed(x))                                                    \
      return COHORT_SYMBOL(function)(COHORT_ARGUMENTS_##arity);                                \
    if (folds) x = cohort::detail::opaque(x);                                                  \
    return builtin(COHORT_ARGUMENTS_##arity);                                                  \
  }
#define COHORT_BORROW(name, builtin, arity, folds)                   \
  COHORT_BORROW_FOR(double, name, __builtin_##builtin, arity, folds) \
  COHORT_BORROW_FOR(float, name##f, __builtin_##builtin##f, arity, folds)

// g++ assumes that pow10 is never negative, and that significand and scalb keep a plus sign.
COHORT_BORROW(exp, pow10, 1, true)
COHORT_BORROW(log, gamma, 1, false)
COHORT_BORROW(sin, j0, 1, true)
COHORT_BORROW(cos, j1, 1, true)
COHORT_BORROW(tanh, y0, 1, true)
COHORT_BORROW(erf, y1, 1, true)
COHORT_BORROW(cbrt, significand, 1, true)
COHORT_BORROW(pow, scalb, 2, false)
COHORT_BORROW(atan2, drem, 2, true)
#undef COHORT_BORROW
#undef COHORT_BORROW_FOR

#define COHORT_CALLEE(function) cohort_borrowed_##function
#else
#define COHORT_CALLEE(function) COHORT_SYMBOL(function)
#endif

namespace cohort::detail::routed {

#define COHORT_ROUTE(name, arity)                                       \
  COHORT_ALWAYS_INLINE double name(COHORT_PARAMETERS_##arity(double)) { \
    return COHORT_CALLEE(name)(COHORT_ARGUMENTS_##arity);               \
  }                                                                     \
  COHORT_ALWAYS_INLINE float name(COHORT_PARAMETERS_##arity(float)) {   \
    return COHORT_CALLEE(name##f)(COHORT_ARGUMENTS_##arity);            \
  }
COHORT_ELEMENTARY_FUNCTIONS(COHORT_ROUTE)
#undef COHORT_ROUTE
#undef COHORT_CALLEE

}  // namespace cohort::detail::routed

#endif
