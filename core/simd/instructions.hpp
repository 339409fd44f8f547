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
#define COHORT_AVX2_128(...) COHORT_IF_BYTES(16, __VA_ARGS__)
#define COHORT_AVX2(...) COHORT_IF_BYTES(32, __VA_ARGS__)
#else
#define COHORT_AVX2_128(...)
#define COHORT_AVX2(...)
#endif
#if COHORT_REGISTER_BYTES == 64
#define COHORT_AVX512(...) COHORT_IF_BYTES(64, __VA_ARGS__)
#else
#define COHORT_AVX512(...)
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

/// A bit for each lane of a mask, with lane 0 lowest.
template <class S>
COHORT_FORCEINLINE_FUNCTION std::uint64_t lane_bits(S mask) {
  COHORT_SSE2(COHORT_BY_LANE(_mm_movemask_ps(__m128(mask)), _mm_movemask_pd(__m128d(mask))))
  COHORT_AVX2(COHORT_BY_LANE(_mm256_movemask_ps(__m256(mask)), _mm256_movemask_pd(__m256d(mask))))
  COHORT_AVX512(COHORT_BY_LANE(_mm512_cmplt_epi32_mask(__m512i(mask), __m512i{}),
                               _mm512_cmplt_epi64_mask(__m512i(mask), __m512i{})))
  if constexpr (is_split<S>) {
    return packs::lane_bits(mask.low) | packs::lane_bits(mask.high) << width<S> / 2;
  } else {
    const S bits = packs::generate<S>([](int lane) COHORT_INLINE_LAMBDA { return 1 << lane; });
    return packs::fold(mask & bits, [](auto a, auto b) COHORT_INLINE_LAMBDA { return a | b; });
  }
}

/// Whether load_masked() and store_masked() take an instruction, rather than a branch for each
/// lane.
template <class S>
inline constexpr bool has_masked_moves = register_bytes >= 32 && sizeof(S) >= 16;

/// A lane outside `mask` is 0, and its memory is not touched.
template <class S>
COHORT_FORCEINLINE_FUNCTION S load_masked(const Lane<S>* from, MaskOf<S> mask) {
  [[maybe_unused]] const auto* const floats = reinterpret_cast<const float*>(from);
  [[maybe_unused]] const auto* const doubles = reinterpret_cast<const double*>(from);
  COHORT_AVX2_128(COHORT_BY_LANE(S(_mm_maskload_ps(floats, __m128i(mask))),
                                 S(_mm_maskload_pd(doubles, __m128i(mask)))))
  COHORT_AVX2(COHORT_BY_LANE(S(_mm256_maskload_ps(floats, __m256i(mask))),
                             S(_mm256_maskload_pd(doubles, __m256i(mask)))))
  COHORT_AVX512(COHORT_BY_LANE(S(_mm512_maskz_loadu_ps(packs::lane_bits(mask), floats)),
                               S(_mm512_maskz_loadu_pd(packs::lane_bits(mask), doubles))))
  if constexpr (is_split<S>) {
    using Half = decltype(S::low);
    return {packs::load_masked<Half>(from, mask.low),
            packs::load_masked<Half>(from + width<Half>, mask.high)};
  } else {
    return packs::generate<S>([&](int lane) COHORT_INLINE_LAMBDA {
      return packs::lane_at(mask, lane) ? from[lane] : Lane<S>();
    });
  }
}

template <class S>
COHORT_FORCEINLINE_FUNCTION void store_masked(S x, Lane<S>* to, MaskOf<S> mask) {
  [[maybe_unused]] auto* const floats = reinterpret_cast<float*>(to);
  [[maybe_unused]] auto* const doubles = reinterpret_cast<double*>(to);
  COHORT_AVX2_128(COHORT_BY_LANE(_mm_maskstore_ps(floats, __m128i(mask), __m128(x)),
                                 _mm_maskstore_pd(doubles, __m128i(mask), __m128d(x))))
  COHORT_AVX2(COHORT_BY_LANE(_mm256_maskstore_ps(floats, __m256i(mask), __m256(x)),
                             _mm256_maskstore_pd(doubles, __m256i(mask), __m256d(x))))
  COHORT_AVX512(COHORT_BY_LANE(_mm512_mask_storeu_ps(floats, packs::lane_bits(mask), __m512(x)),
                               _mm512_mask_storeu_pd(doubles, packs::lane_bits(mask), __m512d(x))))
  if constexpr (is_split<S>) {
    packs::store_masked(x.low, to, mask.low);
    packs::store_masked(x.high, to + width<S> / 2, mask.high);
  } else {
    packs::for_each_lane<width<S>>([&](int lane) COHORT_INLINE_LAMBDA {
      if (packs::lane_at(mask, lane)) to[lane] = packs::lane_at(x, lane);
    });
  }
}

template <class To, class From>
COHORT_ALWAYS_INLINE To convert_vector(From x) {
  if constexpr (sizeof(To) > sizeof(From)) {
    // g++ 12 would widen by halves. It finds the one instruction from the lanes.
    return packs::generate<To>([&](int lane) COHORT_INLINE_LAMBDA { return x[lane]; });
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

}  // namespace cohort::detail::packs

#undef COHORT_IF_BYTES
#undef COHORT_NEON
#undef COHORT_SSE2
#undef COHORT_SSE4
#undef COHORT_AVX2_128
#undef COHORT_AVX2
#undef COHORT_AVX512
#undef COHORT_BY_LANE
