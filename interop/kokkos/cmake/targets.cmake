# Kokkos::kokkos and its parts.

set(header_dir ${CMAKE_INSTALL_INCLUDEDIR}/cohort/kokkos)
set(build_headers ${CMAKE_CURRENT_SOURCE_DIR}/include ${generated_headers})

# Cohort raises a program to C++20, so it must not warn of what only C++20 deprecates. The last flag
# for g++ lets tools that are built on clang read the others.
set(cxx17_flags_GNU -Wno-volatile -Wno-deprecated -Wno-comma-subscript -Wno-array-compare
    -Wno-deprecated-enum-enum-conversion -Wno-deprecated-enum-float-conversion
    -Wno-unknown-warning-option)
set(cxx17_flags_Clang -Wno-deprecated-volatile -Wno-deprecated-this-capture
    -Wno-deprecated-comma-subscript -Wno-deprecated-array-compare
    -Wno-deprecated-enum-enum-conversion -Wno-deprecated-enum-float-conversion
    -Wno-deprecated-anon-enum-enum-conversion -Wno-ambiguous-reversed-operator -U__DEPRECATED)
set(is_raised "$<NOT:$<IN_LIST:$<TARGET_PROPERTY:CXX_STANDARD>,20;23;26>>")
set(cxx17_options "")
foreach(compiler GNU Clang)
  set(flags ${cxx17_flags_${compiler}})
  list(APPEND cxx17_options "$<$<AND:$<COMPILE_LANG_AND_ID:CXX,${compiler}>,${is_raised}>:${flags}>")
  if(COHORT_ENABLE_CUDA)
    list(TRANSFORM flags PREPEND -Xcompiler=)
    set(is_host_compiler "$<COMPILE_LANGUAGE:CUDA>,$<CXX_COMPILER_ID:${compiler}>")
    list(APPEND cxx17_options "$<$<AND:${is_host_compiler},${is_raised}>:${flags}>")
  endif()
endforeach()

# Projects read these properties straight from any of the targets, so each has them all, and does
# not only inherit them. The macro is on the command line for `namespace Kokkos` before any include.
set(kokkos_targets kokkos kokkoscore kokkoscontainers kokkosalgorithms kokkossimd all_libs)
foreach(target IN LISTS kokkos_targets)
  add_library(${target} INTERFACE)
  add_library(Kokkos::${target} ALIAS ${target})
  target_link_libraries(${target} INTERFACE cohort::cohort)
  foreach(property INCLUDE_DIRECTORIES COMPILE_OPTIONS COMPILE_FEATURES)
    get_property(value TARGET cohort PROPERTY INTERFACE_${property})
    set_property(TARGET ${target} PROPERTY INTERFACE_${property} "${value}")
  endforeach()
  target_include_directories(${target} BEFORE INTERFACE
    "$<BUILD_INTERFACE:${build_headers}>" $<INSTALL_INTERFACE:${header_dir}>)
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_COMPILE_OPTIONS "${cxx17_options}")
  target_compile_definitions(${target} INTERFACE Kokkos=cohort)
endforeach()
