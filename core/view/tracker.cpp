#include <cohort/core/view/census.hpp>
#include <cohort/core/view/tracker.hpp>

namespace cohort::detail {

namespace {
constinit thread_local Census* census = nullptr;
}  // namespace

constinit thread_local bool borrowing = false;

Census::Census() { census = this; }
Census::~Census() { census = nullptr; }

SharedAllocation::SharedAllocation(std::string_view label) : label_(label) {
  label_text = label_.c_str();
  COHORT_HOOK(hooks::allocation_made(this));
}

// NOLINTNEXTLINE(modernize-use-equals-default)
SharedAllocation::~SharedAllocation() { COHORT_HOOK(hooks::allocation_dropped(this)); }

// Relaxed: the caller already holds a reference, so nothing is published by taking another.
void SharedAllocation::retain() noexcept {
  __atomic_fetch_add(&count_, 1, __ATOMIC_RELAXED);
  if (census != nullptr && !census->is_full()) census->found_[census->count_++] = this;
}

// Each owner releases its writes to the memory, and the last acquires them before freeing it.
void SharedAllocation::release() noexcept {
  COHORT_HOOK(if (hooks::in_kernel()) return);  // This reference went to the device as bytes.
  if (__atomic_sub_fetch(&count_, 1, __ATOMIC_ACQ_REL) == 0) delete this;
}

}  // namespace cohort::detail
