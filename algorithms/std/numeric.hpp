// Reductions, scans and differences. As in the standard, a starting value sets the type of the sum.
#pragma once

#include <cohort/algorithms/std/copying.hpp>
#include <cohort/algorithms/std/forms.hpp>
#include <cohort/algorithms/std/primitives.hpp>

#include <type_traits>

namespace cohort {
namespace detail {

/// A scan step that stores the running total of `source`, which begins with `start` if there is
/// one.
template <class T, class Source, class Op, class Out, bool inclusive, bool has_start>
struct PrefixStep {
  using value_type = T;
  Source source;
  Op op;
  Out out;
  T start;

  COHORT_FUNCTION T load(Position i) const { return static_cast<T>(source[i]); }
  COHORT_FUNCTION T weigh(const T& item) const { return item; }
  COHORT_FUNCTION void finish(Position i, const T& /*item*/, const T& before,
                              const T& after) const {
    if constexpr (!has_start) {
      out[i] = after;
    } else if (inclusive || PlainSum<PrefixStep, Op> || i > 0) {
      out[i] = static_cast<T>(op(start, inclusive ? after : before));
    } else {
      out[i] = start;
    }
  }
};

template <bool inclusive, bool has_start, class W, class Source, class Out, class Op, class T>
COHORT_FUNCTION Out store_prefixes(const W& where, Position n, const Source& source, const Out& out,
                                   const Op& op, const T& start) {
  const PrefixStep<T, Source, Op, Out, inclusive, has_start> step{source, op, out, start};
  detail::executor(where, "cohort::scan").scan(detail::checked(where, out, n), step, op);
  return out + n;
}

}  // namespace detail

template <detail::Where W, detail::Iterator It, class T = detail::ElementOf<It>,
          class Op = detail::Plus>
COHORT_FUNCTION T reduce(const W& where, It first, It last, T start = {}, Op op = {}) {
  return detail::fold(where, detail::length(where, first, last), first, start, op);
}
COHORT_RANGE_FORMS(reduce)

template <detail::Where W, detail::Iterator It, detail::Iterator It2, class T,
          class Op = detail::Plus, class Function = detail::Times>
COHORT_FUNCTION T transform_reduce(const W& where, It first, It last, It2 first2, T start,
                                   Op op = {}, Function function = {}) {
  const detail::Position n = detail::checked(where, first2, detail::length(where, first, last));
  return detail::fold(where, n, detail::mapped(function, first, first2), start, op);
}
template <detail::Where W, detail::Iterator It, class T, class Op, class Function>
  requires(!detail::Iterator<T>)
COHORT_FUNCTION T transform_reduce(const W& where, It first, It last, T start, Op op,
                                   Function function) {
  return detail::fold(where, detail::length(where, first, last), detail::mapped(function, first),
                      start, op);
}
template <detail::Where W, detail::RankOneView V, class T, class Op, class Function>
  requires(!AnyView<T>)
COHORT_FUNCTION T transform_reduce(const W& where, const V& view, T start, Op op,
                                   Function function) {
  return cohort::transform_reduce(where, cohort::begin(view), cohort::end(view), start, op,
                                  function);
}
COHORT_RANGE_TO_FORMS(transform_reduce)

template <detail::Where W, detail::Iterator It, detail::Iterator Out, class T, class Op,
          class Function>
COHORT_FUNCTION Out transform_exclusive_scan(const W& where, It first, It last, Out out, T start,
                                             Op op, Function function) {
  return detail::store_prefixes<false, true>(where, detail::length(where, first, last),
                                             detail::mapped(function, first), out, op, start);
}
COHORT_RANGE_TO_FORMS(transform_exclusive_scan)

template <detail::Where W, detail::Iterator It, detail::Iterator Out, class T,
          class Op = detail::Plus>
COHORT_FUNCTION Out exclusive_scan(const W& where, It first, It last, Out out, T start,
                                   Op op = {}) {
  return detail::store_prefixes<false, true>(where, detail::length(where, first, last), first, out,
                                             op, start);
}
COHORT_RANGE_TO_FORMS(exclusive_scan)

template <detail::Where W, detail::Iterator It, detail::Iterator Out, class Op, class Function>
COHORT_FUNCTION Out transform_inclusive_scan(const W& where, It first, It last, Out out, Op op,
                                             Function function) {
  using T = std::remove_cvref_t<decltype(function(*first))>;
  return detail::store_prefixes<true, false>(where, detail::length(where, first, last),
                                             detail::mapped(function, first), out, op, T{});
}
template <detail::Where W, detail::Iterator It, detail::Iterator Out, class Op, class Function,
          class T>
COHORT_FUNCTION Out transform_inclusive_scan(const W& where, It first, It last, Out out, Op op,
                                             Function function, T start) {
  return detail::store_prefixes<true, true>(where, detail::length(where, first, last),
                                            detail::mapped(function, first), out, op, start);
}
COHORT_RANGE_TO_FORMS(transform_inclusive_scan)

template <detail::Where W, detail::Iterator It, detail::Iterator Out, class Op = detail::Plus>
COHORT_FUNCTION Out inclusive_scan(const W& where, It first, It last, Out out, Op op = {}) {
  return detail::store_prefixes<true, false>(where, detail::length(where, first, last), first, out,
                                             op, detail::ElementOf<It>{});
}
template <detail::Where W, detail::Iterator It, detail::Iterator Out, class Op, class T>
COHORT_FUNCTION Out inclusive_scan(const W& where, It first, It last, Out out, Op op, T start) {
  return detail::store_prefixes<true, true>(where, detail::length(where, first, last), first, out,
                                            op, start);
}
COHORT_RANGE_TO_FORMS(inclusive_scan)

/// The result may overwrite the input.
template <detail::Where W, detail::Iterator It, detail::Iterator Out, class Op = detail::Minus>
COHORT_FUNCTION Out adjacent_difference(const W& where, It first, It last, Out out, Op op = {}) {
  const detail::Position n = detail::checked(where, out, detail::length(where, first, last));
  if (n == 0) return out;
  if (detail::overlap(first, out, n)) {
    detail::compact(where, n - 1, detail::Everything{true},
                    detail::mapped(op, detail::Reversed<It>{last}, detail::Reversed<It>{last - 1}),
                    detail::Reversed<Out>{out + n});
  } else {
    detail::store_all(where, n - 1, detail::mapped(op, first + 1, first), out + 1);
  }
  detail::store_all(where, 1, first, out);
  return out + n;
}
COHORT_RANGE_TO_FORMS(adjacent_difference)

}  // namespace cohort
