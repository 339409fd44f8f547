# One program for each *_test.cpp, named after its path: core/view_test.cpp is core_view_test.

find_package(GTest REQUIRED)

add_library(cohort_test_main STATIC support/main.cpp)
target_link_libraries(cohort_test_main PUBLIC cohort::cohort GTest::gtest GTest::gmock)
target_include_directories(cohort_test_main PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})

file(GLOB_RECURSE test_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.cpp)
foreach(file IN LISTS test_files)
  string(REGEX REPLACE "\\.cpp$" "" name ${file})
  string(REPLACE "/" "_" name ${name})
  add_executable(${name} ${file})
  target_link_libraries(${name} PRIVATE cohort_test_main)
  add_test(NAME ${name} COMMAND ${name})
endforeach()
