// One recorded launch of a sweep. For .cpp files only.
#pragma once

#include <cohort/core/view/tracker.hpp>
#include <cohort/exec_spaces/host/enqueue.hpp>

#include <cstdint>
#include <string_view>
#include <vector>

namespace cohort::detail::host {

using Allocations = std::vector<const SharedAllocation*>;

class Stage {
 public:
  /// Whether a sweep can cut `job`, which this thread is launching, along its slowest index.
  static bool can_be(const Job& job);

  Stage(std::string_view label, const Job& job);

  /// A copy or a fill holds only raw pointers. This gives it the allocations that they point into.
  void add_owner(const Tracker& owner);

  const std::string& label() const { return owned_.label(); }
  const Job& job() const { return owned_.job(); }
  /// What its Views refer to, once for each View. Raw pointers and unmanaged Views do not show.
  const Allocations& arrays() const { return arrays_; }

  /// Whether the kernel has something for each rank, such as a generator. Its results may then
  /// depend on which rank runs a point, and when.
  bool depends_on_ranks() const { return owned_.is_rank_bound(); }
  /// Whether this must wait until all of `earlier` has run, whatever the reach.
  bool must_follow(const Stage& earlier) const;

 private:
  Allocations arrays_;
  std::vector<Tracker> owners_;
  OwnedJob owned_;
};

/// Translates between a job's points, in the order in which they are numbered, and their slowest
/// indices. A cut is the number of the points before it.
class SlowAxis {
 public:
  /// Cuts are multiples of `step`, or the end.
  explicit SlowAxis(const Job& job, std::uint64_t step = 1);

  std::int64_t begin() const { return begin_; }
  std::int64_t end() const { return index_past(points_); }
  std::uint64_t points() const { return points_; }

  /// The latest cut that has only indices below `index` before it.
  std::uint64_t cut_below(std::int64_t index) const;
  /// The earliest cut that has no index below `index` after it.
  std::uint64_t cut_from(std::int64_t index) const;
  /// The least index after `cut`.
  std::int64_t index_at(std::uint64_t cut) const;
  /// One more than the greatest index before `cut`.
  std::int64_t index_past(std::uint64_t cut) const;

 private:
  std::uint64_t offset_of(std::int64_t index) const;

  std::uint64_t points_;
  std::uint64_t step_;
  std::int64_t begin_;
  std::uint64_t slab_;   ///< The points that share a slowest index: a row, or a plane.
  std::uint64_t width_;  ///< The indices that a point covers: more than one if it is a pack.
};

/// Indices and reaches are kept within this, so that their sums cannot overflow.
inline constexpr std::int64_t farthest_index = std::int64_t{1} << 56;

}  // namespace cohort::detail::host
