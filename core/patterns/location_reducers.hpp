// The built-in reducers that say where a value was found. Among ties the lowest index wins, except
// for the maximum of MinMaxFirstLastLoc. A NaN that the kernel keeps beats every number, and ties
// with other NaNs.
#pragma once

#include <cohort/core/patterns/reducers.hpp>

#include <type_traits>

namespace cohort {

template <class Scalar, class Index>
struct ValLocScalar {
  Scalar val;
  Index loc;
};

template <class Scalar, class Index>
struct MinMaxLocScalar {
  Scalar min_val;
  Scalar max_val;
  Index min_loc;
  Index max_loc;
};

template <class Index>
struct FirstLocScalar {
  Index min_loc_true;
};

template <class Index>
struct LastLocScalar {
  Index max_loc_true;
};

namespace detail {

/// The search for the least or greatest value, and for its first or last location.
template <class Scalar, class Index, bool Greatest, bool Last = false>
struct Extreme {
  COHORT_FORCEINLINE_FUNCTION static void init(Scalar& value, Index& location) {
    if constexpr (Greatest) {
      value = reduction_identity<Scalar>::max();
    } else {
      value = reduction_identity<Scalar>::min();
    }
    if constexpr (Last) {
      location = reduction_identity<Index>::max();
    } else {
      location = reduction_identity<Index>::min();
    }
  }

  COHORT_FORCEINLINE_FUNCTION static void join(Scalar& value, Index& location, const Scalar& rival,
                                               const Index& rival_location) {
    if (__builtin_expect(beats(value, rival), 1)) return;
    const bool is_tie = rival == value || (detail::is_nan(rival) && detail::is_nan(value));
    if (is_tie ? wins_tie(rival_location, location)
               : beats(rival, value) || detail::is_nan(rival)) {
      value = rival;
      location = rival_location;
    }
  }

 private:
  COHORT_FORCEINLINE_FUNCTION static bool beats(const Scalar& a, const Scalar& b) {
    if constexpr (Greatest) {
      return a > b;
    } else {
      return a < b;
    }
  }

  COHORT_FORCEINLINE_FUNCTION static bool wins_tie(const Index& rival, const Index& holder) {
    if constexpr (!requires { rival < holder; }) {
      return holder == reduction_identity<Index>::min();
    } else {
      return Last ? holder < rival : rival < holder;
    }
  }
};

template <class Self, class Scalar, class Index, class Space, bool Greatest>
struct ExtremeReducer
    : BuiltinReducer<Self, ValLocScalar<std::remove_cv_t<Scalar>, std::remove_cv_t<Index>>, Space,
                     Grouping::exact> {
  using ExtremeReducer::BuiltinReducer::BuiltinReducer;
  static constexpr bool impl_is_idempotent = true;
  using scalar_type = std::remove_cv_t<Scalar>;
  using index_type = std::remove_cv_t<Index>;
  using value_type = ValLocScalar<scalar_type, index_type>;

  COHORT_FORCEINLINE_FUNCTION void init(value_type& value) const {
    Extreme<scalar_type, index_type, Greatest>::init(value.val, value.loc);
  }
  COHORT_FORCEINLINE_FUNCTION void join(value_type& into, const value_type& from) const {
    Extreme<scalar_type, index_type, Greatest>::join(into.val, into.loc, from.val, from.loc);
  }
};

template <class Self, class Scalar, class Index, class Space, bool LastMaximum>
struct ExtremesReducer
    : BuiltinReducer<Self, MinMaxLocScalar<std::remove_cv_t<Scalar>, std::remove_cv_t<Index>>,
                     Space, Grouping::exact> {
  using ExtremesReducer::BuiltinReducer::BuiltinReducer;
  static constexpr bool impl_is_idempotent = true;
  using scalar_type = std::remove_cv_t<Scalar>;
  using index_type = std::remove_cv_t<Index>;
  using value_type = MinMaxLocScalar<scalar_type, index_type>;

  COHORT_FORCEINLINE_FUNCTION void init(value_type& value) const {
    Least::init(value.min_val, value.min_loc);
    Greatest::init(value.max_val, value.max_loc);
  }
  COHORT_FORCEINLINE_FUNCTION void join(value_type& into, const value_type& from) const {
    Least::join(into.min_val, into.min_loc, from.min_val, from.min_loc);
    Greatest::join(into.max_val, into.max_loc, from.max_val, from.max_loc);
  }

 private:
  using Least = Extreme<scalar_type, index_type, false>;
  using Greatest = Extreme<scalar_type, index_type, true, LastMaximum>;
};

/// The least or greatest index, which is the only member of a `Value`.
template <class Self, template <class> class Value, class Index, class Space, bool Greatest>
struct IndexReducer : BuiltinReducer<Self, Value<std::remove_cv_t<Index>>, Space, Grouping::exact> {
  using IndexReducer::BuiltinReducer::BuiltinReducer;
  using index_type = std::remove_cv_t<Index>;
  using value_type = Value<index_type>;

  COHORT_FORCEINLINE_FUNCTION void init(value_type& value) const {
    if constexpr (Greatest) {
      value = {reduction_identity<index_type>::max()};
    } else {
      value = {reduction_identity<index_type>::min()};
    }
  }
  COHORT_FORCEINLINE_FUNCTION void join(value_type& into, const value_type& from) const {
    auto& [kept] = into;
    const auto& [rival] = from;
    detail::keep_extreme<Greatest>(kept, rival);
  }
};

}  // namespace detail

#define COHORT_LOCATION_REDUCER(Name, Base, Value, option)                               \
  template <class Scalar, class Index, class Space = HostSpace>                          \
  struct Name : detail::Base<Name<Scalar, Index, Space>, Scalar, Index, Space, option> { \
    using detail::Base<Name, Scalar, Index, Space, option>::Base;                        \
  };                                                                                     \
  template <class Scalar, class Index>                                                   \
  Name(Value<Scalar, Index>&) -> Name<Scalar, Index>;                                    \
  template <class Scalar, class Index, class... P>                                       \
  Name(const View<Value<Scalar, Index>, P...>&)                                          \
      -> Name<Scalar, Index, typename View<Scalar, P...>::memory_space>;

COHORT_LOCATION_REDUCER(MinLoc, ExtremeReducer, ValLocScalar, false)
COHORT_LOCATION_REDUCER(MaxLoc, ExtremeReducer, ValLocScalar, true)
COHORT_LOCATION_REDUCER(MinFirstLoc, ExtremeReducer, ValLocScalar, false)
COHORT_LOCATION_REDUCER(MaxFirstLoc, ExtremeReducer, ValLocScalar, true)
COHORT_LOCATION_REDUCER(MinMaxLoc, ExtremesReducer, MinMaxLocScalar, false)
COHORT_LOCATION_REDUCER(MinMaxFirstLastLoc, ExtremesReducer, MinMaxLocScalar, true)
#undef COHORT_LOCATION_REDUCER

#define COHORT_INDEX_REDUCER(Name, Value, greatest)                                       \
  template <class Index, class Space = HostSpace>                                         \
  struct Name : detail::IndexReducer<Name<Index, Space>, Value, Index, Space, greatest> { \
    using Name::IndexReducer::IndexReducer;                                               \
  };                                                                                      \
  template <class Index, class... P>                                                      \
  Name(const View<Value<Index>, P...>&) -> Name<Index, typename View<Index, P...>::memory_space>;

COHORT_INDEX_REDUCER(FirstLoc, FirstLocScalar, false)
COHORT_INDEX_REDUCER(LastLoc, LastLocScalar, true)
#undef COHORT_INDEX_REDUCER

}  // namespace cohort
