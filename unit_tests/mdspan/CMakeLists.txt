if(NOT COHORT_ENABLE_MDSPAN)
  return()
endif()

cohort_add_test(mdspan_test mdspan_test.cpp)
if(COHORT_ENABLE_CUDA OR COHORT_ENABLE_HIP)
  return()
endif()

# These check meanings, and compile sooner without optimisation.
target_compile_options(mdspan_test PRIVATE -O0)
if(COHORT_ENABLE_KOKKOS)
  cohort_add_test(kokkos_mdspan_test kokkos_mdspan_test.cpp LIBRARIES Kokkos::kokkos)
  target_include_directories(kokkos_mdspan_test SYSTEM PRIVATE ${COHORT_MDSPAN_INCLUDE_DIR})
  target_compile_options(kokkos_mdspan_test PRIVATE -O0)
endif()
