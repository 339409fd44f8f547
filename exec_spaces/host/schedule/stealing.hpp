// The dynamic schedule. For .cpp files only.
#pragma once

#include <cohort/exec_spaces/host/schedule/plan.hpp>
#include <cohort/exec_spaces/host/schedule/workplace.hpp>

#include <algorithm>
#include <cstdint>
#include <optional>

namespace cohort::detail::host {

/// Each team owns a run of pieces. It works through those, and then through the other owners'.
/// Owners form groups, and groups of groups, that count their members with nothing left. So finding
/// a piece, or that there is none, takes a few steps for each level.
///
/// All is relaxed: the words only share out numbers, and publish no data.
class Stealing {
 public:
  Stealing(Workplace& workplace, std::uint32_t round, std::uint64_t pieces, std::uint64_t teams)
      : workplace_(workplace), round_(round), runs_(pieces, teams) {}

  /// `passed` counts the owners, from `team` on, that have nothing left. It starts at 0.
  std::optional<std::uint64_t> claim(std::uint64_t team, std::uint64_t& passed) const {
    while (passed < owners()) {
      const std::uint64_t victim = (team + passed) % owners();
      if (const std::uint64_t empty = empty_owners_from(victim)) {
        passed += empty;
      } else if (const auto piece = claim_from(victim)) {
        return piece;
      } else {
        ++passed;
      }
    }
    return std::nullopt;
  }

 private:
  static constexpr std::uint64_t group_size = 4;

  std::uint64_t owners() const { return runs_.count(); }
  Desk& desk(std::uint64_t owner) const { return workplace_.desk(static_cast<int>(owner)); }

  /// How many members the group of `span` owners from `first` on has. The last may be short.
  std::uint64_t members(std::uint64_t first, std::uint64_t span) const {
    return divide_up(std::min(span, owners() - first), span / group_size);
  }

  /// The owners in the largest group that starts at `first` and has nothing left.
  std::uint64_t empty_owners_from(std::uint64_t first) const {
    std::uint64_t empty = 0;
    for (std::uint64_t span = group_size, level = 0; span < owners() && first % span == 0;
         span *= group_size, ++level) {
      const std::uint64_t seen = desk(first).emptied[level].load(std::memory_order_relaxed);
      if (count_in(round_, seen) != members(first, span)) break;
      empty = std::min(span, owners() - first);
    }
    return empty;
  }

  std::optional<std::uint64_t> claim_from(std::uint64_t victim) const {
    const std::uint64_t count = runs_.start(victim + 1) - runs_.start(victim);
    const std::uint64_t taken =
        count_up(desk(victim).pieces_taken, round_, count, std::memory_order_relaxed);
    if (taken == count) return std::nullopt;
    if (taken + 1 == count) report_empty(victim);
    return runs_.start(victim) + taken;
  }

  void report_empty(std::uint64_t owner) const {
    for (std::uint64_t span = group_size, level = 0; span < owners(); span *= group_size, ++level) {
      const std::uint64_t first = owner - owner % span;
      const std::uint64_t all = members(first, span);
      if (count_up(desk(first).emptied[level], round_, all, std::memory_order_relaxed) + 1 != all) {
        return;
      }
    }
  }

  Workplace& workplace_;
  std::uint32_t round_;
  Pieces runs_;  ///< Of pieces, one for each owner.
};

}  // namespace cohort::detail::host
