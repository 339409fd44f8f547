// One job on its way through the threads of an instance. For .cpp files only.
#pragma once

#include <cohort/core/runtime/thread_state.hpp>
#include <cohort/exec_spaces/host/kernel/job.hpp>
#include <cohort/exec_spaces/host/schedule/plan.hpp>
#include <cohort/exec_spaces/host/schedule/subtotals.hpp>
#include <cohort/exec_spaces/host/schedule/workplace.hpp>

#include <cstdint>

namespace cohort::detail::host {

class Launch {
 public:
  /// The scratch that `plan` needs must be there. `first_key` is the rank_key of rank 0, or 0 for a
  /// launch from inside a kernel, which keeps the rank of its caller. For run_share(), each thread
  /// makes a Launch of its own, and only the first thread sets `leads`.
  Launch(Workplace& workplace, const Job& job, const Plan& plan, std::uint64_t first_key,
         bool leads = true);

  /// Runs the job on the calling thread, which plays each rank in turn. If `is_timed` and the job
  /// turns out costly, this stops early and returns false.
  bool run_alone(bool is_timed);

  /// Runs the job, or what is left of it, on all threads.
  void run_on(Workers& workers);

  /// Runs one thread's share of the job, for threads that are already awake and each call this.
  void run_share(Workers::Turn turn);

  /// Completes a reduction or scan, and stores its results.
  void deliver();

 private:
  friend class Scheduler;
  struct Briefing;

  Briefing& brief() const;
  static void take_part(void* briefing, Workers::Turn turn);
  void cut_what_is_left();

  /// The count in this launch's ticket, which is odd. 0 for a launch from inside a kernel.
  std::uint32_t round() const { return static_cast<std::uint32_t>(first_key_ >> rank_bits); }
  const Scratch& scratch() const { return workplace_->scratch; }
  std::uint64_t team_size() const { return std::max(job_->team_size, 1); }

  /// Threads number the pieces that are left from 0.
  std::uint64_t pieces_left() const { return pieces_.count() - first_piece_; }
  std::uint64_t piece_start(std::uint64_t piece) const {
    return std::max(pieces_.start(first_piece_ + piece), done_alone_);
  }

  /// Reductions number their Subtotals in index order: by team member, and then by piece.
  Subtotals& subtotals(std::uint64_t position) const;
  /// Those of the units that the caller ran alone.
  Subtotals& first_subtotals() const;
  void merge_upwards(std::uint64_t position, std::uint32_t round) const;
  void* merge_all() const;

  Workplace* workplace_;
  const Job* job_;
  const Plan* plan_;
  Pieces pieces_;
  std::uint64_t done_alone_ = 0;  ///< Units.
  std::uint64_t first_piece_;     ///< The first that the threads work on.
  /// A thread whose share takes longer than this says so; see CostModel::watch_ns.
  std::int64_t watch_ns_ = 0;
  std::uint64_t first_key_;
  std::uint64_t caller_traps_;  ///< A flag, as a whole word so that the class has no padding.
};

}  // namespace cohort::detail::host
