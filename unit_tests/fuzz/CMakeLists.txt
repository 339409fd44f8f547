# With clang and its runtime libraries: build the target settings_fuzzer, then run
#   settings_fuzzer -dict=unit_tests/fuzz/settings.dict -max_total_time=60
# The parser is compiled again here, so that libFuzzer sees its branches.

if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  set(parser settings.cpp mpi_environment.cpp text.cpp)
  list(TRANSFORM parser PREPEND ${PROJECT_SOURCE_DIR}/core/runtime/)
  add_executable(settings_fuzzer EXCLUDE_FROM_ALL settings_fuzzer.cpp ${parser})
  target_link_libraries(settings_fuzzer PRIVATE cohort::cohort)
  target_compile_options(settings_fuzzer PRIVATE -fsanitize=fuzzer,address,undefined
                         -fno-sanitize-recover=all)
  target_link_options(settings_fuzzer PRIVATE -fsanitize=fuzzer,address,undefined)
endif()
