// A copy or fill between any two layouts, as the threads of a GPU share it.
#pragma once

#include <cohort/core/view/copy_plan.hpp>

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>
#include <vector>

namespace cohort::detail {

/// Each thread finds its first element from the digits of its number, one for each axis, and then
/// walks along one axis by addition. Neighbouring threads write neighbouring elements.
struct GridPlan {
  struct Axis {
    std::size_t to_stride = 0;    ///< From one value of the digit to the next.
    std::size_t from_stride = 0;  ///< The same in the source.
    std::uint32_t values = 1;     ///< How many the digit has.
    std::uint32_t reciprocal = std::uint32_t{1} << 31;
    std::uint32_t shift = 0;

    /// number / values, for a number below 2^31. A GPU has no instruction for division.
    COHORT_FORCEINLINE_FUNCTION std::uint32_t quotient(std::uint32_t number) const {
      return static_cast<std::uint32_t>(std::uint64_t{2 * number} * reciprocal >> 32) >> shift;
    }
  };

  /// Threads walk either the first axis or the last.
  struct Walk {
    std::size_t to_stride = 0;    ///< From one of a thread's elements to its next.
    std::size_t from_stride = 0;  ///< The same in the source.
    std::uint32_t step = 1;       ///< The same as an index.
    std::uint32_t extent = 1;
    std::uint32_t run = 1;  ///< Along the last axis, how many indices each digit stands for.
    bool is_first_axis = true;
  };

  Axis axes[max_rank];
  Walk walk;
  std::size_t rank = 1;
  std::uint32_t threads = 1;
  std::size_t to_offset = 0;
  std::size_t from_offset = 0;
};

/// One launch, or several for 2^31 elements or more, on a device that holds `concurrency` threads.
/// A plan has one axis or else as many as the Views, so that few kernels serve every case.
std::vector<GridPlan> plan_grids(const Geometry& to, const Geometry& from, int concurrency);

/// Copies the elements of one thread. `Source` is a pointer or a Repeated value.
template <class T, class Source, std::size_t Rank, class Axes = std::make_index_sequence<Rank>>
class GridCopy;

template <class T, class Source, std::size_t Rank, std::size_t... R>
class GridCopy<T, Source, Rank, std::index_sequence<R...>> {
 public:
  GridCopy(T* to, const Source& from, const GridPlan& plan)
      : to_(to + plan.to_offset),
        from_(from),
        axes_{in_bytes(plan.axes[R])...},
        walk_(in_bytes(plan.walk)) {
    if constexpr (reads) from_ += plan.from_offset;
  }

  COHORT_FUNCTION void operator()(std::uint32_t thread) const {
    const std::uint32_t digits[] = {take_digit<R>(thread)...};
    std::uint32_t left = walk_.extent - digits[0];
    if (Rank > 1 && !walk_.is_first_axis) {
      left = walk_.extent - digits[Rank - 1] * walk_.run;
      if (left > walk_.run) left = walk_.run;
    }
    T* to = moved(to_, (... + (digits[R] * axes_[R].to_stride)));
    [[maybe_unused]] const Read* from = nullptr;
    if constexpr (reads) from = moved(from_, (... + (digits[R] * axes_[R].from_stride)));
    COHORT_KEEP_LOOP_ON_DEVICE
    do {
      if constexpr (reads) {
        detail::assign_element(*to, *from);
        from = moved(from, walk_.from_stride);
      } else {
        detail::assign_element(*to, from_.value);
      }
      to = moved(to, walk_.to_stride);
      left -= walk_.step;
    } while (static_cast<std::int32_t>(left) > 0);
  }

 private:
  static constexpr bool reads = std::is_pointer_v<Source>;
  using Read = std::remove_pointer_t<Source>;

  template <class Strides>
  static Strides in_bytes(Strides strides) {
    strides.to_stride *= sizeof(T);
    strides.from_stride *= sizeof(Read);
    return strides;
  }

  template <class Element>
  COHORT_FORCEINLINE_FUNCTION static Element* moved(Element* element, std::size_t bytes) {
    using Byte = std::conditional_t<std::is_const_v<Element>, const char, char>;
    return reinterpret_cast<Element*>(reinterpret_cast<Byte*>(element) + bytes);
  }

  template <std::size_t r>
  COHORT_FORCEINLINE_FUNCTION std::uint32_t take_digit(std::uint32_t& number) const {
    const std::uint32_t whole = number;
    number = r + 1 == Rank ? 0 : axes_[r].quotient(whole);
    return whole - number * axes_[r].values;
  }

  T* to_;
  Source from_;
  GridPlan::Axis axes_[Rank];
  GridPlan::Walk walk_;
};

}  // namespace cohort::detail
