// The hooks on Views. Those that switch threads are in grid.cpp.
#include <cohort/devices/emulator/hooks.hpp>

#include <cohort/core/error.hpp>
#include <cohort/core/runtime/fork_safe_mutex.hpp>
#include <cohort/core/runtime/queue.hpp>
#include <cohort/core/view/tracker.hpp>
#include <cohort/devices/emulator/grid.hpp>

#include <cstdint>
#include <map>
#include <mutex>

namespace cohort::detail {
namespace {

/// When each living allocation was made, as a next_stamp().
struct Births {
  ForkSafeMutex mutex;
  std::map<std::uintptr_t, std::uint64_t> stamps;
};

Births& births() {
  static Births& instance = *new Births;
  return instance;
}

/// Complemented, so that leak checkers do not take it for a reference.
std::uintptr_t key_of(const SharedAllocation* allocation) {
  return ~reinterpret_cast<std::uintptr_t>(allocation);
}

}  // namespace

void hooks::allocation_made(const SharedAllocation* allocation) {
  const std::lock_guard lock(births().mutex);
  births().stamps[key_of(allocation)] = next_stamp();
}

void hooks::allocation_dropped(const SharedAllocation* allocation) {
  const std::lock_guard lock(births().mutex);
  births().stamps.erase(key_of(allocation));
}

// An allocation that was made after the launch is not the kernel's: it only reuses that address.
bool hooks::outlives(const SharedAllocation* allocation) {
  if (!in_kernel()) return false;
  const std::lock_guard lock(births().mutex);
  const auto birth = births().stamps.find(key_of(allocation));
  return birth == births().stamps.end() || birth->second > vendor::emulator::running_launch().stamp;
}

void vendor::emulator::fail_reach(const Tracker& tracker, const char* memory) {
  if (running_kernel == nullptr) {
    fail("View \"%s\" is in %s memory, which host code cannot reach. deep_copy it to a mirror.",
         tracker.label(), memory);
  }
  fail(
      "View \"%s\" is in %s memory, which the kernel \"%s\" cannot reach. deep_copy it to a View "
      "on the device.",
      tracker.label(), memory, running_kernel);
}

}  // namespace cohort::detail
