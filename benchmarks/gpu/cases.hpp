// The sizes that library.cpp and by_hand.cu share. scripts/gpu-check pairs their cases by name.
#pragma once

namespace gpu_cases {

inline constexpr int small = 10'000;
inline constexpr int large = 1 << 27;
inline constexpr int side = 512;
inline constexpr int temporary = 1 << 17;
/// Launches between fences, so that a launch is timed rather than a fence.
inline constexpr int batch = 500;

}  // namespace gpu_cases
