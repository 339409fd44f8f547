# mdspan, from release 0.6.0 of the reference implementation. Cohort builds without it.

find_path(COHORT_MDSPAN_INCLUDE_DIR experimental/mdspan HINTS ${PROJECT_SOURCE_DIR}/build/mdspan/include)
configure_file(cmake/mdspan.hpp.in ${COHORT_INCLUDE_DIR}/cohort/mdspan.hpp COPYONLY)

# Later snapshots of that project call themselves 0.6.0 too, but have other namespaces.
if(NOT COHORT_MDSPAN_INCLUDE_DIR OR EXISTS ${COHORT_MDSPAN_INCLUDE_DIR}/mdspan/mdspan.hpp)
  unset(COHORT_MDSPAN_INCLUDE_DIR CACHE)
  message(STATUS "Cohort: mdspan 0.6.0 was not found, so there will be no cohort::mdspan or "
                 "Kokkos::mdspan. To have them, install it (micromamba create -p DIR -c conda-forge "
                 "mdspan=0.6.0) and add DIR to CMAKE_PREFIX_PATH.")
  return()
endif()
set(COHORT_ENABLE_MDSPAN ON)

# The headers join Cohort's, under a namespace and macros of their own. So a program needs no further
# flag, and may still use any other mdspan.
set(from ${COHORT_MDSPAN_INCLUDE_DIR}/experimental)
set(to ${COHORT_INCLUDE_DIR}/cohort/reference_mdspan)
file(GLOB headers RELATIVE ${from} ${from}/mdspan ${from}/__p0009_bits/* ${from}/__p2630_bits/*)
foreach(header IN LISTS headers)
  file(READ ${from}/${header} text)
  string(REPLACE "experimental" "cohort_mdspan" text "${text}")
  string(REPLACE "__mdspan_" "__cohort_mdspan_" text "${text}")
  string(REPLACE "MDSPAN_" "COHORT_MDSPAN_" text "${text}")
  # HIP kernels cannot deduce a std::tuple's arguments.
  string(REPLACE "tuple{detail::stride_of(slices)...}" "make_tuple(detail::stride_of(slices)...)"
         text "${text}")
  file(CONFIGURE OUTPUT ${to}/${header} @ONLY
       CONTENT "// Renamed for Cohort by CMake.\n#pragma GCC system_header\n@text@")
endforeach()
install(DIRECTORY ${to} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/cohort)
