# cohort-advise. The library takes the samples. Only the command reads them, and needs LLVM.

target_sources(cohort PRIVATE interop/advisor/recording.cpp interop/advisor/sampling.cpp)

option(COHORT_BUILD_ADVISOR "Build cohort-advise, if LLVM is installed" ${PROJECT_IS_TOP_LEVEL})
if(NOT COHORT_BUILD_ADVISOR)
  return()
endif()

# LLVM's CMake package would need the C language, and the headers of LLVM's own dependencies.
if(NOT CMAKE_CROSSCOMPILING)
  find_program(COHORT_LLVM_CONFIG llvm-config)
endif()
if(COHORT_LLVM_CONFIG)
  execute_process(COMMAND ${COHORT_LLVM_CONFIG} --version --includedir --link-shared --libfiles
                  OUTPUT_VARIABLE llvm OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  string(REPLACE "\n" ";" llvm "${llvm}")
  list(POP_FRONT llvm llvm_version llvm_headers llvm_library)
endif()
if(NOT EXISTS "${llvm_headers}/llvm-c/Disassembler.h" OR NOT EXISTS "${llvm_library}")
  message(STATUS "cohort-advise is left out: it needs LLVM's headers and shared library. Install them "
                 "(llvm-dev on Debian and Ubuntu), or set COHORT_LLVM_CONFIG to their llvm-config.")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS interop/advisor/command/*.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(cohort_advice STATIC ${sources})
target_include_directories(cohort_advice SYSTEM PRIVATE ${llvm_headers})
target_link_libraries(cohort_advice PUBLIC cohort PRIVATE ${llvm_library})

add_executable(cohort-advise interop/advisor/command/main.cpp)
target_link_libraries(cohort-advise PRIVATE cohort_advice)
set_target_properties(cohort-advise PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
set_target_properties(cohort-advise cohort_advice PROPERTIES COHORT_HOST_ONLY ON)
cohort_install(cohort-advise)
string(REGEX MATCH "^[0-9]+" llvm_major ${llvm_version})
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS libllvm${llvm_major})
