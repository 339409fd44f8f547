// Conversions between View, std::span and mdspan. No result keeps the memory alive.
#pragma once

#include <cohort/core/error.hpp>
#include <cohort/core/view/view.hpp>

#include <cstddef>
#include <span>
#include <type_traits>
#include <utility>
#include <version>

#ifdef __cpp_lib_mdspan
#include <mdspan>
#endif

namespace cohort {
namespace detail {

/// std::mdspan, or any implementation of it over a plain pointer.
template <class T>
concept Mdspan =
    !AnyView<T> && std::is_pointer_v<typename T::data_handle_type> && T::is_always_strided();

/// The accessor that an implementation's mdspan has by default.
template <template <class...> class Span, class T, class Extents, class... Policies>
typename Span<T, Extents>::accessor_type default_accessor_of(const Span<T, Extents, Policies...>&);

template <class Result, class V, std::size_t... R>
COHORT_FUNCTION typename Result::mapping_type mapping_like(const V& view,
                                                           std::index_sequence<R...> /*ranks*/) {
  using Mapping = typename Result::mapping_type;
  using Extents = typename Result::extents_type;
  using Index = typename Result::index_type;
  const bool fits =
      ((Result::static_extent(R) == std::dynamic_extent
            ? static_cast<std::size_t>(static_cast<Index>(view.extent(R))) == view.extent(R)
            : Result::static_extent(R) == view.extent(R)) &&
       ...);
  if (!fits) fail_anywhere("to_mdspan: the View's extents do not fit the mdspan's type");
  const Extents extents(static_cast<Index>(view.extent(R))...);
  if constexpr (std::is_constructible_v<Mapping, Extents>) {
    const Mapping mapping(extents);
    if (view.size() > 0 &&
        ((view.extent(R) > 1 && static_cast<std::size_t>(mapping.stride(R)) != view.stride(R)) ||
         ...)) {
      fail_anywhere(
          "to_mdspan: the View's strides are not those of this layout; use layout_stride");
    }
    return mapping;
  } else {
    using Strides = decltype(std::declval<Mapping>().strides());
    // A stride must be positive, even in an empty array.
    return Mapping(extents,
                   Strides{static_cast<Index>(view.stride(R) == 0 ? 1 : view.stride(R))...});
  }
}

}  // namespace detail

/// All elements, in the order of memory. Throws if there are gaps between them.
template <class D, class... P>
COHORT_FUNCTION std::span<typename View<D, P...>::value_type> to_span(const View<D, P...>& view) {
  detail::require_built_in_access<View<D, P...>>();
  if (!view.span_is_contiguous()) {
    detail::fail_anywhere("to_span: the View has gaps; deep_copy it to a contiguous one first");
  }
  return {view.data(), view.size()};
}

/// A span does not know where its memory is, so the caller says.
template <AnySpace Space = HostSpace, class T, std::size_t N>
COHORT_FUNCTION View<T*, Space, MemoryUnmanaged> to_view(std::span<T, N> span) {
  return View<T*, Space, MemoryUnmanaged>(span.data(), span.size());
}

/// A LayoutStride View, which converts to any other layout that its strides fit.
template <AnySpace Space = HostSpace, detail::Mdspan Source>
COHORT_FUNCTION auto to_view(const Source& source) {
  static_assert(std::is_convertible_v<typename Source::accessor_type,
                                      decltype(detail::default_accessor_of(source))>,
                "to_view would lose this mdspan's accessor: name it among a View's properties");
  LayoutStride layout;
  if constexpr (Source::rank() > 0) {
    for (std::size_t r = 0; r != Source::rank(); ++r) {
      layout.dimension[r] = static_cast<std::size_t>(source.extent(r));
      layout.stride[r] = static_cast<std::size_t>(source.stride(r));
    }
  }
  using Data = detail::DataType<typename Source::element_type, detail::Shape<Source::rank()>>;
  return View<Data, LayoutStride, Space, MemoryUnmanaged>(source.data_handle(), layout);
}

/// The mdspan of type `Result`. Throws if the View's extents or strides do not fit it.
template <detail::Mdspan Result, class D, class... P>
  requires(Result::rank() == ViewTraits<D, P...>::rank)
COHORT_FUNCTION Result to_mdspan(const View<D, P...>& view) {
  detail::require_built_in_access<View<D, P...>>();
  return Result(view.data(),
                detail::mapping_like<Result>(view, std::make_index_sequence<Result::rank()>()));
}

#ifdef __cpp_lib_mdspan
/// A std::mdspan with layout_stride, which holds any View.
template <class D, class... P>
auto to_mdspan(const View<D, P...>& view) {
  using Traits = ViewTraits<D, P...>;
  return cohort::to_mdspan<std::mdspan<
      typename Traits::value_type, std::dextents<std::size_t, Traits::rank>, std::layout_stride>>(
      view);
}
#endif

}  // namespace cohort
