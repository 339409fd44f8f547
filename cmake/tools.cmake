# The built-in profile and trace, and the cohort-info program.

target_sources(cohort PRIVATE
  interop/profiler/format.cpp interop/profiler/profile.cpp interop/profiler/profiler.cpp
  interop/profiler/trace.cpp)

# NVTX is headers only, so the installed package needs nothing for it.
if(COHORT_ENABLE_CUDA)
  find_package(CUDAToolkit REQUIRED)
  set_source_files_properties(interop/profiler/profiler.cpp PROPERTIES
    COMPILE_DEFINITIONS COHORT_WITH_NVTX INCLUDE_DIRECTORIES "${CUDAToolkit_INCLUDE_DIRS}")
endif()

add_executable(cohort-info interop/info/main.cpp)
target_link_libraries(cohort-info PRIVATE cohort)
cohort_install(cohort-info)
