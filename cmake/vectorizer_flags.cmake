# Limits that would keep a compiler from vectorising the kernels of real programs, raised for
# whatever links Cohort. A kernel's loop vectorises only once its inner loops are unrolled, its
# run-time switches are moved out, and each pair of a written row and another is checked for overlap.

if(NOT COHORT_ENABLE_VECTORIZER_FLAGS OR NOT COHORT_ENABLE_VECTOR_MATH)
  return()
endif()

# A lattice has up to 27 directions, but a loop of 32 steps is usually meant to be a vector itself.
# The last flag tells clang-tidy and clangd to ignore the others.
set(gnu_flags
  --param=max-completely-peel-times=28 --param=max-completely-peeled-insns=1200
  --param=max-peel-branches=256 --param=max-unswitch-insns=1500
  --param=vect-max-version-for-alias-checks=1200 -Wno-unused-command-line-argument)
target_compile_options(cohort INTERFACE "$<$<COMPILE_LANG_AND_ID:CXX,GNU>:${gnu_flags}>")
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  cohort_pkg_config(CFLAGS ${gnu_flags})
endif()

# clang would also apply these to a GPU's code. It rejects any that it does not know, so only the
# versions that are known to have them get them.
if(COHORT_ENABLE_HIP OR COHORT_ENABLE_CUDA)
  return()
endif()
set(clang_flags -mllvm=-unroll-threshold=3000 -mllvm=-unswitch-threshold=1000
                -mllvm=-vectorize-memory-check-threshold=1200)
set(oldest 18)
set(too_new 23)
set(is_known "$<AND:$<COMPILE_LANG_AND_ID:CXX,Clang>,$<VERSION_GREATER_EQUAL:$<CXX_COMPILER_VERSION>,${oldest}>,$<VERSION_LESS:$<CXX_COMPILER_VERSION>,${too_new}>>")
target_compile_options(cohort INTERFACE "$<${is_known}:${clang_flags}>")
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL oldest
   AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS too_new)
  cohort_pkg_config(CFLAGS ${clang_flags} -Wno-unused-command-line-argument)
endif()
