// From a View's indices to an offset in its memory.
#pragma once

#include <cohort/core/error.hpp>
#include <cohort/core/view/layout.hpp>

#include <cstddef>
#include <type_traits>
#include <utility>

namespace cohort::detail {

/// Extents and strides as run-time values, for code that is compiled once for all View types.
struct Geometry {
  std::size_t rank = 0;
  std::size_t extents[max_rank] = {};
  std::size_t strides[max_rank] = {};
};

template <class Layout, class Extents, class Ranks = std::make_index_sequence<Extents::rank>>
class Mapping;

/// Every layout is a sum of indices times strides. Layouts differ in which strides the compiler
/// knows; only the others are stored.
template <class Layout, class Extents, std::size_t... R>
class Mapping<Layout, Extents, std::index_sequence<R...>> {
  static constexpr std::size_t rank = Extents::rank;
  static constexpr std::size_t dynamic = Extents::rank_dynamic;
  static constexpr bool is_left = std::is_same_v<Layout, LayoutLeft>;
  static constexpr bool is_strided = std::is_same_v<Layout, LayoutStride>;

  // The slowest stride of a packed layout is stored whenever any extent is, so that a subview
  // with gaps between its rows keeps the layout.
  static constexpr std::size_t stored_strides = is_strided                 ? rank
                                                : dynamic == 0 || rank < 2 ? 0
                                                : is_left                  ? rank - 1
                                                : dynamic == 1             ? 1
                                                                           : dynamic - 1;
  static constexpr std::size_t first_stored = is_left ? 1 : 0;
  /// Whether the rows of the contiguous index may have gaps between them, which changes every
  /// stride.
  static constexpr bool can_be_pitched = !is_strided && rank > 1 && stored_strides == rank - 1;
  static constexpr std::size_t fastest = is_left || rank == 0 ? 0 : rank - 1;
  static constexpr std::size_t slowest = is_left ? rank - 1 : 0;

  COHORT_FUNCTION static constexpr bool stores_stride(std::size_t r) {
    return r + 1 > first_stored && r + 1 <= first_stored + stored_strides;
  }
  COHORT_FUNCTION static constexpr bool is_faster(std::size_t a, std::size_t b) {
    return is_left ? a < b : a > b;
  }
  COHORT_FUNCTION static constexpr std::size_t fixed_stride([[maybe_unused]] std::size_t r) {
    return ((is_faster(R, r) ? Extents::static_extent(R) : 1) * ... * 1);
  }

  // As constants, these leave no call behind in an unoptimised build.
  template <std::size_t r>
  static constexpr bool is_stored = stores_stride(r);
  template <std::size_t r>
  static constexpr std::size_t slot = stores_stride(r) ? dynamic + r - first_stored : 0;
  template <std::size_t r>
  static constexpr std::size_t fixed = fixed_stride(r);

 public:
  /// Whether no View of this type has gaps.
  static constexpr bool always_contiguous = stored_strides == 0;

  Mapping() = default;

  COHORT_FUNCTION explicit Mapping(const Layout& layout) {
    (set_extent(R, layout.dimension[R] == unspecified_extent ? 0 : layout.dimension[R]), ...);
    if constexpr (is_strided) {
      (set_stride(R, layout.stride[R]), ...);
    } else {
      const bool has_gaps =
          rank > 1 && layout.stride != unspecified_extent && layout.stride > extent(fastest);
      if (has_gaps && !can_be_pitched) {
        fail_anywhere(
            "This View's fixed extents leave no room for a layout's stride. Use run-time extents, "
            "or LayoutStride.");
      }
      [[maybe_unused]] const std::size_t distance = has_gaps ? layout.stride : extent(fastest);
      (set_stride(R, stride_for(R, distance)), ...);
    }
  }

  /// Takes the extents and strides of `other`, as far as this type stores them.
  template <class Other>
  COHORT_FORCEINLINE_FUNCTION static Mapping like([[maybe_unused]] const Other& other) {
    Mapping result;
    (result.set_extent(R, other.extent(R)), ...);
    (result.set_stride(R, other.stride(R)), ...);
    return result;
  }

  /// Whether like(other) addresses the same elements as `other`, in the order of this layout.
  template <class Other>
  COHORT_FUNCTION static bool can_be_like(const Other& other) {
    const Mapping result = like(other);
    return ((result.extent(R) == other.extent(R)) && ...) &&
           (is_strided || result.size() == 0 ||
            ((result.extent(R) == 1 || R == slowest
                  ? result.extent(R) == 1 || result.stride(R) == other.stride(R)
                  : result.stride_for(R, result.pitch()) == other.stride(R)) &&
             ...));
  }

  template <class... Indices>
  COHORT_FORCEINLINE_FUNCTION std::size_t offset(Indices... indices) const {
    return (0 + ... +
            (static_cast<std::size_t>(indices) * (is_stored<R> ? numbers_[slot<R>] : fixed<R>)));
  }

  COHORT_FORCEINLINE_FUNCTION constexpr std::size_t extent(std::size_t r) const {
    return r + 1 <= dynamic ? numbers_[r] : Extents::static_extent(r);
  }
  COHORT_FORCEINLINE_FUNCTION constexpr std::size_t stride(std::size_t r) const {
    if (r + 1 > rank) return span();
    return stores_stride(r) ? numbers_[dynamic + r - first_stored] : fixed_stride(r);
  }
  COHORT_FUNCTION constexpr std::size_t size() const { return (extent(R) * ... * 1); }

  /// The distance from the first element to just past the last.
  COHORT_FUNCTION constexpr std::size_t span() const {
    return size() == 0 ? 0 : offset((extent(R) - 1)...) + 1;
  }

  COHORT_FUNCTION Layout layout() const {
    Layout result;
    ((result.dimension[R] = extent(R)), ...);
    if constexpr (is_strided) ((result.stride[R] = stride(R)), ...);
    if constexpr (can_be_pitched) {
      if (pitch() > extent(fastest)) result.stride = pitch();
    }
    return result;
  }
  COHORT_FUNCTION Geometry geometry() const { return {rank, {extent(R)...}, {stride(R)...}}; }

  COHORT_FORCEINLINE_FUNCTION void set_extent(std::size_t r, std::size_t value) {
    if (r + 1 <= dynamic) numbers_[r] = value;
  }
  COHORT_FORCEINLINE_FUNCTION void set_stride(std::size_t r, std::size_t value) {
    if (stores_stride(r)) numbers_[dynamic + r - first_stored] = value;
  }

 private:
  /// The stride of dimension `r`, if rows start `distance` apart and there are no other gaps.
  COHORT_FUNCTION std::size_t stride_for([[maybe_unused]] std::size_t r,
                                         [[maybe_unused]] std::size_t distance) const {
    return ((!is_faster(R, r) ? 1 : R == fastest ? distance : extent(R)) * ... * 1);
  }

  /// The distance between the starts of two rows.
  COHORT_FUNCTION std::size_t pitch() const {
    if constexpr (can_be_pitched) {
      // A dimension of extent 1 may have any stride, so use the first dimension that is longer.
      std::size_t r = is_left ? 1 : rank - 2;
      while (r != slowest && extent(r) == 1) r = is_left ? r + 1 : r - 1;
      return stride(r);
    } else {
      return extent(fastest);
    }
  }

  /// The dynamic extents, then the stored strides.
  std::size_t numbers_[dynamic + stored_strides == 0 ? 1 : dynamic + stored_strides] = {};
};

}  // namespace cohort::detail
