// Lazy sequences: anything with operator[]. An algorithm describes its elements with these and
// hands them to a primitive. They are structs because nvcc restricts where a device lambda may
// stand.
#pragma once

#include <cohort/algorithms/std/iterator.hpp>
#include <cohort/cohort.hpp>

#include <type_traits>

namespace cohort::detail {

/// f(a[i]).
template <class F, class A>
struct Mapped {
  F f;
  A a;
  COHORT_FUNCTION decltype(auto) operator[](Position i) const { return f(a[i]); }
};

/// f(a[i], b[i]).
template <class F, class A, class B>
struct Zipped {
  F f;
  A a;
  B b;
  COHORT_FUNCTION decltype(auto) operator[](Position i) const { return f(a[i], b[i]); }
};

template <class F, class A>
COHORT_FUNCTION Mapped<F, A> mapped(const F& f, const A& a) {
  return {f, a};
}
template <class F, class A, class B>
COHORT_FUNCTION Zipped<F, A, B> mapped(const F& f, const A& a, const B& b) {
  return {f, a, b};
}

template <class T>
struct Constant {
  T value;
  COHORT_FUNCTION const T& operator[](Position /*i*/) const { return value; }
};

template <class Generator>
struct Generated {
  Generator generator;
  COHORT_FUNCTION auto operator[](Position /*i*/) const { return generator(); }
};

/// 0, 1, 2, ...
struct Counting {
  COHORT_FUNCTION Position operator[](Position i) const { return i; }
};

/// The elements before `end`, last first.
template <class It>
struct Reversed {
  using value_type = typename It::value_type;
  It end;
  COHORT_FUNCTION decltype(auto) operator[](Position i) const { return end[-1 - i]; }
};

/// source[order[i]].
template <class Source, class Order>
struct Gathered {
  Source source;
  Order order;
  COHORT_FUNCTION decltype(auto) operator[](Position i) const {
    return source[static_cast<Position>(order[i])];
  }
};

// The function objects that sequences apply.

#define COHORT_BINARY_FUNCTION(Name, expression)                    \
  struct Name {                                                     \
    template <class A, class B>                                     \
    COHORT_FUNCTION auto operator()(const A& a, const B& b) const { \
      return expression;                                            \
    }                                                               \
  }
COHORT_BINARY_FUNCTION(Equal, a == b);
COHORT_BINARY_FUNCTION(Plus, a + b);
COHORT_BINARY_FUNCTION(Minus, a - b);
COHORT_BINARY_FUNCTION(Times, (a * b));
#undef COHORT_BINARY_FUNCTION

struct Unchanged {
  template <class T>
  COHORT_FUNCTION T operator()(const T& value) const {
    return value;
  }
};

struct Move {
  template <class T>
  COHORT_FUNCTION T&& operator()(T& value) const {
    return static_cast<T&&>(value);
  }
};

struct Assign {
  template <class To, class From>
  COHORT_FUNCTION void operator()(To&& to, From&& from) const {
    to = static_cast<From&&>(from);
  }
};

struct Swap {
  template <class T>
  COHORT_FUNCTION void operator()(T& a, T& b) const {
    kokkos_swap(a, b);
  }
};

template <class T>
struct EqualTo {
  T value;
  template <class U>
  COHORT_FUNCTION bool operator()(const U& other) const {
    return other == value;
  }
};

template <class Predicate>
struct Not {
  Predicate predicate;
  template <class... Args>
  COHORT_FUNCTION bool operator()(Args&&... args) const {
    return !predicate(args...);
  }
};

template <class F>
struct Flipped {
  F f;
  template <class A, class B>
  COHORT_FUNCTION auto operator()(const A& a, const B& b) const {
    return f(b, a);
  }
};

template <class It>
using ElementOf = typename It::value_type;

}  // namespace cohort::detail
