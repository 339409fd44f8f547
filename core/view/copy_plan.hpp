// A copy between any two layouts, and the blocks that host threads take of it.
#pragma once

#include <cohort/core/view/mapping.hpp>

#include <cstddef>
#include <memory>
#include <type_traits>

namespace cohort::detail {

/// The dimensions of a copy after merging those that continue each other.
struct CopyPlan {
  struct Axis {
    std::size_t extent = 1;
    std::size_t to_stride = 0;
    std::size_t from_stride = 0;
    std::size_t block = 1;   ///< Elements in one block.
    std::size_t blocks = 1;  ///< Blocks along this axis.
  };
  Axis axes[max_rank];
  std::size_t rank = 1;
  std::size_t blocks = 1;
};

/// For Views with elements. The axes are in the order of the destination's memory, fastest first.
CopyPlan merge_axes(const Geometry& to, const Geometry& from);

/// Cuts the merged axes into blocks that span the first two, and stay in a core's cache.
CopyPlan plan_blocks(const Geometry& to, const Geometry& from);

/// The memory of a View that has elements.
struct Footprint {
  const volatile void* data;
  std::size_t element_bytes;
  const Geometry& geometry;
};

/// False only if no byte belongs to both. Slices that interleave, such as columns, do not overlap.
bool may_overlap(const Footprint& a, const Footprint& b);

/// The same extents without gaps, with the dimensions in the same order in memory.
Geometry packed_like(const Geometry& geometry);

bool is_all_zero(const void* value, std::size_t bytes);

/// One value that stands for a whole array of them.
template <class T>
struct Repeated {
  T value;
  COHORT_FORCEINLINE_FUNCTION const T& operator[](std::size_t /*offset*/) const { return value; }
};

/// The same, with the value on the heap. Threads copy a functor to their stacks, where a large
/// value may not fit. Views in that copy are not counted either, and nor would be the elements
/// assigned from them.
template <class T>
struct RepeatedFromHeap {
  std::shared_ptr<const T> value;
  const T& operator[](std::size_t /*offset*/) const { return *value; }
};

COHORT_MAY_CALL_HOST
template <class T, class Value>
COHORT_FORCEINLINE_FUNCTION void assign_element(T& element, const Value& value) {
  if constexpr (std::is_same_v<T, Value>) {
    element = value;
  } else {
    element = static_cast<T>(value);
  }
}

/// Copies block `index` of `plan`. `Source` is a pointer or a repeated value.
template <class T, class Source>
struct CopyBlock {
  T* to;
  Source from;
  CopyPlan plan;

  void operator()(std::size_t index) const {
    std::size_t to_offset = 0;
    std::size_t from_offset = 0;
    std::size_t columns = 0;
    std::size_t rows = 0;
    for (std::size_t r = 0; r != plan.rank; ++r) {
      const CopyPlan::Axis& axis = plan.axes[r];
      const std::size_t start = index % axis.blocks * axis.block;
      index /= axis.blocks;
      to_offset += start * axis.to_stride;
      from_offset += start * axis.from_stride;
      const std::size_t left = axis.extent - start;
      const std::size_t length = left < axis.block ? left : axis.block;
      if (r == 0) columns = length;
      if (r == 1) rows = length;
    }
    for (std::size_t row = 0; row != rows; ++row) {
      copy_row(to + to_offset + row * plan.axes[1].to_stride,
               from_offset + row * plan.axes[1].from_stride, columns);
    }
  }

  COHORT_ALWAYS_INLINE void copy_row(T* row, std::size_t start, std::size_t length) const {
    const std::size_t to_stride = plan.axes[0].to_stride;
    const std::size_t from_stride = plan.axes[0].from_stride;
    if (to_stride == 1 && from_stride == 1) {
      for (std::size_t i = 0; i != length; ++i) detail::assign_element(row[i], from[start + i]);
    } else if (to_stride == 1) {
      for (std::size_t i = 0; i != length; ++i)
        detail::assign_element(row[i], from[start + i * from_stride]);
    } else {
      for (std::size_t i = 0; i != length; ++i) {
        detail::assign_element(row[i * to_stride], from[start + i * from_stride]);
      }
    }
  }
};

}  // namespace cohort::detail
