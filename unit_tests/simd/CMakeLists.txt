# Packs, and kernels over them.
cohort_add_test(simd_vectorized_test vectorized_test.cpp LABELS host)

# The rest is about a host's vectors. A sanitizer would take minutes to compile it.
string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)
if(COHORT_ENABLE_CUDA OR COHORT_ENABLE_HIP
   OR "${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${build_type}}" MATCHES "-fsanitize")
  return()
endif()

cohort_add_test(simd_baseline_test pack_test.cpp loops_test.cpp)
target_compile_definitions(simd_baseline_test PRIVATE COHORT_ENABLE_BOUNDS_CHECK)
target_compile_options(simd_baseline_test PRIVATE -O0)
if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64" OR CMAKE_CROSSCOMPILING)
  return()
endif()

include(CheckCXXSourceRuns)
set(features avx2 avx512vl)
set(processors x86-64-v3 x86-64-v4)
foreach(feature processor IN ZIP_LISTS features processors)
  check_cxx_source_runs("int main() { return !__builtin_cpu_supports(\"${feature}\"); }" has_${feature})
  if(has_${feature})
    cohort_add_test(simd_${feature}_test pack_test.cpp loops_test.cpp LABELS host)
    target_compile_options(simd_${feature}_test PRIVATE -O2 -march=${processor})
  endif()
endforeach()
