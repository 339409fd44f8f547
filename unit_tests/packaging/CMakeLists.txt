# scripts/test-packages builds the consumer. This target only shows its files to clang-tidy.
if(COHORT_ENABLE_KOKKOS)
  add_library(packaging_consumer OBJECT EXCLUDE_FROM_ALL consumer/kokkos.cpp consumer/native.cpp
              consumer/loader.cpp consumer/module.cpp consumer/solver_user.cpp)
  target_link_libraries(packaging_consumer PRIVATE Kokkos::kokkos)
endif()
