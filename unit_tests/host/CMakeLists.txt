file(GLOB tests CONFIGURE_DEPENDS *_test.cpp)
foreach(file IN LISTS tests)
  cmake_path(GET file STEM name)
  # Those that start Cohort themselves choose their thread counts, so they need no repeats.
  file(STRINGS ${file} own_main REGEX "^int main")
  if(own_main)
    cohort_add_test(host_${name} ${file})
  else()
    cohort_add_test(host_${name} ${file} LABELS host)
  endif()
endforeach()

# A thread takes several parts of a sweep where OpenMP grants too few.
if(COHORT_ENABLE_OPENMP)
  add_test(NAME host_sweep_test_OMP_THREAD_LIMIT COMMAND host_sweep_test --gtest_filter=*SameBits/6)
  set_tests_properties(host_sweep_test_OMP_THREAD_LIMIT PROPERTIES
                       TIMEOUT 300 ENVIRONMENT OMP_THREAD_LIMIT=3)
endif()

# The same bits must survive vectors and fused multiply-adds. Sanitizers would keep both away.
if(NOT CMAKE_CROSSCOMPILING AND NOT CMAKE_CXX_FLAGS_TEST MATCHES "sanitize")
  foreach(suite host_same_bits_test host_sweep_test)
    target_compile_options(${suite} PRIVATE
      "$<$<COMPILE_LANGUAGE:CXX>:-O3;-march=native;-ffp-contract=fast>")
  endforeach()
endif()

# One suite shows that a GPU's compiler takes the host engine. The others launch nothing on a GPU.
get_directory_property(suites BUILDSYSTEM_TARGETS)
list(REMOVE_ITEM suites host_instance_test)
set_target_properties(${suites} PROPERTIES COHORT_HOST_ONLY ON)
