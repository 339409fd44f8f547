// A sum with the same bits for any order of its terms.
#pragma once

#include <cohort/core/numerics/exact_accumulator.hpp>
#include <cohort/core/patterns/reducers.hpp>

#include <type_traits>

namespace cohort {

/// Sums without rounding, so that threads, spaces and MPI ranks cannot change a bit:
///
///     ExactAccumulator total;
///     parallel_reduce(n, COHORT_LAMBDA(int i, ExactAccumulator& sum) { sum += x(i); },
///                     ExactSum(total));
///     double mass = total.value();
template <class Scalar = double, class Space = HostSpace>
  requires std::is_same_v<Scalar, double> || std::is_same_v<Scalar, float>
struct ExactSum : detail::BuiltinReducer<ExactSum<Scalar, Space>, ExactAccumulator, Space,
                                         detail::Grouping::exact> {
  using ExactSum::BuiltinReducer::BuiltinReducer;
  using value_type = ExactAccumulator;

  COHORT_FUNCTION void init(value_type& value) const { value = {}; }
  COHORT_FUNCTION void join(value_type& into, const value_type& from) const { into += from; }
};

ExactSum(ExactAccumulator&) -> ExactSum<>;
template <class... P>
ExactSum(const View<ExactAccumulator, P...>&)
    -> ExactSum<double, typename View<ExactAccumulator, P...>::memory_space>;

}  // namespace cohort
