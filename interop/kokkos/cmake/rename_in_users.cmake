# The macro `Kokkos` also renames a library's own names, such as `app::Kokkos`. So whatever links
# that library needs the macro too, even if the library links Kokkos privately. This file runs in
# Cohort's own build and in the installed package.

if(COMMAND _cohort_rename_in_users)
  return()
endif()

function(_cohort_rename_in_users)
  set(kokkos "(Kokkos::)?kokkos(core|containers|algorithms|simd)?|Kokkos::.*")
  _cohort_targets_linking("${kokkos}" "LINK_LIBRARIES;INTERFACE_LINK_LIBRARIES" users)
  foreach(target IN LISTS users)
    set_property(TARGET ${target} APPEND PROPERTY INTERFACE_COMPILE_DEFINITIONS Kokkos=cohort)
  endforeach()
endfunction()

cmake_language(DEFER DIRECTORY ${CMAKE_SOURCE_DIR} CALL _cohort_rename_in_users)
