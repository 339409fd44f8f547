# Gives the prefix the files that builds look for in an installed Kokkos: its headers in include/, its
# libraries, Makefile.kokkos, nvcc_wrapper and lib/cmake/Kokkos. stand_in_prefix.cmake.in installs them.

add_library(cohort_kokkos_symbols STATIC symbols.cpp)
target_link_libraries(cohort_kokkos_symbols PRIVATE cohort)
set_target_properties(cohort_kokkos_symbols PROPERTIES POSITION_INDEPENDENT_CODE ON COHORT_HOST_ONLY ON)
add_dependencies(cohort_installed cohort_kokkos_symbols)
install(TARGETS cohort_kokkos_symbols)

set(stand_ins ${CMAKE_CURRENT_BINARY_DIR}/stand_ins)
get_property(cflags GLOBAL PROPERTY COHORT_PKG_CONFIG_CFLAGS)
get_property(libs GLOBAL PROPERTY COHORT_PKG_CONFIG_LIBS)

# Each library is a linker script, so that it brings all that Cohort links.
set(inputs ${libs})
if(COHORT_ENABLE_OPENMP)
  foreach(name IN LISTS OpenMP_CXX_LIB_NAMES)
    cmake_path(GET OpenMP_${name}_LIBRARY PARENT_PATH folder)
    list(APPEND inputs -L${folder} -l${name})
  endforeach()
endif()
set(folders ${inputs})
list(FILTER folders INCLUDE REGEX "^-L")
list(TRANSFORM folders REPLACE "^-L(.*)" "SEARCH_DIR(\"\\1\")\n")
list(FILTER inputs INCLUDE REGEX "^(-l|/)")
set(library libcohort.a)
if(BUILD_SHARED_LIBS)
  set(library libcohort.so)
endif()
list(JOIN inputs " " inputs)
string(JOIN "" script "/* Cohort answers for Kokkos's libraries. */\n" ${folders}
       "INPUT(libcohort_kokkos_symbols.a ${library} ${inputs})\n")
foreach(part core containers algorithms simd)
  file(CONFIGURE OUTPUT ${stand_ins}/libraries/libkokkos${part}.a CONTENT "${script}")
endforeach()

cmake_path(APPEND includedir "$(cohort_prefix)" ${CMAKE_INSTALL_INCLUDEDIR})
cmake_path(APPEND libdir "$(cohort_prefix)" ${CMAKE_INSTALL_LIBDIR})
string(JOIN " " cflags ${kokkos_cflags} -I\${includedir} ${cflags} ${COHORT_NVCC_FLAGS})
string(REPLACE "\${includedir}" "${includedir}" cflags "${cflags}")
list(JOIN libs " " libs)
list(JOIN DEVICES " " devices)
string(TOUPPER ${COHORT_CHOSEN_SPACE} default_device)
configure_file(cmake/Makefile.kokkos.in ${stand_ins}/Makefile.kokkos @ONLY)

# An archive cannot see where it will be unpacked, so CPack leaves this component out.
configure_file(cmake/stand_in_prefix.cmake.in stand_in_prefix.cmake @ONLY)
install(SCRIPT ${CMAKE_CURRENT_BINARY_DIR}/stand_in_prefix.cmake COMPONENT kokkos_dir)
