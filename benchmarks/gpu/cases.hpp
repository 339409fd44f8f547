// The sizes that library.cpp and by_hand.cu share. scripts/gpu-check pairs their cases by name.
#pragma once

namespace gpu_cases {

inline constexpr int small = 10'000;
#ifdef COHORT_ENABLE_EMULATOR  // A rehearsal of the script.
inline constexpr int large = 1 << 16;
inline constexpr int side = 40;
inline constexpr int rows = 64;
inline constexpr int on_host = 1 << 16;
#else
inline constexpr int large = 1 << 27;
inline constexpr int side = 512;
inline constexpr int rows = 8192;  ///< And as many columns.
inline constexpr int on_host = 1 << 25;
#endif
inline constexpr int bins = 4096;
inline constexpr int bin_step = 1237;  ///< Odd, so that every bin gets the same count.
inline constexpr int keys = large / 16;
inline constexpr int components = 8;  ///< Of the array reduction.
inline constexpr int temporary = 1 << 17;
/// Launches between fences, so that a launch is timed rather than a fence.
inline constexpr int batch = 500;
inline constexpr int graph_nodes = 20;  ///< In a chain.

}  // namespace gpu_cases
