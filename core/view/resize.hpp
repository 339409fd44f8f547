// Giving a View new extents. Other Views of its old memory keep that memory.
#pragma once

#include <cohort/core/view/deep_copy.hpp>
#include <cohort/core/view/view.hpp>

#include <cstddef>
#include <type_traits>
#include <utility>

namespace cohort {
namespace detail {

/// What may come before the View in a call to resize or realloc.
template <class T>
concept ResizeOption =
    Options<T> || ExecutionSpace<T> || std::is_same_v<T, WithoutInitializing_t> ||
    std::is_same_v<T, SequentialHostInit_t>;

template <class V, ResizeOption Given>
auto options_to_replace(const V& view, const Given& given) {
  if constexpr (Options<Given>) {
    Given options = given;
    options.label = view.label();
    return detail::beside(view, options);
  } else {
    return detail::beside(view, view_alloc(view.label(), given));
  }
}

template <class V, class... Shape>
typename V::array_layout new_layout(Shape... shape) {
  if constexpr ((IndexLike<Shape> && ...)) {
    return layout_of<typename V::traits>(shape...);
  } else {
    return (shape, ...);
  }
}

/// Throws, before anything has changed, if no View can have `layout`.
template <class V>
bool needs_new_memory(const V& view, const typename V::array_layout& layout) {
  const typename V::map_type wanted(layout);
  checked_bytes(view.impl_track().label(), wanted.geometry(), layout.dimension,
                sizeof(typename V::value_type));
  const bool is_strided = std::is_same_v<typename V::array_layout, LayoutStride>;
  for (std::size_t r = 0; r != V::rank(); ++r) {
    if (wanted.extent(r) != view.extent(r)) return true;
    if (is_strided && wanted.stride(r) != view.stride(r)) return true;
  }
  return !view.is_allocated();
}

/// The first `common.extents` elements of `view` in each dimension.
template <class V>
auto corner_of(const V& view, const Geometry& common) {
  using Result = View<DataType<typename V::value_type, Shape<V::rank()>>, LayoutStride,
                      typename V::device_type>;
  LayoutStride layout;
  for (std::size_t r = 0; r != V::rank(); ++r) {
    layout.dimension[r] = common.extents[r];
    layout.stride[r] = view.stride(r);
  }
  return Result(view.impl_track(), view.data(), typename Result::map_type(layout));
}

/// deep_copy, in the order of the instance among `options` if there is one.
template <Options Given, class To, class From>
void copy_as_told([[maybe_unused]] const Given& options, const To& to, const From& from) {
  if constexpr (Present<typename Given::execution_type>) {
    cohort::deep_copy(options.execution, to, from);
  } else {
    cohort::deep_copy(to, from);
  }
}

}  // namespace detail

/// Gives `view` new extents or a new layout, and keeps the elements whose indices still exist.
template <detail::ResizeOption Option, class D, class... P, class... Shape>
void resize(const Option& option, View<D, P...>& view, Shape... shape) {
  using V = View<D, P...>;
  const auto layout = detail::new_layout<V>(shape...);
  if (!detail::needs_new_memory(view, layout)) return;

  const auto options = detail::options_to_replace(view, option);
  using T = typename V::value_type;
  if constexpr (decltype(options)::initialization == detail::Initialization::none &&
                !std::is_trivially_destructible_v<T> && std::is_default_constructible_v<T> &&
                detail::host_reaches<typename V::memory_space>) {
    // The old elements will be destroyed, so the new ones must own what they hold.
    if (view.impl_track().destroys_on_host()) return resize(SequentialHostInit, view, shape...);
  }
  V resized(options, layout);
  detail::Geometry common = view.impl_map().geometry();
  for (std::size_t r = 0; r != V::rank(); ++r) {
    if (resized.extent(r) < common.extents[r]) common.extents[r] = resized.extent(r);
  }
  detail::copy_as_told(options, detail::corner_of(resized, common),
                       detail::corner_of(view, common));
  view = std::move(resized);
}

/// Gives `view` new extents or a new layout, and drops its elements. The old memory is let go
/// first, so both need not fit at once.
template <detail::ResizeOption Option, class D, class... P, class... Shape>
void realloc(const Option& option, View<D, P...>& view, Shape... shape) {
  using V = View<D, P...>;
  const auto layout = detail::new_layout<V>(shape...);
  const auto options = detail::options_to_replace(view, option);
  using Given = std::remove_const_t<decltype(options)>;
  if (detail::needs_new_memory(view, layout) ||
      Given::initialization == detail::Initialization::sequential) {
    view = V();
    view = V(options, layout);
  } else if constexpr (Given::initialization == detail::Initialization::parallel) {
    detail::copy_as_told(options, view, typename V::value_type());
  }
}

// These calls are unqualified, to find the overloads for custom Views too.

template <class D, class... P, class... Shape>
void resize(View<D, P...>& view, Shape... shape) {
  resize(view_alloc(), view, shape...);
}

template <class D, class... P, class... Shape>
void realloc(View<D, P...>& view, Shape... shape) {
  realloc(view_alloc(), view, shape...);
}

}  // namespace cohort
