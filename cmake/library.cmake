# The cohort library and its generated files.

# Headers are included as <cohort/core/...>, in the build tree as in an installed prefix.
set(COHORT_INCLUDE_DIR ${PROJECT_BINARY_DIR}/include)
file(MAKE_DIRECTORY ${COHORT_INCLUDE_DIR}/cohort)
foreach(layer core memory_spaces exec_spaces algorithms interop)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${layer} ${COHORT_INCLUDE_DIR}/cohort/${layer} SYMBOLIC)
endforeach()

set(COHORT_SPACE_INCLUDES "")
set(COHORT_SPACE_DECLARATIONS "")
set(COHORT_BACKEND_LIST "")
foreach(space IN LISTS COHORT_SPACES)
  string(TOLOWER ${space} file_name)
  string(APPEND COHORT_SPACE_INCLUDES "#include <cohort/exec_spaces/${file_name}.hpp>\n")
  string(APPEND COHORT_SPACE_DECLARATIONS "class ${space};\n")
  string(APPEND COHORT_BACKEND_LIST "&${space}::backend(), ")
endforeach()
configure_file(cmake/config.hpp.in ${COHORT_INCLUDE_DIR}/cohort/config.hpp)
configure_file(cmake/cohort.hpp.in ${COHORT_INCLUDE_DIR}/cohort/cohort.hpp)
configure_file(cmake/backends.cpp.in ${PROJECT_BINARY_DIR}/backends.cpp)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS
     core/*.cpp memory_spaces/*.cpp exec_spaces/host/*.cpp algorithms/*.cpp)
foreach(space IN LISTS COHORT_SPACES)
  string(TOLOWER ${space} file_name)
  list(APPEND sources exec_spaces/${file_name}.cpp)
endforeach()

add_library(cohort ${sources} ${PROJECT_BINARY_DIR}/backends.cpp)
add_library(cohort::cohort ALIAS cohort)
set_target_properties(cohort PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_features(cohort PUBLIC cxx_std_20)
target_include_directories(cohort PUBLIC $<BUILD_INTERFACE:${COHORT_INCLUDE_DIR}>)

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(hwloc REQUIRED IMPORTED_TARGET hwloc)
target_link_libraries(cohort PUBLIC Threads::Threads PRIVATE PkgConfig::hwloc)
if(COHORT_ENABLE_OPENMP)
  find_package(OpenMP REQUIRED COMPONENTS CXX)
  target_link_libraries(cohort PUBLIC OpenMP::OpenMP_CXX)
endif()
