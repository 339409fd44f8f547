// The instructions of NVIDIA GPUs for which CUDA has no function. See "Memory Consistency Model" in
// the PTX manual. Each takes any address that a kernel has, and acts among all of the GPU's
// threads.
#pragma once

#include <cohort/core/macros.hpp>

#if defined(__CUDA_ARCH__)

/// Whether this is sm_90 or later, compiled by at least that version of nvcc.
#define COHORT_HOPPER_WITH_NVCC(version) \
  (__CUDA_ARCH__ >= 900 && __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= (version))

namespace cohort::detail::ptx {

/// How to reach a word that may really be of another type.
template <class W>
struct __attribute__((may_alias)) Aliased {
  volatile W word;
};

// PTX takes a volatile access for a relaxed one that the host sees too.
template <class W>
__device__ COHORT_ALWAYS_INLINE W load_relaxed(const W* address) {
  return reinterpret_cast<const Aliased<W>*>(address)->word;
}
template <class W>
__device__ COHORT_ALWAYS_INLINE void store_relaxed(W* address, W value) {
  reinterpret_cast<Aliased<W>*>(address)->word = value;
}

/// The instruction `before`, for the width of a W, on the operands `after`. Operand 0 is `word`.
#define COHORT_PTX(before, after, word, ...)                                  \
  static_assert(sizeof(W) == 4 || sizeof(W) == 8);                            \
  if constexpr (sizeof(W) == 4) {                                             \
    asm volatile(before ".b32 " after : "+r"(word) : __VA_ARGS__ : "memory"); \
  } else {                                                                    \
    asm volatile(before ".b64 " after : "+l"(word) : __VA_ARGS__ : "memory"); \
  }

template <class W>
__device__ COHORT_ALWAYS_INLINE W load_acquire(const W* address) {
  W word = 0;
  COHORT_PTX("ld.acquire.gpu", "%0, [%1];", word, "l"(address))
  return word;
}
template <class W>
__device__ COHORT_ALWAYS_INLINE void store_release(W* address, W word) {
  COHORT_PTX("st.release.gpu", "[%1], %0;", word, "l"(address))
}
#undef COHORT_PTX

/// A fence that acquires or releases. Before sm_90 there is only one that does both.
template <int order>
__device__ COHORT_ALWAYS_INLINE void fence() {
  if constexpr (order == __ATOMIC_ACQUIRE && COHORT_HOPPER_WITH_NVCC(1208)) {
    asm volatile("fence.acquire.gpu;" ::: "memory");
  } else if constexpr (order == __ATOMIC_RELEASE && COHORT_HOPPER_WITH_NVCC(1208)) {
    asm volatile("fence.release.gpu;" ::: "memory");
  } else {
    asm volatile("fence.acq_rel.gpu;" ::: "memory");
  }
}

/// Turns the latest relaxed read of `address` into an acquire. Before sm_90 a second read costs
/// less than a fence.
template <class W>
__device__ COHORT_ALWAYS_INLINE void acquire_after_read(const W* address) {
  if constexpr (COHORT_HOPPER_WITH_NVCC(1208)) {
    fence<__ATOMIC_ACQUIRE>();
  } else {
    load_acquire(address);
  }
}

/// Whether the two functions below may be called. They work on 16 bytes, aligned to 16.
inline constexpr bool has_wide_words = COHORT_HOPPER_WITH_NVCC(1203);

// A thread's own variables take no atomic instruction, and need none.

template <class Wide>
__device__ COHORT_ALWAYS_INLINE Wide load_wide(const Wide* address) {
  if (__isLocal(address)) return *address;
  Wide word{};
  if constexpr (has_wide_words) {
    asm volatile("{ .reg .b128 word; ld.relaxed.gpu.b128 word, [%2]; mov.b128 {%0, %1}, word; }"
                 : "=l"(word.low), "=l"(word.high)
                 : "l"(address)
                 : "memory");
  }
  return word;
}

template <class Wide>
__device__ COHORT_ALWAYS_INLINE Wide compare_exchange_wide(Wide* address, Wide expected,
                                                           Wide desired) {
  Wide found{};
  if (__isLocal(address)) {
    found = *address;
    if (found == expected) *address = desired;
  } else if constexpr (has_wide_words) {
    asm volatile(
        "{ .reg .b128 found, expected, desired;"
        "  mov.b128 expected, {%3, %4}; mov.b128 desired, {%5, %6};"
        "  atom.relaxed.gpu.cas.b128 found, [%2], expected, desired;"
        "  mov.b128 {%0, %1}, found; }"
        : "=l"(found.low), "=l"(found.high)
        : "l"(address), "l"(expected.low), "l"(expected.high), "l"(desired.low), "l"(desired.high)
        : "memory");
  }
  return found;
}

}  // namespace cohort::detail::ptx

#undef COHORT_HOPPER_WITH_NVCC

#endif
