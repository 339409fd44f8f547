# The host execution spaces.

cohort_find_package(Threads)
target_link_libraries(cohort PUBLIC Threads::Threads PRIVATE ${CMAKE_DL_LIBS})
list(TRANSFORM CMAKE_DL_LIBS PREPEND -l OUTPUT_VARIABLE dl_flags)
cohort_pkg_config(CFLAGS -pthread LIBS -pthread ${dl_flags})
cohort_link_private(hwloc HEADER hwloc.h DEBIAN libhwloc-dev)

set(COHORT_HOST_SPACES Serial)
if(COHORT_ENABLE_THREADS)
  list(APPEND COHORT_HOST_SPACES Threads)
endif()
if(COHORT_ENABLE_OPENMP)
  list(APPEND COHORT_HOST_SPACES OpenMP)
  cohort_find_package(OpenMP COMPONENTS CXX)
  target_link_libraries(cohort PUBLIC OpenMP::OpenMP_CXX)
  cohort_pkg_config(CFLAGS ${OpenMP_CXX_FLAGS} LIBS ${OpenMP_CXX_FLAGS})
endif()

# Enabled spaces in start-up order. The last is the default unless COHORT_DEFAULT_SPACE names another.
set(COHORT_SPACES ${COHORT_HOST_SPACES})
