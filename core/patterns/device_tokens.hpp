// A UniqueToken's values on a device: a lock for each.
//
// The lanes of an AMD wavefront leave acquire() together, so none gives its value back until all
// have one. Two things keep that from hanging where there are fewer values than threads. Only one
// wavefront at a time collects values, so that two cannot each hold part of what the other needs.
// And a launch whose functor holds a token runs no more lanes together than the token has values.
#pragma once

#include <cohort/core/atomics/hardware.hpp>
#include <cohort/core/error.hpp>
#include <cohort/core/view/view.hpp>

#include <cstddef>

namespace cohort::detail {

/// The size of the smallest token that this thread has copied since it last set this to INT_MAX. A
/// launch looks at it after copying its functor.
extern constinit thread_local int smallest_token_copied;

/// The size of a token. Copying it updates smallest_token_copied, which is how a launch learns that
/// its functor holds a token.
struct TokenSize {
  COHORT_FUNCTION explicit TokenSize(int size) : value(size) {}
  COHORT_FUNCTION TokenSize(const TokenSize& other) : value(other.value) {
    COHORT_HOST_OR_DEVICE(
        (if (value != 0 && value < smallest_token_copied) smallest_token_copied = value;), ())
  }
  TokenSize& operator=(const TokenSize&) = default;
  ~TokenSize() = default;

  int value;
};

template <class Space>
class DeviceTokens {
 public:
  /// No values and no allocation.
  DeviceTokens() = default;
  DeviceTokens(int size, const Space& space)
      : locks_(view_alloc("cohort::UniqueToken", space), size + std::size_t{1}),
        size_(size),
        is_scarce_(size < space.concurrency()) {
    space.fence("cohort::UniqueToken");
  }

  COHORT_FUNCTION int size() const { return size_.value; }

  COHORT_FUNCTION int acquire() const {
    const hardware::Lockstep lanes = is_scarce_ ? hardware::lockstep() : hardware::Lockstep();
    if (lanes.size == 1) return take_any();
    if (lanes.size > size()) {
      fail_anywhere(
          "more lanes of one wavefront ask a UniqueToken for a value than it has, which would "
          "hang. "
          "Give it 64 values or more, or take one for the team with AcquireTeamUniqueToken");
    }
    for (bool done = !lanes.is_first; hardware::keep_trying<Gate>(!done);) {
      if (!done) done = hardware::try_lock(gate());
    }
    const int value = take_any();
    if (lanes.is_first) hardware::unlock(gate());
    return value;
  }

  COHORT_FUNCTION void release(int value) const { hardware::unlock(&locks_(value)); }

 private:
  struct Gate;

  /// Held by the wavefront that is collecting values.
  COHORT_FUNCTION unsigned* gate() const { return &locks_(size()); }

  COHORT_FUNCTION int take_any() const {
    const auto count = static_cast<unsigned>(size());
    const unsigned index = Space::engine::thread_index();
    unsigned value = index < count ? index : index % count;
    for (bool done = false; hardware::keep_trying<DeviceTokens>(!done);) {
      if (done) continue;
      done = hardware::try_lock(&locks_(value));
      if (!done) value = value + 1 == count ? 0 : value + 1;
    }
    return static_cast<int>(value);
  }

  View<unsigned*, Space> locks_;
  TokenSize size_{0};
  bool is_scarce_ = false;
};

}  // namespace cohort::detail
