# A C++ project that says nothing of GPUs. It finds Cohort in one folder and uses it in others.
cmake_minimum_required(VERSION 3.22)
project(consumer CXX)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
add_compile_options(-Werror -Wall -Wextra -Wpedantic)

add_executable(app main.cpp)
add_subdirectory(dependencies)
add_subdirectory(solver)
add_subdirectory(mistakes)
set_target_properties(app PROPERTIES COHORT_ALLOW_HOST_CALLS ON)
target_link_libraries(app PRIVATE solver)
