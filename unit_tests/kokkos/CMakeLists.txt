if(COHORT_ENABLE_KOKKOS)
  cohort_add_test(kokkos_ownership_test ownership_test.cpp LIBRARIES Kokkos::kokkos)
  # These check names and meanings, and compile sooner without optimisation.
  foreach(name front containers ecosystem policies runtime)
    cohort_add_test(kokkos_${name}_test ${name}_test.cpp LIBRARIES Kokkos::kokkos)
    target_compile_options(kokkos_${name}_test PRIVATE -O0)
  endforeach()
endif()
