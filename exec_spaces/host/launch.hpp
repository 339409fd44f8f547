// One job on its way through the threads of an instance. For .cpp files only.
#pragma once

#include <cohort/exec_spaces/host/cost_model.hpp>
#include <cohort/exec_spaces/host/job.hpp>
#include <cohort/exec_spaces/host/plan.hpp>
#include <cohort/exec_spaces/host/scratch.hpp>
#include <cohort/exec_spaces/host/team_member.hpp>
#include <cohort/exec_spaces/host/waiting.hpp>

#include <atomic>
#include <cstdint>
#include <exception>
#include <vector>

namespace cohort::detail::host {

/// The words through which other threads reach one thread. Each holds the number of the launch
/// that wrote it in its upper half, so nothing is reset between launches.
struct alignas(separate_lines) Desk {
  std::atomic<std::uint64_t> pieces_taken = 0;  ///< Of this team's, under the dynamic schedule.
  std::atomic<std::uint64_t> carry_for = 0;     ///< The piece of a scan whose carry has arrived.
  const void* shown = nullptr;                  ///< See Seat::show.
};

/// What launches on an instance need, beside its threads.
struct Workplace {
  explicit Workplace(int count)
      : threads(count),
        scratch(count),
        desks(static_cast<std::size_t>(count)),
        arrivals(desks.size() * Plan::most_subtotals),
        cost(count) {}

  const int threads;
  Scratch scratch;
  std::vector<Desk> desks;
  /// How many of a group of Subtotals are complete, stamped as a Desk's words are.
  std::vector<std::atomic<std::uint64_t>> arrivals;

  alignas(separate_lines) CostModel cost;
  std::uint32_t launches = 0;
};

/// Unwinds a thread that waits for one whose kernel has thrown.
struct Cancelled {};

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

  /// Returns once `word` holds `count` of this launch, with what was written before that.
  void await(const std::atomic<std::uint64_t>& word, std::uint32_t count) const;
  std::uint64_t stamp(std::uint32_t count) const { return std::uint64_t{number_} << 32 | count; }

  const Scratch& scratch() const { return workplace_.scratch; }
  Desk& desk(int thread) const { return workplace_.desks[static_cast<std::size_t>(thread)]; }

 private:
  friend class Cursor;

  static void take_part(void* launch, int rank, int threads);

  void cut_into_pieces();
  std::uint64_t piece_start(std::uint64_t piece) const;

  /// Reductions number their Subtotals in index order: by team member, and then by piece.
  Subtotals& subtotals(std::uint64_t position) const;
  Subtotals& first_subtotals() const;
  void absorb(Subtotals& into, Subtotals& from) const;
  void merge_upwards(std::uint64_t position) const;
  void* merge_all() const;

  Workplace& workplace_;
  const Job& job_;
  const Plan& plan_;
  std::uint32_t number_ = 0;
  int team_size_;
  int teams_ = 1;
  std::atomic<bool> has_failed_ = false;

  std::uint64_t done_alone_ = 0;  ///< Units before the first piece.
  std::uint64_t pieces_ = 0;
  std::uint64_t grain_ = 1;  ///< Pieces start at multiples of this.

  // Only the launching thread, or one that fails, writes these.
  alignas(separate_lines) std::int64_t own_ns_ = 0;
  std::uint64_t own_units_ = 0;
  int granted_ = 1;
  std::exception_ptr error_;
};

}  // namespace cohort::detail::host
