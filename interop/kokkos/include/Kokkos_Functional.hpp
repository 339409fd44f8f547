// Comparisons as function objects that kernels can call.
#pragma once

#include <Kokkos_Core.hpp>

#include <cohort/algorithms/containers/hash.hpp>

namespace cohort {

#define COHORT_COMPARISON(name, result)                                                          \
  template <class T>                                                                             \
  struct name {                                                                                  \
    COHORT_FORCEINLINE_FUNCTION bool operator()(const T& a, const T& b) const { return result; } \
  };
COHORT_COMPARISON(equal_to, a == b)
COHORT_COMPARISON(not_equal_to, a != b)
COHORT_COMPARISON(less, a < b)
COHORT_COMPARISON(less_equal, a <= b)
COHORT_COMPARISON(greater, a > b)
COHORT_COMPARISON(greater_equal, a >= b)
COHORT_COMPARISON(pod_not_equal_to, !pod_equal_to<T>()(a, b))
#undef COHORT_COMPARISON

}  // namespace cohort
