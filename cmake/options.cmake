# What a user can choose when configuring.

option(COHORT_ENABLE_OPENMP "Build the OpenMP execution space" ON)
option(COHORT_ENABLE_THREADS "Build the Threads execution space" ON)
option(COHORT_ENABLE_BOUNDS_CHECK "Check every View index" OFF)
option(COHORT_BUILD_TESTS "Build the unit tests" OFF)
option(COHORT_BUILD_BENCHMARKS "Build the benchmarks" OFF)
option(COHORT_BUILD_EXAMPLES "Build the examples" OFF)
set(COHORT_DEFAULT_SPACE "" CACHE STRING "The default execution space; empty picks the most parallel")

# Enabled spaces in start-up order. The last is the most parallel.
set(COHORT_SPACES Serial)
if(COHORT_ENABLE_THREADS)
  list(APPEND COHORT_SPACES Threads)
endif()
if(COHORT_ENABLE_OPENMP)
  list(APPEND COHORT_SPACES OpenMP)
endif()
list(GET COHORT_SPACES -1 COHORT_HOST_SPACE)
set(COHORT_CHOSEN_SPACE ${COHORT_HOST_SPACE})
