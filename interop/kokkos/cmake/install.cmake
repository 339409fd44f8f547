# Installs the Kokkos package inside Cohort's own folders, so that it replaces no file of a real one.

include(CMakePackageConfigHelpers)

set(package_dir ${COHORT_PACKAGE_DIR}/kokkos)
configure_file(cmake/KokkosConfig.cmake.in package/KokkosConfig.cmake @ONLY)
write_basic_package_version_file(package/KokkosConfigVersion.cmake
                                 VERSION ${kokkos_version} COMPATIBILITY AnyNewerVersion)
install(DIRECTORY include/ ${generated_headers}/ DESTINATION ${header_dir})
install(DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/package/ DESTINATION ${package_dir})
install(FILES cmake/commands.cmake cmake/rename_in_users.cmake DESTINATION ${package_dir})
install(TARGETS ${kokkos_targets} EXPORT Kokkos)
install(EXPORT Kokkos NAMESPACE Kokkos:: FILE KokkosTargets.cmake DESTINATION ${package_dir})

# Two-line files lead find_package() there. It reads share/ after lib/, so a real Kokkos in the same
# prefix is still the one it finds.
set(search_dir share/cmake/Kokkos-cohort)
set(forwarders ${CMAKE_CURRENT_BINARY_DIR}/forwarders)
cmake_path(ABSOLUTE_PATH package_dir BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX} OUTPUT_VARIABLE absolute)
file(RELATIVE_PATH way ${CMAKE_INSTALL_PREFIX}/${search_dir} ${absolute})
foreach(file KokkosConfig.cmake KokkosConfigVersion.cmake)
  file(CONFIGURE OUTPUT ${forwarders}/${file} @ONLY CONTENT
       "# Cohort answers find_package(Kokkos).\ninclude(\"\${CMAKE_CURRENT_LIST_DIR}/${way}/${file}\")\n")
endforeach()
install(DIRECTORY ${forwarders}/ DESTINATION ${search_dir})

set(kokkos_cflags -I\${includedir}/cohort/kokkos -DKokkos=cohort ${cxx17_flags_${CMAKE_CXX_COMPILER_ID}})
cohort_install_pkg_config(cohort-kokkos DESCRIPTION "Kokkos's headers, provided by Cohort"
  REQUIRES "cohort = ${PROJECT_VERSION}" CFLAGS ${kokkos_cflags})
