// The names of the standard's <mdspan>, for host code and kernels.
#pragma once

#include <cohort/core/view/mdspan_names.hpp>
#include <cohort/core/view/subview.hpp>

#include <cstddef>
#include <type_traits>
#include <utility>

// span(i, j) stays beside C++23's span[i, j]. The library takes CUDA 13.0 for older than 11.7,
// which could not deduce template arguments.
#define COHORT_MDSPAN_USE_PAREN_OPERATOR 1
#define _COHORT_MDSPAN_USE_CLASS_TEMPLATE_ARGUMENT_DEDUCTION \
  1  // NOLINT(bugprone-reserved-identifier)
#include <cohort/reference_mdspan/mdspan>

namespace cohort {

using detail::md::default_accessor;
using detail::md::dextents;
using detail::md::dynamic_extent;
using detail::md::extents;
using detail::md::full_extent;
using detail::md::full_extent_t;
using detail::md::layout_left;
using detail::md::layout_right;
using detail::md::layout_stride;
using detail::md::mdspan;
using detail::md::strided_slice;
using detail::md::submdspan;
using detail::md::submdspan_extents;

template <std::size_t Rank, class Index = std::size_t>
using dims = dextents<Index, Rank>;

/// What a layout's submdspan_mapping returns.
template <class Mapping>
struct submdspan_mapping_result {
  Mapping mapping;
  std::size_t offset;
};
template <class Mapping>
submdspan_mapping_result(Mapping, std::size_t) -> submdspan_mapping_result<Mapping>;

namespace detail {

/// A slice of subview's as one of submdspan's. Others stay as they are.
template <class S>
COHORT_FUNCTION constexpr auto standard_slice([[maybe_unused]] const S& slice) {
  if constexpr (std::is_same_v<S, ALL_t>) {
    return full_extent;
  } else if constexpr (requires { slice.to_std_pair(); }) {
    return slice.to_std_pair();
  } else {
    return slice;
  }
}

template <class S>
concept StandardSlice = std::is_same_v<S, decltype(detail::standard_slice(std::declval<S>()))>;

}  // namespace detail

/// submdspan also takes ALL and cohort::pair.
template <class T, class Extents, class Layout, class Accessor, class... Slices>
  requires(!(detail::StandardSlice<Slices> && ...))
COHORT_FUNCTION constexpr auto submdspan(const mdspan<T, Extents, Layout, Accessor>& source,
                                         Slices... slices) {
  return detail::md::submdspan(source, detail::standard_slice(slices)...);
}

}  // namespace cohort
