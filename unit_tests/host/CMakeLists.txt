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

# The same bits must survive vectors and fused multiply-adds. Sanitizers would keep both away.
if(NOT CMAKE_CROSSCOMPILING AND NOT CMAKE_CXX_FLAGS_TEST MATCHES "sanitize")
  target_compile_options(host_same_bits_test PRIVATE
    "$<$<COMPILE_LANGUAGE:CXX>:-O3;-march=native;-ffp-contract=fast>")
endif()

# One suite shows that a GPU's compiler takes the host engine. The others launch nothing on a GPU.
get_directory_property(suites BUILDSYSTEM_TARGETS)
list(REMOVE_ITEM suites host_instance_test)
set_target_properties(${suites} PROPERTIES COHORT_HOST_ONLY ON)
