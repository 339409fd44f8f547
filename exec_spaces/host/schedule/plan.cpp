#include <cohort/core/patterns/lanes.hpp>
#include <cohort/exec_spaces/host/schedule/plan.hpp>
#include <cohort/exec_spaces/host/scratch.hpp>

#include <algorithm>
#include <bit>

namespace cohort::detail::host {
namespace {

// Changing a constant that sizes leaves changes how sums are rounded.

/// Lanes enough for every thread of a large machine, until rows reach their longest.
void size_lanes(const Job& job, Plan& plan) {
  const std::uint64_t rows = std::clamp<std::uint64_t>(divide_up(job.points, 256), 1, 256);
  plan.leaf = rows * lane_count;
  plan.units_per_leaf = lane_count;
  plan.units = job.points / plan.leaf * lane_count +
               std::min<std::uint64_t>(job.points % plan.leaf, lane_count);
}

/// Each leaf costs an init and a join, so larger values get fewer and longer leaves.
void size_leaves(const Job& job, Plan& plan, std::uint64_t most_leaves, std::uint64_t longest) {
  const std::uint64_t bytes = std::max<std::size_t>(job.value_bytes, 1);
  const std::uint64_t leaves = std::clamp<std::uint64_t>(4096 / bytes, 16, most_leaves);
  plan.leaf =
      std::clamp<std::uint64_t>(divide_up(job.points, leaves), 1, std::max(longest, 16 * bytes));
  plan.units = divide_up(job.points, plan.leaf);
}

void plan_reduce(const Job& job, Plan& plan) {
  const Grouping grouping = job.code->grouping;
  if (grouping == Grouping::lanes) size_lanes(job, plan);
  if (grouping == Grouping::ordered) size_leaves(job, plan, 256, 4096);

  // A run of units has at most two subtrees of each height.
  const std::uint64_t all_units = (plan.units + lane_count) * std::max(job.team_size, 1);
  const std::size_t depth = grouping == Grouping::exact ? 2 : 2 * std::bit_width(all_units);
  plan.subtotal_bytes =
      in_whole_lines(Subtotals::first_offset(job.value_bytes) + depth * job.value_bytes);
  if (job.chunk != 0) {
    plan.pieces_per_team =
        std::clamp<std::uint64_t>(65536 / (job.value_bytes + 1), 1, Plan::most_subtotals);
  }
  plan.scratch.pool_reduce = (1 + plan.pieces_per_team) * plan.subtotal_bytes;
}

void plan_scan(const Job& job, Plan& plan, int threads) {
  /// What a piece reads should stay in the second-level cache.
  constexpr std::uint64_t piece_points = 16384;
  const bool is_exact = job.code->grouping == Grouping::exact;
  if (!is_exact) size_leaves(job, plan, 64, 2048);
  plan.scan_units = std::clamp<std::uint64_t>(divide_up(plan.units, threads), 1,
                                              divide_up(piece_points, plan.leaf));
  plan.scratch.pool_reduce = (3 + (is_exact ? 0 : plan.scan_units)) * job.value_bytes + 1;
}

std::size_t both_levels(const std::size_t (&bytes)[2]) {
  return in_whole_lines(bytes[0]) + in_whole_lines(bytes[1]);
}

}  // namespace

Plan::Plan(const Job& job, int threads) : units(job.points) {
  if (job.code->pattern == Pattern::reduce) {
    plan_reduce(job, *this);
  } else if (job.code->pattern == Pattern::scan) {
    plan_scan(job, *this, threads);
  } else {
    if (job.chunk != 0) pieces_per_team = 128;
    // A few tiles would be shared out unevenly.
    if (job.is_tiled && job.points != 0) {
      const std::uint64_t count = Tiling(job).count();
      if (count >= 8 * static_cast<std::uint64_t>(threads)) units = tiles = count;
    }
  }
  if (job.team_size != 0) {
    scratch.team_reduce = mailbox_bytes(job.team_size);
    scratch.team_shared = both_levels(job.scratch.per_team);
    scratch.thread_private = both_levels(job.scratch.per_thread);
  }
}

Tiling::Tiling(const Job& job) : job_(job) {
  constexpr std::int64_t shortest_row = 64;
  constexpr std::int64_t fewest_points = 2048;
  std::int64_t points = 1;
  for (std::size_t speed = 0; speed != job.rank; ++speed) {
    const std::size_t r = axis(speed);
    const std::int64_t extent = job.axes[r].extent;
    const std::int64_t least = speed != 0 ? 1 : job.tile[r] == 0 ? extent : shortest_row;
    sizes_[r] = std::min(std::max(job.tile[r], least), extent);
    points *= sizes_[r];
  }
  for (std::size_t speed = 1; speed != job.rank && points < fewest_points; ++speed) {
    const std::size_t r = axis(speed);
    points /= sizes_[r];
    sizes_[r] = std::min((fewest_points + points - 1) / points, job.axes[r].extent);
    points *= sizes_[r];
  }
}

std::uint64_t Tiling::tiles_along(std::size_t r) const {
  return divide_up(static_cast<std::uint64_t>(job_.axes[r].extent),
                   static_cast<std::uint64_t>(sizes_[r]));
}

std::uint64_t Tiling::count() const {
  std::uint64_t tiles = 1;
  for (std::size_t r = 0; r != job_.rank; ++r) tiles *= tiles_along(r);
  return tiles;
}

std::uint64_t Tiling::locate(std::uint64_t index, Axis* box) const {
  std::uint64_t points = 1;
  for (std::size_t speed = 0; speed != job_.rank; ++speed) {
    const std::size_t r = axis(speed);
    const std::uint64_t along = tiles_along(r);
    const auto offset = static_cast<std::int64_t>(index % along) * sizes_[r];
    index /= along;
    box[r] = {job_.axes[r].begin + offset, std::min(sizes_[r], job_.axes[r].extent - offset)};
    points *= static_cast<std::uint64_t>(box[r].extent);
  }
  return points;
}

}  // namespace cohort::detail::host
