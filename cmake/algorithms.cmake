# The compiled sorts: Highway's vqsort on the host, and CUB or rocPRIM on a GPU.

cohort_link_private(hwy_contrib HEADER hwy/contrib/sort/vqsort.h DEBIAN libhwy-dev)
cohort_link_private(hwy HEADER hwy/base.h DEBIAN libhwy-dev)

set(radix_sort ${PROJECT_SOURCE_DIR}/algorithms/sort/radix_sort.cu)
if(COHORT_ENABLE_CUDA)
  target_sources(cohort PRIVATE ${radix_sort})
  set_source_files_properties(${radix_sort} PROPERTIES
                              COMPILE_OPTIONS "-std=c++20;--extended-lambda;--expt-relaxed-constexpr;-diag-suppress=186")
elseif(COHORT_ENABLE_HIP)
  find_path(COHORT_ROCPRIM_INCLUDE_DIR rocprim/rocprim.hpp HINTS ENV ROCM_PATH /opt/rocm PATH_SUFFIXES include)
  if(NOT COHORT_ROCPRIM_INCLUDE_DIR)
    message(FATAL_ERROR "Cohort's HIP space sorts with rocPRIM. Install it (librocprim-dev on Debian) "
                        "or add its prefix to CMAKE_PREFIX_PATH.")
  endif()
  target_sources(cohort PRIVATE ${radix_sort})
  target_include_directories(cohort SYSTEM PRIVATE ${COHORT_ROCPRIM_INCLUDE_DIR})
  set_source_files_properties(${radix_sort} PROPERTIES
                              LANGUAGE CXX COMPILE_OPTIONS "${COHORT_HIP_FLAGS}")
endif()
