// The kernel half of the emulator's vendor table. Include it through ../kernel.hpp.
#pragma once

#define COHORT_UNROLL_ON_DEVICE
#define COHORT_KEEP_LOOP_ON_DEVICE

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

struct EntryPoint {
  void (*run)(const void* kernel);
  unsigned max_threads;
};

unsigned long long exchange(unsigned long long word, unsigned from, Lanes lanes);

}  // namespace emulator

inline constexpr std::size_t max_argument_bytes = 4096;

inline unsigned thread_index() { return emulator::position.thread; }
inline unsigned block_size() { return emulator::position.block_size; }
inline unsigned block_index() { return emulator::position.block; }
inline unsigned grid_size() { return emulator::position.grid_size; }
inline unsigned warp_size() { return emulator::position.warp_size; }
inline char* shared_memory() { return emulator::position.shared_memory; }

void block_barrier(Purpose purpose);
void pause();

template <class Word>
Word shuffle_word(Word word, unsigned from, Lanes lanes) {
  return static_cast<Word>(emulator::exchange(word, from, lanes));
}

inline void warp_barrier(Lanes lanes) { emulator::exchange(0, lanes.first, lanes); }

inline void system_fence() { emulator::before_atomic(); }

template <class Kernel, unsigned max_threads, unsigned min_blocks>
Entry entry_of() {
  static constexpr emulator::EntryPoint entry{
      [](const void* kernel) { (*static_cast<const Kernel*>(kernel))(); },
      max_threads != 0 && max_threads < max_threads_per_block ? max_threads
                                                              : max_threads_per_block};
  return &entry;
}

}  // namespace cohort::detail::vendor
