# One program for each *_test.cpp, named after its path: core/view_test.cpp is core_view_test.
# A folder with a CMakeLists.txt of its own declares its tests itself.

find_package(GTest REQUIRED)

add_library(cohort_test_main STATIC support/main.cpp)
target_link_libraries(cohort_test_main PUBLIC cohort::cohort GTest::gtest GTest::gmock)
target_include_directories(cohort_test_main PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})

# cohort_add_test(name source... [LABELS label...] [LIBRARIES library...] [LAUNCHER word...])
# scripts/test repeats the tests labelled `host` at several thread counts.
function(cohort_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "LABELS;LIBRARIES;LAUNCHER")
  add_executable(${name} ${arg_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PRIVATE cohort_test_main ${arg_LIBRARIES})
  add_test(NAME ${name} COMMAND ${arg_LAUNCHER} $<TARGET_FILE:${name}>)
  set_tests_properties(${name} PROPERTIES LABELS "${arg_LABELS}" TIMEOUT 300 SKIP_RETURN_CODE 77)
endfunction()

file(GLOB_RECURSE test_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.cpp)
file(GLOB own_lists CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
foreach(own_list IN LISTS own_lists)
  cmake_path(GET own_list PARENT_PATH folder)
  list(FILTER test_files EXCLUDE REGEX "^${folder}/")
  add_subdirectory(${folder})
endforeach()

foreach(file IN LISTS test_files)
  string(REGEX REPLACE "\\.cpp$" "" name ${file})
  string(REPLACE "/" "_" name ${name})
  cohort_add_test(${name} ${file} LABELS host)
endforeach()

# OpenMP may grant fewer threads than a launch asks for.
if(COHORT_ENABLE_OPENMP)
  foreach(suite core_reduce_test core_team_test host_same_bits_test)
    foreach(setting OMP_THREAD_LIMIT=3 OMP_DYNAMIC=true OMP_PROC_BIND=spread)
      string(REGEX REPLACE "=.*" "" variable ${setting})
      add_test(NAME ${suite}_${variable} COMMAND ${suite} --gtest_filter=-LargeRange.*)
      set_tests_properties(${suite}_${variable} PROPERTIES TIMEOUT 300 SKIP_RETURN_CODE 77
                           ENVIRONMENT "COHORT_NUM_THREADS=7;COHORT_INLINE=off;${setting}")
    endforeach()
  endforeach()
endif()
