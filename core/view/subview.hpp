// Views of part of a View.
#pragma once

#include <cohort/core/view/view.hpp>

#include <cstddef>
#include <initializer_list>
#include <type_traits>
#include <utility>

namespace cohort {

/// The slice that keeps a whole dimension. `ALL` and `ALL()` mean the same.
struct ALL_t {
  COHORT_FUNCTION constexpr const ALL_t& operator()() const { return *this; }
  COHORT_FUNCTION constexpr bool operator==(const ALL_t& /*other*/) const { return true; }
};
inline constexpr ALL_t ALL;

namespace detail {

template <class T>
concept Interval = requires(const T& interval) {
  static_cast<std::size_t>(interval.first);
  static_cast<std::size_t>(interval.second);
};

template <class T>
concept Slice = IndexLike<T> || Interval<T> || std::is_same_v<T, ALL_t>;

enum class SliceKind { index, interval, all };

template <class T>
inline constexpr SliceKind slice_kind = std::is_same_v<T, ALL_t> ? SliceKind::all
                                        : Interval<T>            ? SliceKind::interval
                                                                 : SliceKind::index;

/// What the types of the slices tell about a subview.
struct SubviewPlan {
  std::size_t rank = 0;
  std::size_t rank_dynamic = 0;
  std::size_t static_extents[max_rank] = {};
  bool keeps_layout = true;
};

template <class Traits>
constexpr SubviewPlan plan_subview(std::initializer_list<SliceKind> kinds) {
  SubviewPlan plan;
  for (std::size_t r = 0; r != kinds.size(); ++r) {
    const SliceKind kind = kinds.begin()[r];
    if (kind == SliceKind::index) continue;
    plan.static_extents[plan.rank++] = Traits::dimension::static_extent(r);
    if (kind != SliceKind::all || r < Traits::rank_dynamic) plan.rank_dynamic = plan.rank;
  }
  if (plan.rank == 0) return plan;

  // From the contiguous index outwards: whole dimensions, then at most one interval, then indices.
  const bool left = std::is_same_v<typename Traits::array_layout, LayoutLeft>;
  const auto from_fastest = [&](std::size_t step) {
    return kinds.begin()[left ? step : kinds.size() - 1 - step];
  };
  bool rows_follow = from_fastest(plan.rank - 1) != SliceKind::index;
  for (std::size_t step = 1; step + 1 < plan.rank; ++step) {
    rows_follow = rows_follow && from_fastest(step) == SliceKind::all;
  }
  const bool packed = rows_follow && (plan.rank == 1 || from_fastest(0) == SliceKind::all);
  // With gaps between the rows, whose distance is then stored, a matrix keeps its layout too. As in
  // Kokkos, so does LayoutLeft at any rank if it has no other gaps.
  const bool pitched =
      !packed && from_fastest(0) != SliceKind::index && (plan.rank == 2 || (left && rows_follow));
  if (pitched && plan.rank_dynamic == 0) plan.rank_dynamic = 1;
  plan.keeps_layout = packed || pitched;
  return plan;
}

template <class Traits, class... Slices>
struct SubviewOf {
  static_assert(sizeof...(Slices) == Traits::rank,
                "Give subview one index, pair or ALL for each dimension of the View");
  static constexpr SubviewPlan plan = plan_subview<Traits>({slice_kind<Slices>...});

  template <std::size_t... S>
  static Shape<plan.rank_dynamic, plan.static_extents[plan.rank_dynamic + S]...> shape(
      std::index_sequence<S...>);

  using dimension = decltype(shape(std::make_index_sequence<plan.rank - plan.rank_dynamic>()));

  template <class Access>
  using type =
      View<DataType<typename Traits::value_type, dimension>,
           std::conditional_t<plan.keeps_layout, typename Traits::array_layout, LayoutStride>,
           typename Traits::device_type, Access>;
};

/// The indices [begin, end) of one dimension.
struct SliceBounds {
  std::size_t begin;
  std::size_t end;
};

/// What `slice` takes of dimension `r` of `source`.
template <class Source, class S>
COHORT_FORCEINLINE_FUNCTION SliceBounds bounds_of(const Source& source, std::size_t r,
                                                  [[maybe_unused]] const S& slice) {
  SliceBounds bounds{0, source.extent(r)};
  if constexpr (slice_kind<S> == SliceKind::index) {
    bounds = {static_cast<std::size_t>(slice), static_cast<std::size_t>(slice) + 1};
  } else if constexpr (slice_kind<S> == SliceKind::interval) {
    bounds = {static_cast<std::size_t>(slice.first), static_cast<std::size_t>(slice.second)};
  }
#ifdef COHORT_ENABLE_BOUNDS_CHECK
  if (bounds.begin > bounds.end || bounds.end > source.extent(r)) {
    COHORT_IF_ON_HOST((fail_slice(source.impl_track().label(), detail::extents_of(source), r,
                                  bounds.begin, bounds.end);))
    COHORT_IF_ON_DEVICE((cohort::abort("A subview is outside its View's extents.");))
  }
#endif
  return bounds;
}

/// Applies slices to the dimensions of `source`, one after another.
template <class Result, class Source>
struct Slicer {
  const Source& source;
  typename Result::map_type map = {};
  std::size_t offset = 0;
  std::size_t from = 0;
  std::size_t to = 0;

  template <class S>
  COHORT_FORCEINLINE_FUNCTION void apply(const S& slice) {
    const SliceBounds bounds = detail::bounds_of(source, from, slice);
    offset += bounds.begin * source.stride(from);
    if constexpr (slice_kind<S> != SliceKind::index) {
      map.set_extent(to, bounds.end - bounds.begin);
      map.set_stride(to++, source.stride(from));
    }
    ++from;
  }
};

template <class Result, class Source, class... Slices>
COHORT_FORCEINLINE_FUNCTION Result slice(const Source& source, const Slices&... slices) {
  Slicer<Result, Source> slicer{source};
  (slicer.apply(slices), ...);
  return Result(source.impl_track(), source.data() + slicer.offset, slicer.map);
}

// core/mdspan/custom_subview.hpp defines this, and specialises SubviewOf.
template <class Result, CustomView Source, class... Slices>
COHORT_FUNCTION Result slice(const Source& source, const Slices&... slices);

}  // namespace detail

/// The type of subview(Source, Slices...).
template <class Source, class... Slices>
using Subview =
    typename detail::SubviewOf<typename Source::traits, std::remove_cvref_t<Slices>...>::
        template type<detail::TraitsOfPart<typename Source::memory_traits>>;

/// A View of part of `view` that shares its memory. An index drops a dimension, a pair keeps
/// [first, second) of it, and ALL keeps all of it. The result is LayoutStride unless the slices'
/// types show that the layout still holds.
template <class D, class... P, detail::Slice... Slices>
COHORT_FORCEINLINE_FUNCTION Subview<View<D, P...>, Slices...> subview(const View<D, P...>& view,
                                                                      Slices... slices) {
  return detail::slice<Subview<View<D, P...>, Slices...>>(view, slices...);
}

/// The same, with other MemoryTraits.
template <MemoryTraitsType Access, class D, class... P, detail::Slice... Slices>
COHORT_FORCEINLINE_FUNCTION auto subview(const View<D, P...>& view, Slices... slices) {
  using Result = typename detail::SubviewOf<ViewTraits<D, P...>, Slices...>::template type<Access>;
  return detail::slice<Result>(view, slices...);
}

}  // namespace cohort
