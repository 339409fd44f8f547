#include <cohort/core/view/copy_plan.hpp>

#include <algorithm>
#include <array>
#include <tuple>
#include <utility>

namespace cohort::detail {
namespace {

/// Elements in a block: enough to hide its index arithmetic, few enough to stay in the L1 cache.
constexpr std::size_t block_elements = 2048;

/// The dimensions in order of rising stride.
std::array<std::size_t, max_rank> memory_order(const Geometry& geometry) {
  std::array<std::size_t, max_rank> order{};
  for (std::size_t r = 0; r != geometry.rank; ++r) {
    std::size_t place = r;
    for (; place != 0 && geometry.strides[order[place - 1]] > geometry.strides[r]; --place) {
      order[place] = order[place - 1];
    }
    order[place] = r;
  }
  return order;
}

/// The columns and rows of a block that is written along axis 0 and read along axis 1.
std::pair<std::size_t, std::size_t> transposed_block(const CopyPlan::Axis* axes, bool is_matrix) {
  const std::size_t width = axes[0].extent;
  const std::size_t rows = std::min<std::size_t>(axes[1].extent, 32);
  // Source lines a large power of two apart fall in one set of the cache, which holds about eight.
  if (axes[0].from_stride % 256 == 0 && width > 16 && rows >= 8) return {8, 64};
  // Threads that each wrote part of a short row would pass its cache lines to and fro.
  const bool takes_whole_rows = is_matrix && width <= 256 && axes[0].from_stride % 32 != 0;
  const std::size_t columns = takes_whole_rows ? width : std::min(width, block_elements / rows);
  return {columns, block_elements / columns};
}

/// Chooses the two axes that a block spans, and its size along them.
void shape_blocks(CopyPlan::Axis* axes, std::size_t count) {
  auto* densest = std::min_element(axes, axes + count, [](const auto& a, const auto& b) {
    return a.from_stride < b.from_stride;
  });
  if (densest == axes) {
    axes[0].block = std::min(axes[0].extent, block_elements);
    axes[1].block = block_elements / axes[0].block;
  } else {
    std::rotate(axes + 1, densest, densest + 1);
    std::tie(axes[0].block, axes[1].block) = transposed_block(axes, count == 2);
  }
  // A very short row costs more to set up than to copy, so the longer axis goes innermost.
  if (axes[0].block < 8 && axes[1].extent > axes[0].block) std::swap(axes[0], axes[1]);
}

}  // namespace

CopyPlan merge_axes(const Geometry& to, const Geometry& from) {
  const auto order = memory_order(to);
  CopyPlan plan;
  std::size_t count = 0;
  for (std::size_t step = 0; step != to.rank; ++step) {
    const std::size_t r = order[step];
    if (to.extents[r] == 1) continue;
    CopyPlan::Axis& last = plan.axes[count == 0 ? 0 : count - 1];
    if (count != 0 && to.strides[r] == last.to_stride * last.extent &&
        from.strides[r] == last.from_stride * last.extent) {
      last.extent *= to.extents[r];
    } else {
      plan.axes[count++] = {to.extents[r], to.strides[r], from.strides[r]};
    }
  }
  plan.rank = std::max<std::size_t>(count, 1);
  return plan;
}

CopyPlan plan_blocks(const Geometry& to, const Geometry& from) {
  CopyPlan plan = merge_axes(to, from);
  CopyPlan::Axis* axes = plan.axes;
  shape_blocks(axes, plan.rank);
  plan.rank = std::max<std::size_t>(plan.rank, 2);
  for (std::size_t r = 0; r != plan.rank; ++r) {
    axes[r].blocks = (axes[r].extent + axes[r].block - 1) / axes[r].block;
    plan.blocks *= axes[r].blocks;
  }
  return plan;
}

bool is_all_zero(const void* value, std::size_t bytes) {
  const auto* first = static_cast<const unsigned char*>(value);
  return std::all_of(first, first + bytes, [](unsigned char byte) { return byte == 0; });
}

Geometry packed_like(const Geometry& geometry) {
  const auto order = memory_order(geometry);
  Geometry packed = geometry;
  std::size_t stride = 1;
  for (std::size_t step = 0; step != geometry.rank; ++step) {
    packed.strides[order[step]] = stride;
    stride *= geometry.extents[order[step]];
  }
  return packed;
}

}  // namespace cohort::detail
