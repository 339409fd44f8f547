# The CMake commands that Kokkos gives its users.

# kokkos_check([DEVICES name...] [OPTIONS name...] [TPLS name...] [ARCH name...] [RETURN_VALUE var])
# Stops, or sets `var` to FALSE, unless this build has everything that is named.
function(kokkos_check)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" RETURN_VALUE "DEVICES;OPTIONS;TPLS;ARCH")
  set(missing "")
  foreach(kind DEVICES OPTIONS TPLS ARCH)
    get_property(present GLOBAL PROPERTY COHORT_KOKKOS_${kind})
    string(TOUPPER "${arg_${kind}}" wanted)
    list(REMOVE_ITEM wanted ${present} "")
    list(APPEND missing ${wanted})
  endforeach()
  if(arg_RETURN_VALUE AND missing)
    set(${arg_RETURN_VALUE} FALSE PARENT_SCOPE)
  elseif(arg_RETURN_VALUE)
    set(${arg_RETURN_VALUE} TRUE PARENT_SCOPE)
  elseif(missing)
    list(JOIN missing ", " names)
    message(FATAL_ERROR "This project needs Kokkos with ${names}. Cohort, which provides Kokkos "
                        "here, was built without; rebuild it with the matching option.")
  endif()
endfunction()

# In Kokkos this marks what to compile for the device. Here that is whatever links Kokkos::kokkos.
function(kokkos_compilation)
endfunction()
