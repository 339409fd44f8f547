#include <cohort/algorithms/containers/rank_slots.hpp>
#include <cohort/exec_spaces/host/schedule/launch_count.hpp>

#ifdef COHORT_ENABLE_OPENMP
#include <omp.h>
#endif

#include <atomic>
#include <new>

namespace cohort::detail {
namespace {

constexpr std::align_val_t slot_alignment{alignof(RankSlot)};

/// The program's own OpenMP threads have a chain each too.
int chain_of_caller() {
#ifdef COHORT_ENABLE_OPENMP
  if (rank_key == 0) return omp_get_thread_num();
#endif
  return static_cast<int>(whole_rank(rank_key));
}

bool try_to_take(RankSlot& slot) {
  const std::atomic_ref holder(slot.holder);
  std::uint64_t seen = holder.load();
  return seen != RankSlot::a_thread &&
         host::LaunchCount::has_ended(seen >> rank_bits, rank_key >> rank_bits) &&
         holder.compare_exchange_strong(seen, rank_key != 0 ? rank_key : RankSlot::a_thread);
}

RankSlot* spare_of(RankSlot& slot) { return std::atomic_ref(slot.spare).load(); }

RankSlot& find_or_add_spare(RankSlot& slot, std::size_t payload_bytes) {
  RankSlot* spare = spare_of(slot);
  if (spare != nullptr) return *spare;
  auto* const fresh =
      ::new (::operator new(sizeof(RankSlot) + payload_bytes, slot_alignment)) RankSlot;
  if (std::atomic_ref(slot.spare).compare_exchange_strong(spare, fresh)) return *fresh;
  ::operator delete(fresh, slot_alignment);
  return *spare;
}

}  // namespace

RankSlot::~RankSlot() {
  while (RankSlot* const gone = spare) {
    spare = gone->spare;
    ::operator delete(gone, slot_alignment);
  }
}

void give_back(RankSlot& slot) {
  std::uint64_t holder = RankSlot::a_thread;
  std::atomic_ref(slot.holder).compare_exchange_strong(holder, RankSlot::nobody);
}

int take_rank_slot(RankSlot* slots, int count, std::size_t payload_bytes) {
  if (count == 0) {
    fail("A random pool or ScatterView is used before it was given a seed or a View.");
  }
  const int chain = chain_of_caller() % count;
  int number = chain;
  for (RankSlot* slot = slots + chain; slot != nullptr; slot = spare_of(*slot), number += count) {
    if (std::atomic_ref(slot->holder).load() == rank_key) return number;
  }
  number = chain;
  for (RankSlot* slot = slots + chain; !try_to_take(*slot); number += count) {
    slot = &find_or_add_spare(*slot, payload_bytes);
  }
  return number;
}

}  // namespace cohort::detail
