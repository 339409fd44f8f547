// A private slot for each rank of a host kernel, cheap enough to ask for in every iteration.
#pragma once

#include <cohort/cohort.hpp>
#include <cohort/core/runtime/thread_state.hpp>

#include <cstddef>
#include <cstdint>

namespace cohort::detail {

/// Each starts a chain of spares, which grows when its rank finds the slot held by a launch on
/// another instance, or by a thread outside any kernel. So nobody ever waits for a slot.
struct alignas(128) RankSlot {
  // Holders that no rank_key equals.
  static constexpr std::uint64_t nobody = 1;
  static constexpr std::uint64_t a_thread = 2;

  RankSlot() = default;
  RankSlot(const RankSlot&) = delete;
  RankSlot& operator=(const RankSlot&) = delete;
  ~RankSlot();

  /// The bytes that follow a spare. What belongs to the first of a chain is kept by the user.
  COHORT_FUNCTION void* payload() { return this + 1; }

  std::uint64_t holder = nobody;  ///< A rank_key holds the slot until its launch ends.
  RankSlot* spare = nullptr;
  bool in_use = false;  ///< For acquire()'s `prepare` to set.
};

/// Takes a slot in the chain of the caller's rank, and returns its number: the chain's, plus
/// `count` for each step along it.
__attribute__((cold)) int take_rank_slot(RankSlot* slots, int count, std::size_t payload_bytes);

/// Frees a slot that a thread took outside any kernel. The next holder acquires what it wrote.
__attribute__((cold)) void give_back(RankSlot& slot);

/// The slot of an index follows from its rank, so it is the same on every run.
template <class Space>
class RankSlots : RankBound {
 public:
  explicit RankSlots(Absent /*none*/ = {}) {}
  explicit RankSlots(const Space& space)
      : slots_(view_alloc("cohort::RankSlots", SequentialHostInit), space.impl_whole_ranks()) {}

  /// The number of chains. A slot with a higher number is a spare.
  COHORT_FUNCTION int size() const { return slots_.extent_int(0); }
  COHORT_FUNCTION RankSlot* data() const { return slots_.data(); }
  const Tracker& owner() const { return slots_.impl_track(); }

  COHORT_FUNCTION RankSlot& operator[](int number) const {
    if (number < size()) return slots_(number);
    RankSlot* slot = &slots_(number % size());
    for (; number >= size(); number -= size()) slot = slot->spare;
    return *slot;
  }

  /// Returns a slot's number. It calls `prepare(number)` at least the first time in each launch. A
  /// rank that asks again gets the same slot, and any other caller a different one.
  template <class Prepare>
  COHORT_FUNCTION int acquire([[maybe_unused]] std::size_t payload_bytes,
                              [[maybe_unused]] const Prepare& prepare) const {
    int number = 0;
    COHORT_IF_ON_HOST((number = static_cast<int>(whole_rank(rank_key)); if (!is_held(number)) {
      number = detail::take_rank_slot(data(), size(), payload_bytes);
      prepare(number);
    }))
    return number;
  }

  /// Only a thread outside any kernel has anything to give back.
  COHORT_FUNCTION void release([[maybe_unused]] int number) const {
    COHORT_IF_ON_HOST((if (__builtin_expect(rank_key == 0, 0)) give_back((*this)[number]);))
  }

 private:
  /// Relaxed, because only the calling rank ever stores its key.
  COHORT_ALWAYS_INLINE bool is_held(int chain) const {
    return __builtin_expect(
        chain < size() && cohort::atomic_load(&slots_(chain).holder) == rank_key, 1);
  }

  View<RankSlot*, HostSpace> slots_;
};

}  // namespace cohort::detail
