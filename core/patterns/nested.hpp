// parallel_for, parallel_reduce and parallel_scan inside a team kernel.
//
// On the host each thread takes one contiguous share, and its vector lanes are the compiler's. On
// a device neighbouring lanes take neighbouring indices.
#pragma once

#include <cohort/core/patterns/device_calls.hpp>
#include <cohort/core/patterns/lanes.hpp>
#include <cohort/core/patterns/results.hpp>
#include <cohort/core/patterns/team_collectives.hpp>
#include <cohort/core/policy/nested_ranges.hpp>

#include <cstdint>
#include <type_traits>

namespace cohort {
namespace detail {

/// The threads or lanes among which `Range` is shared out.
template <class Range>
struct Group {
  using Handle = typename Range::handle_type;
  using Space = typename Handle::execution_space;
  static constexpr bool on_host = !has_vector_lanes<Handle>;
  static constexpr bool spans_threads = (Range::level & among_threads) != 0;
  static constexpr bool spans_lanes = (Range::level & among_lanes) != 0 && !on_host;

  const Handle& team;

  COHORT_FORCEINLINE_FUNCTION unsigned rank() const {
    const int thread = spans_threads ? team.team_rank() : 0;
    if constexpr (spans_lanes) {
      return thread * team.impl_vector_length() + team.impl_vector_lane();
    } else {
      return thread;
    }
  }
  COHORT_FORCEINLINE_FUNCTION unsigned size() const {
    const int threads = spans_threads ? team.team_size() : 1;
    if constexpr (spans_lanes) {
      return threads * team.impl_vector_length();
    } else {
      return threads;
    }
  }

  /// Points `rows` at this host thread's share, and tells whether there is any.
  template <class Walker>
  COHORT_FORCEINLINE_FUNCTION bool seek_share(Walker& rows, std::uint64_t points) const {
    const auto [first, last] = detail::host_share(points, rank(), size());
    if (first >= last) return false;
    rows.seek(first, last);
    return true;
  }

  template <class T, class Join>
  COHORT_FORCEINLINE_FUNCTION void reduce([[maybe_unused]] T& value,
                                          [[maybe_unused]] const Join& join) const {
    if constexpr (spans_lanes) team.impl_vector_reduce(value, join);
    if constexpr (spans_threads) team.impl_team_reduce(value, join);
  }

  /// Makes `value` the total of the lower ranks, and returns the whole total.
  template <class T, class Join>
  COHORT_FORCEINLINE_FUNCTION T scan(T& value, const T& identity, const Join& join) const {
    T within_thread = value;
    T total = value;
    if constexpr (spans_lanes) total = team.impl_vector_scan(within_thread, identity, join);
    value = identity;
    if constexpr (spans_threads) {
      value = total;
      total = team.impl_team_scan(value, identity, join);
    }
    if constexpr (spans_lanes) join(value, within_thread);
    return total;
  }
};

/// Walks a nested range in the index type that the kernel takes, unless that is unsigned and the
/// range may start below 0.
template <class Range, class Functor, class Tail = TypeList<>,
          class Index = Counter<typename Range::index_type, Range::rank, Functor, void, Tail>>
using NestedRows = Rows<std::conditional_t<Range::may_be_negative && std::is_unsigned_v<Index>,
                                           typename Range::index_type, Index>,
                        Range::rank, Range::left_is_fastest>;

template <class Adapter, class Rules>
struct JoinValues {
  const Adapter& reduction;
  Rules rules;

  template <class T>
  COHORT_FORCEINLINE_FUNCTION void operator()(T& into, const T& from) const {
    reduction.join(rules, &into, &from);
  }
};

/// The team's collectives are calls that the compiler cannot see through. If the functor went
/// into them, every variable that it captures would have to stay in memory.
template <class Adapter, class Functor>
COHORT_FORCEINLINE_FUNCTION auto join_of(const Adapter& reduction,
                                         [[maybe_unused]] const Functor& functor) {
  if constexpr (Adapter::joins_by_functor) {
    return JoinValues<Adapter, const Functor&>{reduction, functor};
  } else {
    return JoinValues<Adapter, Absent>{reduction, {}};
  }
}

/// Calls `target` for every `step`th index of `axis`, from the `first` on.
template <class Index, class Target>
COHORT_FORCEINLINE_FUNCTION void walk_strided(Axis axis, unsigned first, unsigned step,
                                              const Target& target) {
  using Count =
      std::conditional_t<sizeof(Index) <= 4, std::common_type_t<Index, int>, std::int64_t>;
  using Unsigned = std::make_unsigned_t<Count>;
  constexpr auto top = static_cast<Count>(~Unsigned{0} >> (std::is_signed_v<Count> ? 1 : 0));
  if (first >= static_cast<Unsigned>(axis.extent)) return;
  auto index = static_cast<Count>(axis.begin + first);
  auto end = static_cast<Count>(axis.begin + axis.extent);
  // The inner loop is the plain one that compilers do best with. It stops short of an index from
  // which a whole step would overflow, and then runs once more for that alone.
  for (auto stride = static_cast<Count>(step);; stride = 1) {
    const Count limit = end <= top - stride ? end : top - stride + 1;
    for (; index < limit; index += stride) target(static_cast<Index>(index));
    if (index >= end) return;
    end = index + 1;
  }
}

/// Calls `target` for each point of the caller's share of `range`.
template <class Walker, bool AreIndependent = false, class Range, class Target>
COHORT_FORCEINLINE_FUNCTION void walk_share(const Range& range, const Target& target) {
  const Group<Range> group{range.team};
  if constexpr (Group<Range>::on_host) {
    Walker rows(range.axes);
    if (group.seek_share(rows, range.points())) detail::walk_rest<AreIndependent>(rows, target);
  } else {
    if constexpr (Range::rank == 1) {
      detail::walk_strided<typename Walker::index_type>(range.axes[0], group.rank(), group.size(),
                                                        target);
    } else {
      Walker rows(range.axes);
      const std::uint64_t points = range.points();
      for (std::uint64_t point = group.rank(); point < points; point += group.size()) {
        rows.seek(point, point + 1);
        rows.next();
        rows.call(target, rows.begin);
      }
    }
    if constexpr (Range::level == among_lanes) range.team.impl_vector_barrier();
  }
}

/// Adds this host thread's share of `range` to `value`. Short rows do not repay setting up lanes.
template <class Walker, class Range, class Adapter, class Functor>
COHORT_FORCEINLINE_FUNCTION void reduce_share_in_lanes(const Range& range, const Adapter& reduction,
                                                       const Functor& functor,
                                                       typename Adapter::value_type& value) {
  using Target = Accumulate<Adapter, Functor>;
  using Index = typename Walker::index_type;
  Walker rows(range.axes);
  if (!Group<Range>{range.team}.seek_share(rows, range.points())) return;
  while (rows.next()) {
    Index i = rows.begin;
    if (detail::indices_between(i, rows.end) >= 2 * lane_count) {
      Lanes<Adapter> lanes(reduction, functor);
      for (; detail::indices_between(i, rows.end) >= lane_count; i += lane_count) {
        lanes.template add_group<Target>(reduction, functor, rows, i);
      }
      const auto total = lanes.total(reduction, functor);
      reduction.join(functor, &value, &total);
    }
    for (; i != rows.end; ++i) rows.call(Target{reduction, functor, &value}, i);
  }
}

template <class Range, class Functor, class Adapter>
COHORT_FORCEINLINE_FUNCTION void reduce_range(const Range& range, const Functor& functor,
                                              const Adapter& reduction) {
  using Walker = NestedRows<Range, Functor, typename Adapter::arguments>;
  static_assert(!Adapter::is_array, "A nested reduction needs a value of fixed size: use a struct");

  typename Adapter::value_type value;
  reduction.init(functor, &value);
  if constexpr (Group<Range>::on_host && Adapter::grouping == Grouping::lanes) {
    detail::reduce_share_in_lanes<Walker>(range, reduction, functor, value);
  } else {
    if constexpr (!Group<Range>::on_host) detail::require_device_rules(reduction);
    const auto& call = detail::called_on<typename Group<Range>::Space>(functor);
    using Call = std::remove_cvref_t<decltype(call)>;
    detail::walk_share<Walker>(range, Accumulate<Adapter, Call>{reduction, call, &value});
  }
  Group<Range>{range.team}.reduce(value, detail::join_of(reduction, functor));
  reduction.finish(functor, &value);
  reduction.each_result(&value, StoreResult());
}

template <class Adapter, class Functor>
struct ScanStep {
  const Adapter& reduction;
  const Functor& functor;
  typename Adapter::value_type* value;
  bool is_final;

  template <class Index>
  COHORT_FORCEINLINE_FUNCTION void operator()(Index i) const {
    reduction.apply_scan(functor, value, i, is_final);
  }
};

/// Scans `range`, and returns its total.
template <class Walker, class Range, class Adapter, class Functor>
COHORT_FORCEINLINE_FUNCTION auto scan_range(const Range& range, const Adapter& reduction,
                                            const Functor& functor) {
  using Value = typename Adapter::value_type;
  using Step = ScanStep<Adapter, Functor>;
  const Group<Range> group{range.team};
  const auto join = detail::join_of(reduction, functor);
  Value identity;
  reduction.init(functor, &identity);
  Value total = identity;
  if constexpr (Group<Range>::on_host) {
    Value value = identity;
    if (group.size() != 1) {
      detail::walk_share<Walker>(range, Step{reduction, functor, &value, false});
      total = group.scan(value, identity, join);
    }
    detail::walk_share<Walker>(range, Step{reduction, functor, &value, true});
    return group.size() != 1 ? total : value;
  } else {
    detail::require_device_rules(reduction);
    const DeviceCall<Functor> call{functor};
    const Axis axis = range.axes[0];
    for (std::int64_t start = 0; start < axis.extent; start += group.size()) {
      const bool is_inside = start + group.rank() < axis.extent;
      const auto i = static_cast<typename Walker::index_type>(axis.begin + start + group.rank());
      Value term = identity;
      if (is_inside) reduction.apply_scan(call, &term, i, false);
      const Value round_total = group.scan(term, identity, join);
      Value value = total;
      join(value, term);
      if (is_inside) reduction.apply_scan(call, &value, i, true);
      join(total, round_total);
    }
    return total;
  }
}

}  // namespace detail

/// Shares `range` out. There is no barrier at the end. The points of a vector range may run at
/// the same time, even on a host.
template <detail::Nested Range, class Functor>
COHORT_FORCEINLINE_FUNCTION void parallel_for(const Range& range, const Functor& functor) {
  constexpr bool is_vector_range = (Range::level & detail::among_lanes) != 0;
  detail::walk_share<detail::NestedRows<Range, Functor>, is_vector_range>(
      range, detail::called_on<typename detail::Group<Range>::Space>(functor));
}

/// Every thread or lane that shares `range` receives the results.
template <detail::Nested Range, class Functor, class... Results>
COHORT_FORCEINLINE_FUNCTION void parallel_reduce(const Range& range, const Functor& functor,
                                                 Results&&... results) {
  const auto reduction = detail::make_reduction<void>(functor, static_cast<Results&&>(results)...);
  detail::reduce_range(range, functor, reduction);
}

template <detail::OverPacks Range, class Functor>
  requires Range::impl_is_nested
COHORT_FORCEINLINE_FUNCTION void parallel_for(const Range& range, const Functor& functor) {
  cohort::parallel_for(range.impl_steps(), range.impl_kernel(functor));
}

template <detail::OverPacks Range, class Functor, class... Results>
  requires Range::impl_is_nested
COHORT_FORCEINLINE_FUNCTION void parallel_reduce(const Range& range, const Functor& functor,
                                                 Results&&... results) {
  const auto reduction = range.impl_reduction(
      detail::make_reduction<void>(functor, static_cast<Results&&>(results)...));
  using Arguments = typename decltype(reduction)::arguments;
  detail::reduce_range(range.impl_steps(), range.template impl_kernel<Arguments>(functor),
                       reduction);
}

/// `total`, if given, is a variable or a reducer, whose operation the scan then uses.
template <detail::Nested Range, class Functor, class... Total>
  requires(Range::rank == 1 && sizeof...(Total) <= 1)
COHORT_FORCEINLINE_FUNCTION void parallel_scan(const Range& range, const Functor& functor,
                                               Total&&... total) {
  const auto reduction = detail::make_adapter<void>(functor, static_cast<Total&&>(total)...);
  using Walker = detail::NestedRows<Range, Functor, typename decltype(reduction)::scan_arguments>;
  const auto value = detail::scan_range<Walker>(range, reduction, functor);
  reduction.each_result(&value, detail::StoreResult());
}

}  // namespace cohort
