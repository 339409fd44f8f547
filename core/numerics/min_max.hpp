// min, max, minmax and clamp for kernels. Ties go as in <algorithm>.
#pragma once

#include <cohort/core/concepts.hpp>
#include <cohort/core/macros.hpp>
#include <cohort/core/utility/pair.hpp>

#include <initializer_list>

namespace cohort {
namespace detail {

struct Less {
  template <class A, class B>
  COHORT_FORCEINLINE_FUNCTION constexpr bool operator()(const A& a, const B& b) const {
    return a < b;
  }
};

}  // namespace detail

// NOLINTBEGIN(bugprone-return-const-ref-from-parameter): the standard's signatures.
template <class T, class Compare = detail::Less>
  requires(!detail::PackLike<T>)
COHORT_FORCEINLINE_FUNCTION constexpr const T& min(const T& a, const T& b, Compare less = {}) {
  return less(b, a) ? b : a;
}

template <class T, class Compare = detail::Less>
  requires(!detail::PackLike<T>)
COHORT_FORCEINLINE_FUNCTION constexpr const T& max(const T& a, const T& b, Compare less = {}) {
  return less(a, b) ? b : a;
}

template <class T, class Compare = detail::Less>
  requires(!detail::PackLike<T>)
COHORT_FORCEINLINE_FUNCTION constexpr const T& clamp(const T& value, const T& low, const T& high,
                                                     Compare less = {}) {
  if (less(value, low)) return low;
  return less(high, value) ? high : value;
}
// NOLINTEND(bugprone-return-const-ref-from-parameter)

template <class T, class Compare = detail::Less>
COHORT_INLINE_FUNCTION constexpr pair<const T&, const T&> minmax(const T& a, const T& b,
                                                                 Compare less = {}) {
  if (less(b, a)) return {b, a};
  return {a, b};
}

template <class T, class Compare = detail::Less>
COHORT_INLINE_FUNCTION constexpr T min(std::initializer_list<T> values, Compare less = {}) {
  T smallest = *values.begin();
  for (const T& value : values) {
    if (less(value, smallest)) smallest = value;
  }
  return smallest;
}

template <class T, class Compare = detail::Less>
COHORT_INLINE_FUNCTION constexpr T max(std::initializer_list<T> values, Compare less = {}) {
  return cohort::min(values, [&](const T& a, const T& b) { return less(b, a); });
}

/// The first of the smallest values and the last of the largest.
template <class T, class Compare = detail::Less>
COHORT_INLINE_FUNCTION constexpr pair<T, T> minmax(std::initializer_list<T> values,
                                                   Compare less = {}) {
  return {cohort::min(values, less),
          cohort::min(values, [&](const T& a, const T& b) { return !less(a, b); })};
}

}  // namespace cohort
