// std::pair for kernels.
#pragma once

#include <cohort/core/macros.hpp>

#include <type_traits>
#include <utility>

namespace cohort {

/// Two values or references, ordered by `first` and then `second`. Converts from and to std::pair.
template <class T1, class T2>
struct pair {
  using first_type = T1;
  using second_type = T2;

  T1 first;
  T2 second;

  pair() = default;
  COHORT_FUNCTION constexpr pair(const T1& a, const T2& b) : first(a), second(b) {}

  template <class U, class V>
    requires std::is_constructible_v<T1, const U&> && std::is_constructible_v<T2, const V&>
  COHORT_FUNCTION constexpr pair(const pair<U, V>& other)
      : first(other.first), second(other.second) {}

  template <class U, class V>
    requires std::is_constructible_v<T1, const U&> && std::is_constructible_v<T2, const V&>
  COHORT_FUNCTION constexpr pair(const std::pair<U, V>& other)
      : first(other.first), second(other.second) {}

  template <class U, class V>
  COHORT_FUNCTION constexpr pair& operator=(const pair<U, V>& other) {
    first = other.first;
    second = other.second;
    return *this;
  }

  /// Lets `tie(a, b) = tie(c, d)` assign through the references.
  template <class U, class V>
    requires(std::is_reference_v<U> || std::is_reference_v<V>)
  COHORT_FUNCTION constexpr pair& operator=(pair<U, V>&& other) {
    operator= <U, V>(other);
    return *this;
  }

  constexpr std::pair<T1, T2> to_std_pair() const { return {first, second}; }
  constexpr operator std::pair<T1, T2>() const { return to_std_pair(); }

  COHORT_FUNCTION friend constexpr bool operator==(const pair& a, const pair& b) {
    return a.first == b.first && a.second == b.second;
  }
  COHORT_FUNCTION friend constexpr bool operator<(const pair& a, const pair& b) {
    return a.first < b.first || (!(b.first < a.first) && a.second < b.second);
  }
  COHORT_FUNCTION friend constexpr bool operator>(const pair& a, const pair& b) { return b < a; }
  COHORT_FUNCTION friend constexpr bool operator<=(const pair& a, const pair& b) {
    return !(b < a);
  }
  COHORT_FUNCTION friend constexpr bool operator>=(const pair& a, const pair& b) {
    return !(a < b);
  }
};

template <class T1, class T2>
pair(T1, T2) -> pair<T1, T2>;
template <class T1, class T2>
pair(std::pair<T1, T2>) -> pair<T1, T2>;

template <class T1, class T2>
COHORT_INLINE_FUNCTION constexpr pair<T1, T2> make_pair(T1 a, T2 b) {
  return {a, b};
}

/// A pair of references, to unpack another pair into two variables.
template <class T1, class T2>
COHORT_INLINE_FUNCTION constexpr pair<T1&, T2&> tie(T1& a, T2& b) {
  return {a, b};
}

}  // namespace cohort
