add_library(solver $<$<BOOL:ON>:kernels.cpp>)
target_link_libraries(solver PUBLIC dependencies)

# These kernels are nearly all Cohort's code, so none may spill or need a stack.
if(HIP IN_LIST spaces)
  target_compile_options(solver PRIVATE "SHELL:-Xarch_device -Wframe-larger-than=0")
else()
  target_compile_options(solver PRIVATE
    $<$<COMPILE_LANGUAGE:CUDA>:-Xptxas=-warn-spills,-warn-lmem-usage,-Werror>)
endif()
