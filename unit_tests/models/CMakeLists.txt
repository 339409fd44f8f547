# Spin checks every interleaving of each protocol, and must find the fault in its broken variant.
find_program(COHORT_SPIN spin)
if(NOT COHORT_SPIN OR CMAKE_CROSSCOMPILING)
  message(STATUS "The protocol models are not checked: that needs Spin")
  return()
endif()

function(check_model model definition errors)
  string(MAKE_C_IDENTIFIER model_${model}_${definition} name)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${name})
  add_test(NAME ${name} WORKING_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${name}
           COMMAND ${COHORT_SPIN} -D${definition} -run -O0 ${CMAKE_CURRENT_SOURCE_DIR}/${model}.pml)
  set_tests_properties(${name} PROPERTIES PASS_REGULAR_EXPRESSION "errors: ${errors}"
                       FAIL_REGULAR_EXPRESSION "depth too small|out of memory")
endfunction()

check_model(signal WHOLE 0)
check_model(signal BROKEN 1)
check_model(exchange SIZE=3 0)
check_model(exchange SIZE=5 0)
check_model(exchange BROKEN 1)
check_model(replay WHOLE 0)
check_model(replay BROKEN 1)
