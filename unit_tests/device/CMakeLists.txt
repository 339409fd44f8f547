# What only a device space does. The suites of the other folders run on it too.

if(NOT COHORT_DEVICE_SPACE)
  return()
endif()

cohort_add_test(device_kernels_test kernels_test.cpp LABELS device)
cohort_add_test(device_instances_test instances_test.cpp LABELS device)
cohort_add_test(device_instructions_test instructions_test.cpp another_file.cpp LABELS device)
if(COHORT_ENABLE_EMULATOR)
  cohort_add_test(device_schedules_test schedules_test.cpp LABELS device)
  cohort_add_test(device_emulator_test emulator_test.cpp LABELS device)
  cohort_add_test(device_memory_test memory_test.cpp LABELS device)
  cohort_add_test(device_faults_test faults_test.cpp LABELS device)
else()
  cohort_add_test(device_absent_test absent_test.cpp LABELS device)
  set_tests_properties(device_absent_test PROPERTIES
                       ENVIRONMENT "CUDA_VISIBLE_DEVICES=-1;HIP_VISIBLE_DEVICES=-1")
  if(NOT BUILD_SHARED_LIBS)
    cohort_add_test(device_driver_test driver_test.cpp LABELS device)
    set_target_properties(device_driver_test PROPERTIES COHORT_HOST_ONLY ON)
    string(TOLOWER ${COHORT_DEVICE_SPACE} prefix)
    foreach(call GetDevice SetDevice GetLastError PeekAtLastError DeviceSynchronize StreamSynchronize
                 StreamQuery LaunchKernel)
      target_link_options(device_driver_test PRIVATE LINKER:--wrap=${prefix}${call})
    endforeach()
  endif()
endif()
