# The compiler's first error for each mistake must say what to fix.
if(COHORT_ENABLE_CUDA OR COHORT_ENABLE_HIP)
  return()
endif()

add_library(misuse OBJECT misuse.cpp)
target_link_libraries(misuse PRIVATE cohort::cohort)

function(expect_first_error mistake advice)
  add_test(NAME misuse_${mistake}
           COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only -Wfatal-errors -D${mistake}
                   -I${COHORT_INCLUDE_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/misuse.cpp)
  set_tests_properties(misuse_${mistake} PROPERTIES PASS_REGULAR_EXPRESSION "error: [^\n]*(${advice})")
endfunction()

expect_first_error(WRONG_SIGNATURE "one index for each dimension")
expect_first_error(WRONG_INDICES "as many indices as its rank")
expect_first_error(WRITE_TO_CONST "read-only|const value")
expect_first_error(COPY_TO_CONST "drop the const")
expect_first_error(UNLIKE_RANKS "Views of the same rank")
expect_first_error(NINE_INDICES "at most 8 indices")
expect_first_error(DERIVED_LAYOUT "needs a member template mapping")
if(COHORT_ENABLE_MDSPAN)
  expect_first_error(BYPASSED_LAYOUT "and no accessor")
endif()
expect_first_error(NO_IDENTITY "Specialise reduction_identity")
expect_first_error(PACK_IN_IF "write condition")
expect_first_error(PACK_SIGNATURE "a reference to a pack for each result")
