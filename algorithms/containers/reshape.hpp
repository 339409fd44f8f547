// resize and realloc for containers that have them as members.
#pragma once

#include <cohort/cohort.hpp>

namespace cohort {
namespace detail {

/// view_alloc's result, or WithoutInitializing.
template <class T>
concept ReshapeOptions = Options<T> || std::is_same_v<T, WithoutInitializing_t>;

template <class T>
concept Reshapable = !AnyView<T> && requires { typename T::is_reshapable; };

}  // namespace detail

/// `detail::name_view(view, [options,] shape...)` takes a member function's arguments to a View,
/// and `name([options,] container, shape...)` calls that member.
#define COHORT_RESHAPE(name)                                                              \
  namespace detail {                                                                      \
  template <class V, class... Shape>                                                      \
  void name##_view(V& view, const Shape&... shape) {                                      \
    cohort::name(view, shape...);                                                         \
  }                                                                                       \
  template <class V, ReshapeOptions Options, class... Shape>                              \
  void name##_view(V& view, const Options& options, const Shape&... shape) {              \
    cohort::name(options, view, shape...);                                                \
  }                                                                                       \
  }                                                                                       \
  template <detail::Reshapable Container, class... Shape>                                 \
  void name(Container& container, const Shape&... shape) {                                \
    container.name(shape...);                                                             \
  }                                                                                       \
  template <detail::ReshapeOptions Options, detail::Reshapable Container, class... Shape> \
  void name(const Options& options, Container& container, const Shape&... shape) {        \
    container.name(options, shape...);                                                    \
  }
COHORT_RESHAPE(resize)
COHORT_RESHAPE(realloc)
#undef COHORT_RESHAPE

}  // namespace cohort
