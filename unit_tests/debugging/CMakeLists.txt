# What gdb shows of an optimised program with bounds checks, running and in a core file.
if(COHORT_ENABLE_CUDA OR COHORT_ENABLE_HIP OR CMAKE_CROSSCOMPILING OR NOT COHORT_ENABLE_KOKKOS
   OR CMAKE_CXX_FLAGS_TEST MATCHES "-fsanitize")
  return()
endif()

find_program(GDB gdb REQUIRED)
add_executable(debuggee debuggee.cpp)
target_link_libraries(debuggee PRIVATE Kokkos::kokkos)
target_compile_options(debuggee PRIVATE -O2 -g -DCOHORT_ENABLE_BOUNDS_CHECK)

function(add_gdb_test name)
  add_test(NAME debugging_${name}
           COMMAND ${GDB} -nx -batch ${ARGN} -x ${CMAKE_CURRENT_SOURCE_DIR}/session.py
                   $<TARGET_FILE:debuggee>)
  set_tests_properties(debugging_${name} PROPERTIES
    TIMEOUT 120 PASS_REGULAR_EXPRESSION "All checks passed" FAIL_REGULAR_EXPRESSION "Python Exception")
endfunction()

add_gdb_test(embedded_printers -iex "add-auto-load-safe-path ${PROJECT_BINARY_DIR}")
add_gdb_test(printers_from_file -iex "set auto-load python-scripts off"
             -iex "source ${PROJECT_BINARY_DIR}/gdb/printers.py")
