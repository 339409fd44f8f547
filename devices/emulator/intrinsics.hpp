// Stand-ins for the intrinsics of CUDA and HIP, under the vendors' names. They are in Cohort's own
// namespace, where only its code finds them.
#pragma once

#include <bit>
#include <cmath>
#include <type_traits>

namespace cohort::detail {
namespace vendor::emulator {

// Other threads may run during any of these.

/// Comes before each atomic operation, and is all there is to a fence.
void before_atomic();
void after_atomic(bool changed_memory);
/// Which of the lanes that vote with this one are in favour, a bit for each.
unsigned long long vote(bool in_favour);

unsigned lane();

/// Replaces `*address` by `change(*address)`. Host threads may be using it too, if it is pinned.
template <class T, class Change>
T update(T* address, const Change& change) {
  before_atomic();
  T old;
  __atomic_load(address, &old, __ATOMIC_RELAXED);
  T wanted = change(old);
  while (!__atomic_compare_exchange(address, &old, &wanted, false, __ATOMIC_ACQ_REL,
                                    __ATOMIC_ACQUIRE)) {
    wanted = change(old);
  }
  after_atomic(__builtin_memcmp(&old, &wanted, sizeof(T)) != 0);
  return old;
}

template <class T>
T read(const T* address) {
  before_atomic();
  const T value = __atomic_load_n(address, __ATOMIC_ACQUIRE);
  after_atomic(false);
  return value;
}

template <class T>
void write(T* address, T value) {
  emulator::update(address, [=](T) { return value; });
}

}  // namespace vendor::emulator

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)

// Both vendors

#define COHORT_STAND_IN(name, result)                                             \
  template <class T>                                                              \
  [[gnu::noinline]] T name(T* address, T value) {                                 \
    return vendor::emulator::update(                                              \
        address, [=]([[maybe_unused]] T old) { return static_cast<T>(result); }); \
  }
COHORT_STAND_IN(atomicAdd, old + value)
COHORT_STAND_IN(atomicAnd, (old & value))
COHORT_STAND_IN(atomicOr, old | value)
COHORT_STAND_IN(atomicXor, old ^ value)
COHORT_STAND_IN(atomicMin, value < old ? value : old)
COHORT_STAND_IN(atomicMax, old < value ? value : old)
COHORT_STAND_IN(atomicExch, value)
#undef COHORT_STAND_IN

template <class T>
[[gnu::noinline]] T atomicCAS(T* address, T expected, T desired) {
  return vendor::emulator::update(address, [=](T old) { return old == expected ? desired : old; });
}

inline void __threadfence() { vendor::emulator::before_atomic(); }

inline int __popcll(unsigned long long x) { return std::popcount(x); }
inline int __clzll(long long x) { return std::countl_zero(static_cast<unsigned long long>(x)); }

namespace device_math {
inline float rsqrtf(float x) { return 1 / std::sqrt(x); }
inline double rsqrt(double x) { return 1 / std::sqrt(x); }
}  // namespace device_math

// CUDA: core/atomics/ptx.hpp, as for sm_90

namespace ptx {

template <class W>
W load_relaxed(const W* address) {
  return vendor::emulator::read(address);
}
template <class W>
W load_acquire(const W* address) {
  return vendor::emulator::read(address);
}
template <class W>
void store_relaxed(W* address, W value) {
  vendor::emulator::write(address, value);
}
template <class W>
void store_release(W* address, W value) {
  vendor::emulator::write(address, value);
}
template <int order>
void fence() {
  __threadfence();
}
inline void acquire_after_read(const void* /*address*/) { __threadfence(); }

inline constexpr bool has_wide_words = true;

template <class Wide>
Wide load_wide(const Wide* address) {
  vendor::emulator::before_atomic();
  const Wide word = *address;
  vendor::emulator::after_atomic(false);
  return word;
}
template <class Wide>
Wide compare_exchange_wide(Wide* address, Wide expected, Wide desired) {
  vendor::emulator::before_atomic();
  const Wide found = *address;
  if (found == expected) *address = desired;
  vendor::emulator::after_atomic(found == expected);
  return found;
}

}  // namespace ptx

// HIP

enum MemoryScope { __HIP_MEMORY_SCOPE_AGENT, __HIP_MEMORY_SCOPE_SYSTEM };

template <class T>
T __hip_atomic_load(const T* address, int /*order*/, MemoryScope) {
  return vendor::emulator::read(address);
}
template <class T>
void __hip_atomic_store(T* address, T value, int /*order*/, MemoryScope) {
  vendor::emulator::write(address, value);
}
template <class T>
T __hip_atomic_fetch_min(T* address, T value, int /*order*/, MemoryScope) {
  return atomicMin(address, value);
}
template <class T>
T __hip_atomic_fetch_max(T* address, T value, int /*order*/, MemoryScope) {
  return atomicMax(address, value);
}

inline void __builtin_amdgcn_fence(int /*order*/, const char* /*scope*/) { __threadfence(); }

inline unsigned __lane_id() { return vendor::emulator::lane(); }
inline unsigned long long __ballot(int predicate) { return vendor::emulator::vote(predicate != 0); }
inline int __any(int predicate) { return __ballot(predicate) != 0 ? 1 : 0; }

// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

}  // namespace cohort::detail
