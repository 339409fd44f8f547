# Cohort's own elementary functions. They are optimised in every kind of build, as the C library's
# are, and no flag of the user's may change their arithmetic. Link-time optimisation would drop the
# vector variants before it creates the calls to them.

# cohort_add_math_source(name flag...)
function(cohort_add_math_source name)
  set(source core/numerics/elementary/${name}.cpp)
  set(flags -O2 -falign-functions=64 -fno-fast-math -ffp-contract=off -fno-lto -fno-sanitize=all
            $<$<CXX_COMPILER_ID:Clang>:-ffp-exception-behavior=maytrap>
            $<$<CXX_COMPILER_ID:Clang>:-Wno-unsupported-floating-point-opt> ${ARGN})
  target_sources(cohort PRIVATE ${source})
  set_source_files_properties(${source} PROPERTIES COMPILE_OPTIONS "${flags}")
endfunction()

if(NOT COHORT_ENABLE_VECTOR_MATH)
  return()
endif()

# Two flags for g++, which tools built on clang reject, so a Debug build leaves them out.
# The first gives usual arguments a path of their own. Without the second it builds each integer
# constant of a pack in three instructions.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND COHORT_ENABLE_VECTORIZER_FLAGS
   AND NOT CMAKE_BUILD_TYPE STREQUAL "Debug")
  set(separate_paths --param=max-jump-thread-duplication-stmts=300)
  set(load_constants -mtune-ctrl=^inter_unit_moves_to_vec)
endif()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  cohort_add_math_source(scalar -mavx2 -mfma ${separate_paths})
  cohort_add_math_source(avx2 -mavx2 -mfma ${load_constants})
  cohort_add_math_source(avx512 -mavx512f -mfma ${load_constants})
  cohort_add_math_source(dispatch)
else()
  cohort_add_math_source(scalar ${separate_paths})
endif()
