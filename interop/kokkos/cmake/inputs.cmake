# Turns the Kokkos_ENABLE_* and Kokkos_ARCH_* settings of a build into Cohort's own. This runs
# before Cohort's options are declared, which leave a variable that is already set alone.

# Beside a real Kokkos, these settings and the name belong to that one.
if(TARGET Kokkos::kokkos)
  set(COHORT_ENABLE_KOKKOS OFF)
  return()
endif()

# Kokkos uses the same variables for questions and answers. Forget the last run's answers.
set(COHORT_KOKKOS_ANSWER "Reported by Cohort")
get_cmake_property(cached CACHE_VARIABLES)
list(FILTER cached INCLUDE REGEX "^Kokkos_")
foreach(name IN LISTS cached)
  get_property(help CACHE ${name} PROPERTY HELPSTRING)
  if(help STREQUAL COHORT_KOKKOS_ANSWER)
    unset(${name} CACHE)
  endif()
endforeach()

foreach(backend SYCL HPX OPENACC OPENMPTARGET)
  if(Kokkos_ENABLE_${backend})
    message(FATAL_ERROR "Kokkos_ENABLE_${backend} is on, but Cohort has no such back end. "
                        "Choose among SERIAL, OPENMP, THREADS, CUDA and HIP.")
  endif()
endforeach()

# Kokkos builds only the back ends it is asked for, and a program written for Serial may not be safe
# on threads. Cohort does the same where it is configured as Kokkos or sits in Kokkos's folder.
set(backends SERIAL OPENMP THREADS CUDA HIP)
set(stands_in OFF)
foreach(folder ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
  cmake_path(GET folder FILENAME name)
  if(NOT PROJECT_IS_TOP_LEVEL AND name MATCHES "^[Kk]okkos")
    set(stands_in ON)
  endif()
endforeach()
foreach(backend IN LISTS backends)
  if(DEFINED Kokkos_ENABLE_${backend})
    set(stands_in ON)
  endif()
endforeach()
foreach(backend IN LISTS backends)
  if(DEFINED Kokkos_ENABLE_${backend})
    set(COHORT_ENABLE_${backend} ${Kokkos_ENABLE_${backend}})
  elseif(stands_in AND NOT DEFINED COHORT_ENABLE_${backend})
    set(COHORT_ENABLE_${backend} OFF)
  endif()
endforeach()
# Asked for both, the emulator takes the place and the names of CUDA.
if(Kokkos_ENABLE_CUDA AND COHORT_ENABLE_EMULATOR)
  set(COHORT_ENABLE_CUDA OFF)
endif()
if(DEFINED Kokkos_ENABLE_DEBUG_BOUNDS_CHECK)
  set(COHORT_ENABLE_BOUNDS_CHECK ${Kokkos_ENABLE_DEBUG_BOUNDS_CHECK})
endif()
if(DEFINED Kokkos_ENABLE_DEPRECATED_CODE_4)
  set(COHORT_STATIC_CONCURRENCY ${Kokkos_ENABLE_DEPRECATED_CODE_4})
endif()

# Programs that embed Kokkos are optimised even when nobody names a build type.
if(stands_in AND NOT PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  message(STATUS "No build type was given; using RelWithDebInfo")
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "The kind of build" FORCE)
endif()

include(${CMAKE_CURRENT_LIST_DIR}/architectures.cmake)
