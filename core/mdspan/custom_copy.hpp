// Copies, mirrors and resizing of custom Views. What shows a value through an accessor or has no
// strides is copied element by element; the rest goes the way of any View.
#pragma once

#include <cohort/core/mdspan/custom_subview.hpp>
#include <cohort/core/view/deep_copy.hpp>
#include <cohort/core/view/mirror.hpp>
#include <cohort/core/view/resize.hpp>

#include <concepts>
#include <cstddef>
#include <type_traits>
#include <utility>

namespace cohort {
namespace detail {

/// Whether no two indices of `view` share an element.
template <class V>
bool has_unique_elements([[maybe_unused]] const V& view) {
  if constexpr (V::is_always_unique()) {
    return true;
  } else {
    return view.is_unique();
  }
}

/// Shows the one element of `Scalar`, a View of rank 0, at every index.
template <class Scalar>
struct Everywhere : Scalar {
  template <class... Indices>
  COHORT_FUNCTION typename Scalar::reference_type operator()(Indices... /*indices*/) const {
    return Scalar::operator()();
  }
};

/// Whether a copy should count with the first index fastest, and not the last.
template <class... Views>
inline constexpr bool any_is_left =
    (std::is_same_v<typename Views::array_layout, LayoutLeft> || ...);

/// Assigns `length` elements that follow each other in that count.
template <class To, class From>
struct CopyRun {
  static constexpr std::size_t rank = To::traits::rank;
  To to;
  From from;
  std::size_t length;

  COHORT_FUNCTION void operator()(std::size_t run) const {
    const std::size_t first = run * length;
    std::size_t indices[rank + 1] = {};
    for (std::size_t step = 0, rest = first; step != rank; ++step) {
      indices[nth_fastest(step)] = rest % to.extent(nth_fastest(step));
      rest /= to.extent(nth_fastest(step));
    }
    for (std::size_t left = to.size() - first < length ? to.size() - first : length; left-- != 0;) {
      assign(indices, std::make_index_sequence<rank>());
      for (std::size_t step = 0; step != rank; ++step) {
        if (++indices[nth_fastest(step)] != to.extent(nth_fastest(step))) break;
        indices[nth_fastest(step)] = 0;
      }
    }
  }

  COHORT_FUNCTION static constexpr std::size_t nth_fastest(std::size_t step) {
    return any_is_left<To, From> ? step : rank - 1 - step;
  }

  COHORT_MAY_CALL_HOST
  template <std::size_t... R>
  COHORT_FUNCTION void assign([[maybe_unused]] const std::size_t* indices,
                              std::index_sequence<R...> /*ranks*/) const {
    using T = typename To::value_type;
    // Either reference may be a proxy, which may itself hold the value.
    auto&& element = from(indices[R]...);
    const typename From::value_type& value = element;
    if constexpr (std::is_same_v<const T, const typename From::value_type>) {
      to(indices[R]...) = value;
    } else {
      to(indices[R]...) = static_cast<T>(value);
    }
  }
};

/// Copies by one kernel, on a space that reaches both Views, in the order of `space`.
template <class Space, class To, class From>
void copy_by_index(const Space& space, const To& to, const From& from) {
  const auto launch = [&]<class Able>(const Able& able) {
    // Indices that share an element must not write it at the same time.
    const std::size_t length = !has_unique_elements(to) ? to.size() : Able::runs_on_host ? 512 : 1;
    Able::engine::for_each("cohort::deep_copy",
                           RangePolicy<Able>(able, 0, (to.size() + length - 1) / length),
                           CopyRun<To, From>{to, from, length});
    detail::keep_alive(able, to.impl_track(), from.impl_track());
  };
  if constexpr (host_may_own<Space, To, From>) {
    if (to.impl_track().destroys_on_host()) {
      return on_other_space<Deferred<DefaultHostExecutionSpace, To>>(space, any_gpu, launch);
    }
  }
  const int gpu = detail::gpu_needed_for(to);
  on_able_space<reaches_all<Space, To, From>, SpaceFor<To, From>>(
      space, gpu != any_gpu ? gpu : detail::gpu_needed_for(from), launch);
}

/// A View with a built-in layout and the extents of `view`, in memory beside it.
template <class Layout, class V>
auto staging_beside(const V& view) {
  using T = typename V::non_const_value_type;
  using Result = View<DataType<T, Shape<V::rank()>>, Layout, typename V::execution_space>;
  using How =
      std::conditional_t<std::is_trivially_copyable_v<T>, WithoutInitializing_t, AllowPadding_t>;
  return Result(detail::beside(view, view_alloc("cohort::deep_copy staging", How())),
                Layout(view.extents()));
}

/// Reads all of `from` before it writes any of `to`, and needs no kernel that reaches both.
template <class Space, class To, class From>
void copy_by_staging(const Space& space, const To& to, const From& from) {
  using Layout = std::conditional_t<any_is_left<To, From>, LayoutLeft, LayoutRight>;
  if constexpr (CustomView<From>) {
    const auto outgoing = detail::staging_beside<Layout>(from);
    detail::copy_by_index(space, outgoing, from);
    detail::copy_by_staging(space, to, outgoing);
  } else if constexpr (CustomView<To>) {
    const auto incoming = detail::staging_beside<Layout>(to);
    detail::copy_views(space, incoming, from);
    detail::copy_by_index(space, to, incoming);
  } else {
    detail::copy_views(space, to, from);
  }
}

template <class V>
concept StridedView = DirectView<V> && V::is_always_strided();

/// Whether as_strided can show `view`.
template <StridedView V>
bool has_forward_strides([[maybe_unused]] const V& view) {
  if constexpr (CustomView<V>) {
    return detail::runs_forwards(view.mapping(), std::make_index_sequence<V::rank()>());
  } else {
    return true;
  }
}
template <StridedView V>
View<DataType<typename V::value_type, Shape<V::rank()>>, LayoutStride, typename V::device_type>
as_strided(const V& view) {
  return view;
}

/// All the memory of `view` as one row.
template <DirectView V>
auto as_row(const V& view) {
  using Row = View<typename V::value_type*, LayoutRight, typename V::device_type>;
  return Row(view.impl_track(), view.data_handle(),
             typename Row::map_type(LayoutRight(view.span())));
}

template <class Space, class To, class From>
  requires CustomView<To> || CustomView<From>
void copy_views(const Space& space, const To& to, const From& from) {
  if (to.size() == 0 || !to.is_allocated() || !from.is_allocated()) return;
  if constexpr (StridedView<To> && StridedView<From>) {
    if (has_forward_strides(to) && has_forward_strides(from) && has_unique_elements(to)) {
      return detail::copy_views(space, detail::as_strided(to), detail::as_strided(from));
    }
  } else if constexpr (DirectView<To> && DirectView<From> &&
                       std::is_same_v<typename To::mapping_type, typename From::mapping_type> &&
                       std::equality_comparable<typename To::mapping_type>) {
    if (to.span_is_contiguous() && to.mapping() == from.mapping()) {
      return detail::copy_views(space, detail::as_row(to), detail::as_row(from));
    }
  }
  if constexpr (has_kernel<Space, To, From>) {
    const int gpus[] = {detail::gpu_needed_for(to), detail::gpu_needed_for(from)};
    const bool on_one_gpu = gpus[0] == gpus[1] || gpus[0] == any_gpu || gpus[1] == any_gpu;
    // A handle that is no pointer may lead anywhere.
    const bool may_meet =
        to.data() == nullptr || from.data() == nullptr || detail::spans_meet(to, from);
    if (on_one_gpu && !may_meet) return detail::copy_by_index(space, to, from);
  }
  detail::copy_by_staging(space, to, from);
}

template <class Space, CustomView To>
void fill_view(const Space& space, const To& to, const typename To::const_value_type& value) {
  using T = typename To::value_type;
  if (to.size() == 0 || !to.is_allocated()) return;
  if constexpr (DirectView<To>) {
    if (to.span_is_contiguous()) return detail::fill_view(space, detail::as_row(to), value);
  }
  // The value waits in a View of its own, where it keeps any counts and has any size.
  using Scalar = View<T, LayoutRight, typename To::execution_space>;
  const Scalar held(detail::beside(to, view_alloc("cohort::deep_copy staging")));
  detail::fill_view(space, held, value);
  detail::copy_by_index(space, to, Everywhere<Scalar>{held});
}

template <CustomView Source>
struct Mirrored<Source> {
  using array_layout = typename Source::host_mirror_type::array_layout;
  static constexpr bool keeps_layout = std::is_same_v<array_layout, typename Source::array_layout>;
  static constexpr bool stands_in = keeps_layout && std::is_void_v<typename Source::impl_accessor>;

  static auto layout_of(const Source& source) {
    if constexpr (!keeps_layout || std::is_same_v<array_layout, LayoutLeft> ||
                  std::is_same_v<array_layout, LayoutRight>) {
      return array_layout(source.extents());
    } else {
      return source.layout();
    }
  }
};

template <class V, std::size_t... R>
auto common_corner(const V& view, const V& other, std::index_sequence<R...> /*ranks*/) {
  return cohort::subview(
      view, std::pair<std::size_t, std::size_t>(
                0, view.extent(R) < other.extent(R) ? view.extent(R) : other.extent(R))...);
}

}  // namespace detail

/// As for any View. `shape` may be a mapping, and the View keeps its accessor.
template <detail::ResizeOption Option, class D, class... P, class... Shape>
  requires ViewTraits<D, P...>::impl_is_custom
void resize(const Option& option, View<D, P...>& view, Shape... shape) {
  using V = View<D, P...>;
  const auto mapping = detail::checked_mapping_for<V>(view.impl_track().label(), shape...);
  if (view.is_allocated() && mapping == view.mapping()) return;
  const auto options = detail::options_to_replace(view, option);
  V resized(options, mapping, view.accessor());
  constexpr std::make_index_sequence<V::rank()> ranks;
  detail::copy_as_told(options, detail::common_corner(resized, view, ranks),
                       detail::common_corner(view, resized, ranks));
  view = std::move(resized);
}

template <detail::ResizeOption Option, class D, class... P, class... Shape>
  requires ViewTraits<D, P...>::impl_is_custom
void realloc(const Option& option, View<D, P...>& view, Shape... shape) {
  using V = View<D, P...>;
  const auto mapping = detail::checked_mapping_for<V>(view.impl_track().label(), shape...);
  const auto options = detail::options_to_replace(view, option);
  const auto accessor = view.accessor();
  static_cast<void>(V(std::move(view)));  // Lets the old memory go first.
  view = V(options, mapping, accessor);   // NOLINT(bugprone-use-after-move)
}

}  // namespace cohort
