// Which units a thread runs next. For .cpp files only.
#pragma once

#include <cohort/exec_spaces/host/kernel/team_member.hpp>
#include <cohort/exec_spaces/host/schedule/launch.hpp>

#include <cstdint>

namespace cohort::detail::host {

/// The scheduler's side of a Share.
class Cursor : public Share {
 public:
  /// For the only thread of a launch.
  Cursor(const Launch& launch, bool is_timed);
  Cursor(const Launch& launch, Workers::Turn turn);

  /// False for a thread that is left over when the others have formed teams.
  bool has_team() const { return team_ < teams_; }
  std::uint64_t units_taken() const { return units_taken_; }

  /// Runs the kernel on this thread's share.
  void work();

  bool advance();
  void receive_carry() const;
  void send_carry() const;

 private:
  static constexpr std::uint64_t none = ~std::uint64_t{0};

  bool take_alone();
  bool take_piece();
  std::uint64_t claim_dynamically();
  std::uint64_t claim_from(int victim);
  void describe_units();
  void describe_lanes();

  const Launch& launch_;
  Workplace& workplace_;
  const Job& job_;
  const Plan& plan_;
  Seat seat_;
  int team_ = 0;
  int teams_ = 1;
  int victims_emptied_ = 0;

  std::uint64_t piece_ = none;
  std::uint64_t unit_ = 0;  ///< The units [unit_, end_) of the piece are still to run.
  std::uint64_t end_ = 0;
  std::uint64_t units_taken_ = 0;

  bool is_only_thread_ = false;
  bool is_timed_ = false;
  std::int64_t started_ns_ = 0;
  Axis tile_[max_axes];
};

}  // namespace cohort::detail::host
