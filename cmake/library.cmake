# The cohort library: the sources that every build has, and what its users are compiled with.

cohort_package_include(${CMAKE_CURRENT_LIST_DIR}/users.cmake)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS
     core/*.cpp memory_spaces/*.cpp exec_spaces/host/*.cpp exec_spaces/graph/*.cpp algorithms/*.cpp)
list(FILTER sources EXCLUDE REGEX "/memory_spaces/device/|/device_graph\\.cpp$")  # See device.cmake.
list(FILTER sources EXCLUDE REGEX "/core/numerics/elementary/")  # See math.cmake.
add_library(cohort ${sources})
add_library(cohort::cohort ALIAS cohort)
set_target_properties(cohort PROPERTIES
  POSITION_INDEPENDENT_CODE ON
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_compile_features(cohort PUBLIC cxx_std_20)
cohort_pkg_config(CFLAGS -std=c++20)

# Users' kernels share the runtime's state through its symbols, so those stay visible even inside a
# project that hides its own. This flag comes after any that the project adds.
target_compile_options(cohort PRIVATE
  $<IF:$<COMPILE_LANGUAGE:CUDA>,-Xcompiler=-fvisibility=default,-fvisibility=default>)

set(COHORT_INCLUDE_DIR ${PROJECT_BINARY_DIR}/include)
target_include_directories(cohort PUBLIC
  $<BUILD_INTERFACE:${COHORT_INCLUDE_DIR}> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)

include(${CMAKE_CURRENT_LIST_DIR}/vectorizer_flags.cmake)

target_compile_options(cohort PUBLIC ${COHORT_CPU_FLAGS})
cohort_pkg_config(CFLAGS ${COHORT_CPU_FLAGS})
