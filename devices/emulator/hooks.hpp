// What Cohort tells the emulator through COHORT_HOOK, because a GPU would know it or fault on it.
#pragma once

#include <cohort/config.hpp>
#include <cohort/devices/emulator/running.hpp>

#include <cstddef>
#include <type_traits>

namespace cohort::detail {

class SharedAllocation;
class Tracker;
template <class Execution, class Memory>
constexpr bool reaches();
template <class Memory>
const char* name_of();

namespace vendor::emulator {

/// Throws, because the running code cannot reach a View in `memory`.
[[noreturn]] __attribute__((cold)) void fail_reach(const Tracker& tracker, const char* memory);

/// Notes that the running thread may be about to write these bytes without an atomic.
__attribute__((cold)) void watch(void* element, std::size_t bytes);

}  // namespace vendor::emulator

namespace hooks {

[[gnu::always_inline]] inline bool in_kernel() {
  return __builtin_expect(vendor::emulator::running_kernel != nullptr, false);
}

inline const char* kernel_label() { return vendor::emulator::running_kernel; }

void allocation_made(const SharedAllocation* allocation);
void allocation_dropped(const SharedAllocation* allocation);
/// Whether this is a kernel that, as on a GPU, runs after its View has gone.
bool outlives(const SharedAllocation* allocation);

/// Throws where a GPU would fault: host code in device memory, or a kernel in host memory.
template <class Memory, class T>
[[gnu::always_inline]] inline void element_used([[maybe_unused]] const Tracker& tracker,
                                                [[maybe_unused]] T* element) {
  namespace emulator = vendor::emulator;
  constexpr bool from_kernels = reaches<Emulator, Memory>();
  constexpr bool from_host = reaches<DefaultHostExecutionSpace, Memory>();
  if constexpr (from_kernels != from_host && !requires { Memory::is_anonymous; }) {
    if ((emulator::running_kernel != nullptr) != from_kernels) {
      emulator::fail_reach(tracker, name_of<Memory>());
    }
    if constexpr (from_kernels && std::is_arithmetic_v<T> && sizeof(T) <= 8 &&
                  std::is_same_v<T, std::remove_cv_t<T>>) {
      if (emulator::is_seeded) emulator::watch(element, sizeof(T));
    }
  }
}

/// The running thread's next vote is at `place` in the source. Lanes elsewhere take no part in it.
void will_vote(const void* place);

}  // namespace hooks
}  // namespace cohort::detail
