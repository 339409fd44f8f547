// The locks of values that are too large for an atomic instruction. The host has one table, and so
// has each device, so that code from any source file or shared library takes the same lock.
#pragma once

#include <cohort/core/macros.hpp>

#include <cstddef>
#include <cstdint>
#include <vector>

namespace cohort::detail {

/// Values that share a cache line share a lock, and each lock has a line to itself.
inline constexpr std::size_t host_lock_count = 1 << 14;
alignas(64) extern unsigned host_locks[host_lock_count][16];

inline constexpr std::size_t device_lock_count = 1 << 17;

/// The device code of two source files shares no variables, short of linking it as relocatable
/// code. So each file has its own pointer to the device's table, and enlists it here for the
/// runtime to set.
class LockPointer {
 public:
  explicit LockPointer(const void* device_variable);
  LockPointer(const LockPointer&) = delete;
  LockPointer& operator=(const LockPointer&) = delete;
  ~LockPointer();

  /// How many have ever been enlisted. It rises when a shared library is loaded.
  static std::uint64_t arrivals();
  /// The variables that are still there, leaving out the first `skipped` arrivals.
  static std::vector<const void*> variables(std::uint64_t skipped);

 private:
  std::uint64_t arrival_;
};

#ifdef COHORT_DEVICE_VARIABLE
static COHORT_DEVICE_VARIABLE(unsigned*) device_locks;
static const LockPointer device_locks_pointer(&device_locks);
#endif

template <class T>
COHORT_FORCEINLINE_FUNCTION unsigned* lock_of(const volatile T* value) {
  const auto address = reinterpret_cast<std::uintptr_t>(value);
  COHORT_HOST_OR_DEVICE((return host_locks[address / 64 % host_lock_count];),
                        (return device_locks + address / sizeof(T) % device_lock_count;))
}

}  // namespace cohort::detail
