// Builds the reduction adapter from the result arguments of parallel_reduce and parallel_scan.
#pragma once

#include <cohort/core/error.hpp>
#include <cohort/core/patterns/half_sum.hpp>
#include <cohort/core/patterns/reduction.hpp>

#include <cstddef>
#include <type_traits>
#include <utility>

namespace cohort::detail {

template <class Rules>
concept ArrayRules = std::is_unbounded_array_v<typename Rules::value_type>;

/// Finds the value type in the parameters of a call operator, for calls that pass no result.
template <class Tag>
struct ValueInSignature {
  template <class R, class F, class Index, class Value, class... Final>
  static Value of(R (F::*)(Tag, Index, Value&, Final...) const);
  template <class R, class F, class Index, class Value, class... Final>
  static Value of(R (F::*)(const Tag&, Index, Value&, Final...) const);
};
template <>
struct ValueInSignature<void> {
  template <class R, class F, class Index, class Value>
  static Value of(R (F::*)(Index, Value&) const);
  template <class R, class F, class Index, class Value, class Final>
    requires std::is_same_v<std::remove_cvref_t<Final>, bool>
  static Value of(R (F::*)(Index, Value&, Final) const);
};

template <class Tag, class Functor>
struct ValueOf {
  static_assert(
      requires { ValueInSignature<Tag>::of(&Functor::operator()); },
      "The type of the value cannot be told from this kernel: pass a result, or give the "
      "functor a value_type");
  using type = decltype(ValueInSignature<Tag>::of(&Functor::operator()));
};
template <class Tag, class Functor>
  requires requires { typename Functor::value_type; }
struct ValueOf<Tag, Functor> : std::type_identity<typename Functor::value_type> {};

template <class Rules>
COHORT_FUNCTION std::size_t value_count([[maybe_unused]] const Rules& rules) {
  if constexpr (ArrayRules<Rules>) {
    return static_cast<std::size_t>(rules.value_count);
  } else {
    return 1;
  }
}

/// A reducer for nested reductions needs only reference().
template <class Tag, Reducer R>
COHORT_FORCEINLINE_FUNCTION auto reduction_by(const R& reducer) {
  return Reduction<Tag, R, typename R::value_type, HostSpace>(reducer, &reducer.reference(), true);
}

template <class Tag, Reducer R>
  requires requires { typename R::result_view_type; }
COHORT_FORCEINLINE_FUNCTION auto reduction_by(const R& reducer) {
  using Memory = typename R::result_view_type::memory_space;
  using Adapter = Reduction<Tag, R, typename R::value_type, Memory>;
  if constexpr (requires { reducer.references_scalar(), reducer.reference(); }) {
    return Adapter(reducer, &reducer.reference(), reducer.references_scalar());
  } else {
    return Adapter(reducer, reducer.view().data(), std::is_same_v<Memory, HostSpace>,
                   detail::value_count(reducer));
  }
}

/// `Source` says where the rules come from when `result` is not a reducer.
template <class Tag, class Source, class Functor, class Result>
COHORT_FORCEINLINE_FUNCTION auto reduction_into([[maybe_unused]] const Functor& functor,
                                                Result&& result) {
  using Plain = std::remove_cvref_t<Result>;
  constexpr bool is_array = Present<Source> && ArrayRules<Functor>;
  if constexpr (Reducer<Plain>) {
    return detail::reduction_by<Tag>(result);
  } else if constexpr (AnyView<Plain>) {
    using Element = typename Plain::value_type;
    detail::require_built_in_access<Plain>();
    static_assert(is_array || Plain::rank() == 0, "A View that takes one result must have rank 0");
    const std::size_t count = is_array ? detail::value_count(functor) : 1;
    if (result.size() < count || !result.span_is_contiguous() || (count && !result.data())) {
      fail_anywhere("A reduction's result View must be allocated, contiguous and long enough.");
    }
    return Reduction<Tag, Source, std::conditional_t<is_array, Element[], Element>,
                     typename Plain::memory_space>({}, result.data(), false, count,
                                                   result.impl_track());
  } else if constexpr (is_array) {
    return Reduction<Tag, Source, typename Functor::value_type, HostSpace>(
        {}, result, true, detail::value_count(functor));
  } else {
    static_assert(std::is_same_v<Result, Plain&>,
                  "A reduction's result is a variable that is not const, a View or a reducer");
    return Reduction<Tag, Source, Plain, HostSpace>({}, &result, true);
  }
}

/// The adapter for `results`, in the kernel's own value types. Scans use it as it is.
template <class Tag, class Functor, class... Results>
COHORT_FORCEINLINE_FUNCTION auto make_adapter(const Functor& functor, Results&&... results) {
  using Own = RulesOfFunctor<Functor>;
  if constexpr (sizeof...(Results) == 0) {
    return Reduction<Tag, Own, typename ValueOf<Tag, Functor>::type, HostSpace>(
        {}, nullptr, false, detail::value_count(functor));
  } else if constexpr (sizeof...(Results) == 1) {
    return detail::reduction_into<Tag, Own>(functor, static_cast<Results&&>(results)...);
  } else {
    return CombinedReduction<Tag, std::index_sequence_for<Results...>,
                             decltype(detail::reduction_into<Tag, Absent>(
                                 functor, static_cast<Results&&>(results)))...>{
        {{detail::reduction_into<Tag, Absent>(functor, static_cast<Results&&>(results))}...}};
  }
}

/// The adapter of a reduction: as make_adapter(), but a sum of halves is kept in a float.
template <class Tag, class Functor, class... Results>
COHORT_FORCEINLINE_FUNCTION auto make_reduction(const Functor& functor, Results&&... results) {
  using Adapter = decltype(detail::make_adapter<Tag>(functor, static_cast<Results&&>(results)...));
  return WidenedIfHalfSum<Adapter>{
      detail::make_adapter<Tag>(functor, static_cast<Results&&>(results)...)};
}

}  // namespace cohort::detail
