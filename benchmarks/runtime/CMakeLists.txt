# Measurements that have no counterpart in Kokkos. Run them by themselves.

add_executable(runtime_costs costs.cpp)
target_link_libraries(runtime_costs PRIVATE cohort::cohort benchmark::benchmark_main)

add_executable(runtime_sweeps sweeps.cpp)
target_link_libraries(runtime_sweeps PRIVATE cohort::cohort)

find_path(VALGRIND_INCLUDE_DIR valgrind/callgrind.h)
if(COHORT_ENABLE_THREADS AND VALGRIND_INCLUDE_DIR)
  add_executable(runtime_scaling scaling.cpp)
  target_link_libraries(runtime_scaling PRIVATE cohort::cohort)
endif()

if(COHORT_ENABLE_MPI)
  add_executable(runtime_halo halo.cpp)
  target_link_libraries(runtime_halo PRIVATE cohort::cohort)
endif()
