// The concepts of core as type traits, under Kokkos's names.
#pragma once

#include <cohort/core/concepts.hpp>

#include <type_traits>

namespace cohort {

#define COHORT_TRAIT_OF_CONCEPT(trait, Concept)     \
  template <class T>                                \
  struct trait : std::bool_constant<Concept<T>> {}; \
  template <class T>                                \
  inline constexpr bool trait##_v = Concept<T>;

COHORT_TRAIT_OF_CONCEPT(is_execution_space, ExecutionSpace)
COHORT_TRAIT_OF_CONCEPT(is_memory_space, MemorySpace)
COHORT_TRAIT_OF_CONCEPT(is_device, DeviceType)
COHORT_TRAIT_OF_CONCEPT(is_space, AnySpace)
COHORT_TRAIT_OF_CONCEPT(is_array_layout, ArrayLayout)
COHORT_TRAIT_OF_CONCEPT(is_memory_traits, MemoryTraitsType)
COHORT_TRAIT_OF_CONCEPT(is_execution_policy, ExecutionPolicy)
COHORT_TRAIT_OF_CONCEPT(is_reducer, Reducer)
COHORT_TRAIT_OF_CONCEPT(is_team_handle, TeamHandle)
#undef COHORT_TRAIT_OF_CONCEPT

}  // namespace cohort
