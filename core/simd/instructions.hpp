// What processors can do to a vector and C++ has no operator for. This is the only file that names
// their instructions. Each operation takes any Storage, and without an instruction goes lane by
// lane.
#pragma once

#include <cohort/core/simd/storage.hpp>

#include <cmath>
#include <type_traits>

// Each macro makes a statement that is compiled only for a vector `S` of its size.
#define COHORT_IF_BYTES(bytes, ...)                     \
  if constexpr (is_vector<S> && sizeof(S) == (bytes)) { \
    __VA_ARGS__;                                        \
  } else

#if COHORT_REGISTER_BYTES != 0 && defined(__aarch64__)
#include <arm_neon.h>
#define COHORT_NEON(...) COHORT_IF_BYTES(16, __VA_ARGS__)
#else
#define COHORT_NEON(...)
#endif
#if COHORT_REGISTER_BYTES != 0 && defined(__x86_64__)
#include <immintrin.h>
#define COHORT_SSE2(...) COHORT_IF_BYTES(16, __VA_ARGS__)
#else
#define COHORT_SSE2(...)
#endif
#ifdef __SSE4_1__
#define COHORT_SSE4 COHORT_SSE2
#else
#define COHORT_SSE4(...)
#endif
#if COHORT_REGISTER_BYTES >= 32
#define COHORT_AVX2(...) COHORT_IF_BYTES(32, __VA_ARGS__)
#else
#define COHORT_AVX2(...)
#endif
#if COHORT_REGISTER_BYTES == 64
#define COHORT_AVX512(...) COHORT_IF_BYTES(64, __VA_ARGS__)
#else
#define COHORT_AVX512(...)
#endif

// Instructions with a mask are of one kind or the other, for vectors of every size. These return
// `form(prefix, suffix, suffix if unsigned, type of vector, type of lane)`, in the intrinsics'
// terms.
#define COHORT_BY_TYPE(form, mm, vector)                                                 \
  if constexpr (std::is_floating_point_v<Lane<S>>) {                                     \
    COHORT_BY_LANE(form(mm, ps, ps, vector, float), form(mm, pd, pd, vector##d, double)) \
  } else {                                                                               \
    COHORT_BY_LANE(form(mm, epi32, epu32, vector##i, int),                               \
                   form(mm, epi64, epu64, vector##i, long long))                         \
  }
#define COHORT_UP_TO_AVX2(form) \
  COHORT_SSE2(COHORT_BY_TYPE(form, _mm, __m128)) COHORT_AVX2(COHORT_BY_TYPE(form, _mm256, __m256))
#if COHORT_REGISTER_BYTES == 32
#define COHORT_WITH_VECTOR_MASKS COHORT_UP_TO_AVX2
#else
#define COHORT_WITH_VECTOR_MASKS(form)
#endif
#if COHORT_REGISTER_BYTES == 64
#define COHORT_WITH_BIT_MASKS(form) \
  COHORT_UP_TO_AVX2(form) COHORT_AVX512(COHORT_BY_TYPE(form, _mm512, __m512))
#else
#define COHORT_WITH_BIT_MASKS(form)
#endif

/// Returns the result of the instruction for 4-byte lanes or of that for 8-byte ones.
#define COHORT_BY_LANE(four, eight)     \
  if constexpr (sizeof(Lane<S>) == 4) { \
    return four;                        \
  } else {                              \
    return eight;                       \
  }

// The AVX-512 forms with a full mask are the plain instructions. g++ 12 takes the usual ones for
// reading an uninitialised vector.
namespace cohort::detail::packs {

template <class S>
COHORT_FORCEINLINE_FUNCTION S square_root(S x) {
  COHORT_NEON(COHORT_BY_LANE(vsqrtq_f32(x), vsqrtq_f64(x)))
  COHORT_SSE2(COHORT_BY_LANE(_mm_sqrt_ps(x), _mm_sqrt_pd(x)))
  COHORT_AVX2(COHORT_BY_LANE(_mm256_sqrt_ps(x), _mm256_sqrt_pd(x)))
  COHORT_AVX512(COHORT_BY_LANE(_mm512_maskz_sqrt_ps(0xFFFF, x), _mm512_maskz_sqrt_pd(0xFF, x)))
  if constexpr (is_split<S>) {
    return {packs::square_root(x.low), packs::square_root(x.high)};
  } else {
    return packs::lane_by_lane([](auto lane) COHORT_INLINE_LAMBDA { return std::sqrt(lane); }, x);
  }
}

/// `mode` is x86's number for the rounding, with 8 added to raise no exception.
#define COHORT_ROUNDING(name, mode, neon)                                                        \
  template <class S>                                                                             \
  COHORT_FORCEINLINE_FUNCTION S name(S x) {                                                      \
    COHORT_NEON(COHORT_BY_LANE(neon##_f32(x), neon##_f64(x)))                                    \
    COHORT_SSE4(COHORT_BY_LANE(_mm_round_ps(x, mode), _mm_round_pd(x, mode)))                    \
    COHORT_AVX2(COHORT_BY_LANE(_mm256_round_ps(x, mode), _mm256_round_pd(x, mode)))              \
    COHORT_AVX512(COHORT_BY_LANE(_mm512_maskz_roundscale_ps(__mmask16(-1), x, mode),             \
                                 _mm512_maskz_roundscale_pd(__mmask8(-1), x, mode)))             \
    if constexpr (is_split<S>) {                                                                 \
      return {packs::name(x.low), packs::name(x.high)};                                          \
    } else {                                                                                     \
      return packs::lane_by_lane([](auto lane) COHORT_INLINE_LAMBDA { return std::name(lane); }, \
                                 x);                                                             \
    }                                                                                            \
  }
COHORT_ROUNDING(floor, 9, vrndmq)
COHORT_ROUNDING(ceil, 10, vrndpq)
COHORT_ROUNDING(trunc, 11, vrndq)
COHORT_ROUNDING(nearbyint, 12, vrndiq)
#undef COHORT_ROUNDING

/// a * b + c with one rounding.
template <class S>
COHORT_FORCEINLINE_FUNCTION S fused(S a, S b, S c) {
  COHORT_NEON(COHORT_BY_LANE(vfmaq_f32(c, a, b), vfmaq_f64(c, a, b)))
  if constexpr (is_split<S>) {
    return {packs::fused(a.low, b.low, c.low), packs::fused(a.high, b.high, c.high)};
  } else if constexpr (is_vector<S>) {
    return elementary::fused(a, b, c);
  } else {
    return std::fma(a, b, c);
  }
}

/// `a < b ? a : b`, or with `>`. g++ 12 does not see the one instruction in that.
#define COHORT_EXTREME(name, relation, x86)                                         \
  template <class S>                                                                \
  COHORT_FORCEINLINE_FUNCTION S name(S a, S b) {                                    \
    if constexpr (std::is_integral_v<Lane<S>>) {                                    \
      return a relation b ? a : b;                                                  \
    } else {                                                                        \
      COHORT_SSE2(COHORT_BY_LANE(_mm_##x86##_ps(a, b), _mm_##x86##_pd(a, b)))       \
      COHORT_AVX2(COHORT_BY_LANE(_mm256_##x86##_ps(a, b), _mm256_##x86##_pd(a, b))) \
      COHORT_AVX512(COHORT_BY_LANE(_mm512_maskz_##x86##_ps(0xFFFF, a, b),           \
                                   _mm512_maskz_##x86##_pd(0xFF, a, b)))            \
      return a relation b ? a : b;                                                  \
    }                                                                               \
  }
COHORT_EXTREME(lesser, <, min)
COHORT_EXTREME(greater, >, max)
#undef COHORT_EXTREME

/// The values are x86's.
enum Relation { equal = 0, less = 1, less_or_equal = 2, unequal = 4 };

template <Relation relation, class V>
COHORT_FORCEINLINE_FUNCTION auto holds(V a, V b) {
  if constexpr (relation == equal) return a == b;
  if constexpr (relation == less) return a < b;
  if constexpr (relation == less_or_equal) return a <= b;
  if constexpr (relation == unequal) return a != b;
}

#define COHORT_COMPARE(mm, type, unsigned_type, V, T)                                   \
  MaskOf<S> {                                                                           \
    std::is_unsigned_v<Lane<S>> ? mm##_cmp_##unsigned_type##_mask(V(a), V(b), relation) \
                                : mm##_cmp_##type##_mask(V(a), V(b), relation)          \
  }
template <Relation relation, class S>
COHORT_FORCEINLINE_FUNCTION MaskOf<S> compare(S a, S b) {
  // NOLINTNEXTLINE(bugprone-branch-clone): floats have one instruction for both signs.
  COHORT_WITH_BIT_MASKS(COHORT_COMPARE)
  if constexpr (is_split<S>) {
    return packs::unite(Halves<MaskOf<decltype(S::low)>>{packs::compare<relation>(a.low, b.low),
                                                         packs::compare<relation>(a.high, b.high)});
  } else if constexpr (is_vector<S>) {
    return reinterpret_cast<MaskOf<S>>(packs::holds<relation>(a, b));
  } else {
    return packs::mask_from_bits<S>(packs::holds<relation>(a, b));
  }
}
#undef COHORT_COMPARE

/// The word of Bits, for a mask of either kind.
template <int N>
COHORT_ALWAYS_INLINE std::uint64_t lane_bits(Bits<N> mask) {
  return mask.word;
}
template <class S>
COHORT_FORCEINLINE_FUNCTION std::uint64_t lane_bits(S mask) {
  COHORT_SSE2(COHORT_BY_LANE(_mm_movemask_ps(__m128(mask)), _mm_movemask_pd(__m128d(mask))))
  COHORT_AVX2(COHORT_BY_LANE(_mm256_movemask_ps(__m256(mask)), _mm256_movemask_pd(__m256d(mask))))
  if constexpr (is_split<S>) {
    return packs::lane_bits(mask.low) | packs::lane_bits(mask.high) << width<S> / 2;
  } else {
    const S bits = packs::generate<S>([](int lane) COHORT_INLINE_LAMBDA { return 1 << lane; });
    return packs::fold(mask & bits, [](auto a, auto b) COHORT_INLINE_LAMBDA { return a | b; });
  }
}

#define COHORT_BLEND(mm, type, unsigned_type, V, T) \
  S(mm##_mask_blend_##type(mask.word, V(if_clear), V(if_set)))
template <class S>
COHORT_FORCEINLINE_FUNCTION S select(MaskOf<S> mask, S if_set, S if_clear) {
  COHORT_WITH_BIT_MASKS(COHORT_BLEND)
  if constexpr (is_split<S>) {
    const auto masks = packs::split(mask);
    return {packs::select(masks.low, if_set.low, if_clear.low),
            packs::select(masks.high, if_set.high, if_clear.high)};
  } else if constexpr (is_vector<S>) {
    return mask < 0 ? if_set : if_clear;  // The sign is what a blend instruction reads.
  } else {
    return packs::lane_bits(mask) != 0 ? if_set : if_clear;
  }
}
#undef COHORT_BLEND

/// The type in which intrinsics take a vector mask.
template <class S>
using Words = elementary::Pack<long long, sizeof(S) / 8>;

#define COHORT_LOAD_BY_VECTOR(mm, type, unsigned_type, V, T) \
  S(mm##_maskload_##type(reinterpret_cast<const T*>(from), Words<S>(mask)))
#define COHORT_LOAD_BY_BITS(mm, type, unsigned_type, V, T) \
  S(mm##_maskz_loadu_##type(mask.word, from))
/// A lane outside `mask` is 0, and its memory is not touched.
template <class S>
COHORT_FORCEINLINE_FUNCTION S load_masked(const Lane<S>* from, MaskOf<S> mask) {
  COHORT_WITH_VECTOR_MASKS(COHORT_LOAD_BY_VECTOR)
  COHORT_WITH_BIT_MASKS(COHORT_LOAD_BY_BITS)
  if constexpr (is_split<S>) {
    using Half = decltype(S::low);
    const auto masks = packs::split(mask);
    return {packs::load_masked<Half>(from, masks.low),
            packs::load_masked<Half>(from + width<Half>, masks.high)};
  } else {
    const auto bits = packs::lane_bits(mask);
    return packs::generate<S>([&](int lane) COHORT_INLINE_LAMBDA {
      return (bits >> lane & 1) != 0 ? from[lane] : Lane<S>();
    });
  }
}
#undef COHORT_LOAD_BY_VECTOR
#undef COHORT_LOAD_BY_BITS

#define COHORT_STORE_BY_VECTOR(mm, type, unsigned_type, V, T) \
  mm##_maskstore_##type(reinterpret_cast<T*>(to), Words<S>(mask), V(x))
#define COHORT_STORE_BY_BITS(mm, type, unsigned_type, V, T) \
  mm##_mask_storeu_##type(to, mask.word, V(x))
template <class S>
COHORT_FORCEINLINE_FUNCTION void store_masked(S x, Lane<S>* to, MaskOf<S> mask) {
  COHORT_WITH_VECTOR_MASKS(COHORT_STORE_BY_VECTOR)
  COHORT_WITH_BIT_MASKS(COHORT_STORE_BY_BITS)
  if constexpr (is_split<S>) {
    const auto masks = packs::split(mask);
    packs::store_masked(x.low, to, masks.low);
    packs::store_masked(x.high, to + width<S> / 2, masks.high);
  } else {
    packs::for_each_lane_in<width<S>>(packs::lane_bits(mask), [&](int lane) COHORT_INLINE_LAMBDA {
      to[lane] = packs::lane_at(x, lane);
    });
  }
}
#undef COHORT_STORE_BY_VECTOR
#undef COHORT_STORE_BY_BITS

template <class To, class From>
COHORT_ALWAYS_INLINE To convert_vector(From x) {
  if constexpr (sizeof(To) > sizeof(From)) {
    // g++ 12 would widen by halves. It finds the one instruction from the lanes.
    return packs::generate<To>([&](int lane) COHORT_INLINE_LAMBDA { return x[lane]; });
#if COHORT_REGISTER_BYTES == 64
  } else if constexpr (sizeof(To) < sizeof(From) && sizeof(From) == 64 &&
                       std::is_integral_v<Lane<To>> && std::is_integral_v<Lane<From>>) {
    return To(_mm512_maskz_cvtepi64_epi32(0xFF, __m512i(x)));  // g++ 12 would permute.
#endif
  } else {
    return elementary::convert<To>(x);
  }
}

/// Each lane as a `T`.
template <class T, class S>
COHORT_FORCEINLINE_FUNCTION Storage<T, width<S>> convert(S x) {
  using To = Storage<T, width<S>>;
  if constexpr (std::is_same_v<To, S> || width<S> == 1) {
    return static_cast<To>(x);
  } else if constexpr (is_vector<To> && is_vector<S>) {
    return packs::convert_vector<To>(x);
  } else {
    const auto halves = packs::split(x);
    return packs::unite(Halves<Storage<T, width<S> / 2>>{packs::convert<T>(halves.low),
                                                         packs::convert<T>(halves.high)});
  }
}

/// The same lanes as a mask for `S`.
template <class S, class Mask>
COHORT_FORCEINLINE_FUNCTION MaskOf<S> convert_mask(Mask mask) {
  if constexpr (masks_are_bits) {
    return mask;
  } else {
    return packs::convert<IntegerLike<Lane<S>>>(mask);
  }
}

}  // namespace cohort::detail::packs

#undef COHORT_IF_BYTES
#undef COHORT_NEON
#undef COHORT_SSE2
#undef COHORT_SSE4
#undef COHORT_BY_TYPE
#undef COHORT_UP_TO_AVX2
#undef COHORT_WITH_VECTOR_MASKS
#undef COHORT_WITH_BIT_MASKS
#undef COHORT_AVX2
#undef COHORT_AVX512
#undef COHORT_BY_LANE
