if(NOT TARGET cohort-advise)
  return()
endif()

cohort_add_test(advisor_instructions_test instructions_test.cpp LIBRARIES cohort_advice)

# The kernels are built as users build them. A sanitizer would keep them scalar, as would a GPU's
# compiler.
string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)
if(NOT COHORT_ENABLE_VECTOR_MATH OR CMAKE_CROSSCOMPILING OR COHORT_ENABLE_CUDA OR COHORT_ENABLE_HIP
   OR NOT (COHORT_ENABLE_OPENMP OR COHORT_ENABLE_THREADS) OR COHORT_ENABLE_BOUNDS_CHECK
   OR "${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${build_type}}" MATCHES "-fsanitize")
  return()
endif()

# add_kernels(name flag...)
function(add_kernels name)
  add_library(${name} OBJECT kernels.cpp)
  target_link_libraries(${name} PUBLIC cohort::cohort)
  target_compile_options(${name} PRIVATE ${ARGN})
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON)
endfunction()
add_kernels(advisor_kernels -O3 -march=native -DALL_KERNELS)
add_kernels(advisor_unoptimised_kernels -O0)
add_kernels(advisor_baseline_kernels -O2)
set_target_properties(advisor_unoptimised_kernels advisor_baseline_kernels
                      PROPERTIES EXPORT_COMPILE_COMMANDS OFF)  # One reading by clang-tidy is enough.

add_library(advisor_steps OBJECT program.cpp)
# add_program(name kernels link_flag...)
function(add_program name kernels)
  add_executable(advisor_${name})
  target_link_libraries(advisor_${name} PRIVATE advisor_steps ${kernels})
  target_link_options(advisor_${name} PRIVATE ${ARGN})
endfunction()
add_program(planted advisor_kernels)
add_program(stripped advisor_kernels -s -no-pie)
add_program(unoptimised advisor_unoptimised_kernels)
add_program(baseline advisor_baseline_kernels)

add_library(advisor_plugin MODULE)
target_link_libraries(advisor_plugin PRIVATE advisor_kernels)
target_link_options(advisor_plugin PRIVATE -s)
add_executable(advisor_loader program.cpp)
target_compile_definitions(advisor_loader PRIVATE PLUGIN="$<TARGET_FILE:advisor_plugin>")
target_link_libraries(advisor_loader PRIVATE ${CMAKE_DL_LIBS})

find_package(Python3 REQUIRED)
add_test(NAME advisor_command COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/command_test.py)
string(JOIN " " mpirun ${COHORT_MPI_RUN})
set_tests_properties(advisor_command PROPERTIES TIMEOUT 300
                     ENVIRONMENT "ADVISE=$<TARGET_FILE:cohort-advise>;MPIRUN=${mpirun}")
