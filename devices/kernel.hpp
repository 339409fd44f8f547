// The kernel half of the vendor table. Grids and blocks have one dimension, and a block is cut
// into warps in thread order, so that only its last warp may be partial. Every table defines:
//
//   thread_index() block_size() block_index() grid_size() warp_size()
//   shared_memory()                the block's Shape::shared_bytes, aligned to 16
//   block_barrier(purpose)         also orders the block's memory accesses
//   warp_barrier(lanes)            the same among `lanes`
//   shuffle_word(word, from, lanes)  the `word` of lane `from`; it orders no memory access
//   system_fence()                 earlier writes reach the host before later ones
//   pause()                        belongs in every loop that waits for another block
//   entry_of<Kernel, max_threads, min_blocks>()   runs `kernel()` on every thread; 0 is no bound
//   assumes_largest_block          whether no bound still limits registers, as one of 1024 would
//   max_argument_bytes             the largest Kernel that can be launched
//   COHORT_UNROLL_ON_DEVICE, COHORT_KEEP_LOOP_ON_DEVICE   pragmas for the loop that follows
#pragma once

#include <cohort/core/macros.hpp>
#include <cohort/devices/driver.hpp>

namespace cohort::detail::vendor {

/// Neighbouring lanes of one warp. All of them make the same call, and each names them all.
struct LaneGroup {
  unsigned first;
  unsigned count;
};

/// The emulator refuses to pair barriers of different purposes. A GPU does not look.
enum class Purpose { user, collective, end_of_team };

}  // namespace cohort::detail::vendor

#if defined(COHORT_ENABLE_EMULATOR)
#include <cohort/devices/emulator/kernel.hpp>
#endif
#include <cohort/devices/gpu_kernel.hpp>
