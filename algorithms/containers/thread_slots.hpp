// Private slots for host threads, cheap enough to ask for in every iteration.
#pragma once

#include <cohort/cohort.hpp>

#include <cstdint>

namespace cohort::detail {

struct alignas(128) ThreadSlot {
  std::uintptr_t owner;
  bool in_use;  ///< For whoever holds the slot to set.
};

/// Its address tells running threads apart.
inline constinit thread_local char thread_mark = 0;

/// Finds or takes one of the first `count` slots for good, or else locks one of the next `count`.
__attribute__((cold)) int find_thread_slot(ThreadSlot* slots, int count, int preferred);

/// Like a UniqueToken of Global scope. A thread keeps the slot that it first took, which is the one
/// of its rank unless several instances use these slots, so no later call needs an atomic update.
template <class Space>
class ThreadSlots {
 public:
  ThreadSlots() = default;
  explicit ThreadSlots(const Space& space)
      : slots_(view_alloc("cohort::ThreadSlots", SequentialHostInit),
               2 * cohort::max(space.concurrency(), Space().concurrency())) {}

  COHORT_FUNCTION int size() const { return slots_.extent_int(0); }
  COHORT_FUNCTION ThreadSlot* data() const { return slots_.data(); }

  COHORT_FORCEINLINE_FUNCTION int acquire() const {
    COHORT_IF_ON_HOST(
        (const auto rank = static_cast<int>(Space::engine::thread_index());
         if (rank < size() / 2 && cohort::atomic_load(&slots_(rank).owner) ==
                                      reinterpret_cast<std::uintptr_t>(&thread_mark)) return rank;
         return detail::find_thread_slot(data(), size() / 2, rank);))
    COHORT_IF_ON_DEVICE((return 0;))
  }
  COHORT_FORCEINLINE_FUNCTION void release(int slot) const {
    if (slot >= size() / 2) hardware::store_release(word_at(&slots_(slot).owner), 0ULL);
  }

 private:
  View<ThreadSlot*, HostSpace> slots_;
};

}  // namespace cohort::detail
