#include <cohort/core/patterns/lanes.hpp>
#include <cohort/exec_spaces/host/schedule/plan.hpp>
#include <cohort/exec_spaces/host/schedule/subtotals.hpp>
#include <cohort/exec_spaces/host/scratch.hpp>

#include <algorithm>
#include <bit>

namespace cohort::detail::host {
namespace {

/// What sizes the leaves of a tree. Changing any of it changes how sums are rounded.
namespace tree {

/// Each point is a leaf in a range up to this long, because short ranges have costly points.
constexpr std::uint64_t single_points = 256;
/// The same for values in lanes, whose leaves cost next to nothing.
constexpr std::uint64_t single_points_in_lanes = 4096;

/// A longer range has about this many leaves, enough for the threads of a large node. Their number
/// doubles whenever that leaves each `usual_leaf` points, which hide its own cost. It is a power of
/// two, as thread counts often are, so that no thread is left with a leaf more than the others.
constexpr std::uint64_t fewest_leaves = 128;
constexpr std::uint64_t usual_leaf = 256;
/// A word or two without lanes is one chain of operations, and a processor overlaps short chains.
constexpr std::uint64_t usual_chain = 64;
/// From this many on, they double only if that leaves each `long_leaf` points.
constexpr std::uint64_t ample_leaves = 1024;
constexpr std::uint64_t long_leaf = 2048;

/// Each leaf costs an init and a join, so a large value needs a point for each so many bytes.
constexpr std::uint64_t bytes_per_point = 8;
/// A league rank does the work of this many points.
constexpr std::uint64_t points_per_team = 64;
/// Any range can afford this many leaves, as long as their values fit in `free_bytes`.
constexpr std::uint64_t free_leaves = 16;
constexpr std::uint64_t free_bytes = 1 << 20;

}  // namespace tree

/// The points in a leaf. If a leaf's points are summed in `group`s, it holds whole ones. In a box
/// with short enough rows, it holds whole rows.
std::uint64_t leaf_of(const Job& job, std::uint64_t group) {
  using namespace tree;
  const std::uint64_t points = job.points;
  if (points <= (group == 1 ? single_points : single_points_in_lanes)) return 1;
  const std::uint64_t bytes = job.value_bytes;
  const bool is_chain = group == 1 && bytes <= 16;
  const std::uint64_t usual = is_chain ? usual_chain : std::max(usual_leaf, bytes / 2);
  const std::uint64_t longest = is_chain ? usual : std::max(usual, long_leaf);
  std::uint64_t leaves = fewest_leaves;
  while (points / 2 >= leaves * (leaves < ample_leaves ? usual : longest)) {
    leaves *= 2;
  }
  std::uint64_t leaf = (points + leaves - 1) >> std::countr_zero(leaves);

  const std::uint64_t repaid = bytes / bytes_per_point / (job.team_size != 0 ? points_per_team : 1);
  if (leaf < repaid) {
    const std::uint64_t few = std::clamp<std::uint64_t>(free_bytes / bytes, 1, free_leaves);
    return std::max(leaf, std::min(repaid, divide_up(points, few)));
  }

  const std::uint64_t row = job.row();
  const std::uint64_t step = row <= leaf ? row : group;
  leaf = divide_up(leaf, step) * step;
  // Rounding up may not leave more than a tenth of that many threads without a leaf.
  return leaf * leaves <= points + points / 9 || leaf == step ? leaf : leaf - step;
}

/// Where each point is a unit, decides where the points may be cut.
/// Cuts between whole vectors keep each point in a vector, or in a loop's remainder, whatever the
/// number of threads. Coarser ones, as far as they leave the threads even, spare remainders and
/// shared cache lines.
void plan_cuts(const Job& job, Plan& plan) {
  constexpr std::uint64_t grains_per_thread = 32;
  constexpr int coarsest_bits = 6;
  if (job.team_size != 0) return;
  const auto least =
      static_cast<unsigned>(is_cut_within_vectors(job) ? 1 : job.code->work.vector_points);
  const int even_bits =
      std::bit_width(job.points / grains_per_thread) - std::bit_width(2 * plan.teams - 1);
  const int bits =
      std::clamp(job.chunk != 0 ? 0 : even_bits, std::countr_zero(least), coarsest_bits);
  if (job.rank == 1) {
    plan.grain_bits = bits;
  } else if (least != 1 || 1 << bits >= short_row) {
    plan.row_grain = std::max(1 << bits, short_row);
  }
}

void plan_for(const Job& job, Plan& plan) {
  plan.dynamic_pieces = 128;
  plan_cuts(job, plan);
  if (job.is_tiled && job.points != 0) {
    // A few tiles would be shared out unevenly.
    const std::uint64_t count = Tiling(job).count();
    if (count >= 8 * std::uint64_t{plan.teams}) plan.units = plan.tiles = count;
  }
}

/// A value's size as a power of two, rounded up, which spares each launch two divisions.
int size_bits(const Job& job) {
  return std::bit_width(std::max<std::size_t>(job.value_bytes, 8) - 1);
}

void plan_reduce(const Job& job, Plan& plan) {
  constexpr std::size_t dynamic_room = 65536;
  const std::size_t bytes = job.value_bytes;
  const bool is_exact = job.code->grouping == Grouping::exact;
  const bool has_lanes_of_points =
      job.code->grouping == Grouping::lanes && plan.leaf == 1 && job.rank == 1;
  if (is_exact || has_lanes_of_points) plan_cuts(job, plan);
  const std::size_t values =
      is_exact ? 1 : Subtotals::most_values(plan.units * std::max(job.team_size, 1));
  plan.subtotal_bytes = in_whole_lines(Subtotals::first_offset(bytes) + values * bytes);
  plan.dynamic_pieces = static_cast<std::uint32_t>(
      std::clamp<std::size_t>(dynamic_room >> size_bits(job), 1, Plan::most_subtotals));
  const std::size_t pieces = job.chunk != 0 ? plan.dynamic_pieces : 1;
  plan.scratch.pool_reduce = plan.batch_bytes + (1 + pieces) * plan.subtotal_bytes;
}

/// Returns how many pieces each thread gets.
std::uint64_t plan_scan(const Job& job, Plan& plan) {
  /// What a piece reads should stay in the second-level cache.
  constexpr std::uint64_t piece_points = 16384;
  const bool is_exact = job.code->grouping == Grouping::exact;
  if (is_exact) plan_cuts(job, plan);
  const bool is_alone = plan.teams == 1 || plan.units == 0;
  const std::uint64_t rounds = is_alone ? 1 : divide_up(job.points, plan.teams * piece_points);
  const std::uint64_t leaves =
      is_alone || is_exact ? 1 : divide_up(plan.units, plan.teams * rounds);
  plan.scratch.pool_reduce = (2 + leaves) * job.value_bytes + 1;
  return rounds;
}

std::size_t both_levels(const std::size_t (&bytes)[2]) {
  return in_whole_lines(bytes[0]) + in_whole_lines(bytes[1]);
}

}  // namespace

void Leaves::gather(const Job& job) {
  const bool in_lanes = job.code->grouping == Grouping::lanes;
  leaf = leaf_of(job, in_lanes ? lane_count : 1);
  if (leaf != 1) units = divide_up(job.points, leaf);
  if (job.code->pattern == Pattern::scan) return;

  /// A batch stays in the first-level cache.
  constexpr std::size_t batch_room = 8192;
  const std::size_t values = batch_room >> size_bits(job);
  if (in_lanes && leaf != 1) values_per_leaf = lane_count / 2;
  if (values > 1) batch_bytes = in_whole_lines((values + values / 2) * job.value_bytes);
  batch = std::max<std::uint32_t>(values >> std::countr_zero(values_per_leaf), 1);
}

Plan::Plan(const Job& job, int threads)
    : Leaves(job),
      may_speculate(allow_speculation(job)),
      teams(static_cast<std::uint32_t>(job.team_size > 1 ? threads / job.team_size : threads)) {
  std::uint64_t rounds = 1;
  switch (job.code->pattern) {
    case Pattern::for_each:
      plan_for(job, *this);
      break;
    case Pattern::reduce:
      plan_reduce(job, *this);
      break;
    case Pattern::scan:
      rounds = plan_scan(job, *this);
      break;
  }
  pieces = Pieces(units, teams * rounds, grain_bits);
  // With no more grains than teams, a quick thread would only take the grain of a late one.
  if (job.chunk == 0 || pieces.grains() <= teams) dynamic_pieces = 0;
  if (job.team_size != 0) {
    scratch.team_reduce = mailbox_bytes(job.team_size);
    scratch.team_shared = both_levels(job.scratch.per_team);
    scratch.thread_private = both_levels(job.scratch.per_thread);
  }
}

Tiling::Tiling(const Job& job) : job_(job) {
  constexpr std::int64_t row_step = 64;
  constexpr std::int64_t fewest_points = 2048;
  std::int64_t points = 1;
  for (std::size_t speed = 0; speed != job.rank; ++speed) {
    const std::size_t r = axis(speed);
    const std::int64_t extent = job.axes[r].extent;
    const std::int64_t asked = std::min(job.tile[r], extent);
    const std::int64_t row = asked == 0 ? extent : (asked + row_step - 1) / row_step * row_step;
    sizes_[r] = std::clamp<std::int64_t>(speed == 0 ? row : asked, 1, extent);
    points *= sizes_[r];
  }
  for (std::size_t speed = 1; speed != job.rank && points < fewest_points; ++speed) {
    const std::size_t r = axis(speed);
    points /= sizes_[r];
    sizes_[r] = std::min((fewest_points + points - 1) / points, job.axes[r].extent);
    points *= sizes_[r];
  }
}

/// The last tile of a row takes in a rest that would run through the loop for short rows.
std::uint64_t Tiling::tiles_along(std::size_t r) const {
  const std::int64_t rest = r == axis(0) ? short_row - 1 : 0;
  return divide_up(
      static_cast<std::uint64_t>(std::max<std::int64_t>(job_.axes[r].extent - rest, 1)),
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
    const bool is_last = index % along == along - 1;
    box[r] = {job_.axes[r].begin + offset, is_last ? job_.axes[r].extent - offset : sizes_[r]};
    index /= along;
    points *= static_cast<std::uint64_t>(box[r].extent);
  }
  return points;
}

}  // namespace cohort::detail::host
