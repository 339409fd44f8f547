cmake_minimum_required(VERSION 3.22)
project(cohort VERSION 0.2.0 LANGUAGES CXX
        DESCRIPTION "Parallel loops for thread teams and GPUs")

include(GNUInstallDirs)
include(interop/kokkos/cmake/inputs.cmake)
include(cmake/options.cmake)
include(cmake/dependencies.cmake)
include(cmake/library.cmake)

# Parts of the library, one file each. A part adds sources to the target `cohort`, declares its
# dependencies and tools with the functions of dependencies.cmake, and may append to COHORT_SPACES.
include(cmake/host.cmake)
include(cmake/device.cmake)
include(cmake/math.cmake)
include(cmake/algorithms.cmake)
include(cmake/tools.cmake)
include(cmake/advisor.cmake)
include(cmake/mpi.cmake)
include(cmake/mdspan.cmake)

include(cmake/generate.cmake)
include(cmake/debugging.cmake)
include(cmake/install.cmake)
if(COHORT_ENABLE_KOKKOS)
  add_subdirectory(interop/kokkos)
endif()
if(PROJECT_IS_TOP_LEVEL)
  include(cmake/archives.cmake)
endif()

# The library may be compiled as one file. Some tests and benchmarks depend on having several.
set(CMAKE_UNITY_BUILD OFF)
if(COHORT_BUILD_TESTS)
  enable_testing()
  add_subdirectory(unit_tests)
endif()
if(COHORT_BUILD_BENCHMARKS)
  add_subdirectory(benchmarks)
endif()
if(COHORT_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
