// Independent accumulators, which let a compiler vectorise a reduction without reordering it.
#pragma once

#include <cohort/core/patterns/reduction.hpp>

#include <type_traits>

namespace cohort::detail {

/// Enough to fill the adders of a core with 256-bit vectors. It is the same on every machine,
/// because it decides how sums are rounded.
inline constexpr int lane_count = 16;

template <class Adapter>
struct Lanes {
  using Value = typename Adapter::value_type;

  Value values[lane_count];

  template <class Functor>
  COHORT_FORCEINLINE_FUNCTION Lanes(const Adapter& reduction, const Functor& functor) {
    for (Value& value : values) reduction.init(functor, &value);
  }

  /// Gives each lane one point of the current row, from `first` on, through a `Target`.
  template <class Target, class Functor, class Walker, class Index>
  COHORT_FORCEINLINE_FUNCTION void add_group(const Adapter& reduction, const Functor& functor,
                                             const Walker& rows, Index first) {
    // An unsigned index that might wrap round would not vectorise.
    if (std::is_same_v<Index, unsigned> && unsigned(first) > ~0U - lane_count)
      __builtin_unreachable();
    COHORT_UNROLL_BY_4
    for (int lane = 0; lane != lane_count; ++lane) {
      rows.call(Target{reduction, functor, values + lane}, static_cast<Index>(first + lane));
    }
  }

  /// Joins a value into each lane.
  template <class Functor>
  COHORT_FORCEINLINE_FUNCTION void join(const Adapter& reduction, const Functor& functor,
                                        const Value* others) {
    join_first<lane_count>(reduction, functor, others);
  }

  /// Joins the upper half of the first `Count` lanes into the lower, as vectors do.
  template <int Count = lane_count, class Functor>
  COHORT_FORCEINLINE_FUNCTION void halve(const Adapter& reduction, const Functor& functor) {
    join_first<Count / 2>(reduction, functor, values + Count / 2);
  }

  template <int Count = lane_count, class Functor>
  COHORT_FORCEINLINE_FUNCTION Value total(const Adapter& reduction, const Functor& functor) {
    if constexpr (Count == 1) {
      return values[0];
    } else {
      halve<Count>(reduction, functor);
      return total<Count / 2>(reduction, functor);
    }
  }

 private:
  template <int Count, class Functor>
  COHORT_FORCEINLINE_FUNCTION void join_first(const Adapter& reduction, const Functor& functor,
                                              const Value* others) {
    // NOLINTNEXTLINE(bugprone-branch-clone): the pragmas differ.
    if constexpr (Adapter::tests_for_nan) {
      // g++ vectorises such a test in a loop, but unrolled it stays a branch for each lane.
      COHORT_KEEP_LOOP_ON_HOST
      for (int k = 0; k != Count; ++k) reduction.join(functor, values + k, others + k);
    } else {
      // A halving is unrolled whole, so that the lanes of a sum stay in registers.
      COHORT_UNROLL_BY_8
      for (int k = 0; k != Count; ++k) reduction.join(functor, values + k, others + k);
    }
  }
};

}  // namespace cohort::detail
