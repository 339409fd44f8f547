# What `cmake --install` puts in a prefix. No file names the prefix, so it can be moved.

include(CMakePackageConfigHelpers)

set(COHORT_PACKAGE_DIR ${CMAKE_INSTALL_LIBDIR}/cmake/cohort)

cohort_install(cohort)
list(TRANSFORM COHORT_LAYERS APPEND /*.hpp OUTPUT_VARIABLE patterns)
file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${patterns})
list(FILTER headers EXCLUDE REGEX "^interop/kokkos/include/")  # See interop/kokkos.
foreach(header IN LISTS headers)
  file(STRINGS ${header} is_private REGEX "For \\.cpp files only" LIMIT_COUNT 1)
  if(NOT is_private)
    cmake_path(GET header PARENT_PATH folder)
    install(FILES ${header} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/cohort/${folder})
  endif()
endforeach()
file(GLOB top_headers ${COHORT_INCLUDE_DIR}/cohort/*.hpp)
install(FILES ${top_headers} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/cohort)

get_property(package_code GLOBAL PROPERTY COHORT_PACKAGE_CODE)
get_property(package_files GLOBAL PROPERTY COHORT_PACKAGE_FILES)
set(staged ${PROJECT_BINARY_DIR}/package)
configure_file(cmake/cohortConfig.cmake.in ${staged}/cohortConfig.cmake @ONLY)
write_basic_package_version_file(${staged}/cohortConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${staged}/cohortConfig.cmake ${staged}/cohortConfigVersion.cmake ${package_files}
        DESTINATION ${COHORT_PACKAGE_DIR})
install(EXPORT cohort NAMESPACE cohort:: FILE cohortTargets.cmake DESTINATION ${COHORT_PACKAGE_DIR})

# cohort_install_pkg_config(name DESCRIPTION text [REQUIRES text] [CFLAGS flag...] [LIBS flag...])
function(cohort_install_pkg_config name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "DESCRIPTION;REQUIRES" "CFLAGS;LIBS")
  list(JOIN arg_CFLAGS " " cflags)
  list(JOIN arg_LIBS " " libs)
  file(RELATIVE_PATH to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
  string(REGEX REPLACE "/$" "" to_prefix ${to_prefix})
  cmake_path(APPEND libdir "\${prefix}" ${CMAKE_INSTALL_LIBDIR})
  cmake_path(APPEND includedir "\${prefix}" ${CMAKE_INSTALL_INCLUDEDIR})
  configure_file(${PROJECT_SOURCE_DIR}/cmake/package.pc.in ${staged}/${name}.pc @ONLY)
  install(FILES ${staged}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

get_property(cflags GLOBAL PROPERTY COHORT_PKG_CONFIG_CFLAGS)
get_property(libs GLOBAL PROPERTY COHORT_PKG_CONFIG_LIBS)
cohort_install_pkg_config(cohort DESCRIPTION ${PROJECT_DESCRIPTION}
                          CFLAGS -I\${includedir} ${cflags} LIBS -L\${libdir} -lcohort ${libs})
