# One program for each *_bench.cpp. They use only Kokkos's names, so this folder also builds by
# itself against an installed Kokkos. Each *_peer.cpp does some of the same rows without either.
cmake_minimum_required(VERSION 3.22)
project(cohort_benchmarks LANGUAGES CXX)

if(PROJECT_IS_TOP_LEVEL)
  find_package(Kokkos REQUIRED)
endif()
find_package(benchmark REQUIRED)

add_library(bench_library INTERFACE)
target_compile_features(bench_library INTERFACE cxx_std_20)
if(BENCHMARK_HEADER STREQUAL "cohort")
  target_compile_definitions(bench_library INTERFACE BENCHMARK_NATIVE_HEADER)
  target_link_libraries(bench_library INTERFACE cohort::cohort benchmark::benchmark)
else()
  target_link_libraries(bench_library INTERFACE Kokkos::kokkos benchmark::benchmark)
endif()

add_library(bench_main OBJECT main.cpp)
target_link_libraries(bench_main PUBLIC bench_library)

file(GLOB sources CONFIGURE_DEPENDS *_bench.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  # One program starts the library itself.
  target_link_libraries(${name} PRIVATE
    $<IF:$<STREQUAL:${name},lifecycle_bench>,bench_library,bench_main>)
endforeach()

if(PROJECT_IS_TOP_LEVEL)
  return()
endif()

add_subdirectory(packs)
add_subdirectory(runtime)

function(add_peer name)
  add_executable(${name}_peer ${name}_peer.cpp)
  target_link_libraries(${name}_peer PRIVATE benchmark::benchmark_main ${ARGN})
  target_compile_features(${name}_peer PRIVATE cxx_std_20)
endfunction()

find_package(Threads REQUIRED)
add_peer(by_hand Threads::Threads)
find_package(OpenMP QUIET COMPONENTS CXX)
if(OpenMP_FOUND)
  add_peer(openmp OpenMP::OpenMP_CXX)
endif()
find_package(TBB QUIET)
if(TBB_FOUND)
  add_peer(onetbb TBB::tbb)
endif()
