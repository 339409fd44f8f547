// The sizes that library.cpp and by_hand.cu share. scripts/gpu-check pairs their cases by name.
#pragma once

namespace gpu_cases {

inline constexpr int small = 10'000;
#ifdef COHORT_ENABLE_EMULATOR  // A rehearsal of the script.
inline constexpr int large = 1 << 16;
inline constexpr int side = 40;
#else
inline constexpr int large = 1 << 27;
inline constexpr int side = 512;
#endif
inline constexpr int temporary = 1 << 17;
/// Launches between fences, so that a launch is timed rather than a fence.
inline constexpr int batch = 500;

}  // namespace gpu_cases
