#include <cohort/core/view/tracker.hpp>

#ifdef COHORT_ENABLE_EMULATOR
#include <cohort/core/runtime/fork_safe_mutex.hpp>
#include <cohort/core/runtime/queue.hpp>

#include <set>
#include <utility>
#endif

namespace cohort::detail {

constinit thread_local bool borrowing = false;

#ifdef COHORT_ENABLE_EMULATOR

namespace {

struct Census {
  ForkSafeMutex mutex;
  /// Complemented addresses, so that leak checkers do not take them for references.
  std::set<std::uintptr_t> alive;
  /// The latest to go keep their addresses, so that no new View is mistaken for them.
  void* lately_gone[64] = {};
  std::size_t deaths = 0;
};

Census& census() {
  static Census& instance = *new Census;
  return instance;
}

std::uintptr_t key_of(const SharedAllocation* allocation) {
  return ~reinterpret_cast<std::uintptr_t>(allocation);
}

}  // namespace

SharedAllocation::SharedAllocation(std::string_view label) : label_(label) {
  const std::lock_guard lock(census().mutex);
  census().alive.insert(key_of(this));
}

SharedAllocation::~SharedAllocation() {
  const std::lock_guard lock(census().mutex);
  census().alive.erase(key_of(this));
}

void* SharedAllocation::operator new(std::size_t bytes) { return ::operator new(bytes); }

void SharedAllocation::operator delete(void* address) {
  const std::lock_guard lock(census().mutex);
  void*& slot = census().lately_gone[census().deaths++ % std::size(census().lately_gone)];
  ::operator delete(std::exchange(slot, address));
}

const char* SharedAllocation::label_if_alive(const SharedAllocation* allocation) {
  if (emulated_kernel != nullptr) {
    const std::lock_guard lock(census().mutex);
    if (!census().alive.contains(key_of(allocation))) return "(since dropped)";
  }
  return allocation->label_.c_str();
}

#else

SharedAllocation::SharedAllocation(std::string_view label) : label_(label) {}
SharedAllocation::~SharedAllocation() = default;

#endif

// Relaxed: the caller already holds a reference, so nothing is published by taking another.
void SharedAllocation::retain() noexcept { __atomic_fetch_add(&count_, 1, __ATOMIC_RELAXED); }

// Each owner releases its writes to the memory, and the last acquires them before freeing it.
void SharedAllocation::release() noexcept {
#ifdef COHORT_ENABLE_EMULATOR
  if (emulated_kernel != nullptr) return;  // This reference was copied to the device as bytes.
#endif
  if (__atomic_sub_fetch(&count_, 1, __ATOMIC_ACQ_REL) == 0) delete this;
}

}  // namespace cohort::detail
