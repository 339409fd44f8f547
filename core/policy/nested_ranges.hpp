// Ranges that are shared out inside a team kernel: among a team's threads, among a thread's vector
// lanes, or among both.
#pragma once

#include <cohort/core/policy/box.hpp>
#include <cohort/core/policy/md_range_policy.hpp>

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace cohort {
namespace detail {

enum Level { among_threads = 1, among_lanes = 2, among_both = among_threads | among_lanes };

template <class Handle, Level Among, class Index, std::size_t Rank = 1, bool LeftIsFastest = true,
          bool FromZero = true>
struct NestedRange {
  using handle_type = Handle;
  using index_type = Index;
  static constexpr Level level = Among;
  static constexpr std::size_t rank = Rank;
  static constexpr bool left_is_fastest = LeftIsFastest;
  static constexpr bool may_be_negative = !FromZero && std::is_signed_v<Index>;

  const Handle& team;
  Axis axes[Rank];

  COHORT_FORCEINLINE_FUNCTION std::uint64_t points() const {
    std::uint64_t count = 1;
    for (const Axis& axis : axes) count *= static_cast<std::uint64_t>(axis.extent);
    return count;
  }
};

template <class Range>
concept Nested = std::is_same_v<decltype(Range::level), const Level>;

template <class Begin, class End>
COHORT_FORCEINLINE_FUNCTION Axis nested_axis(Begin begin, End end) {
  const auto first = static_cast<std::int64_t>(begin);
  const auto last = static_cast<std::int64_t>(end);
  return {first, last > first ? last - first : 0};
}

/// The points [first, last) of a nested range, counted from 0. There are none if first >= last.
struct PointSpan {
  std::uint64_t first;
  std::uint64_t last;
};

/// What thread `rank` of `size` takes on a host.
COHORT_FORCEINLINE_FUNCTION PointSpan host_share(std::uint64_t points, unsigned rank,
                                                 unsigned size) {
  if (size == 1) return {0, points};
  const std::uint64_t share = (points + size - 1) / size;
  const std::uint64_t first = share * rank;
  return {first, first + share < points ? first + share : points};
}

/// A range of one dimension, with the bounds that a program's own loop over it reads. As in Kokkos,
/// on a host they are the calling thread's share, and on a device they are the whole range.
template <class Range>
struct BoundedRange : Range {
  using typename Range::index_type;

  COHORT_FORCEINLINE_FUNCTION BoundedRange(const typename Range::handle_type& handle, Axis axis)
      : Range{handle, {axis}} {
    PointSpan own = {0, static_cast<std::uint64_t>(axis.extent)};
    if constexpr (Range::handle_type::execution_space::runs_on_host &&
                  Range::level != among_lanes) {
      own = detail::host_share(own.last, handle.team_rank(), handle.team_size());
    }
    start = static_cast<index_type>(axis.begin + (own.first < own.last ? own.first : own.last));
    end = static_cast<index_type>(axis.begin + own.last);
  }

  index_type start;
  index_type end;
  static constexpr index_type increment = 1;
};

template <class... Bounds>
using NestedIndex =
    std::conditional_t<(std::is_integral_v<Bounds> && ...), std::common_type<Bounds...>,
                       std::type_identity<std::int64_t>>;

template <class Pattern, class Handle, Level Among>
struct NestedMDRange : NestedRange<Handle, Among, int, Pattern::rank,
                                   left_is_fastest<Pattern, typename Handle::execution_space>> {
  template <IndexLike... Extents>
    requires(sizeof...(Extents) == Pattern::rank)
  COHORT_FUNCTION NestedMDRange(const Handle& handle, Extents... extents)
      : NestedMDRange::NestedRange{handle, {nested_axis(0, extents)...}} {
    for (const Axis& axis : this->axes) {
      if (axis.extent > INT32_MAX) {
        fail_anywhere(
            "A nested MD range counts in int, and has an extent above 2^31 - 1. Use a range of one "
            "dimension for that index.");
      }
    }
  }
};

}  // namespace detail

/// Each range takes the team handle and then a count, or a begin and an end. Its multidimensional
/// form takes the handle and then the extents.
#define COHORT_NESTED_RANGE(Name, MDName, among)                                    \
  template <TeamHandle Handle, detail::IndexLike Begin, detail::IndexLike End>      \
  COHORT_FORCEINLINE_FUNCTION auto Name(const Handle& team, Begin begin, End end) { \
    using Index = typename detail::NestedIndex<Begin, End>::type;                   \
    using Range = detail::NestedRange<Handle, among, Index, 1, true, false>;        \
    return detail::BoundedRange<Range>(team, detail::nested_axis(begin, end));      \
  }                                                                                 \
  template <TeamHandle Handle, detail::IndexLike Count>                             \
  COHORT_FORCEINLINE_FUNCTION auto Name(const Handle& team, Count count) {          \
    using Index = typename detail::NestedIndex<Count>::type;                        \
    using Range = detail::NestedRange<Handle, among, Index>;                        \
    return detail::BoundedRange<Range>(team, detail::nested_axis(0, count));        \
  }                                                                                 \
  template <class Pattern, class Handle>                                            \
  struct MDName : detail::NestedMDRange<Pattern, Handle, among> {                   \
    using detail::NestedMDRange<Pattern, Handle, among>::NestedMDRange;             \
  };                                                                                \
  template <class Handle, class... Extents>                                         \
  COHORT_FUNCTION MDName(const Handle&, Extents...) -> MDName<Rank<sizeof...(Extents)>, Handle>;

COHORT_NESTED_RANGE(TeamThreadRange, TeamThreadMDRange, detail::among_threads)
COHORT_NESTED_RANGE(ThreadVectorRange, ThreadVectorMDRange, detail::among_lanes)
COHORT_NESTED_RANGE(TeamVectorRange, TeamVectorMDRange, detail::among_both)
#undef COHORT_NESTED_RANGE

}  // namespace cohort
