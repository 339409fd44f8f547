// Algorithms that keep some elements of a range, in their order.
#pragma once

#include <cohort/algorithms/std/forms.hpp>
#include <cohort/algorithms/std/primitives.hpp>

namespace cohort {
namespace detail {

template <class It, class Match>
struct StartsRun {
  It first;
  Match match;
  COHORT_FUNCTION bool operator[](Position i) const {
    return i == 0 || !match(first[i - 1], first[i]);
  }
};

}  // namespace detail

template <detail::Where W, detail::Iterator It, detail::Iterator Out, class Predicate>
COHORT_FUNCTION Out copy_if(const W& where, It first, It last, Out out, Predicate predicate) {
  return detail::store_selected(where, detail::length(where, first, last),
                                detail::mapped(predicate, first), first, out);
}
COHORT_RANGE_TO_FORMS(copy_if)

template <detail::Where W, detail::Iterator It, detail::Iterator Out, class Predicate>
COHORT_FUNCTION Out remove_copy_if(const W& where, It first, It last, Out out,
                                   Predicate predicate) {
  return cohort::copy_if(where, first, last, out, detail::Not<Predicate>{predicate});
}
COHORT_RANGE_TO_FORMS(remove_copy_if)

template <detail::Where W, detail::Iterator It, detail::Iterator Out, class T>
COHORT_FUNCTION Out remove_copy(const W& where, It first, It last, Out out, const T& value) {
  return cohort::remove_copy_if(where, first, last, out, detail::EqualTo<T>{value});
}
COHORT_RANGE_TO_FORMS(remove_copy)

template <detail::Where W, detail::Iterator It, detail::Iterator Out, detail::Iterator Out2,
          class Predicate>
COHORT_FUNCTION pair<Out, Out2> partition_copy(const W& where, It first, It last, Out out_true,
                                               Out2 out_false, Predicate predicate) {
  return {cohort::copy_if(where, first, last, out_true, predicate),
          cohort::remove_copy_if(where, first, last, out_false, predicate)};
}
template <detail::Where W, detail::RankOneView From, detail::RankOneView ToTrue,
          detail::RankOneView ToFalse, class Predicate>
COHORT_FUNCTION auto partition_copy(const W& where, const From& from, const ToTrue& to_true,
                                    const ToFalse& to_false, Predicate predicate) {
  return cohort::partition_copy(where, cohort::begin(from), cohort::end(from),
                                cohort::begin(to_true), cohort::begin(to_false), predicate);
}
COHORT_LABELLED_FORM(partition_copy)

template <detail::Where W, detail::Iterator It, class Predicate>
COHORT_FUNCTION It remove_if(const W& where, It first, It last, Predicate predicate) {
  return first + detail::compact(where, detail::length(where, first, last),
                                 detail::mapped(detail::Not<Predicate>{predicate}, first),
                                 detail::mapped(detail::Move{}, first), first);
}
COHORT_RANGE_FORMS(remove_if)

template <detail::Where W, detail::Iterator It, class T>
COHORT_FUNCTION It remove(const W& where, It first, It last, const T& value) {
  return cohort::remove_if(where, first, last, detail::EqualTo<T>{value});
}
COHORT_RANGE_FORMS(remove)

template <detail::Where W, detail::Iterator It, detail::Iterator Out, class Match = detail::Equal>
COHORT_FUNCTION Out unique_copy(const W& where, It first, It last, Out out, Match match = {}) {
  return detail::store_selected(where, detail::length(where, first, last),
                                detail::StartsRun<It, Match>{first, match}, first, out);
}
COHORT_RANGE_TO_FORMS(unique_copy)

template <detail::Where W, detail::Iterator It, class Match = detail::Equal>
COHORT_FUNCTION It unique(const W& where, It first, It last, Match match = {}) {
  return first + detail::compact(where, detail::length(where, first, last),
                                 detail::StartsRun<It, Match>{first, match}, first, first);
}
COHORT_RANGE_FORMS(unique)

}  // namespace cohort
