# Plain kernels against the same over packs, which Kokkos has no launch for. Run them by themselves.

add_executable(packs_kernels kernels.cpp)
target_include_directories(packs_kernels PRIVATE .. ../../examples)
target_link_libraries(packs_kernels PRIVATE bench_main)
