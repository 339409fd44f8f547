// Cohort under Kokkos's names.
#pragma once

#include <Kokkos_Macros.hpp>

#include <cohort/algorithms/memory_pool.hpp>
#include <cohort/cohort.hpp>
#include <cohort/interop/kokkos/mdspan.hpp>
#include <cohort/interop/kokkos/policy_hints.hpp>
#include <cohort/interop/kokkos/runtime.hpp>
#include <cohort/interop/kokkos/search_reducers.hpp>
#include <cohort/interop/kokkos/spellings.hpp>
#include <cohort/interop/kokkos/standard_headers.hpp>
#include <cohort/interop/kokkos/team_range_policy.hpp>
#include <cohort/interop/kokkos/tools.hpp>
#include <cohort/interop/kokkos/tuning.hpp>

#include <impl/Kokkos_Profiling_C_Interface.h>
#include <Kokkos_Crs.hpp>
#include <Kokkos_DetectionIdiom.hpp>
#include <Kokkos_WorkGraphPolicy.hpp>
#include <Kokkos_hwloc.hpp>

#if defined(KOKKOS_ENABLE_CUDA) && defined(KOKKOS_ENABLE_EMULATOR)
#include <cohort/interop/kokkos/emulator_as_cuda.hpp>
#endif

#if defined(NDEBUG) && !defined(KOKKOS_ENABLE_DEBUG)
#define KOKKOS_ASSERT(...)
#else
// A block, because programs write it both with and without a semicolon.
#define KOKKOS_ASSERT(...)                                                                      \
  {                                                                                             \
    if (!bool(__VA_ARGS__)) {                                                                   \
      ::cohort::abort(__FILE__ ":" COHORT_QUOTE(__LINE__) ": assertion failed: " #__VA_ARGS__); \
    }                                                                                           \
  }
#endif
#define KOKKOS_EXPECTS(...) KOKKOS_ASSERT(__VA_ARGS__)
#define KOKKOS_ENSURES(...) KOKKOS_ASSERT(__VA_ARGS__)
