// Cohort under Kokkos's names.
#pragma once

#include <Kokkos_Macros.hpp>

#include <cohort/algorithms/memory_pool.hpp>
#include <cohort/cohort.hpp>
#include <cohort/interop/kokkos/standard_headers.hpp>

#include <Kokkos_DetectionIdiom.hpp>
#include <Kokkos_hwloc.hpp>

namespace cohort::Experimental {
using namespace ::cohort;

#define COHORT_BUILTIN(name)                                 \
  template <class T, class... Shift>                         \
  COHORT_FUNCTION auto name##_builtin(T x, Shift... shift) { \
    return ::cohort::name(x, shift...);                      \
  }
COHORT_BUILTIN(bit_ceil)
COHORT_BUILTIN(bit_floor)
COHORT_BUILTIN(bit_width)
COHORT_BUILTIN(byteswap)
COHORT_BUILTIN(countl_one)
COHORT_BUILTIN(countl_zero)
COHORT_BUILTIN(countr_one)
COHORT_BUILTIN(countr_zero)
COHORT_BUILTIN(has_single_bit)
COHORT_BUILTIN(popcount)
COHORT_BUILTIN(rotl)
COHORT_BUILTIN(rotr)
#undef COHORT_BUILTIN
template <class To, class From>
COHORT_FUNCTION To bit_cast_builtin(const From& from) {
  return ::cohort::bit_cast<To>(from);
}
}  // namespace cohort::Experimental

#if defined(NDEBUG) && !defined(KOKKOS_ENABLE_DEBUG)
#define KOKKOS_ASSERT(...)
#else
#define COHORT_QUOTE(text) #text
#define COHORT_QUOTE_VALUE(macro) COHORT_QUOTE(macro)
// A block, because programs write it both with and without a semicolon.
#define KOKKOS_ASSERT(...)                                                                   \
  {                                                                                          \
    if (!bool(__VA_ARGS__)) {                                                                \
      ::cohort::abort(__FILE__                                                               \
                      ":" COHORT_QUOTE_VALUE(__LINE__) ": assertion failed: " #__VA_ARGS__); \
    }                                                                                        \
  }
#endif
#define KOKKOS_EXPECTS(...) KOKKOS_ASSERT(__VA_ARGS__)
#define KOKKOS_ENSURES(...) KOKKOS_ASSERT(__VA_ARGS__)
