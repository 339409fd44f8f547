#include <cohort/core/view/tracker.hpp>

namespace cohort::detail {

SharedAllocation::~SharedAllocation() = default;

// Relaxed: the caller already holds a reference, so nothing is published by taking another.
void SharedAllocation::retain() noexcept { __atomic_fetch_add(&count_, 1, __ATOMIC_RELAXED); }

// Each owner releases its writes to the memory, and the last acquires them before freeing it.
void SharedAllocation::release() noexcept {
  if (__atomic_sub_fetch(&count_, 1, __ATOMIC_ACQ_REL) == 0) delete this;
}

}  // namespace cohort::detail
