// Each algorithm is written for iterators. These macros add its labelled and View forms.
#pragma once

#include <cohort/algorithms/std/executor.hpp>
#include <cohort/algorithms/std/iterator.hpp>

#include <string>

/// name(label, space, ...). It must follow the forms that it forwards to.
#define COHORT_LABELLED_FORM(name)                                               \
  template <ExecutionSpace Space, class... Args>                                 \
  auto name(const std::string& label, const Space& space, const Args&... args) { \
    return cohort::name(detail::executor(space, label.c_str()), args...);        \
  }

/// name(where, view, ...), where the View stands for the iterators given last.
#define COHORT_VIEW_FORM(name, ...)                                                       \
  template <detail::Where W, detail::RankOneView V, class... Args>                        \
  COHORT_FUNCTION auto name(const W& where, const V& view, const Args&... args) {         \
    return cohort::name(detail::executor(where, "cohort::" #name), __VA_ARGS__, args...); \
  }

/// name(where, view, other, ...), where `other` stands for the iterators given last.
#define COHORT_TWO_VIEW_FORM(name, ...)                                                       \
  template <detail::Where W, detail::RankOneView V, detail::RankOneView Other, class... Args> \
  COHORT_FUNCTION auto name(const W& where, const V& view, const Other& other,                \
                            const Args&... args) {                                            \
    return cohort::name(detail::executor(where, "cohort::" #name), cohort::begin(view),       \
                        cohort::end(view), __VA_ARGS__, args...);                             \
  }

/// For an algorithm that takes (first, last, ...).
#define COHORT_RANGE_FORMS(name)                                 \
  COHORT_VIEW_FORM(name, cohort::begin(view), cohort::end(view)) \
  COHORT_LABELLED_FORM(name)

/// For (first, last, other_first, ...).
#define COHORT_RANGE_TO_FORMS(name)                \
  COHORT_TWO_VIEW_FORM(name, cohort::begin(other)) \
  COHORT_LABELLED_FORM(name)

/// For (first, last, other_first, other_last, ...).
#define COHORT_TWO_RANGE_FORMS(name)                                   \
  COHORT_TWO_VIEW_FORM(name, cohort::begin(other), cohort::end(other)) \
  COHORT_LABELLED_FORM(name)
