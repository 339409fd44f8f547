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
#elif defined(__AVX512VL__)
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

/// The signed integer as wide as `T`.
template <class T>
using IntegerLike = std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>;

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
COHORT_FORCEINLINE_FUNCTION Lane<S> lane_at(S lanes, [[maybe_unused]] int lane) {
  if constexpr (is_split<S>) {
    constexpr int half = width<S> / 2;
    return lane < half ? packs::lane_at(lanes.low, lane) : packs::lane_at(lanes.high, lane - half);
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

/// The same for the lanes whose bits are set.
template <int Count, class Visit>
COHORT_FORCEINLINE_FUNCTION void for_each_lane_in(std::uint64_t bits, const Visit& visit) {
  packs::for_each_lane<Count>([&](int lane) COHORT_INLINE_LAMBDA {
    if ((bits >> lane & 1) != 0) visit(lane);
  });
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
  return elementary::lanes_of<(First + L)...>(low, high);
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
    S lanes = *reinterpret_cast<const typename Unaligned<S>::type*>(from);
#if COHORT_REGISTER_BYTES >= 32 && !defined(__clang__)
    // With AVX, g++ would load the vector again for some of its uses.
    if constexpr (std::is_floating_point_v<Lane<S>>) asm("" : "+v"(lanes));
#endif
    return lanes;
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

/// A bit for each of `N` lanes, with lane 0 lowest.
template <int N>
struct Bits {
  using Word = std::conditional_t<N <= 8, std::uint8_t,
                                  std::conditional_t<N == 16, std::uint16_t, std::uint64_t>>;
  static constexpr Word all = ~std::uint64_t{0} >> (64 - N);

  Word word;

  friend COHORT_ALWAYS_INLINE Bits operator~(Bits a) { return {Word(a.word ^ all)}; }
  friend COHORT_ALWAYS_INLINE Bits operator&(Bits a, Bits b) { return {Word(a.word & b.word)}; }
  friend COHORT_ALWAYS_INLINE Bits operator|(Bits a, Bits b) { return {Word(a.word | b.word)}; }
  friend COHORT_ALWAYS_INLINE Bits operator^(Bits a, Bits b) { return {Word(a.word ^ b.word)}; }
};

template <int N>
COHORT_ALWAYS_INLINE Halves<Bits<N / 2>> split(Bits<N> bits) {
  using Half = Bits<N / 2>;
  using Word = typename Half::Word;
  return {{Word(bits.word & Half::all)}, {Word(bits.word >> N / 2)}};
}
template <int N>
COHORT_ALWAYS_INLINE Bits<2 * N> unite(Halves<Bits<N>> halves) {
  using Word = typename Bits<2 * N>::Word;
  return {Word(halves.low.word | Word(halves.high.word) << N)};
}

/// AVX-512 has registers for masks, with a bit for each lane. Elsewhere a mask's lane is an integer
/// as wide as the lane that it selects, with all bits set or none.
inline constexpr bool masks_are_bits = register_bytes == 64;
template <class S>
using MaskOf =
    std::conditional_t<masks_are_bits, Bits<width<S>>, Storage<IntegerLike<Lane<S>>, width<S>>>;

/// The mask for `S` that has the lanes whose bits are set in `bits`.
template <class S>
COHORT_FORCEINLINE_FUNCTION MaskOf<S> mask_from_bits(std::uint64_t bits) {
  using Mask = MaskOf<S>;
  if constexpr (masks_are_bits) {
    return {static_cast<typename Mask::Word>(bits & Mask::all)};
  } else {
    return packs::generate<Mask>(
        [bits](int lane) COHORT_INLINE_LAMBDA { return (bits >> lane & 1) != 0 ? -1 : 0; });
  }
}

}  // namespace cohort::detail::packs
