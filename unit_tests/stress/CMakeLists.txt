cohort_add_test(stress_limits_test limits_test.cpp)
if(NOT COHORT_ENABLE_THREADS AND NOT COHORT_ENABLE_OPENMP)
  return()
endif()

# A library with hidden visibility. It holds none of Cohort, and finds the runtime in the program.
add_library(stress_solver_code OBJECT solver.cpp)
target_link_libraries(stress_solver_code PRIVATE cohort::cohort)
set_target_properties(stress_solver_code PROPERTIES POSITION_INDEPENDENT_CODE ON COHORT_HOST_ONLY ON
                      CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
add_library(stress_solver SHARED $<TARGET_OBJECTS:stress_solver_code>)

# `stress SECONDS SEED` runs for as long as it is told to.
add_executable(stress stress.cpp)
target_link_libraries(stress PRIVATE stress_solver cohort::cohort)
add_test(NAME stress COMMAND stress 4 1)
set_tests_properties(stress PROPERTIES TIMEOUT 300)

# It replaces the allocator, which a sanitizer needs for itself.
string(TOUPPER "CMAKE_CXX_FLAGS_${CMAKE_BUILD_TYPE}" type_flags)
if(NOT "${CMAKE_CXX_FLAGS} ${${type_flags}}" MATCHES "sanitize" AND NOT COHORT_ENABLE_CUDA
   AND NOT COHORT_ENABLE_HIP)
  cohort_add_test(stress_faults_test faults_test.cpp LIBRARIES stress_solver ${CMAKE_DL_LIBS})
endif()
