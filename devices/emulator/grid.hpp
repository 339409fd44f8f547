// Runs one kernel's grid on fibers.
#pragma once

#include <cohort/devices/kernel.hpp>

#include <string>

namespace cohort::detail::vendor::emulator {

/// How many blocks are under way at once.
inline constexpr unsigned resident_block_count = 4;

/// Runs every thread of the grid to its end, on the calling thread. Throws what a thread threw, or
/// an error if the threads of a block wait for each other for ever. Grids run one at a time.
void run_grid(const EntryPoint& entry, const void* kernel, Shape shape, unsigned warp_size,
              const std::string& label);

}  // namespace cohort::detail::vendor::emulator
