// Runs one kernel's grid on fibers.
// For .cpp files only.
#pragma once

#include <cohort/devices/kernel.hpp>

#include <cstdint>
#include <string>

namespace cohort::detail::vendor::emulator {

/// How many blocks are under way at once.
inline constexpr unsigned resident_block_count = 4;

/// All about a queued kernel but its argument.
struct KernelLaunch {
  const EntryPoint* entry;
  Shape shape;
  std::string label;
  int device;
  std::uint64_t stamp;  ///< The next_stamp() of when it was queued.

  // The settings of that time.
  unsigned warp_size;
  bool in_lockstep;
  unsigned seed;
};

/// Runs every thread of the grid to its end, on the calling thread. Throws what a thread threw, or
/// an error if threads wait for each other for ever. Grids run one at a time.
void run_grid(const KernelLaunch& launch, const void* kernel);

/// For code in a kernel.
const KernelLaunch& running_launch();

}  // namespace cohort::detail::vendor::emulator
