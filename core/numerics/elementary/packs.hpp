// What the elementary functions are written in: operations that mean the same for a float, a
// double, and a pack of either (one of the compiler's vector types, at most a register wide).
//
// The functions keep two rules. Every multiply-add is spelled `fused`, and no other product feeds
// only a sum, so a compiler has nothing to contract and all widths give the same bits. Arguments
// are classified by their bits and replaced before they can overflow or underflow, so nothing
// traps.
#pragma once

#include <cohort/core/macros.hpp>

#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <utility>

namespace cohort::detail::elementary {

template <class T, std::size_t Count>
struct PackOf {
  using type [[gnu::vector_size(Count * sizeof(T))]] = T;
};
template <class T>
struct PackOf<T, 1> {
  using type = T;
};
template <class T, std::size_t Count>
using Pack = typename PackOf<T, Count>::type;

template <class V>
struct ElementOf : std::type_identity<V> {};
template <class V>
  requires(!std::is_arithmetic_v<V>)
struct ElementOf<V> : std::remove_cvref<decltype(std::declval<V>()[0])> {};
template <class V>
using Element = typename ElementOf<V>::type;

template <class V>
inline constexpr std::size_t width = sizeof(V) / sizeof(Element<V>);
template <class V>
inline constexpr bool is_single = std::is_same_v<Element<V>, float>;

/// An unsigned integer as wide as an element.
template <class V>
using Word = std::conditional_t<sizeof(Element<V>) == 4, std::uint32_t, std::uint64_t>;
template <class V>
using Bits = Pack<Word<V>, width<V>>;
template <class V>
using Integers = Pack<std::make_signed_t<Word<V>>, width<V>>;
template <class V>
using Doubles = Pack<double, width<V>>;

template <class To, class From>
COHORT_ALWAYS_INLINE constexpr To reinterpret(From x) {
  return __builtin_bit_cast(To, x);
}
template <class V>
COHORT_ALWAYS_INLINE constexpr Bits<V> bits(V x) {
  return reinterpret<Bits<V>>(x);
}
template <class To, class From>
COHORT_ALWAYS_INLINE To convert(From x) {
  if constexpr (width<From> == 1) {
    return static_cast<To>(x);
#if defined(__AVX__) && !defined(__clang__)  // g++ 12 would do this in two halves.
  } else if constexpr (std::is_same_v<From, Pack<float, 4>> &&
                       std::is_same_v<To, Pack<double, 4>>) {
    return __builtin_ia32_cvtps2pd256(x);
#endif
  } else {
    return __builtin_convertvector(x, To);
  }
}

/// `x` if it is a V already, or else that number in every lane.
template <class V, class X>
COHORT_ALWAYS_INLINE V spread(X x) {
  if constexpr (std::is_same_v<X, V>) {
    return x;
  } else {
    return static_cast<Element<V>>(x) - V{};
  }
}

template <class V, class Mask, class A, class B>
COHORT_ALWAYS_INLINE V select(Mask mask, A if_set, B if_clear) {
  return mask ? spread<V>(if_set) : spread<V>(if_clear);
}
template <class N>
COHORT_ALWAYS_INLINE N clamp(N x, Element<N> low, Element<N> high) {
#if defined(__clang__)  // It would make branches of the selections, and speculate on what they
                        // guard.
  return __builtin_elementwise_min(__builtin_elementwise_max(x, spread<N>(low)), spread<N>(high));
#else
  x = select<N>(x < low, low, x);
  return select<N>(x > high, high, x);
#endif
}

template <class Mask>
COHORT_ALWAYS_INLINE bool any(Mask mask) {
  if constexpr (width<Mask> == 1) {
    return mask;
#if defined(__AVX2__)
  } else if constexpr (sizeof(Mask) == 16) {
    return __builtin_ia32_movmskps(reinterpret<Pack<float, 4>>(mask)) != 0;
  } else if constexpr (sizeof(Mask) == 32) {
    return __builtin_ia32_movmskps256(reinterpret<Pack<float, 8>>(mask)) != 0;
#endif
#if defined(__AVX512F__)
  } else if constexpr (sizeof(Mask) == 64) {
    constexpr int not_equal = 4;
    using Words = Pack<int, 16>;
    return __builtin_ia32_cmpd512_mask(reinterpret<Words>(mask), Words{}, not_equal, 0xFFFF) != 0;
#endif
  } else {
    Element<Mask> merged = 0;
    for (std::size_t lane = 0; lane != width<Mask>; ++lane) merged |= mask[lane];
    return merged != 0;
  }
}
/// Guards the handling of unusual arguments, which must leave the other lanes as they are.
template <class Mask>
COHORT_ALWAYS_INLINE bool rarely_any(Mask mask) {
  return __builtin_expect(any(mask), false);
}

/// a * b + c with one rounding. Plain numbers are spread.
template <class V, class B, class C>
COHORT_ALWAYS_INLINE V fused(V a, B factor, C addend) {
  const V b = spread<V>(factor), c = spread<V>(addend);
  if constexpr (std::is_same_v<V, double>) {
    return __builtin_fma(a, b, c);
  } else if constexpr (std::is_same_v<V, float>) {
    return __builtin_fmaf(a, b, c);
#if defined(__FMA__) && \
    !defined(__clang__)  // g++ does not always join the lanes of the loop below.
  } else if constexpr (sizeof(V) == 16 && is_single<V>) {
    return __builtin_ia32_vfmaddps(a, b, c);
  } else if constexpr (sizeof(V) == 16) {
    return __builtin_ia32_vfmaddpd(a, b, c);
  } else if constexpr (sizeof(V) == 32 && is_single<V>) {
    return __builtin_ia32_vfmaddps256(a, b, c);
  } else if constexpr (sizeof(V) == 32) {
    return __builtin_ia32_vfmaddpd256(a, b, c);
#if defined(__AVX512F__)
  } else if constexpr (sizeof(V) == 64) {
    constexpr int current_rounding = 4;
    if constexpr (is_single<V>) {
      return __builtin_ia32_vfmaddps512_mask(a, b, c, -1, current_rounding);
    } else {
      return __builtin_ia32_vfmaddpd512_mask(a, b, c, 0xFF, current_rounding);
    }
#endif
#endif
  } else {
    return [&]<std::size_t... Lane>(std::index_sequence<Lane...>) __attribute__((always_inline)) {
      return V{fused(a[Lane], b[Lane], c[Lane])...};
    }(std::make_index_sequence<width<V>>());
  }
}

/// One column of a table, at each lane's own row. As an argument of the function, the table would
/// seem to clang 14 to escape, and a loop that stores anything would stay scalar.
template <const auto& Table, class Rows>
COHORT_ALWAYS_INLINE Doubles<Rows> look_up(Rows rows, int column) {
  if constexpr (width<Rows> == 1) {
    return Table[rows][column];
  } else {
    return [&]<std::size_t... Lane>(std::index_sequence<Lane...>) __attribute__((always_inline)) {
      return Doubles<Rows>{Table[rows[Lane]][column]...};
    }(std::make_index_sequence<width<Rows>>());
  }
}

/// Some functions compute floats as doubles, which for a full register must be done by halves.
#if defined(__AVX512F__)
template <class V>
inline constexpr bool fits_as_doubles = width<V> <= 8;
#elif defined(__AVX__)
template <class V>
inline constexpr bool fits_as_doubles = width<V> <= 4;
#else
template <class V>
inline constexpr bool fits_as_doubles = width<V> <= 2;
#endif

template <class V>
using Half = Pack<Element<V>, width<V> / 2>;

/// The chosen lanes of two packs, which are numbered on from the first's into the second's.
template <std::size_t... Lane, class V>
COHORT_ALWAYS_INLINE auto lanes_of([[maybe_unused]] V first, [[maybe_unused]] V second) {
#ifndef __NVCC__  // It has no use for this, and garbles it.
  return __builtin_shufflevector(first, second, Lane...);
#endif
}

template <auto Function, std::size_t... Lane, class V, class... More>
COHORT_ALWAYS_INLINE V on_each_half(std::index_sequence<Lane...> /*half*/, V x, More... more) {
  constexpr std::size_t half = sizeof...(Lane);
  const auto first = Function(lanes_of<Lane...>(x, x), lanes_of<Lane...>(more, more)...);
  const auto second =
      Function(lanes_of<(half + Lane)...>(x, x), lanes_of<(half + Lane)...>(more, more)...);
  return lanes_of<Lane..., (half + Lane)...>(first, second);
}
template <auto Function, class V, class... More>
COHORT_ALWAYS_INLINE V by_halves(V x, More... more) {
  return on_each_half<Function>(std::make_index_sequence<width<V> / 2>(), x, more...);
}

}  // namespace cohort::detail::elementary
