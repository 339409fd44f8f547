cmake_minimum_required(VERSION 3.22)
project(cohort VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Parallel loops for thread teams and GPUs")

include(cmake/options.cmake)
include(cmake/library.cmake)

if(COHORT_BUILD_TESTS)
  enable_testing()
  add_subdirectory(unit_tests)
endif()
