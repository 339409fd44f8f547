# Measurements that have no counterpart in Kokkos. Run them by themselves.

add_executable(runtime_costs costs.cpp)
target_link_libraries(runtime_costs PRIVATE cohort::cohort benchmark::benchmark_main)

if(COHORT_ENABLE_MPI)
  add_executable(runtime_halo halo.cpp)
  target_link_libraries(runtime_halo PRIVATE cohort::cohort)
endif()
