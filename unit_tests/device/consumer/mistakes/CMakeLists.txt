# Neither may compile. With warnings off, only an error can mention one of their "unmarked" names.
foreach(mistake functors helpers)
  add_library(${mistake} OBJECT EXCLUDE_FROM_ALL ${mistake}.cpp)
  target_link_libraries(${mistake} PRIVATE dependencies)
  target_compile_options(${mistake} PRIVATE -w $<$<CXX_COMPILER_ID:Clang>:-ferror-limit=0>)
endforeach()
