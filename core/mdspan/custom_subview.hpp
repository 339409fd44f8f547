// Subviews of custom Views: by the layout's own submdspan_mapping, or else by a SlicedLayout.
#pragma once

#include <cohort/core/mdspan/custom_view.hpp>
#include <cohort/core/mdspan/sliced.hpp>
#include <cohort/core/view/subview.hpp>

#include <array>
#include <cstddef>
#include <type_traits>
#include <utility>

namespace cohort::detail {

/// A slice of the kind of `S`, as the standard writes it.
template <class S>
COHORT_FUNCTION auto slice_within([[maybe_unused]] const SliceBounds& bounds) {
  if constexpr (slice_kind<S> == SliceKind::all) {
    return full_extent;
  } else if constexpr (slice_kind<S> == SliceKind::interval) {
    return std::pair<std::size_t, std::size_t>(bounds.begin, bounds.end);
  } else {
    return bounds.begin;
  }
}

/// The mapping that the layout of `Whole` itself gives to a part.
template <class Whole, class... Slices>
using OwnSlicing =
    decltype(submdspan_mapping(std::declval<const Whole&>(), slice_within<Slices>(SliceBounds())...)
                 .mapping);

/// Whether there is such a mapping, and it can take `Extents`. A View's fixed extents come last, so
/// those of a subview may be less specific than the standard's.
template <class Whole, class Extents, class... Slices>
concept SlicesItself = std::is_constructible_v<
    typename OwnSlicing<Whole, Slices...>::layout_type::template mapping<Extents>,
    OwnSlicing<Whole, Slices...>>;

template <class Whole, class Extents, class... Slices>
struct SubviewLayout
    : std::type_identity<SlicedLayout<Whole, (slice_kind<Slices> != SliceKind::index)...>> {};
template <class Whole, class Extents, class... Slices>
  requires SlicesItself<Whole, Extents, Slices...>
struct SubviewLayout<Whole, Extents, Slices...>
    : std::type_identity<typename OwnSlicing<Whole, Slices...>::layout_type> {};

template <class D, class... P, class... Slices>
  requires ViewTraits<D, P...>::impl_is_custom
struct SubviewOf<ViewTraits<D, P...>, Slices...> {
  using Source = View<D, P...>;
  using dimension = typename SubviewOf<ViewTraits<D, LayoutStride>, Slices...>::dimension;
  using Layout = typename SubviewLayout<typename Source::mapping_type,
                                        typename dimension::extents_type, Slices...>::type;
  using Accessor = std::conditional_t<std::is_void_v<typename Source::impl_accessor>, void,
                                      typename Source::accessor_type::offset_policy>;

  template <class Access>
  using type = View<DataType<typename Source::value_type, dimension>, Layout,
                    typename Source::device_type, Access, Accessor>;
};

template <class Result, class Source>
COHORT_FUNCTION Result part_of(const Source& source, const typename Result::mapping_type& mapping,
                               std::size_t offset) {
  return Result(source.impl_track(), source.accessor().offset(source.data_handle(), offset),
                mapping, typename Result::accessor_type(source.accessor()));
}

template <class Result, class... Slices, class Source, std::size_t... R>
COHORT_FUNCTION Result slice_by_bounds(const Source& source, const SliceBounds* bounds,
                                       std::index_sequence<R...> /*ranks*/) {
  using Mapping = typename Result::mapping_type;
  using Extents = typename Result::extents_type;
  if constexpr (SlicesItself<typename Source::mapping_type, Extents, Slices...>) {
    const auto part = submdspan_mapping(source.mapping(), slice_within<Slices>(bounds[R])...);
    return detail::part_of<Result>(source, Mapping(part.mapping), part.offset);
  } else {
    const SliceKind kinds[] = {slice_kind<Slices>..., SliceKind::index};
    std::array<std::size_t, Result::rank()> lengths = {};
    for (std::size_t r = 0, kept = 0; kept != Result::rank(); ++r) {
      if (kinds[r] != SliceKind::index) lengths[kept++] = bounds[r].end - bounds[r].begin;
    }
    return detail::part_of<Result>(
        source, Mapping(source.mapping(), {bounds[R].begin...}, Extents(lengths)), 0);
  }
}

template <class Result, CustomView Source, class... Slices>
COHORT_FUNCTION Result slice(const Source& source, const Slices&... slices) {
  [[maybe_unused]] std::size_t r = 0;
  const SliceBounds bounds[] = {detail::bounds_of(source, r++, slices)..., {}};
  return detail::slice_by_bounds<Result, Slices...>(source, bounds,
                                                    std::index_sequence_for<Slices...>());
}

}  // namespace cohort::detail
