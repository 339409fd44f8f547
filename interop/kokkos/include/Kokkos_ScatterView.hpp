// ScatterView, with the names for it that only Kokkos programs use.
#pragma once

#include <Kokkos_Core.hpp>

#include <cohort/algorithms/scatter_view.hpp>

#include <type_traits>
#include <utility>

namespace cohort::Experimental {

/// What `access<How>()` returns for the ScatterView with the other arguments.
template <class Data, class Op, class Device, class Layout, class Duplication, class Contribution,
          class How>
using ScatterAccess =
    decltype(std::declval<ScatterView<Data, Layout, Device, Op, Duplication, Contribution>>()
                 .template access<How>());

template <class T>
inline constexpr bool is_scatter_view_v = false;
template <class T>
inline constexpr bool is_scatter_view_v<const T> = is_scatter_view_v<T>;
template <class... Arguments>
inline constexpr bool is_scatter_view_v<ScatterView<Arguments...>> = true;
template <class T>
struct is_scatter_view : std::bool_constant<is_scatter_view_v<T>> {};

}  // namespace cohort::Experimental
