# A user's project. WAY says how it gets Cohort.
cmake_minimum_required(VERSION 3.16)
project(consumer CXX)
set(CMAKE_CXX_STANDARD 17)

if(WAY STREQUAL "find_cohort")
  find_package(cohort 0.1 REQUIRED)
  add_executable(program native.cpp)
  target_link_libraries(program PRIVATE cohort::cohort)
  return()
elseif(WAY STREQUAL "find_kokkos")
  find_package(Kokkos 4.1 REQUIRED)
  find_package(Kokkos 5.1.0 REQUIRED COMPONENTS separable_compilation)
elseif(WAY STREQUAL "subdirectory")
  add_subdirectory(${FROM} kokkos)
elseif(WAY STREQUAL "fetch")
  include(FetchContent)
  FetchContent_Declare(Kokkos GIT_REPOSITORY ${FROM} GIT_TAG main)
  FetchContent_MakeAvailable(Kokkos)
endif()

kokkos_check(DEVICES Serial TPLS hwloc)
kokkos_check(DEVICES CUDA RETURN_VALUE has_cuda)
message(STATUS "Consumer sees ${Kokkos_VERSION} ${Kokkos_DEVICES} openmp=${Kokkos_ENABLE_OPENMP} "
               "cuda=${has_cuda} arch=${Kokkos_ARCH} compiler=${Kokkos_CXX_COMPILER_ID}")

add_executable(program kokkos.cpp)
target_link_libraries(program PRIVATE Kokkos::kokkos)

# Projects read these from the targets, and pass them on.
foreach(target kokkos kokkoscore kokkoscontainers kokkosalgorithms kokkossimd)
  foreach(property INCLUDE_DIRECTORIES COMPILE_OPTIONS COMPILE_DEFINITIONS)
    get_target_property(${property} Kokkos::${target} INTERFACE_${property})
    if(NOT ${property})
      message(FATAL_ERROR "Kokkos::${target} has no INTERFACE_${property}")
    endif()
  endforeach()
endforeach()

# A strict C++17 library with a `Kokkos` of its own, and a program that knows only that.
add_library(solver STATIC EXCLUDE_FROM_ALL solver.cpp)
target_link_libraries(solver PRIVATE Kokkos::kokkos)
target_compile_options(solver PRIVATE -Wall -Wextra -Wdeprecated -Werror)
add_executable(solver_user EXCLUDE_FROM_ALL solver_user.cpp)
target_link_libraries(solver_user PRIVATE solver)

# Two modules as pybind11 would build them, and a program that knows nothing of Cohort.
add_library(module_code OBJECT EXCLUDE_FROM_ALL module.cpp)
target_link_libraries(module_code PUBLIC Kokkos::kokkos)
set_target_properties(module_code PROPERTIES POSITION_INDEPENDENT_CODE ON
                      CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
add_executable(loader EXCLUDE_FROM_ALL loader.cpp)
target_link_libraries(loader PRIVATE ${CMAKE_DL_LIBS})
foreach(module first second)
  add_library(${module} MODULE EXCLUDE_FROM_ALL)
  target_link_libraries(${module} PRIVATE module_code)
  add_dependencies(loader ${module})
endforeach()
