// The library under test: Kokkos's headers, whoever supplies them, or else Cohort's own.
#pragma once

#ifndef BENCHMARK_NATIVE_HEADER

#include <Kokkos_Bitset.hpp>
#include <Kokkos_Core.hpp>
#include <Kokkos_DualView.hpp>
#include <Kokkos_DynRankView.hpp>
#include <Kokkos_DynamicView.hpp>
#include <Kokkos_Graph.hpp>
#include <Kokkos_NestedSort.hpp>
#include <Kokkos_OffsetView.hpp>
#include <Kokkos_Random.hpp>
#include <Kokkos_ScatterView.hpp>
#include <Kokkos_Sort.hpp>
#include <Kokkos_StdAlgorithms.hpp>
#include <Kokkos_UnorderedMap.hpp>

#else

#include <cohort/algorithms/bitset.hpp>
#include <cohort/algorithms/dual_view.hpp>
#include <cohort/algorithms/dyn_rank_view.hpp>
#include <cohort/algorithms/memory_pool.hpp>
#include <cohort/algorithms/nested_sort.hpp>
#include <cohort/algorithms/offset_view.hpp>
#include <cohort/algorithms/random.hpp>
#include <cohort/algorithms/scatter_view.hpp>
#include <cohort/algorithms/sort.hpp>
#include <cohort/algorithms/std_algorithms.hpp>
#include <cohort/algorithms/unordered_map.hpp>
#include <cohort/cohort.hpp>
#include <cohort/graph.hpp>

namespace Kokkos = cohort;
namespace cohort {
namespace Experimental = cohort;
}
#define KOKKOS_FUNCTION COHORT_FUNCTION
#define KOKKOS_INLINE_FUNCTION COHORT_INLINE_FUNCTION
#define KOKKOS_LAMBDA COHORT_LAMBDA

#endif
