if(NOT COHORT_ENABLE_MPI)
  return()
endif()

cohort_add_test(mpi_test mpi_test.cpp LAUNCHER ${COHORT_MPI_RUN} 4)
foreach(ranks 1 3)
  add_test(NAME mpi_test_on_${ranks} COMMAND ${COHORT_MPI_RUN} ${ranks} $<TARGET_FILE:mpi_test>)
  set_tests_properties(mpi_test_on_${ranks} PROPERTIES TIMEOUT 300)
endforeach()

# The example on the default space and on the emulator: all must end in the same line.
set(spaces DefaultExecutionSpace)
if(COHORT_ENABLE_EMULATOR)
  list(APPEND spaces Emulator)
endif()
foreach(space IN LISTS spaces)
  add_executable(mpi_heat_${space} ${PROJECT_SOURCE_DIR}/examples/heat_mpi.cpp)
  target_link_libraries(mpi_heat_${space} PRIVATE cohort::cohort)
  target_compile_definitions(mpi_heat_${space} PRIVATE HEAT_SPACE=cohort::${space})
  list(APPEND programs $<TARGET_FILE:mpi_heat_${space}>)
endforeach()
add_test(NAME mpi_heat_has_the_same_bits
         COMMAND ${CMAKE_COMMAND} "-DRUN=${COHORT_MPI_RUN}" "-DPROGRAMS=${programs}"
                 -P ${CMAKE_CURRENT_SOURCE_DIR}/same_bits.cmake)
set_tests_properties(mpi_heat_has_the_same_bits PROPERTIES TIMEOUT 300)
