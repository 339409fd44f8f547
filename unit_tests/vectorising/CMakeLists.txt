# Kernels built as users build them: optimised, and for vectors that this processor has.
# A sanitizer would keep them scalar.
string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)
if(NOT COHORT_ENABLE_VECTOR_MATH OR NOT CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64"
   OR CMAKE_CROSSCOMPILING OR "${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${build_type}}" MATCHES "-fsanitize"
   OR COHORT_ENABLE_CUDA OR COHORT_ENABLE_HIP)
  return()
endif()

include(CheckCXXSourceRuns)

# Adds a build of the suite with these flags, if the processor has `feature`.
function(add_suite feature)
  check_cxx_source_runs("int main() { return !__builtin_cpu_supports(\"${feature}\"); }" has_${feature})
  if(has_${feature})
    cohort_add_test(vectorising_${feature}_test vectorising_test.cpp LABELS host)
    target_compile_options(vectorising_${feature}_test PRIVATE ${ARGN})
  endif()
endfunction()

add_suite(avx2 -O2 -DNDEBUG -march=x86-64-v3)
add_suite(avx512vl -O3 -march=skylake-avx512 -mprefer-vector-width=512)
