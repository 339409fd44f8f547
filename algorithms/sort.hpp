// Sorting a rank-1 View. The result does not depend on the number of threads.
#pragma once

#include <cohort/algorithms/bin_sort.hpp>
#include <cohort/algorithms/nested_sort.hpp>
#include <cohort/algorithms/sort/items.hpp>
#include <cohort/algorithms/sort/network.hpp>
#include <cohort/algorithms/sort/number_sort.hpp>
#include <cohort/algorithms/sort/parallel_quicksort.hpp>
#include <cohort/algorithms/sort/serial_sort.hpp>
#include <cohort/algorithms/std/primitives.hpp>

#include <cstddef>
#include <type_traits>

namespace cohort {
namespace detail {

/// The fewest items that repay a thread of their own.
inline constexpr Position least_part = 2048;

template <class Items>
struct SwapEnds {
  Items items;
  Position last;
  COHORT_FUNCTION void operator[](Position i) const { detail::swap_items(items, i, last - i); }
};

/// Sorts input that is in order or in strictly reversed order, and says whether it was. Any other
/// is usually found out within a few items.
template <class Run, class Items>
bool sort_if_monotonic(const Run& run, const Items& items, Position n) {
  const auto falls = detail::mapped(items.less, items.keys + 1, items.keys);
  if (detail::first_true(run, 0, n - 1, falls) == n - 1) return true;
  const auto holds =
      detail::mapped(Not<decltype(items.less)>{items.less}, items.keys + 1, items.keys);
  if (detail::first_true(run, 0, n - 1, holds) < n - 1) return false;
  run.visit(n / 2, SwapEnds<Items>{items, n - 1});
  return true;
}

template <class Space, class Items>
void comparison_sort(const SpaceExecutor<Space>& run, const Items& items, Position n) {
  if constexpr (!Space::runs_on_host) {
    detail::network_sort(run, items, n);
  } else {
    // The parts decide where equal keys land, so their number ignores the threads.
    detail::parallel_quicksort(
        run, items, n, cohort::min<Position>(n / least_part, 256),
        [&](Position begin, Position end) { detail::quicksort(items, begin, end); });
  }
}

template <class Space, class Items>
void sort_items(const Space& space, const char* label, const Items& items) {
  constexpr bool has_values = HasValues<Items>;
  constexpr bool numbers = AscendingNumbers<Items>;
  const SpaceExecutor<Space> run{space, label};
  const Position n = detail::checked(run, items.keys, items.keys.room());
  if constexpr (has_values) detail::checked(run, items.values, n);
  if (n < 2) return;
  if constexpr (Space::runs_on_host) {
    // Too few to share out. Numbers with values must stay stable, which serial_sort is not.
    if (n < 2 * least_part && !(numbers && has_values)) {
      return detail::run_jobs(run, 1, [&](Position /*job*/) { detail::serial_sort(items, n); });
    }
    if (detail::sort_if_monotonic(run, items, n)) return;
  }

  if constexpr (numbers && has_values) {
    if (n <= max_packed_keys)
      return detail::sort_numbers_with_values(run, items.keys, items.values, n);
  } else if constexpr (numbers) {
    if (n <= max_packed_keys) return detail::sort_numbers(run, items.keys, n);
  }
  detail::comparison_sort(run, items, n);
}

}  // namespace detail

/// Sorts in the order of `space`'s other work. Without a comparator the order is ascending, NaNs
/// last.
template <ExecutionSpace Space, detail::RankOneView Keys, class Compare = detail::Ascending>
void sort(const Space& space, const Keys& keys, const Compare& less = {}) {
  detail::sort_items(space, "cohort::sort", detail::items_of(keys, less));
}

/// Sorts elements [begin, end).
template <ExecutionSpace Space, detail::RankOneView Keys>
void sort(const Space& space, const Keys& keys, std::size_t begin, std::size_t end) {
  if (begin > end || end > keys.extent(0)) {
    detail::fail("sort: elements [%zu, %zu) are not within the %zu of \"%s\"", begin, end,
                 keys.extent(0), keys.label().c_str());
  }
  cohort::sort(space, cohort::subview(keys, cohort::make_pair(begin, end)));
}

/// Without a space, waits for all earlier work and for the sort.
template <detail::RankOneView Keys, class... Rest>
void sort(const Keys& keys, const Rest&... rest) {
  cohort::fence("cohort::sort");
  const auto space = detail::home_instance(keys);
  cohort::sort(space, keys, rest...);
  space.fence("cohort::sort");
}

/// Sorts `keys` and moves each value with its key. Numbers sorted without a comparator keep the
/// order of equal keys.
template <ExecutionSpace Space, detail::RankOneView Keys, detail::RankOneView Values,
          class Compare = detail::Ascending>
void sort_by_key(const Space& space, const Keys& keys, const Values& values,
                 const Compare& less = {}) {
  detail::sort_items(space, "cohort::sort_by_key", detail::items_of(keys, values, less));
}

}  // namespace cohort
