// How a job is cut up. For .cpp files only.
//
// Points are gathered into leaves, whose size depends only on the job, never on the threads. A unit
// is the least that a thread can be given: a leaf, one lane of a leaf, or a tile. A piece is a run
// of units.
#pragma once

#include <cohort/exec_spaces/host/handle.hpp>
#include <cohort/exec_spaces/host/kernel/job.hpp>

#include <cstddef>
#include <cstdint>

namespace cohort::detail::host {

inline std::uint64_t divide_up(std::uint64_t a, std::uint64_t b) { return (a + b - 1) / b; }

struct Plan {
  /// The most pieces of a reduction for each thread.
  static constexpr std::size_t most_subtotals = 32;

  Plan(const Job& job, int threads);

  std::uint64_t leaf = 1;
  std::uint64_t units = 0;
  std::uint64_t units_per_leaf = 1;
  /// The most pieces for each team. A scan instead has pieces of at most `scan_units`.
  std::uint64_t pieces_per_team = 1;
  std::uint64_t scan_units = 0;
  /// The room for one piece's Subtotals.
  std::size_t subtotal_bytes = 0;
  std::uint64_t tiles = 0;  ///< 0 unless the units are tiles.
  ScratchSizes scratch;
};

/// The tiles of an MDRangePolicy that names tile sizes. Sizes chosen for a GPU are enlarged, so
/// that rows still fill vectors and a tile repays its set-up.
class Tiling {
 public:
  explicit Tiling(const Job& job);

  std::uint64_t count() const;
  /// Writes the box of tile `index`, and returns its number of points.
  std::uint64_t locate(std::uint64_t index, Axis* box) const;

 private:
  std::size_t axis(std::size_t speed) const {
    return job_.left_is_fastest ? speed : job_.rank - 1 - speed;
  }
  std::uint64_t tiles_along(std::size_t r) const;

  const Job& job_;
  std::int64_t sizes_[max_axes] = {};
};

/// The bytes of team_reduce scratch that a team of `size` needs.
std::size_t mailbox_bytes(int size);

}  // namespace cohort::detail::host
