// The kernel half of the vendor table for CUDA and HIP. Include it through kernel.hpp.
// The emulator runs it too, so each intrinsic here needs a stand-in in emulator/kernel.hpp.
#pragma once

#if !defined(COHORT_ENABLE_EMULATOR)

// The kernels are host-device templates, so each function needs a host side, which never runs.
#if COHORT_DEVICE_PASS
#define COHORT_ON_GPU(...) __VA_ARGS__
#else
#define COHORT_ON_GPU(...) __builtin_trap()
#endif

#if defined(__HIP__)
#define COHORT_CUDA_OR_HIP(cuda, hip) COHORT_ON_GPU(COHORT_UNWRAP hip)
#define COHORT_KERNEL_ARGUMENT const
#define COHORT_NO_THREAD_BOUND max_threads_per_block
#else
#define COHORT_CUDA_OR_HIP(cuda, hip) COHORT_ON_GPU(COHORT_UNWRAP cuda)
// Without it, taking the functor's address copies the functor to each thread's stack.
#define COHORT_KERNEL_ARGUMENT const __grid_constant__
#define COHORT_NO_THREAD_BOUND 0
#endif

#endif

#if COHORT_DEVICE_PASS
#define COHORT_UNROLL_ON_DEVICE _Pragma("unroll")
#else
#define COHORT_UNROLL_ON_DEVICE
#endif

namespace cohort::detail::vendor {

// CUDA 12.1 raised the limit, but only CUDA 13 is sure of a driver that knows.
#if defined(__CUDACC__) && __CUDACC_VER_MAJOR__ >= 13
constexpr std::size_t max_argument_bytes = 32764;
#else
constexpr std::size_t max_argument_bytes = 4096;
#endif

#if defined(COHORT_ENABLE_CUDA)
constexpr bool assumes_largest_block = false;
#else
constexpr bool assumes_largest_block = true;
#endif

COHORT_FORCEINLINE_FUNCTION unsigned thread_index() { COHORT_ON_GPU(return threadIdx.x); }
COHORT_FORCEINLINE_FUNCTION unsigned block_size() { COHORT_ON_GPU(return blockDim.x); }
COHORT_FORCEINLINE_FUNCTION unsigned block_index() { COHORT_ON_GPU(return blockIdx.x); }
COHORT_FORCEINLINE_FUNCTION unsigned grid_size() { COHORT_ON_GPU(return gridDim.x); }

/// nvcc's warpSize is no compile-time constant, so loops over it would not unroll.
COHORT_FORCEINLINE_FUNCTION unsigned warp_size() {
  COHORT_CUDA_OR_HIP((return 32), (return warpSize));
}

#if !defined(COHORT_ENABLE_EMULATOR)
COHORT_FORCEINLINE_FUNCTION char* shared_memory() {
  COHORT_ON_GPU(extern __shared__ __attribute__((aligned(16))) char cohort_shared_bytes[];
                return cohort_shared_bytes);
}
#endif

/// HIP 5 declares __syncthreads for shared memory only, and teams also share global memory.
COHORT_FORCEINLINE_FUNCTION void block_barrier([[maybe_unused]] Purpose purpose) {
  COHORT_HOOK(emulator::will_meet(purpose));
  COHORT_CUDA_OR_HIP((__syncthreads()),
                     (__builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup"); __syncthreads();
                      __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup")));
}

COHORT_FORCEINLINE_FUNCTION unsigned mask_of(LaneGroup lanes) {
  return (~0U >> (32 - lanes.count)) << lanes.first;
}

/// A wavefront moves in lockstep, so only the compiler has to be held back.
COHORT_FORCEINLINE_FUNCTION void warp_barrier([[maybe_unused]] LaneGroup lanes) {
  COHORT_HOOK(emulator::will_meet(lanes));
  COHORT_CUDA_OR_HIP(
      (__syncwarp(mask_of(lanes))),
      (__builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront"); __builtin_amdgcn_wave_barrier();
       __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront")));
}

template <class Word>
COHORT_FORCEINLINE_FUNCTION Word shuffle_word([[maybe_unused]] Word word,
                                              [[maybe_unused]] unsigned from,
                                              [[maybe_unused]] LaneGroup lanes) {
  COHORT_HOOK(emulator::will_meet(lanes));
  COHORT_CUDA_OR_HIP((return __shfl_sync(mask_of(lanes), word, static_cast<int>(from))),
                     (return __shfl(word, static_cast<int>(from))));
}

COHORT_FORCEINLINE_FUNCTION void system_fence() { COHORT_ON_GPU(__threadfence_system()); }

COHORT_FORCEINLINE_FUNCTION void pause() {
  COHORT_CUDA_OR_HIP((__nanosleep(20)), (__builtin_amdgcn_s_sleep(1)));
}

#if defined(__CUDACC__) || defined(__HIP__)

/// A bound of 0 is none. HIP takes `min_blocks` for wavefronts on each SIMD unit, as in Kokkos.
template <class Kernel, unsigned max_threads, unsigned min_blocks>
__global__ void __launch_bounds__(max_threads == 0 ? COHORT_NO_THREAD_BOUND : max_threads,
                                  min_blocks) run_kernel(COHORT_KERNEL_ARGUMENT Kernel kernel) {
  kernel();
}

template <class Kernel, unsigned max_threads, unsigned min_blocks>
Entry entry_of() {
  return reinterpret_cast<Entry>(&run_kernel<Kernel, max_threads, min_blocks>);
}

#elif !defined(COHORT_ENABLE_EMULATOR)

template <class Kernel, unsigned max_threads, unsigned min_blocks>
Entry entry_of() {
  static_assert(sizeof(Kernel) == 0,
                "This file launches a GPU kernel but is not compiled as CUDA or HIP. With CUDA, "
                "call cohort_compile_for_device(<target>) in CMake.");
  return nullptr;
}

#endif

}  // namespace cohort::detail::vendor

#undef COHORT_ON_GPU
#undef COHORT_CUDA_OR_HIP
#undef COHORT_KERNEL_ARGUMENT
#undef COHORT_NO_THREAD_BOUND
