# The benchmarks of scripts/gpu-check: a project of its own, so that it builds on any installed
# package that provides Kokkos::kokkos.
cmake_minimum_required(VERSION 3.22)
project(gpu_benchmarks CXX)

option(BY_HAND "Also build the cases in plain CUDA and CUB" OFF)

find_package(Kokkos REQUIRED)
find_package(benchmark REQUIRED)

add_executable(library library.cpp)
target_link_libraries(library PRIVATE Kokkos::kokkos benchmark::benchmark)

if(BY_HAND)
  enable_language(CUDA)
  add_executable(by_hand by_hand.cu)
  target_link_libraries(by_hand PRIVATE benchmark::benchmark)
endif()
