# One program for each source file. With the tests on, each also runs as a test.

set(examples heat coupled_solvers shock_tube)
if(COHORT_ENABLE_MPI)
  list(APPEND examples heat_mpi)
endif()
foreach(name IN LISTS examples)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE cohort::cohort)
endforeach()

if(COHORT_BUILD_TESTS)
  add_test(NAME example_heat COMMAND heat 20)
  add_test(NAME example_coupled_solvers COMMAND coupled_solvers)
  add_test(NAME example_shock_tube COMMAND shock_tube 200)
endif()
