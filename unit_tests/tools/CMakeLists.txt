add_library(tools_library MODULE tool_library.cpp)
cohort_add_test(tools_test tools_test.cpp)
add_dependencies(tools_test tools_library)
target_compile_definitions(tools_test PRIVATE COHORT_TEST_TOOL="$<TARGET_FILE:tools_library>")

# A real JSON parser reads the trace that the suite leaves behind.
add_test(NAME tools_trace_is_json
         COMMAND ${CMAKE_COMMAND} -P ${CMAKE_CURRENT_SOURCE_DIR}/read_trace.cmake)
set_tests_properties(tools_test PROPERTIES FIXTURES_SETUP trace)
set_tests_properties(tools_trace_is_json PROPERTIES FIXTURES_REQUIRED trace)
