// The reducers behind Kokkos's standard algorithms, which programs may also use themselves.
#pragma once

#include <cohort/core/patterns/location_reducers.hpp>

#include <type_traits>

namespace cohort {
namespace detail {

/// Extreme, in the order that `less` gives. No value is last in every such order, so a search that
/// has found nothing is known by its location.
template <class Scalar, class Index, bool Greatest, bool Last = false>
struct OrderedExtreme : Extreme<Scalar, Index, Greatest, Last> {
  template <class Less>
  COHORT_FORCEINLINE_FUNCTION static void join(const Less& less, Scalar& value, Index& location,
                                               const Scalar& rival, const Index& rival_location) {
    const auto beats = [&](const Scalar& a, const Scalar& b) {
      return Greatest ? less(b, a) : less(a, b);
    };
    const Index nowhere =
        Last ? reduction_identity<Index>::max() : reduction_identity<Index>::min();
    if (rival_location == nowhere) return;
    const bool wins_tie = Last ? location < rival_location : rival_location < location;
    if (location == nowhere || (wins_tie ? !beats(value, rival) : beats(rival, value))) {
      value = rival;
      location = rival_location;
    }
  }
};

/// Gives the location reducer `Base` an order to join by.
template <class Base, class Less>
class WithComparator : public Base {
 public:
  using typename Base::result_view_type;
  using typename Base::value_type;

  COHORT_FUNCTION WithComparator(value_type& result, Less less) : Base(result), less_(less) {}
  COHORT_FUNCTION WithComparator(const result_view_type& result, Less less)
      : Base(result), less_(less) {}

 protected:
  template <bool Greatest, bool Last = false>
  using Search =
      OrderedExtreme<typename Base::scalar_type, typename Base::index_type, Greatest, Last>;

  Less less_;
};

template <class Self, class Scalar, class Index, class Less, class Space, bool Greatest>
struct OrderedExtremeReducer
    : WithComparator<ExtremeReducer<Self, Scalar, Index, Space, Greatest>, Less> {
  using Base = WithComparator<ExtremeReducer<Self, Scalar, Index, Space, Greatest>, Less>;
  using Base::Base;
  using typename Base::value_type;

  COHORT_FORCEINLINE_FUNCTION void join(value_type& into, const value_type& from) const {
    Base::template Search<Greatest>::join(this->less_, into.val, into.loc, from.val, from.loc);
  }
};

template <class Self, class Scalar, class Index, class Less, class Space, bool LastMaximum>
struct OrderedExtremesReducer
    : WithComparator<ExtremesReducer<Self, Scalar, Index, Space, LastMaximum>, Less> {
  using Base = WithComparator<ExtremesReducer<Self, Scalar, Index, Space, LastMaximum>, Less>;
  using Base::Base;
  using typename Base::value_type;

  COHORT_FORCEINLINE_FUNCTION void join(value_type& into, const value_type& from) const {
    Base::template Search<false>::join(this->less_, into.min_val, into.min_loc, from.min_val,
                                       from.min_loc);
    Base::template Search<true, LastMaximum>::join(this->less_, into.max_val, into.max_loc,
                                                   from.max_val, from.max_loc);
  }
};

}  // namespace detail

/// MinFirstLoc, MaxFirstLoc and MinMaxFirstLastLoc, constructed with a result and a comparator.
#define COHORT_COMPARATOR_REDUCER(Name, Implementation, Value, option)                        \
  template <class Scalar, class Index, class Less, class Space>                               \
  struct Name : detail::Implementation<Name<Scalar, Index, Less, Space>, Scalar, Index, Less, \
                                       Space, option> {                                       \
    using detail::Implementation<Name, Scalar, Index, Less, Space, option>::Implementation;   \
  };                                                                                          \
  template <class Scalar, class Index, class Less, class... P>                                \
  Name(const View<Value<Scalar, Index>, P...>&, Less)                                         \
      -> Name<Scalar, Index, Less, typename View<Scalar, P...>::memory_space>;

COHORT_COMPARATOR_REDUCER(MinFirstLocCustomComparator, OrderedExtremeReducer, ValLocScalar, false)
COHORT_COMPARATOR_REDUCER(MaxFirstLocCustomComparator, OrderedExtremeReducer, ValLocScalar, true)
COHORT_COMPARATOR_REDUCER(MinMaxFirstLastLocCustomComparator, OrderedExtremesReducer,
                          MinMaxLocScalar, true)
#undef COHORT_COMPARATOR_REDUCER

template <class Index>
struct StdIsPartScalar {
  Index max_loc_true;
  Index min_loc_false;
};

template <class Index>
struct StdPartPointScalar {
  Index min_loc_false;
};

/// The last index at which a predicate holds, and the first at which it does not.
template <class Index, class Space = HostSpace>
struct StdIsPartitioned : detail::BuiltinReducer<StdIsPartitioned<Index, Space>,
                                                 StdIsPartScalar<std::remove_cv_t<Index>>, Space,
                                                 detail::Grouping::exact> {
  using StdIsPartitioned::BuiltinReducer::BuiltinReducer;
  using index_type = std::remove_cv_t<Index>;
  using value_type = StdIsPartScalar<index_type>;

  COHORT_FORCEINLINE_FUNCTION void init(value_type& value) const {
    value = {reduction_identity<index_type>::max(), reduction_identity<index_type>::min()};
  }
  COHORT_FORCEINLINE_FUNCTION void join(value_type& into, const value_type& from) const {
    detail::keep_extreme<true>(into.max_loc_true, from.max_loc_true);
    detail::keep_extreme<false>(into.min_loc_false, from.min_loc_false);
  }
};
template <class Index, class... P>
StdIsPartitioned(const View<StdIsPartScalar<Index>, P...>&)
    -> StdIsPartitioned<Index, typename View<Index, P...>::memory_space>;

/// The first index at which a predicate does not hold.
template <class Index, class Space = HostSpace>
struct StdPartitionPoint : detail::IndexReducer<StdPartitionPoint<Index, Space>, StdPartPointScalar,
                                                Index, Space, false> {
  using StdPartitionPoint::IndexReducer::IndexReducer;
};
template <class Index, class... P>
StdPartitionPoint(const View<StdPartPointScalar<Index>, P...>&)
    -> StdPartitionPoint<Index, typename View<Index, P...>::memory_space>;

}  // namespace cohort
