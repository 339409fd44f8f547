// The built-in reducers that give one value.
#pragma once

#include <cohort/core/patterns/reduction_identity.hpp>
#include <cohort/core/view/view.hpp>

#include <new>
#include <type_traits>

namespace cohort {
namespace detail {

/// How freely the terms of a reduction may be regrouped. Each allows less than the one before.
enum class Grouping {
  exact,    ///< Any grouping in index order gives the same bits.
  lanes,    ///< Terms commute, but rounding depends on the grouping.
  ordered,  ///< Nothing is known beyond associativity.
};

/// Whether a value is too large to construct afresh for each term, or to keep in each lane.
template <class T>
inline constexpr bool is_bulky = sizeof(T) > 512;

template <class T>
inline constexpr Grouping arithmetic_grouping =
    std::is_integral_v<T>                                    ? Grouping::exact
    : std::is_trivially_destructible_v<T> && sizeof(T) <= 32 ? Grouping::lanes
                                                             : Grouping::ordered;

template <class T>
COHORT_FORCEINLINE_FUNCTION bool is_nan([[maybe_unused]] const T& value) {
  if constexpr (FloatingPoint<T>) {
    return value != value;  // NOLINT(misc-redundant-expression)
  } else {
    return false;
  }
}

/// The joins of Min and Max. A NaN wins: the kernel chose to keep it, and to drop it would make a
/// diverged residual look converged.
template <bool Greatest, class T>
COHORT_FORCEINLINE_FUNCTION void keep_extreme(T& into, const T& from) {
  if constexpr (FloatingPoint<T>) {
    const T extreme = (Greatest ? from > into : from < into) ? from : into;
    into = detail::is_nan(from) ? from : extreme;
  } else if constexpr (PackLike<T>) {
    into = condition((Greatest ? from > into : from < into) || isnan(from), from, into);
  } else if constexpr (Greatest) {
    into = from > into ? from : into;
  } else {
    into = from < into ? from : into;
  }
}

/// Where a built-in reducer puts its result: in a variable, or in a View of rank 0.
template <class Self, class Value, class Space, Grouping How = arithmetic_grouping<Value>>
class BuiltinReducer {
 public:
  using reducer = Self;
  using value_type = std::remove_cv_t<Value>;
  using result_view_type = View<value_type, Space>;
  static constexpr Grouping impl_grouping = How;

  COHORT_FUNCTION BuiltinReducer(value_type& result) : result_(&result), is_scalar_(true) {}
  COHORT_FUNCTION BuiltinReducer(const result_view_type& result) : result_(result) {}

  COHORT_FUNCTION value_type& reference() const { return *result_.data(); }
  COHORT_FUNCTION result_view_type view() const { return result_; }
  COHORT_FUNCTION bool references_scalar() const { return is_scalar_; }

 private:
  result_view_type result_;
  bool is_scalar_ = false;
};

}  // namespace detail

#define COHORT_REDUCER(Name, identity, keeps_nan, joining)                                  \
  template <class Scalar, class Space = HostSpace>                                          \
  struct Name : detail::BuiltinReducer<Name<Scalar, Space>, Scalar, Space> {                \
    using detail::BuiltinReducer<Name, Scalar, Space>::BuiltinReducer;                      \
    using value_type = std::remove_cv_t<Scalar>;                                            \
    static constexpr bool impl_keeps_nan = keeps_nan;                                       \
    COHORT_FORCEINLINE_FUNCTION void init(value_type& value) const {                        \
      if constexpr (detail::is_bulky<value_type>) { /* Spares the stack a temporary. */     \
        value.~value_type();                                                                \
        ::new (&value) value_type(reduction_identity<value_type>::identity());              \
      } else {                                                                              \
        value = reduction_identity<value_type>::identity();                                 \
      }                                                                                     \
    }                                                                                       \
    COHORT_FORCEINLINE_FUNCTION void join(value_type& into, const value_type& from) const { \
      joining;                                                                              \
    }                                                                                       \
  };                                                                                        \
  template <class Scalar>                                                                   \
    requires(!AnyView<Scalar> && !Reducer<Scalar>)                                          \
  Name(Scalar&) -> Name<Scalar>;                                                            \
  template <class Scalar, class... P>                                                       \
  Name(const View<Scalar, P...>&) -> Name<Scalar, typename View<Scalar, P...>::memory_space>;

COHORT_REDUCER(Sum, sum, false, into += from)
COHORT_REDUCER(Prod, prod, false, into *= from)
COHORT_REDUCER(Min, min, true, detail::keep_extreme<false>(into, from))
COHORT_REDUCER(Max, max, true, detail::keep_extreme<true>(into, from))
COHORT_REDUCER(LAnd, land, false, into = into && from)
COHORT_REDUCER(LOr, lor, false, into = into || from)
COHORT_REDUCER(BAnd, band, false, into = into & from)
COHORT_REDUCER(BOr, bor, false, into = into | from)
#undef COHORT_REDUCER

template <class Scalar>
struct MinMaxScalar {
  Scalar min_val;
  Scalar max_val;
};

template <class Scalar, class Space = HostSpace>
struct MinMax
    : detail::BuiltinReducer<MinMax<Scalar, Space>, MinMaxScalar<std::remove_cv_t<Scalar>>, Space,
                             detail::arithmetic_grouping<Scalar>> {
  using MinMax::BuiltinReducer::BuiltinReducer;
  using scalar_type = std::remove_cv_t<Scalar>;
  using value_type = MinMaxScalar<scalar_type>;
  static constexpr bool impl_keeps_nan = true;

  COHORT_FORCEINLINE_FUNCTION void init(value_type& value) const {
    value = {reduction_identity<scalar_type>::min(), reduction_identity<scalar_type>::max()};
  }
  COHORT_FORCEINLINE_FUNCTION void join(value_type& into, const value_type& from) const {
    detail::keep_extreme<false>(into.min_val, from.min_val);
    detail::keep_extreme<true>(into.max_val, from.max_val);
  }
};

template <class Scalar>
MinMax(MinMaxScalar<Scalar>&) -> MinMax<Scalar>;
template <class Scalar, class... P>
MinMax(const View<MinMaxScalar<Scalar>, P...>&)
    -> MinMax<Scalar, typename View<Scalar, P...>::memory_space>;

}  // namespace cohort
