// The functions of core/numerics/math.hpp on packs. Each lane gets the scalar function's bits.
#pragma once

#include <cohort/core/numerics/math.hpp>
#include <cohort/core/numerics/min_max.hpp>
#include <cohort/core/simd/pack.hpp>

#include <type_traits>

namespace cohort {
namespace detail::packs {

/// The pack in which <cmath> would compute with these operands: integers count as double.
template <class... T>
using Floating = basic_simd<Promoted<typename ValueOf<T>::type...>, typename AbiOf<T...>::type>;

/// The bits of each lane, as integers or back again.
template <class To, class T, class Abi>
COHORT_FORCEINLINE_FUNCTION basic_simd<To, Abi> same_bits(const basic_simd<T, Abi>& pack) {
  return packs::compute<basic_simd<T, Abi>, basic_simd<To, Abi>>(
      [](auto x)
          COHORT_INLINE_LAMBDA { return __builtin_bit_cast(Storage<To, width<decltype(x)>>, x); },
      pack);
}

template <class T>
inline constexpr IntegerLike<T> sign_bit = finite_min_v<IntegerLike<T>>;

// The library has its own functions compiled for each width of vector (core/numerics/elementary/).
// Calling those costs no compile time, and no flag of the program's can change their bits.
namespace compiled {

#define COHORT_VECTOR_FORM(T, lanes, name, symbol, arity)                                   \
  elementary::Pack<T, lanes> name(COHORT_PARAMETERS_##arity(T##_##lanes)) noexcept __asm__( \
      COHORT_QUOTE(symbol)) __attribute__((const));
#define COHORT_NARROW_FORMS(name, doubles, floats, arity)                           \
  COHORT_VECTOR_FORM(double, doubles, name, COHORT_SYMBOL(name##_##doubles), arity) \
  COHORT_VECTOR_FORM(float, floats, name, COHORT_SYMBOL(name##f_##floats), arity)

#if defined(COHORT_ENABLE_VECTOR_MATH) && COHORT_REGISTER_BYTES >= 16
inline constexpr bool exists = true;
using double_2 = elementary::Pack<double, 2>;
using float_4 = elementary::Pack<float, 4>;
#define COHORT_FORMS(name, arity) COHORT_NARROW_FORMS(name, 2, 4, arity)
COHORT_ELEMENTARY_FUNCTIONS(COHORT_FORMS)
#undef COHORT_FORMS
#if COHORT_REGISTER_BYTES >= 32
using double_4 = elementary::Pack<double, 4>;
using float_8 = elementary::Pack<float, 8>;
#define COHORT_FORMS(name, arity) COHORT_NARROW_FORMS(name, 4, 8, arity)
COHORT_ELEMENTARY_FUNCTIONS(COHORT_FORMS)
#undef COHORT_FORMS
#endif
#if COHORT_REGISTER_BYTES == 64
using double_8 = elementary::Pack<double, 8>;
using float_16 = elementary::Pack<float, 16>;
#define COHORT_FORMS(name, arity)                                  \
  COHORT_VECTOR_FORM(double, 8, name, cohort_avx512_##name, arity) \
  COHORT_VECTOR_FORM(float, 16, name, cohort_avx512_##name##f, arity)
COHORT_ELEMENTARY_FUNCTIONS(COHORT_FORMS)
#undef COHORT_FORMS
#endif
#else
inline constexpr bool exists = false;
#define COHORT_FORMS(name, arity) void name(...);
COHORT_ELEMENTARY_FUNCTIONS(COHORT_FORMS)
#undef COHORT_FORMS
#endif
#undef COHORT_NARROW_FORMS
#undef COHORT_VECTOR_FORM

}  // namespace compiled

#define COHORT_SCALAR_FORM(name) \
  [](auto... lane) COHORT_INLINE_LAMBDA { return cohort::name(lane...); }

#define COHORT_ELEMENTARY(name, arity)                                  \
  template <class V, class... More>                                     \
  COHORT_FORCEINLINE_FUNCTION V name(V x, More... more) {               \
    if constexpr (is_vector<V> && compiled::exists) {                   \
      return compiled::name(x, more...);                                \
    } else {                                                            \
      return packs::lane_by_lane(COHORT_SCALAR_FORM(name), x, more...); \
    }                                                                   \
  }
COHORT_ELEMENTARY_FUNCTIONS(COHORT_ELEMENTARY)
#undef COHORT_ELEMENTARY

}  // namespace detail::packs

/// Defines `name` for `arity` operands, from an expression in their vectors or numbers `x...`.
#define COHORT_PACK_FUNCTION(name, arity, ...)                                    \
  template <class... T>                                                           \
    requires(detail::packs::Operands<T...> && sizeof...(T) == (arity))            \
  COHORT_FORCEINLINE_FUNCTION auto name(T... operands) {                          \
    return detail::packs::compute<detail::packs::Floating<T...>>(                 \
        [](auto... x) COHORT_INLINE_LAMBDA { return __VA_ARGS__; }, operands...); \
  }

#define COHORT_IN_VECTORS(name, arity, function) \
  COHORT_PACK_FUNCTION(name, arity, detail::packs::function(x...))
COHORT_IN_VECTORS(sqrt, 1, square_root)
COHORT_IN_VECTORS(fma, 3, fused)
COHORT_IN_VECTORS(floor, 1, floor)
COHORT_IN_VECTORS(ceil, 1, ceil)
COHORT_IN_VECTORS(trunc, 1, trunc)
COHORT_IN_VECTORS(rint, 1, nearbyint)
COHORT_IN_VECTORS(nearbyint, 1, nearbyint)
/// As in Kokkos, and unlike round() of a number, this takes a half to the even neighbour.
COHORT_IN_VECTORS(round, 1, nearbyint)
COHORT_IN_VECTORS(exp, 1, exp)
COHORT_IN_VECTORS(log, 1, log)
COHORT_IN_VECTORS(sin, 1, sin)
COHORT_IN_VECTORS(cos, 1, cos)
COHORT_IN_VECTORS(tanh, 1, tanh)
COHORT_IN_VECTORS(erf, 1, erf)
COHORT_IN_VECTORS(cbrt, 1, cbrt)
COHORT_IN_VECTORS(atan2, 2, atan2)
#undef COHORT_IN_VECTORS

// The scalar functions are the C library's, so only that can give their bits.
#define COHORT_IN_LANES(name, arity) \
  COHORT_PACK_FUNCTION(name, arity, detail::packs::lane_by_lane(COHORT_SCALAR_FORM(name), x...))
COHORT_IN_LANES(exp2, 1)
COHORT_IN_LANES(expm1, 1)
COHORT_IN_LANES(log2, 1)
COHORT_IN_LANES(log10, 1)
COHORT_IN_LANES(log1p, 1)
COHORT_IN_LANES(tan, 1)
COHORT_IN_LANES(asin, 1)
COHORT_IN_LANES(acos, 1)
COHORT_IN_LANES(atan, 1)
COHORT_IN_LANES(sinh, 1)
COHORT_IN_LANES(cosh, 1)
COHORT_IN_LANES(asinh, 1)
COHORT_IN_LANES(acosh, 1)
COHORT_IN_LANES(atanh, 1)
COHORT_IN_LANES(erfc, 1)
COHORT_IN_LANES(tgamma, 1)
COHORT_IN_LANES(lgamma, 1)
COHORT_IN_LANES(fmod, 2)
COHORT_IN_LANES(hypot, 2)
COHORT_IN_LANES(hypot, 3)
#undef COHORT_IN_LANES
#undef COHORT_PACK_FUNCTION
#undef COHORT_SCALAR_FORM

template <class A, class B>
  requires detail::packs::Operands<A, B>
COHORT_FORCEINLINE_FUNCTION auto pow(A base, B exponent) {
  using Pack = detail::packs::Floating<A, B>;
  const Pack x(base);
  if constexpr (!detail::PackLike<B>) {
    const auto y = static_cast<typename Pack::value_type>(exponent);
    if (detail::is_simple_power(y)) return detail::simple_power(x, y);
  }
  return detail::packs::compute<Pack>(
      [](auto a, auto b) COHORT_INLINE_LAMBDA { return detail::packs::pow(a, b); }, x, exponent);
}

template <detail::PackLike A>
COHORT_FORCEINLINE_FUNCTION auto rcp(A x) {
  return 1 / detail::packs::Floating<A>(x);
}
template <detail::PackLike A>
COHORT_FORCEINLINE_FUNCTION auto rsqrt(A x) {
  return 1 / cohort::sqrt(x);
}

template <class A, class B>
  requires detail::packs::Operands<A, B>
COHORT_FORCEINLINE_FUNCTION auto copysign(A magnitude, B sign) {
  using namespace detail::packs;
  using Pack = Floating<A, B>;
  using T = typename Pack::value_type;
  constexpr IntegerLike<T> bit = sign_bit<T>;
  return same_bits<T>((same_bits<IntegerLike<T>>(Pack(magnitude)) & ~bit) |
                      (same_bits<IntegerLike<T>>(Pack(sign)) & bit));
}

template <detail::PackLike A>
COHORT_FORCEINLINE_FUNCTION auto fabs(A x) {
  using namespace detail::packs;
  using T = typename Floating<A>::value_type;
  constexpr IntegerLike<T> magnitude = ~sign_bit<T>;
  return same_bits<T>(same_bits<IntegerLike<T>>(Floating<A>(x)) & magnitude);
}
template <detail::PackLike A>
COHORT_FORCEINLINE_FUNCTION auto abs(A x) {
  if constexpr (std::is_floating_point_v<typename A::value_type>) {
    return cohort::fabs(x);
  } else {
    return detail::packs::compute<detail::packs::Common<A>>(
        [](auto a) COHORT_INLINE_LAMBDA { return a < decltype(a)() ? -a : a; }, x);
  }
}

template <detail::PackLike A>
COHORT_FORCEINLINE_FUNCTION auto isnan(A x) {
  return x != x;  // NOLINT(misc-redundant-expression)
}
template <detail::PackLike A>
COHORT_FORCEINLINE_FUNCTION auto isinf(A x) {
  constexpr auto infinite = infinity_v<typename detail::packs::Floating<A>::value_type>;
  return cohort::fabs(x) == infinite;
}
template <detail::PackLike A>
COHORT_FORCEINLINE_FUNCTION auto isfinite(A x) {
  return !(cohort::isnan(x) || cohort::isinf(x));
}

// Ties and NaNs go as for numbers: min and max give the first, and to fmin and fmax a NaN is
// missing. The second overload wins over std::min and HIP's global min, where those are visible.
#define COHORT_EXTREME(name, floating_name, extreme)                                             \
  template <class A, class B>                                                                    \
    requires detail::packs::Operands<A, B>                                                       \
  COHORT_FORCEINLINE_FUNCTION auto name(A first, B second) {                                     \
    return detail::packs::compute<detail::packs::Common<A, B>>(                                  \
        [](auto a, auto b) COHORT_INLINE_LAMBDA { return detail::packs::extreme(b, a); }, first, \
        second);                                                                                 \
  }                                                                                              \
  template <template <class...> class Pack, class... P>                                          \
    requires detail::PackLike<Pack<P...>>                                                        \
  COHORT_FORCEINLINE_FUNCTION auto name(Pack<P...> first, Pack<P...> second) {                   \
    return cohort::name<Pack<P...>, Pack<P...>>(first, second);                                  \
  }                                                                                              \
  template <class A, class B>                                                                    \
    requires detail::packs::Operands<A, B>                                                       \
  COHORT_FORCEINLINE_FUNCTION auto floating_name(A first, B second) {                            \
    const detail::packs::Floating<A, B> a(first), b(second);                                     \
    return cohort::condition(cohort::isnan(b), a, cohort::name(b, a));                           \
  }
COHORT_EXTREME(min, fmin, lesser)
COHORT_EXTREME(max, fmax, greater)
#undef COHORT_EXTREME

template <class A, class B, class C>
  requires detail::packs::Operands<A, B, C>
COHORT_FORCEINLINE_FUNCTION auto clamp(A value, B low, C high) {
  return cohort::min(cohort::max(detail::packs::Common<A, B, C>(value), low), high);
}

}  // namespace cohort
