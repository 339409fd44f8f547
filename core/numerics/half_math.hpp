// The functions of <cmath> for halves. Most compute in float and round the result.
#pragma once

#include <cohort/core/macros.hpp>
#include <cohort/core/numerics/half.hpp>
#include <cohort/core/numerics/math.hpp>

#include <cstdint>
#include <type_traits>

namespace cohort {
namespace detail {

/// The bits of `x` but for its sign. They are in the order of the absolute values, NaNs last.
template <int E>
COHORT_FORCEINLINE_FUNCTION constexpr std::uint16_t size_bits(basic_half<E> x) {
  return __builtin_bit_cast(std::uint16_t, x) & 0x7fff;
}

}  // namespace detail

#define COHORT_OF_HALF(Result, name, ...)                    \
  template <int E>                                           \
  COHORT_FORCEINLINE_FUNCTION Result name(basic_half<E> x) { \
    return __VA_ARGS__;                                      \
  }
#define COHORT_IN_FLOAT(name) \
  COHORT_OF_HALF(basic_half<E>, name, cohort::name(static_cast<float>(x)))
COHORT_IN_FLOAT(acos)
COHORT_IN_FLOAT(acosh)
COHORT_IN_FLOAT(asin)
COHORT_IN_FLOAT(asinh)
COHORT_IN_FLOAT(atan)
COHORT_IN_FLOAT(atanh)
COHORT_IN_FLOAT(cbrt)
COHORT_IN_FLOAT(ceil)
COHORT_IN_FLOAT(cos)
COHORT_IN_FLOAT(cosh)
COHORT_IN_FLOAT(erf)
COHORT_IN_FLOAT(erfc)
COHORT_IN_FLOAT(exp)
COHORT_IN_FLOAT(exp2)
COHORT_IN_FLOAT(expm1)
COHORT_IN_FLOAT(floor)
COHORT_IN_FLOAT(lgamma)
COHORT_IN_FLOAT(log)
COHORT_IN_FLOAT(log10)
COHORT_IN_FLOAT(log1p)
COHORT_IN_FLOAT(log2)
COHORT_IN_FLOAT(logb)
COHORT_IN_FLOAT(nearbyint)
COHORT_IN_FLOAT(rcp)
COHORT_IN_FLOAT(rint)
COHORT_IN_FLOAT(round)
COHORT_IN_FLOAT(rsqrt)
COHORT_IN_FLOAT(sin)
COHORT_IN_FLOAT(sinh)
COHORT_IN_FLOAT(sqrt)
COHORT_IN_FLOAT(tan)
COHORT_IN_FLOAT(tanh)
COHORT_IN_FLOAT(tgamma)
COHORT_IN_FLOAT(trunc)
#undef COHORT_IN_FLOAT

COHORT_OF_HALF(basic_half<E>, abs, __builtin_bit_cast(basic_half<E>, detail::size_bits(x)))
COHORT_OF_HALF(basic_half<E>, fabs, cohort::abs(x))
COHORT_OF_HALF(basic_half<E>, real, x)
COHORT_OF_HALF(basic_half<E>, imag, decltype(x)())
COHORT_OF_HALF(bool, signbit, __builtin_bit_cast(std::int16_t, x) < 0)
COHORT_OF_HALF(bool, isfinite, detail::size_bits(x) < detail::HalfFormat<E>::infinity)
COHORT_OF_HALF(bool, isinf, detail::size_bits(x) == detail::HalfFormat<E>::infinity)
COHORT_OF_HALF(bool, isnan, detail::size_bits(x) > detail::HalfFormat<E>::infinity)
COHORT_OF_HALF(bool, isnormal,
               cohort::isfinite(x) && detail::size_bits(x) >= detail::HalfFormat<E>::least_normal)
COHORT_OF_HALF(int, fpclassify,
               cohort::isfinite(x) && !cohort::isnormal(x) && detail::size_bits(x) != 0
                   ? FP_SUBNORMAL
                   : cohort::fpclassify(static_cast<float>(x)))
#undef COHORT_OF_HALF

// With any other number, a half counts as a float. So with an integer the result is a double.
#define COHORT_IN_FLOAT(name)                                                        \
  template <class A, class B>                                                        \
    requires detail::HalfAndNumber<A, B>                                             \
  COHORT_FORCEINLINE_FUNCTION auto name(A a, B b) {                                  \
    using T = detail::Promoted<detail::Widened<A>, detail::Widened<B>>;              \
    return std::conditional_t<std::is_same_v<A, B>, A, T>(cohort::name(T(a), T(b))); \
  }
COHORT_IN_FLOAT(atan2)
COHORT_IN_FLOAT(copysign)
COHORT_IN_FLOAT(fdim)
COHORT_IN_FLOAT(fmax)
COHORT_IN_FLOAT(fmin)
COHORT_IN_FLOAT(fmod)
COHORT_IN_FLOAT(hypot)
COHORT_IN_FLOAT(nextafter)
COHORT_IN_FLOAT(pow)
COHORT_IN_FLOAT(remainder)
#undef COHORT_IN_FLOAT

template <int E>
COHORT_INLINE_FUNCTION basic_half<E> nextafter(basic_half<E> from, basic_half<E> to) {
  if (cohort::isnan(from) || cohort::isnan(to)) return from + to;
  // As signed integers, neighbours differ by one and both zeros are 0.
  const auto place = [](basic_half<E> x) {
    return cohort::signbit(x) ? -detail::size_bits(x) : +detail::size_bits(x);
  };
  if (place(from) == place(to)) return to;
  const int next = place(from) + (place(from) < place(to) ? 1 : -1);
  const auto size = __builtin_bit_cast(basic_half<E>, std::uint16_t(next < 0 ? -next : next));
  return next < 0 || place(from) < 0 ? -size : size;
}

/// a * b + c, rounded once.
template <int E>
COHORT_INLINE_FUNCTION basic_half<E> fma(basic_half<E> a, basic_half<E> b, basic_half<E> c) {
  const double product = double{a} * double{b};  // It is exact.
  const double sum = product + c;
  // Only a `c` too small to change the sum can decide a tie.
  return detail::rounded_to_odd(sum, sum == product && cohort::isfinite(sum) ? double{c} : 0);
}

}  // namespace cohort
