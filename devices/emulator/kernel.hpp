// The emulator's part of the kernel half of the vendor table: how a kernel starts, and stand-ins
// for the intrinsics on which gpu_kernel.hpp builds the rest. Include it through ../kernel.hpp.
#pragma once

// Only kernels call the table, so there is no host side to tell apart.
#define COHORT_ON_GPU(...) __VA_ARGS__
#define COHORT_CUDA_OR_HIP(cuda, hip) \
  if (emulator::plays_amd) {          \
    COHORT_UNWRAP hip;                \
  } else {                            \
    COHORT_UNWRAP cuda;               \
  }                                   \
  static_cast<void>(0)

namespace cohort::detail::vendor {
namespace emulator {

/// Where the running fiber is. One fiber runs at a time in the whole process.
struct Position {
  unsigned thread;
  unsigned block_size;
  unsigned block;
  unsigned grid_size;
  unsigned warp_size;
  char* shared_memory;
};
extern Position position;

struct Coordinate {
  const unsigned& x;
};

struct EntryPoint {
  void (*run)(const void* kernel);
  unsigned max_threads;
};

// What the intrinsics do not say: the purpose of the running thread's next barrier, and the lanes
// that take part in its next shuffle.
void will_meet(Purpose purpose);
void will_meet(LaneGroup lanes);

void barrier();
void pause();
unsigned long long exchange(unsigned long long word, int from);
/// Throws unless `mask` has exactly the lanes that will meet.
void check_mask(unsigned mask);

}  // namespace emulator

inline char* shared_memory() { return emulator::position.shared_memory; }

template <class Kernel, unsigned max_threads, unsigned min_blocks>
Entry entry_of() {
  static constexpr emulator::EntryPoint entry{
      [](const void* kernel) { (*static_cast<const Kernel*>(kernel))(); },
      max_threads != 0 && max_threads < max_threads_per_block ? max_threads
                                                              : max_threads_per_block};
  return &entry;
}

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)

// Both vendors

inline constexpr emulator::Coordinate threadIdx{emulator::position.thread};
inline constexpr emulator::Coordinate blockDim{emulator::position.block_size};
inline constexpr emulator::Coordinate blockIdx{emulator::position.block};
inline constexpr emulator::Coordinate gridDim{emulator::position.grid_size};

inline void __syncthreads() { emulator::barrier(); }
inline void __threadfence_system() { __threadfence(); }

// CUDA

template <class Word>
Word __shfl_sync(unsigned mask, Word word, int from) {
  emulator::check_mask(mask);
  return static_cast<Word>(emulator::exchange(word, from));
}
inline void __syncwarp(unsigned mask) { __shfl_sync(mask, 0U, static_cast<int>(emulator::lane())); }
inline void __nanosleep(unsigned /*nanoseconds*/) { emulator::pause(); }

// HIP

inline constexpr const unsigned& warpSize = emulator::position.warp_size;

template <class Word>
Word __shfl(Word word, int from) {
  return static_cast<Word>(emulator::exchange(word, from));
}
inline void __builtin_amdgcn_wave_barrier() { __shfl(0U, static_cast<int>(emulator::lane())); }
inline void __builtin_amdgcn_s_sleep(int /*cycles*/) { emulator::pause(); }

// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

}  // namespace cohort::detail::vendor
