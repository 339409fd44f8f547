// Which units a thread runs next, and as which rank. For .cpp files only.
#pragma once

#include <cohort/exec_spaces/host/kernel/team_member.hpp>
#include <cohort/exec_spaces/host/schedule/launch.hpp>

#include <cstdint>

namespace cohort::detail::host {

/// The compiled side of a Share.
class Scheduler : public Share {
 public:
  /// For the only thread of a launch.
  Scheduler(const Launch& launch, bool is_timed);
  Scheduler(const Launch& launch, Workers::Turn turn);

  /// False for a thread that is left over when the others have formed teams.
  bool has_team() const { return team_ < teams_; }
  std::uint64_t units_taken() const { return units_taken_; }

  /// Runs the kernel on this thread's share.
  void work();
  /// For a sweep: runs it on these units instead. A reduction adds them to `subtotals`.
  void work_on(std::uint64_t first_unit, std::uint64_t last_unit, Subtotals* subtotals);

  bool advance();

 private:
  static constexpr std::uint64_t none = ~std::uint64_t{0};

  bool may_speculate() const;
  bool take_alone();
  bool is_worth_going_on_alone();
  bool take_piece();
  std::uint64_t claim_dynamically();
  void play(std::uint64_t team);

  void describe_points(std::uint64_t end);
  void describe_tile();
  void describe_leaves();
  void describe_scan();
  void start_subtotals(Subtotals& subtotals, std::uint64_t first_leaf);
  void fold_batch();
  void pass_carry();

  const Launch& launch_;
  Workplace& workplace_;
  const Job& job_;
  const Plan& plan_;
  char* const scratch_;  ///< This thread's room for partial results.
  const std::uint64_t first_key_;
  TeamState team_state_;
  int team_ = 0;
  int teams_ = 1;  ///< Fewer than the plan's if OpenMP granted fewer threads.

  std::uint64_t piece_ = none;
  std::uint64_t unit_ = 0;  ///< The units [unit_, end_) of the piece are still to run.
  std::uint64_t end_ = 0;
  std::uint64_t piece_end_ = 0;  ///< Beyond `end_` while a piece runs in two parts.
  std::uint64_t units_taken_ = 0;
  std::uint64_t victim_ = 0;  ///< How many teams after this one have no piece left to claim.

  Subtotals* subtotals_ = nullptr;
  std::uint64_t batched_ = 0;  ///< Leaves whose totals are not yet in the Subtotals.

  bool is_only_thread_ = false;
  bool is_timed_ = false;
  std::int64_t started_ns_ = 0;
  std::uint64_t next_checked_piece_ = 0;
  union {
    Axis tile_[max_axes];  // In a union, so that other launches do not pay to initialize it.
  };
};

}  // namespace cohort::detail::host
