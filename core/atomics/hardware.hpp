// The atomic instructions of the processor being compiled for. All else is built on these.
#pragma once

#include <cohort/core/macros.hpp>

#include <cstddef>
#include <cstdint>
#include <type_traits>

#ifdef COHORT_ENABLE_EMULATOR
#include <cohort/core/runtime/queue.hpp>
#endif

namespace cohort::detail::hardware {

/// The unsigned integer as wide as `T`, spelt as the vendors' overloads spell it.
template <class T>
using Word = std::conditional_t<
    sizeof(T) == 1, unsigned char,
    std::conditional_t<sizeof(T) == 2, unsigned short,
                       std::conditional_t<sizeof(T) == 4, unsigned, unsigned long long>>>;

inline constexpr std::size_t lock_count = 1024;

#if COHORT_DEVICE_PASS

template <class T>
inline constexpr bool has_logic = std::is_integral_v<T> && (sizeof(T) == 4 || sizeof(T) == 8);
template <class T>
inline constexpr bool has_add =
    has_logic<T> || std::is_same_v<T, float> || std::is_same_v<T, double>;

template <class T>
__device__ T fetch_add(T* address, T value) {
  using Operand = std::conditional_t<std::is_integral_v<T>, Word<T>, T>;
  return static_cast<T>(::atomicAdd(reinterpret_cast<Operand*>(address), Operand(value)));
}
template <class W>
__device__ W fetch_and(W* address, W value) {
  return ::atomicAnd(address, value);
}
template <class W>
__device__ W fetch_or(W* address, W value) {
  return ::atomicOr(address, value);
}
template <class W>
__device__ W fetch_xor(W* address, W value) {
  return ::atomicXor(address, value);
}
template <class W>
__device__ W exchange(W* address, W value) {
  return ::atomicExch(address, value);
}
template <class W>
__device__ W load(const W* address) {
  return *static_cast<const volatile W*>(address);
}
template <class W>
__device__ void store(W* address, W value) {
  *static_cast<volatile W*>(address) = value;
}

template <class W>
__device__ W compare_exchange(W* address, W expected, W desired) {
  if constexpr (sizeof(W) >= 4) {
    return ::atomicCAS(address, expected, desired);
  } else {  // Swap the enclosing 32-bit word.
    const auto byte = static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(address) % 4);
    auto* const word = reinterpret_cast<unsigned*>(reinterpret_cast<char*>(address) - byte);
    const unsigned flip = static_cast<unsigned>(expected ^ desired) << (8 * byte);
    for (unsigned seen = load(word);;) {
      const auto current = static_cast<W>(seen >> (8 * byte));
      if (current != expected) return current;
      const unsigned found = ::atomicCAS(word, seen, seen ^ flip);
      if (found == seen) return current;
      seen = found;
    }
  }
}

__device__ inline void fence() { __threadfence(); }
__device__ inline void acquire_fence() { __threadfence(); }
__device__ inline void release_fence() { __threadfence(); }

template <class W>
__device__ W load_acquire(const W* address) {
  const W value = load(address);
  fence();
  return value;
}
template <class W>
__device__ void store_release(W* address, W value) {
  fence();
  store(address, value);
}
template <class W>
__device__ W compare_exchange_ordered(W* address, W expected, W desired) {
  fence();
  const W found = compare_exchange(address, expected, desired);
  fence();
  return found;
}

__device__ inline unsigned* lock(std::size_t index) {
  static unsigned locks[lock_count];
  return &locks[index];
}

/// Whether a retry loop must go round again. An AMD wavefront moves in lockstep: a lane that left
/// the loop holding a lock would wait for ever for the lanes that want it.
__device__ inline bool keep_trying(bool unfinished) {
#if defined(__HIP__)
  return __any(unfinished) != 0;
#else
  return unfinished;
#endif
}

#else

/// The emulator runs one thread at a time, and a thread that keeps reading may be waiting for
/// another. This lets it switch now and then.
#ifdef COHORT_ENABLE_EMULATOR
void count_emulated_read();
COHORT_ALWAYS_INLINE void note_read() {
  if (emulated_kernel != nullptr) count_emulated_read();
}
#else
COHORT_FORCEINLINE_FUNCTION void note_read() {}
#endif

template <class T>
inline constexpr bool has_logic =
    std::is_integral_v<T> && !std::is_same_v<T, bool> && sizeof(T) <= 8;
template <class T>
inline constexpr bool has_add = has_logic<T>;

template <class T>
COHORT_FORCEINLINE_FUNCTION T fetch_add(T* address, T value) {
  note_read();
  return __atomic_fetch_add(address, value, __ATOMIC_RELAXED);
}
template <class W>
COHORT_FORCEINLINE_FUNCTION W fetch_and(W* address, W value) {
  note_read();
  return __atomic_fetch_and(address, value, __ATOMIC_RELAXED);
}
template <class W>
COHORT_FORCEINLINE_FUNCTION W fetch_or(W* address, W value) {
  note_read();
  return __atomic_fetch_or(address, value, __ATOMIC_RELAXED);
}
template <class W>
COHORT_FORCEINLINE_FUNCTION W fetch_xor(W* address, W value) {
  return __atomic_fetch_xor(address, value, __ATOMIC_RELAXED);
}
template <class W>
COHORT_FORCEINLINE_FUNCTION W exchange(W* address, W value) {
  note_read();
  return __atomic_exchange_n(address, value, __ATOMIC_RELAXED);
}
template <class W>
COHORT_FORCEINLINE_FUNCTION W load(const W* address) {
  note_read();
  return __atomic_load_n(address, __ATOMIC_RELAXED);
}
template <class W>
COHORT_FORCEINLINE_FUNCTION void store(W* address, W value) {
  __atomic_store_n(address, value, __ATOMIC_RELAXED);
}
template <class W>
COHORT_FORCEINLINE_FUNCTION W compare_exchange(W* address, W expected, W desired) {
  note_read();
  __atomic_compare_exchange_n(address, &expected, desired, false, __ATOMIC_RELAXED,
                              __ATOMIC_RELAXED);
  return expected;
}

COHORT_INLINE_FUNCTION void fence() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
COHORT_INLINE_FUNCTION void acquire_fence() { __atomic_thread_fence(__ATOMIC_ACQUIRE); }
COHORT_INLINE_FUNCTION void release_fence() { __atomic_thread_fence(__ATOMIC_RELEASE); }

template <class W>
COHORT_FORCEINLINE_FUNCTION W load_acquire(const W* address) {
  note_read();
  return __atomic_load_n(address, __ATOMIC_ACQUIRE);
}
template <class W>
COHORT_FORCEINLINE_FUNCTION void store_release(W* address, W value) {
  __atomic_store_n(address, value, __ATOMIC_RELEASE);
}
template <class W>
COHORT_FORCEINLINE_FUNCTION W compare_exchange_ordered(W* address, W expected, W desired) {
  note_read();
  __atomic_compare_exchange_n(address, &expected, desired, false, __ATOMIC_ACQ_REL,
                              __ATOMIC_ACQUIRE);
  return expected;
}

/// One lock to a cache line, and one table for all the shared libraries of a process.
__attribute__((visibility("default"))) COHORT_INLINE_FUNCTION unsigned* lock(std::size_t index) {
  alignas(64) static unsigned locks[lock_count][16];
  return locks[index];
}

COHORT_INLINE_FUNCTION bool keep_trying(bool unfinished) { return unfinished; }

#endif

}  // namespace cohort::detail::hardware
