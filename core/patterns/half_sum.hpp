// Sums of halves are kept in a float and rounded at the end. A bhalf_t alone stops counting at 256.
#pragma once

#include <cohort/core/numerics/traits.hpp>
#include <cohort/core/patterns/reduction.hpp>

#include <cstddef>
#include <new>
#include <type_traits>

namespace cohort::detail {

/// An adapter (see reduction.hpp) around `Narrow`, which sums halves. The kernel adds each term to
/// a half that is zero, and this adds that half to a float.
template <class Narrow>
struct HalfSum {
  using Term = typename Narrow::value_type;
  using value_type = float;
  using arguments = typename Narrow::arguments;
  static constexpr bool is_array = false;
  static constexpr bool joins_by_functor = false;
  static constexpr bool tests_for_nan = false;
  static constexpr Grouping grouping = Grouping::lanes;

  Narrow narrow;

  COHORT_FUNCTION static constexpr std::size_t count() { return 1; }
  COHORT_FUNCTION bool blocks() const { return narrow.blocks(); }

  template <class Functor>
  COHORT_FORCEINLINE_FUNCTION void init(const Functor& /*functor*/, float* value) const {
    ::new (value) float();
  }
  template <class Functor>
  COHORT_FORCEINLINE_FUNCTION void start_term(const Functor& functor, float* term,
                                              const float* /*current*/) const {
    init(functor, term);
  }
  template <class Functor>
  COHORT_FORCEINLINE_FUNCTION void join(const Functor& /*functor*/, float* into,
                                        const float* from) const {
    *into += *from;
  }
  template <class Functor, class... Indices>
  COHORT_FORCEINLINE_FUNCTION void apply(const Functor& functor, float* value,
                                         Indices&&... indices) const {
    Term term = -Term();  // Unlike +0, compilers know that adding -0 changes nothing.
    narrow.apply(functor, &term, indices...);
    *value += term;
  }
  template <class Functor>
  COHORT_FUNCTION void finish(const Functor& functor, float* value) const {
    Term total = *value;
    narrow.finish(functor, &total);
    *value = total;
  }
  template <class Visit>
  COHORT_FORCEINLINE_FUNCTION void each_result(const float* value, const Visit& visit) const {
    const Term total = *value;
    narrow.each_result(&total, visit);
  }
};

template <class Adapter>
concept SumOfHalves = AnyHalf<typename Adapter::value_type> && Adapter::is_sum;

template <class Adapter>
using WidenedIfHalfSum = std::conditional_t<SumOfHalves<Adapter>, HalfSum<Adapter>, Adapter>;

}  // namespace cohort::detail
