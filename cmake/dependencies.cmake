# How a part of Cohort declares what it needs, so that the installed package needs it too.

# Adds CMake code to the installed package. It runs before the targets are defined.
function(cohort_package_code code)
  set_property(GLOBAL APPEND_STRING PROPERTY COHORT_PACKAGE_CODE "${code}\n")
endfunction()

# Includes the CMake file `path` here and, before the targets are defined, in the installed package.
macro(cohort_package_include path)
  include(${path})
  cmake_path(SET _cohort_module ${path})
  cmake_path(GET _cohort_module FILENAME _cohort_module)
  set_property(GLOBAL APPEND PROPERTY COHORT_PACKAGE_FILES ${path})
  cohort_package_code("include(\"\${CMAKE_CURRENT_LIST_DIR}/${_cohort_module}\")")
endmacro()

# find_package(... REQUIRED), repeated by the installed package.
macro(cohort_find_package)
  find_package(${ARGV} REQUIRED)
  string(JOIN " " _cohort_arguments ${ARGV})
  cohort_package_code("find_dependency(${_cohort_arguments})")
endmacro()

# Adds flags to cohort.pc: cohort_pkg_config([CFLAGS flag...] [LIBS flag...]).
function(cohort_pkg_config)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "" "CFLAGS;LIBS")
  set_property(GLOBAL APPEND PROPERTY COHORT_PKG_CONFIG_CFLAGS ${arg_CFLAGS})
  set_property(GLOBAL APPEND PROPERTY COHORT_PKG_CONFIG_LIBS ${arg_LIBS})
endfunction()

# Links a library that only Cohort's .cpp files use:
#   cohort_link_private(hwloc HEADER hwloc.h DEBIAN libhwloc-dev)
# Name a library before those it depends on. Tests may link it as cohort::<library>.
function(cohort_link_private library)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "HEADER;DEBIAN" "")
  set(file COHORT_${library}_LIBRARY)
  set(headers COHORT_${library}_INCLUDE_DIR)
  find_library(${file} ${library})
  find_path(${headers} ${arg_HEADER})
  if(NOT ${file} OR NOT ${headers})
    message(FATAL_ERROR "Cohort needs the library ${library} and its header ${arg_HEADER}. Install "
                        "them (${arg_DEBIAN} on Debian and Ubuntu) or add their prefix to CMAKE_PREFIX_PATH.")
  endif()
  add_library(cohort::${library} UNKNOWN IMPORTED)
  set_target_properties(cohort::${library} PROPERTIES
                        IMPORTED_LOCATION ${${file}} INTERFACE_INCLUDE_DIRECTORIES ${${headers}})
  target_link_libraries(cohort PRIVATE cohort::${library})
  set_property(GLOBAL APPEND PROPERTY COHORT_DEBIAN_PACKAGES ${arg_DEBIAN})

  if(NOT BUILD_SHARED_LIBS)
    cmake_path(GET ${file} PARENT_PATH folder)
    cohort_package_code("_cohort_import_library(${library} \"${folder}\" ${arg_DEBIAN})")
    if(NOT folder IN_LIST CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES)
      cohort_pkg_config(LIBS -L${folder})
    endif()
    cohort_pkg_config(LIBS -l${library})
  endif()
endfunction()

# Installs a further library or program. A library joins the package as cohort::<EXPORT_NAME>.
# The target cohort_installed builds all of them.
add_custom_target(cohort_installed)
function(cohort_install target)
  add_dependencies(cohort_installed ${target})
  get_target_property(type ${target} TYPE)
  if(type MATCHES "^(EXECUTABLE|MODULE_LIBRARY)$")
    file(RELATIVE_PATH to_libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
    set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH "$ORIGIN/${to_libraries}")
    install(TARGETS ${target})
  else()
    install(TARGETS ${target} EXPORT cohort)
  endif()
endfunction()
