// The atomic instructions of the processor being compiled for. All else is built on these.
//
// They are relaxed unless their name says otherwise: atomic, but ordering no other access. Code
// that hands data over through a word writes it with store_release and reads it with load_acquire,
// or does both with compare_exchange_ordered. That pair is enough on Arm and POWER too.
//
// On a GPU they act among that GPU's threads. The host also sees a relaxed load or store.
#pragma once

#include <cohort/core/atomics/ptx.hpp>
#include <cohort/core/macros.hpp>

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace cohort::detail::hardware {

/// The unsigned integer as wide as `T`, spelt as the vendors' overloads spell it.
template <class T>
using Word = std::conditional_t<
    sizeof(T) == 1, unsigned char,
    std::conditional_t<sizeof(T) == 2, unsigned short,
                       std::conditional_t<sizeof(T) == 4, unsigned, unsigned long long>>>;

/// On a GPU these take words of 4 and 8 bytes.
#define COHORT_INSTRUCTION(name, on_host, on_device)                           \
  template <class W>                                                           \
  COHORT_FORCEINLINE_FUNCTION W name(W* address, W value) {                    \
    COHORT_HOST_OR_DEVICE((return on_host(address, value, __ATOMIC_RELAXED);), \
                          (return on_device(address, value);))                 \
  }
COHORT_INSTRUCTION(fetch_add, __atomic_fetch_add, atomicAdd)
COHORT_INSTRUCTION(fetch_and, __atomic_fetch_and, atomicAnd)
COHORT_INSTRUCTION(fetch_or, __atomic_fetch_or, atomicOr)
COHORT_INSTRUCTION(fetch_xor, __atomic_fetch_xor, atomicXor)
COHORT_INSTRUCTION(exchange, __atomic_exchange_n, atomicExch)
#undef COHORT_INSTRUCTION

// Only GPUs have the next three: for float and double, and for integers of 4 and 8 bytes.

template <class T>
COHORT_FORCEINLINE_FUNCTION T fetch_add_real([[maybe_unused]] T* address,
                                             [[maybe_unused]] T value) {
  COHORT_HOST_OR_DEVICE((__builtin_trap();), (return atomicAdd(address, value);))
}

#define COHORT_INSTRUCTION(name, on_cuda, on_hip)                                             \
  template <class W>                                                                          \
  COHORT_FORCEINLINE_FUNCTION W name([[maybe_unused]] W* address, [[maybe_unused]] W value) { \
    COHORT_HOST_CUDA_OR_HIP(                                                                  \
        (__builtin_trap();), (return on_cuda(address, value);),                               \
        (return on_hip(address, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);))         \
  }
COHORT_INSTRUCTION(fetch_min, atomicMin, __hip_atomic_fetch_min)
COHORT_INSTRUCTION(fetch_max, atomicMax, __hip_atomic_fetch_max)
#undef COHORT_INSTRUCTION

COHORT_FORCEINLINE_FUNCTION void fence() {
  COHORT_HOST_OR_DEVICE((__atomic_thread_fence(__ATOMIC_SEQ_CST);), (__threadfence();))
}

#define COHORT_FENCE(name, order)                                                    \
  COHORT_FORCEINLINE_FUNCTION void name() {                                          \
    COHORT_HOST_CUDA_OR_HIP((__atomic_thread_fence(order);), (ptx::fence<order>();), \
                            (__builtin_amdgcn_fence(order, "agent");))               \
  }
COHORT_FENCE(acquire_fence, __ATOMIC_ACQUIRE)
COHORT_FENCE(release_fence, __ATOMIC_RELEASE)
#undef COHORT_FENCE

template <class W>
COHORT_FORCEINLINE_FUNCTION W load(const W* address) {
  COHORT_HOST_CUDA_OR_HIP(
      (return __atomic_load_n(address, __ATOMIC_RELAXED);), (return ptx::load_relaxed(address);),
      (return __hip_atomic_load(address, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_SYSTEM);))
}
template <class W>
COHORT_FORCEINLINE_FUNCTION W load_acquire(const W* address) {
  COHORT_HOST_CUDA_OR_HIP(
      (return __atomic_load_n(address, __ATOMIC_ACQUIRE);), (return ptx::load_acquire(address);),
      (return __hip_atomic_load(address, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_AGENT);))
}

/// An acquire in two steps, for a reader that mostly looks no further than the word: peek(), and
/// then acquire_peeked() before reading what the word guards. A host acquires for next to nothing,
/// so it does that at once. A GPU has to empty its nearest cache, and puts that off.
template <class W>
COHORT_FORCEINLINE_FUNCTION W peek(const W* address) {
  COHORT_HOST_OR_DEVICE((return load_acquire(address);), (return load(address);))
}
template <class W>
COHORT_FORCEINLINE_FUNCTION void acquire_peeked([[maybe_unused]] const W* address) {
  COHORT_HOST_CUDA_OR_HIP((), (ptx::acquire_after_read(address);), (acquire_fence();))
}

template <class W>
COHORT_FORCEINLINE_FUNCTION void store(W* address, W value) {
  COHORT_HOST_CUDA_OR_HIP(
      (__atomic_store_n(address, value, __ATOMIC_RELAXED);), (ptx::store_relaxed(address, value);),
      (__hip_atomic_store(address, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_SYSTEM);))
}
template <class W>
COHORT_FORCEINLINE_FUNCTION void store_release(W* address, W value) {
  COHORT_HOST_CUDA_OR_HIP(
      (__atomic_store_n(address, value, __ATOMIC_RELEASE);), (ptx::store_release(address, value);),
      (__hip_atomic_store(address, value, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_AGENT);))
}

/// Returns what the word held, which is `expected` if it was replaced.
template <class W>
COHORT_FORCEINLINE_FUNCTION W compare_exchange(W* address, W expected, W desired);

/// A GPU swaps nothing narrower than 4 bytes, so for those it swaps the enclosing word.
template <class W>
COHORT_FORCEINLINE_FUNCTION W compare_exchange_narrow(W* address, W expected, W desired) {
  const auto byte = static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(address) % 4);
  auto* const word = reinterpret_cast<unsigned*>(reinterpret_cast<char*>(address) - byte);
  const unsigned flip = static_cast<unsigned>(expected ^ desired) << (8 * byte);
  for (unsigned seen = load(word);;) {
    const auto current = static_cast<W>(seen >> (8 * byte));
    if (current != expected) return current;
    const unsigned found = compare_exchange(word, seen, seen ^ flip);
    if (found == seen) return current;
    seen = found;
  }
}

template <class W>
COHORT_FORCEINLINE_FUNCTION W compare_exchange(W* address, W expected, W desired) {
  COHORT_HOST_OR_DEVICE((__atomic_compare_exchange_n(address, &expected, desired, false,
                                                     __ATOMIC_RELAXED, __ATOMIC_RELAXED);
                         return expected;),
                        (if constexpr (sizeof(W) >= 4) return atomicCAS(address, expected, desired);
                         else return compare_exchange_narrow(address, expected, desired);))
}

/// Acquires, and also releases if it replaces the word.
template <class W>
COHORT_FORCEINLINE_FUNCTION W compare_exchange_ordered(W* address, W expected, W desired) {
  COHORT_HOST_OR_DEVICE((__atomic_compare_exchange_n(address, &expected, desired, false,
                                                     __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);),
                        (release_fence(); expected = compare_exchange(address, expected, desired);
                         acquire_peeked(address);))
  return expected;
}

/// The 16 bytes that NVIDIA GPUs from sm_90 on swap in one step.
struct __attribute__((may_alias, aligned(16))) WideWord {
  unsigned long long low;
  unsigned long long high;

  COHORT_FUNCTION bool operator==(const WideWord& other) const {
    return low == other.low && high == other.high;
  }
};

/// Whether the next two may be called.
COHORT_FORCEINLINE_FUNCTION bool has_wide_words() {
  COHORT_HOST_CUDA_OR_HIP((return false;), (return ptx::has_wide_words;), (return false;))
}
COHORT_FORCEINLINE_FUNCTION WideWord load_wide([[maybe_unused]] const WideWord* address) {
  COHORT_HOST_CUDA_OR_HIP((__builtin_trap();), (return ptx::load_wide(address);),
                          (__builtin_trap();))
}
COHORT_FORCEINLINE_FUNCTION WideWord compare_exchange_wide([[maybe_unused]] WideWord* address,
                                                           [[maybe_unused]] WideWord expected,
                                                           [[maybe_unused]] WideWord desired) {
  COHORT_HOST_CUDA_OR_HIP((__builtin_trap();),
                          (return ptx::compare_exchange_wide(address, expected, desired);),
                          (__builtin_trap();))
}

/// A lock is a word that is zero when free. Trying a held one leaves its cache line shared.
template <class W>
COHORT_FORCEINLINE_FUNCTION bool try_lock(W* lock) {
  if (load(lock) != 0) return false;
  COHORT_HOST_OR_DEVICE(
      (return __atomic_exchange_n(lock, W{1}, __ATOMIC_ACQUIRE) == 0;),
      (if (exchange(lock, W{1}) != 0) return false; acquire_peeked(lock); return true;))
}
template <class W>
COHORT_FORCEINLINE_FUNCTION void unlock(W* lock) {
  store_release(lock, W{0});
}

/// The condition of every loop in which a thread may wait for another:
///
///     for (bool done = false; keep_trying<Loop>(!done);) if (!done) done = attempt();
///
/// The lanes of an AMD wavefront move in lockstep: one that left the loop would stand still, with
/// whatever it holds, until the others had left too. So there all go round until all are done.
/// `Loop` is any type that tells this loop from others.
template <class Loop>
COHORT_FORCEINLINE_FUNCTION bool keep_trying(bool unfinished) {
  COHORT_HOST_CUDA_OR_HIP(
      (return unfinished;), (return unfinished;),
      (COHORT_HOOK(hooks::will_vote(__PRETTY_FUNCTION__)); return __any(unfinished) != 0;))
}

/// The threads that have come to a call together, and cannot go on without each other.
struct Lockstep {
  int size = 1;
  bool is_first = true;  ///< For exactly one of them.
};

COHORT_FORCEINLINE_FUNCTION Lockstep lockstep() {
  COHORT_HOST_CUDA_OR_HIP(
      (return {};), (return {};),
      (COHORT_HOOK(hooks::will_vote(__PRETTY_FUNCTION__));
       const unsigned long long lanes = __ballot(1);
       return {static_cast<int>(__popcll(lanes)), (lanes & ((1ULL << __lane_id()) - 1)) == 0};))
}

}  // namespace cohort::detail::hardware
