# The elementary functions against MPFR, and in loops built as users build them.
if(NOT COHORT_ENABLE_VECTOR_MATH)
  return()
endif()

find_library(COHORT_MPFR_LIBRARY mpfr REQUIRED)
cohort_add_test(math_test math_test.cpp relaxed_test.cpp LIBRARIES ${COHORT_MPFR_LIBRARY})
set_source_files_properties(relaxed_test.cpp PROPERTIES
  COMPILE_OPTIONS "-O2;-funsafe-math-optimizations;-fno-associative-math")
set_target_properties(math_test PROPERTIES COHORT_HOST_ONLY ON)

# Adds a build of loops.cpp with these flags, which runs if the processor has `feature`.
function(add_loops feature)
  add_library(math_loops_${feature} OBJECT loops.cpp)
  target_link_libraries(math_loops_${feature} PRIVATE cohort::cohort)
  target_compile_definitions(math_loops_${feature} PRIVATE LOOPS=${feature}_loops)
  target_compile_options(math_loops_${feature} PRIVATE -O3 -fno-sanitize=all ${ARGN})
  set_target_properties(math_loops_${feature} PROPERTIES COHORT_HOST_ONLY ON)
  target_link_libraries(math_test PRIVATE math_loops_${feature})
endfunction()

add_loops(baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  add_loops(avx2 -mavx2 -mfma)
  add_loops(avx512 -mavx512f -mavx512dq -mavx512vl -mfma -mprefer-vector-width=512)

  # Each loop in loops.cpp has its call under an `if`, and must call a vector variant all the same.
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND NOT COHORT_ENABLE_CUDA)
    add_test(NAME math_vectorised COMMAND sh -c
      "test $(${CMAKE_NM} -u $<TARGET_OBJECTS:math_loops_avx2> | grep -c -E '_ZGVd[NM]') = 18")
  endif()
endif()
