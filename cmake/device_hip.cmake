# The targets cohort::hip_runtime and cohort::hip_source; the second compiles C++ files as HIP. This
# file runs in Cohort's own build and in the installed package. It does without HIP's CMake
# package, which needs compiler-rt, and without CMake's HIP language, which Debian 12 cannot enable.

if(TARGET cohort::hip_runtime)
  return()
endif()
if(NOT CMAKE_CXX_COMPILER_ID MATCHES "Clang")
  message(FATAL_ERROR "Cohort's HIP space needs hipcc or clang++, but the C++ compiler is "
                      "${CMAKE_CXX_COMPILER}. Set CMAKE_CXX_COMPILER in a fresh build directory.")
endif()
if(NOT AMDGPU_TARGETS)
  set(AMDGPU_TARGETS ${_cohort_hip_architectures} CACHE STRING "The AMD GPUs to compile for" FORCE)
endif()

set(_cohort_hints ${ROCM_PATH} $ENV{ROCM_PATH} /opt/rocm)
find_path(COHORT_HIP_INCLUDE_DIR hip/hip_runtime.h HINTS ${_cohort_hints} PATH_SUFFIXES include)
find_library(COHORT_HIP_LIBRARY amdhip64 HINTS ${_cohort_hints} PATH_SUFFIXES lib)
if(NOT COHORT_HIP_INCLUDE_DIR OR NOT COHORT_HIP_LIBRARY)
  message(FATAL_ERROR "Cohort's HIP space needs ROCm. Install it (libamdhip64-dev and "
                      "rocm-device-libs on Debian and Ubuntu) or set ROCM_PATH.")
endif()
cmake_path(GET COHORT_HIP_INCLUDE_DIR PARENT_PATH _cohort_rocm)
cmake_path(GET COHORT_HIP_LIBRARY PARENT_PATH _cohort_rocm_libraries)

list(TRANSFORM AMDGPU_TARGETS PREPEND --offload-arch= OUTPUT_VARIABLE COHORT_HIP_ARCH_FLAGS)
set(COHORT_HIP_FLAGS -xhip --rocm-path=${_cohort_rocm} ${COHORT_HIP_ARCH_FLAGS})
if(EXISTS ${_cohort_rocm_libraries}/amdgcn/bitcode)  # Where Debian keeps it.
  list(APPEND COHORT_HIP_FLAGS --rocm-device-lib-path=${_cohort_rocm_libraries}/amdgcn/bitcode)
endif()

add_library(cohort::hip_runtime UNKNOWN IMPORTED GLOBAL)
set_target_properties(cohort::hip_runtime PROPERTIES
  IMPORTED_LOCATION ${COHORT_HIP_LIBRARY}
  INTERFACE_INCLUDE_DIRECTORIES ${COHORT_HIP_INCLUDE_DIR}
  INTERFACE_COMPILE_DEFINITIONS __HIP_PLATFORM_AMD__=1)
if(CMAKE_CXX_COMPILER MATCHES "hipcc$")  # Without them it asks the machine, even to link.
  target_link_options(cohort::hip_runtime INTERFACE ${COHORT_HIP_ARCH_FLAGS})
endif()

add_library(cohort::hip_source INTERFACE IMPORTED GLOBAL)
set(_cohort_wanted "$<AND:$<COMPILE_LANGUAGE:CXX>,$<NOT:$<BOOL:$<TARGET_PROPERTY:COHORT_HOST_ONLY>>>>")
target_compile_options(cohort::hip_source INTERFACE "$<${_cohort_wanted}:${COHORT_HIP_FLAGS}>")
