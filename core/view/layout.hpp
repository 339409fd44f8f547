// The orders in which a View's elements can lie in memory, and the ways they can be accessed.
#pragma once

#include <cohort/core/concepts.hpp>
#include <cohort/core/view/mdspan_names.hpp>

#include <cstddef>
#include <type_traits>

namespace cohort {
namespace detail {

inline constexpr std::size_t max_rank = 8;

/// The value of a layout's extents beyond those it was given.
inline constexpr std::size_t unspecified_extent = ~std::size_t{0};

template <class Layout, class Padded>
struct PackedLayout {
  using array_layout = Layout;
  using impl_policy = Padded;  ///< The same layout in mdspan's terms.
  static constexpr bool is_extent_constructible = true;

  std::size_t dimension[max_rank];
  /// The distance between the starts of two contiguous rows, if there are gaps between them.
  std::size_t stride = unspecified_extent;

  template <IndexLike... Extents>
    requires(sizeof...(Extents) <= max_rank)
  COHORT_FUNCTION explicit constexpr PackedLayout(Extents... extents)
      : dimension{static_cast<std::size_t>(extents)...} {
    for (auto r = sizeof...(Extents); r != max_rank; ++r) dimension[r] = unspecified_extent;
  }

  template <class Index, std::size_t... N>
  COHORT_FUNCTION constexpr PackedLayout(const md::extents<Index, N...>& shape) : PackedLayout() {
    for (std::size_t r = 0; r != sizeof...(N); ++r) {
      dimension[r] = static_cast<std::size_t>(shape.extent(r));
    }
  }

  /// Throws if the strides of `mapping` are not those of this layout.
  template <MappingInOrder<typename Unpadded<Padded>::type> Mapping>
  COHORT_FUNCTION constexpr PackedLayout(const Mapping& mapping) : PackedLayout(mapping.extents()) {
    const typename Padded::template mapping<typename Mapping::extents_type> padded(mapping);
    if (!padded.is_exhaustive()) stride = static_cast<std::size_t>(padded.impl_pitch());
  }

  friend bool operator==(const PackedLayout&, const PackedLayout&) = default;
};

}  // namespace detail

/// The first index is contiguous, as in Fortran.
struct LayoutLeft : detail::PackedLayout<LayoutLeft, layout_left_padded<>> {
  using PackedLayout::PackedLayout;
};

/// The last index is contiguous, as in C.
struct LayoutRight : detail::PackedLayout<LayoutRight, layout_right_padded<>> {
  using PackedLayout::PackedLayout;
};

/// Each index has a stride of its own, counted in elements.
struct LayoutStride {
  using array_layout = LayoutStride;
  using impl_policy = detail::md::layout_stride;
  static constexpr bool is_extent_constructible = false;

  std::size_t dimension[detail::max_rank];
  std::size_t stride[detail::max_rank];

  /// Takes an extent and then a stride for each index in turn.
  template <detail::IndexLike... Numbers>
    requires(sizeof...(Numbers) <= 2 * detail::max_rank)
  COHORT_FUNCTION explicit constexpr LayoutStride(Numbers... numbers) : dimension{}, stride{} {
    const std::size_t given[2 * detail::max_rank] = {static_cast<std::size_t>(numbers)...};
    for (std::size_t r = 0; r != detail::max_rank; ++r) {
      dimension[r] = 2 * r < sizeof...(Numbers) ? given[2 * r] : detail::unspecified_extent;
      stride[r] = given[2 * r + 1];
    }
  }

  template <detail::MappingInOrder<impl_policy> Mapping>
  COHORT_FUNCTION constexpr LayoutStride(const Mapping& mapping) : LayoutStride() {
    if constexpr (Mapping::extents_type::rank() > 0) {
      for (std::size_t r = 0; r != Mapping::extents_type::rank(); ++r) {
        dimension[r] = static_cast<std::size_t>(mapping.extents().extent(r));
        stride[r] = static_cast<std::size_t>(mapping.stride(r));
      }
    }
  }

  /// A layout without gaps in which index `order[0]` is contiguous, `order[1]` next, and so on.
  template <class Index, class Extent>
  COHORT_FUNCTION static LayoutStride order_dimensions(int rank, const Index* order,
                                                       const Extent* extents) {
    LayoutStride layout;
    std::size_t step = 1;
    for (int r = 0; r < rank; ++r) {
      layout.dimension[r] = static_cast<std::size_t>(extents[r]);
      layout.stride[order[r]] = step;
      step *= static_cast<std::size_t>(extents[order[r]]);
    }
    return layout;
  }

  friend bool operator==(const LayoutStride&, const LayoutStride&) = default;
};

namespace detail {

/// The layouts that View maps by itself. A class derived from one is not among them.
template <class T>
concept BuiltInLayout = std::is_same_v<T, LayoutLeft> || std::is_same_v<T, LayoutRight> ||
                        std::is_same_v<T, LayoutStride>;

/// The type of a layout's mapping in the standard's form.
template <class Layout, class Extents>
struct StandardMapping : std::type_identity<typename Layout::template mapping<Extents>> {};
template <class Extents>
struct StandardMapping<md::layout_stride, Extents> : std::type_identity<StridedMapping<Extents>> {};

}  // namespace detail

enum MemoryTraitsFlags {
  Unmanaged = 0x01,     ///< The View does not keep its memory alive.
  RandomAccess = 0x02,  ///< A View of const may be read through a GPU's read-only cache.
  Atomic = 0x04,        ///< Every access through the View is atomic.
  Restrict = 0x08,      ///< A hint.
  Aligned = 0x10,       ///< A hint.
};

template <unsigned Flags = 0>
struct MemoryTraits {
  using memory_traits = MemoryTraits;
  static constexpr unsigned impl_value = Flags;
  static constexpr bool is_unmanaged = (Flags & Unmanaged) != 0;
  static constexpr bool is_random_access = (Flags & RandomAccess) != 0;
  static constexpr bool is_atomic = (Flags & Atomic) != 0;
  static constexpr bool is_restrict = (Flags & Restrict) != 0;
  static constexpr bool is_aligned = (Flags & Aligned) != 0;
};

namespace detail {

/// The traits of a part of a View, which may start at any element.
template <class Whole>
using TraitsOfPart = MemoryTraits<Whole::impl_value & ~unsigned(Aligned)>;

}  // namespace detail

using MemoryManaged = MemoryTraits<>;
using MemoryUnmanaged = MemoryTraits<Unmanaged>;
using MemoryRandomAccess = MemoryTraits<RandomAccess>;

}  // namespace cohort
