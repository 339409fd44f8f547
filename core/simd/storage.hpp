// How a pack's lanes are held, and the few operations from which all others are built.
//
// Lanes that fill a register of 16 bytes or more are one of the compiler's vectors. One lane is a
// plain number. Any other number of lanes is two Halves. So no vector is wider than the processor's
// own, which g++ would take apart lane by lane, and a GPU compiler sees only numbers.
#pragma once

#include <cohort/core/macros.hpp>
#include <cohort/core/numerics/elementary/packs.hpp>

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#if defined(__CUDACC__) || defined(__HIP__)
#define COHORT_REGISTER_BYTES 0
#elif defined(__AVX512F__)
#define COHORT_REGISTER_BYTES 64
#elif defined(__AVX2__)
#define COHORT_REGISTER_BYTES 32
#else
#define COHORT_REGISTER_BYTES 16
#endif

/// Goes after a lambda's parameters.
#define COHORT_INLINE_LAMBDA __attribute__((always_inline))

namespace cohort::detail::packs {

inline constexpr std::size_t register_bytes = COHORT_REGISTER_BYTES;

template <class Half>
struct Halves {
  Half low, high;
};

template <class T, int N>
struct StorageOf : std::type_identity<Halves<typename StorageOf<T, N / 2>::type>> {};
template <class T, int N>
  requires(N == 1 || (N * sizeof(T) >= 16 && N * sizeof(T) <= register_bytes))
struct StorageOf<T, N> : elementary::PackOf<T, N> {};
template <class T, int N>
using Storage = typename StorageOf<T, N>::type;

template <class S>
inline constexpr bool is_split = false;
template <class Half>
inline constexpr bool is_split<Halves<Half>> = true;
template <class S>
inline constexpr bool is_vector = !is_split<S> && !std::is_arithmetic_v<S>;

template <class S>
struct LaneOf : elementary::ElementOf<S> {};
template <class Half>
struct LaneOf<Halves<Half>> : LaneOf<Half> {};
/// The type of a lane of `S`.
template <class S>
using Lane = typename LaneOf<S>::type;
template <class S>
inline constexpr int width = sizeof(S) / sizeof(Lane<S>);

/// A mask's lane is an integer as wide as the `T` that it selects, with all bits set or none.
template <class T>
using MaskLane = std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>;
template <class S>
using MaskOf = Storage<MaskLane<Lane<S>>, width<S>>;

/// Calls `function` on each vector or number of `first`, with the like parts of `rest`.
COHORT_MAY_CALL_HOST
template <class Function, class S, class... Rest>
COHORT_FORCEINLINE_FUNCTION auto transform(const Function& function, S first, Rest... rest) {
  if constexpr (is_split<S>) {
    const auto low = packs::transform(function, first.low, rest.low...);
    const auto high = packs::transform(function, first.high, rest.high...);
    return Halves<std::remove_const_t<decltype(low)>>{low, high};
  } else {
    return function(first, rest...);
  }
}

template <class S>
COHORT_FORCEINLINE_FUNCTION Lane<S> lane_at(const S& lanes, [[maybe_unused]] int lane) {
  if constexpr (is_split<S>) {
    constexpr int half = width<S> / 2;
    return packs::lane_at(lane < half ? lanes.low : lanes.high, lane & (half - 1));
  } else if constexpr (is_vector<S>) {
    return lanes[lane];
  } else {
    return lanes;
  }
}

template <std::size_t L>
using LaneNumber = std::integral_constant<std::size_t, L>;

template <class V, int First, class Generator, std::size_t... L>
COHORT_ALWAYS_INLINE V generate_vector(Generator& generator, std::index_sequence<L...> /*lanes*/) {
  return V{static_cast<Lane<V>>(generator(LaneNumber<First + L>()))...};
}

/// The lanes `generator(LaneNumber<First>())` and so on, which are made in order.
COHORT_MAY_CALL_HOST
template <class S, int First = 0, class Generator>
COHORT_FORCEINLINE_FUNCTION S generate(Generator&& generator) {
  if constexpr (is_split<S>) {
    return {packs::generate<decltype(S::low), First>(generator),
            packs::generate<decltype(S::low), First + width<S> / 2>(generator)};
  } else if constexpr (is_vector<S>) {
    return packs::generate_vector<S, First>(generator, std::make_index_sequence<width<S>>());
  } else {
    return static_cast<S>(generator(LaneNumber<First>()));
  }
}

/// Calls `visit(lane)` for `Count` lanes in order. Unlike a loop, this is unrolled at -O2.
COHORT_MAY_CALL_HOST
template <int Count, int First = 0, class Visit>
COHORT_FORCEINLINE_FUNCTION void for_each_lane(const Visit& visit) {
  visit(First);
  if constexpr (Count > 1) packs::for_each_lane<Count - 1, First + 1>(visit);
}

/// Applies a function of numbers to each lane.
COHORT_MAY_CALL_HOST
template <class Function, class S, class... Rest>
COHORT_FORCEINLINE_FUNCTION S lane_by_lane(const Function& function, S first, Rest... rest) {
  return packs::generate<S>([&](int lane) COHORT_INLINE_LAMBDA {
    return function(packs::lane_at(first, lane), packs::lane_at(rest, lane)...);
  });
}

template <class S>
COHORT_FORCEINLINE_FUNCTION S broadcast(Lane<S> value) {
  return packs::generate<S>([value](int /*lane*/) COHORT_INLINE_LAMBDA { return value; });
}

template <int First, class V, std::size_t... L>
COHORT_ALWAYS_INLINE auto shuffle(V low, V high, std::index_sequence<L...> /*lanes*/) {
#if COHORT_REGISTER_BYTES != 0
  return __builtin_shufflevector(low, high, (First + L)...);
#endif
}

/// Any two or more lanes as Halves.
template <class S>
COHORT_FORCEINLINE_FUNCTION auto split(S lanes) {
  constexpr int half = width<S> / 2;
  using Half = Storage<Lane<S>, half>;
  if constexpr (is_split<S>) {
    return lanes;
  } else if constexpr (is_vector<Half>) {
    return Halves<Half>{packs::shuffle<0>(lanes, lanes, std::make_index_sequence<half>()),
                        packs::shuffle<half>(lanes, lanes, std::make_index_sequence<half>())};
  } else {
    return packs::generate<Halves<Half>>([&](int lane)
                                             COHORT_INLINE_LAMBDA { return lanes[lane]; });
  }
}

/// The reverse of split().
template <class Half>
COHORT_FORCEINLINE_FUNCTION auto unite(Halves<Half> halves) {
  using S = Storage<Lane<Half>, 2 * width<Half>>;
  if constexpr (is_split<S>) {
    return halves;
  } else if constexpr (is_vector<Half>) {
    return packs::shuffle<0>(halves.low, halves.high, std::make_index_sequence<width<S>>());
  } else {
    return packs::generate<S>([&](int lane)
                                  COHORT_INLINE_LAMBDA { return packs::lane_at(halves, lane); });
  }
}

/// Joins the upper half of the lanes into the lower, until one is left.
COHORT_MAY_CALL_HOST
template <class S, class Join>
COHORT_FORCEINLINE_FUNCTION Lane<S> fold(S lanes, const Join& join) {
  if constexpr (width<S> == 1) {
    return lanes;
  } else {
    const auto halves = packs::split(lanes);
    return packs::fold(packs::transform(join, halves.low, halves.high), join);
  }
}

/// A vector at the address of any element. Unlike memcpy, it aliases only its elements' type.
template <class V>
struct Unaligned {
  using type [[gnu::vector_size(sizeof(V)), gnu::aligned(sizeof(Lane<V>))]] = Lane<V>;
};

template <class S>
COHORT_FORCEINLINE_FUNCTION S load(const Lane<S>* from) {
  if constexpr (is_split<S>) {
    using Half = decltype(S::low);
    return {packs::load<Half>(from), packs::load<Half>(from + width<Half>)};
  } else if constexpr (is_vector<S>) {
    return *reinterpret_cast<const typename Unaligned<S>::type*>(from);
  } else {
    return *from;
  }
}

template <class S>
COHORT_FORCEINLINE_FUNCTION void store(S lanes, Lane<S>* to) {
  if constexpr (is_split<S>) {
    packs::store(lanes.low, to);
    packs::store(lanes.high, to + width<S> / 2);
  } else if constexpr (is_vector<S>) {
    *reinterpret_cast<typename Unaligned<S>::type*>(to) = lanes;
  } else {
    *to = lanes;
  }
}

/// The result of comparing two vectors or two numbers of type `V`, as a mask.
template <class V, class Result>
COHORT_FORCEINLINE_FUNCTION MaskOf<V> as_mask(Result result) {
  if constexpr (is_vector<V>) {
    return reinterpret_cast<MaskOf<V>>(result);
  } else {
    return result ? -1 : 0;
  }
}

template <class S>
COHORT_FORCEINLINE_FUNCTION S select(MaskOf<S> mask, S if_set, S if_clear) {
  // The sign bit is what a blend instruction reads.
  return packs::transform([](auto m, auto a, auto b) COHORT_INLINE_LAMBDA { return m < 0 ? a : b; },
                          mask, if_set, if_clear);
}

}  // namespace cohort::detail::packs
