# HIP programs are compiled by hipcc, which takes every .cpp file for HIP source.

include(CheckCXXSourceCompiles)
check_cxx_source_compiles("
  #ifndef __HIP__
  #error
  #endif
  int main() {}" COHORT_CXX_COMPILES_HIP)
if(NOT COHORT_CXX_COMPILES_HIP)
  message(FATAL_ERROR "Cohort's HIP space needs hipcc, but the C++ compiler is ${CMAKE_CXX_COMPILER}. "
                      "Configure a fresh build directory with -DCMAKE_CXX_COMPILER=hipcc.")
endif()
