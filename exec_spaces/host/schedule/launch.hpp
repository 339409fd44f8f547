// One job on its way through the threads of an instance. For .cpp files only.
#pragma once

#include <cohort/exec_spaces/host/kernel/job.hpp>
#include <cohort/exec_spaces/host/schedule/plan.hpp>
#include <cohort/exec_spaces/host/schedule/workplace.hpp>

#include <cstdint>

namespace cohort::detail::host {

class Launch {
 public:
  /// The scratch that `plan` needs must be there.
  Launch(Workplace& workplace, const Job& job, const Plan& plan);

  /// Runs the job on the calling thread. If `is_timed` and the job turns out costly, this stops
  /// early and returns false.
  bool run_alone(bool is_timed);

  /// Runs the job, or what is left of it, on all threads.
  void run_on(Workers& workers);

  /// Completes a reduction or scan, and stores its results.
  void deliver();

 private:
  friend class Cursor;
  struct Briefing;

  Briefing& brief() const;
  static void take_part(void* briefing, Workers::Turn turn);

  const Scratch& scratch() const { return workplace_->scratch; }
  void cut_into_pieces();
  std::uint64_t piece_start(std::uint64_t piece) const;

  /// Reductions number their Subtotals in index order: by team member, and then by piece.
  Subtotals& subtotals(std::uint64_t position) const;
  Subtotals& first_subtotals() const;
  void absorb(Subtotals& into, Subtotals& from) const;
  void merge_upwards(std::uint64_t position, std::uint32_t round) const;
  void* merge_all() const;

  Workplace* workplace_;
  const Job* job_;
  const Plan* plan_;
  int team_size_;
  int teams_ = 1;

  std::uint64_t done_alone_ = 0;  ///< Units before the first piece.
  std::uint64_t pieces_ = 0;
  std::uint64_t grain_ = 1;  ///< Pieces start at multiples of this power of two.
  std::uint64_t grains_per_piece_ = 0;
  std::uint64_t longer_pieces_ = 0;  ///< How many have one grain more.
};

}  // namespace cohort::detail::host
