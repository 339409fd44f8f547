# Compiles every C++ sample in the README and the manual. Each becomes the body of a function, after
# context.hpp, with any "..." left out.

# The samples' variables are globals here, which a GPU kernel cannot read.
if(COHORT_ENABLE_HIP)
  return()
endif()

file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
if(NOT COHORT_ENABLE_MPI)
  list(FILTER pages EXCLUDE REGEX "/mpi\\.md$")
endif()
if(COHORT_ENABLE_CUDA)
  list(FILTER pages INCLUDE REGEX "/gpus\\.md$")
else()
  list(FILTER pages EXCLUDE REGEX "/gpus\\.md$")
endif()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pages})

set(source "#include \"context.hpp\"\n")
set(count 0)
foreach(page IN LISTS pages)
  file(READ ${page} rest)
  while(rest MATCHES "```cpp\n([^`]*)```(.*)")
    set(sample "${CMAKE_MATCH_1}")
    set(rest "${CMAKE_MATCH_2}")
    string(REGEX REPLACE "#include[^\n]*| \\.\\.\\." "" sample "${sample}")
    math(EXPR count "${count} + 1")
    if(sample MATCHES "int main\\(")
      string(REPLACE "int main(" "void sample_${count}(" sample "${sample}")
      string(APPEND source "// ${page}\n${sample}")
    else()
      string(APPEND source "// ${page}\nvoid sample_${count}() {\n${sample}}\n")
    endif()
  endwhile()
endforeach()
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/samples.txt "${source}")
file(COPY_FILE ${CMAKE_CURRENT_BINARY_DIR}/samples.txt ${CMAKE_CURRENT_BINARY_DIR}/samples.cpp
     ONLY_IF_DIFFERENT)

add_library(doc_samples OBJECT ${CMAKE_CURRENT_BINARY_DIR}/samples.cpp)
target_link_libraries(doc_samples PRIVATE cohort::cohort)
target_include_directories(doc_samples PRIVATE .)
target_compile_options(doc_samples PRIVATE -O0 -w)
