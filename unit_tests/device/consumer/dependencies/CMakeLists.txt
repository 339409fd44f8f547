find_package(cohort REQUIRED)
add_library(dependencies INTERFACE)
target_link_libraries(dependencies INTERFACE cohort::cohort)
