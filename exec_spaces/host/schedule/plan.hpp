// How a job is cut up. For .cpp files only.
//
// Points are gathered into leaves, whose size depends only on the job, never on the threads. A unit
// is the least that a thread can be given: a leaf or a tile. A piece is a run of units. Under the
// static schedule, piece p belongs to rank p, and a scan's pieces go round the ranks in turn.
#pragma once

#include <cohort/exec_spaces/host/handle.hpp>
#include <cohort/exec_spaces/host/kernel/job.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace cohort::detail::host {

inline std::uint64_t divide_up(std::uint64_t a, std::uint64_t b) { return (a + b - 1) / b; }

/// A range or box up to this long is cut anywhere, because short ranges have costly points.
inline constexpr std::uint64_t cut_anywhere = 512;

/// Whether the last bit of a point could depend on the cuts; see kernel/versions.hpp.
inline bool is_cut_within_vectors(const Job& job) {
  return job.points <= cut_anywhere && job.code->work.vector_points != 1;
}

/// Units cut into pieces of whole grains, whose numbers differ by one at most. A grain has
/// 2^grain_bits units, or fewer at the end.
class Pieces {
 public:
  Pieces() = default;
  /// `most` pieces, or one for each grain if that is fewer.
  Pieces(std::uint64_t units, std::uint64_t most, std::uint64_t grain_bits = 0)
      : units_(units),
        grain_bits_(grain_bits),
        count_(std::min(grains(), most)),
        size_(count_ > 1 ? grains() / count_ : grains()),
        longer_(grains() - size_ * count_) {}

  std::uint64_t count() const { return count_; }
  std::uint64_t grains() const { return (units_ + (1U << grain_bits_) - 1) >> grain_bits_; }
  /// The first unit of `piece`, which may be count().
  std::uint64_t start(std::uint64_t piece) const {
    return grain_start(piece * size_ + std::min(piece, longer_));
  }
  std::uint64_t holding(std::uint64_t unit) const {
    const std::uint64_t grain = unit >> grain_bits_;
    return unit < start(longer_) ? grain / (size_ + 1) : (grain - longer_) / size_;
  }
  /// Where the first piece is a quarter done. A launch on the calling thread reads the clock there.
  std::uint64_t trial_end() const { return grain_start((size_ + 3) / 4); }

 private:
  std::uint64_t grain_start(std::uint64_t grain) const {
    return std::min(grain << grain_bits_, units_);
  }

  std::uint64_t units_ = 0;
  std::uint64_t grain_bits_ = 0;
  std::uint64_t count_ = 0;
  std::uint64_t size_ = 0;
  std::uint64_t longer_ = 0;  ///< This many, at the front, have one grain more.
};

/// The part of a plan that decides a result's bits, and so depends only on the job.
struct Leaves {
  explicit Leaves(const Job& job) : units(job.points) {
    if (job.code->grouping != Grouping::exact) gather(job);
  }

  /// Whether the job may run the speculative version of its loop; see kernel/versions.hpp.
  bool allow_speculation(const Job& job) const {
    if (job.code->work.short_rows_run_plain && job.row() < short_row) return false;
    // A short loop is often one over rows, whose inner loops gain from speculation.
    if (job.code->pattern == Pattern::for_each || job.team_size != 0) return true;
    // A reduction gives that up for the same bits, wherever it may be cut within a vector.
    if (job.code->grouping == Grouping::ordered || leaf != 1) return true;
    const bool batches_cut_rows = job.code->grouping == Grouping::lanes && job.rank > 1;
    return batches_cut_rows ? job.code->work.vector_points == 1 : !is_cut_within_vectors(job);
  }

  std::uint64_t leaf = 1;  ///< Points.
  std::uint64_t units;

  // A reduction's scratch holds a batch of leaves' totals, and then the Subtotals of each piece.
  std::uint32_t batch = 1;  ///< Leaves; a power of two.
  /// In a batch: one for each pair of lanes, if the leaf has lanes.
  std::uint32_t values_per_leaf = 1;
  std::size_t batch_bytes = 0;  ///< 0 if the values are too large for batches.

  /// Where Code::fold finds its spare room, in the batch at `start`.
  char* spare_in(char* start, const Job& job) const {
    return start + batch * values_per_leaf * job.value_bytes;
  }

 private:
  void gather(const Job& job);
};

struct Plan : Leaves {
  /// The most pieces of a reduction for each thread.
  static constexpr std::size_t most_subtotals = 32;

  Plan(const Job& job, int threads);

  /// The nearest cut at or before `point` that leaves whole grains of its row behind it, and a
  /// whole grain ahead: a shorter rest would run through the loop for short rows.
  std::uint64_t cut_in_row(std::uint64_t point, std::uint64_t row) const {
    const std::uint64_t column = point % row;
    const std::uint64_t last_start = row > row_grain ? row - row_grain : 0;
    return point - column + (std::min(column, last_start) & ~std::uint64_t{row_grain - 1});
  }

  /// A power of two if the rows of a box are cut only at multiples of it, or else 0.
  std::uint32_t row_grain = 0;
  std::uint16_t grain_bits = 0;  ///< Of the pieces.
  std::uint16_t may_speculate;   ///< 0 or 1; see allow_speculation().
  std::uint64_t tiles = 0;       ///< 0 unless the units are tiles.
  std::uint32_t teams = 1;       ///< A kernel without teams has teams of one thread.
  /// The most pieces for each team under the dynamic schedule; 0 under the static one.
  std::uint32_t dynamic_pieces = 0;
  Pieces pieces;

  std::size_t subtotal_bytes = 0;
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
