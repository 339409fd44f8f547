#include <cohort/core/view/grid_copy.hpp>

#include <algorithm>
#include <bit>

namespace cohort::detail {
namespace {

/// Enough to hide the cost of finding the first.
constexpr std::size_t most_elements_per_thread = 16;

/// With Granlund and Montgomery's reciprocal, which is exact for numbers below 2^31.
GridPlan::Axis grid_axis(std::size_t values, std::size_t to_stride, std::size_t from_stride) {
  const auto shift = static_cast<std::uint32_t>(std::bit_width(values - 1));
  const std::uint64_t reciprocal = ((std::uint64_t{1} << (31 + shift)) + values - 1) / values;
  return {to_stride, from_stride, static_cast<std::uint32_t>(values),
          static_cast<std::uint32_t>(reciprocal), shift};
}

CopyPlan::Axis* longest(CopyPlan::Axis* first, CopyPlan::Axis* last) {
  return std::ranges::max_element(first, last, {}, &CopyPlan::Axis::extent);
}

/// Moves the axis to walk to the end, unless it is the first, and tells whether it is.
bool choose_walk(CopyPlan& copy, std::size_t each) {
  CopyPlan::Axis* const first = copy.axes;
  CopyPlan::Axis* const end = first + copy.rank;
  // In a transposition, a thread then uses all of each cache line that it reads.
  CopyPlan::Axis* chosen = std::ranges::min_element(first, end, {}, &CopyPlan::Axis::from_stride);
  if (chosen == first || chosen->extent < each) {
    const bool has_long_rows = first->extent >= 256 * each;
    chosen = has_long_rows ? first : longest(first + (copy.rank > 1 ? 1 : 0), end);
  }
  if (chosen == first) return true;
  std::rotate(chosen, chosen + 1, end);
  return false;
}

GridPlan plan_grid(CopyPlan copy, std::size_t rank, std::size_t each) {
  GridPlan plan;
  plan.rank = copy.rank == 1 ? 1 : rank;
  const bool walks_first = choose_walk(copy, each);
  const std::size_t walked = walks_first ? 0 : copy.rank - 1;
  for (std::size_t r = 0; r != copy.rank; ++r) {
    const CopyPlan::Axis& axis = copy.axes[r];
    const std::size_t values = r == walked ? (axis.extent + each - 1) / each : axis.extent;
    // Along the first axis the threads take turns. Along another, each takes a run.
    const std::size_t run = r == walked && !walks_first ? each : 1;
    plan.axes[r + 1 == copy.rank ? plan.rank - 1 : r] =
        grid_axis(values, run * axis.to_stride, run * axis.from_stride);
    plan.threads *= static_cast<std::uint32_t>(values);
    if (r != walked) continue;
    const std::size_t step = walks_first ? values : 1;
    plan.walk = {step * axis.to_stride,
                 step * axis.from_stride,
                 static_cast<std::uint32_t>(step),
                 static_cast<std::uint32_t>(axis.extent),
                 static_cast<std::uint32_t>(run),
                 walks_first};
  }
  return plan;
}

struct Planner {
  /// Halves the copy until its indices fit 31 bits.
  void add(CopyPlan copy, std::size_t to_offset, std::size_t from_offset) {
    std::size_t elements = 1;
    for (std::size_t r = 0; r != copy.rank; ++r) elements *= copy.axes[r].extent;
    if (elements >> 31 == 0) {
      // Threads take several elements only when there are enough to keep the device full.
      const std::size_t each =
          std::clamp<std::size_t>(elements / concurrency, 1, most_elements_per_thread);
      GridPlan& plan = plans.emplace_back(plan_grid(copy, rank, each));
      plan.to_offset = to_offset;
      plan.from_offset = from_offset;
      return;
    }
    CopyPlan::Axis& axis = *longest(copy.axes, copy.axes + copy.rank);
    const std::size_t whole = axis.extent;
    const std::size_t half = axis.extent = whole / 2;
    add(copy, to_offset, from_offset);
    axis.extent = whole - half;
    add(copy, to_offset + half * axis.to_stride, from_offset + half * axis.from_stride);
  }

  std::size_t rank;
  std::size_t concurrency;
  std::vector<GridPlan> plans = {};
};

}  // namespace

std::vector<GridPlan> plan_grids(const Geometry& to, const Geometry& from, int concurrency) {
  Planner planner{to.rank, static_cast<std::size_t>(concurrency)};
  planner.add(merge_axes(to, from), 0, 0);
  return std::move(planner.plans);
}

}  // namespace cohort::detail
