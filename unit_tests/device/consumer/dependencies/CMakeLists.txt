find_package(cohort REQUIRED)
set(spaces ${cohort_SPACES} PARENT_SCOPE)
add_library(dependencies INTERFACE)
target_link_libraries(dependencies INTERFACE cohort::cohort)
