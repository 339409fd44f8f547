// What the emulator is running. One of its threads runs at a time in the whole process.
#pragma once

namespace cohort::detail::vendor::emulator {

inline constexpr int device_count = 4;

/// The label of the kernel that this host thread is running, or null. Only such a thread may use
/// the rest of this file.
extern constinit thread_local const char* running_kernel;

extern int running_device;
/// Whether the kernel takes the branches for HIP, and not those for CUDA.
extern bool plays_amd;
/// Whether threads are switched at random.
extern bool is_seeded;

/// A variable of which each device has its own.
template <class T>
struct PerDevice {
  T values[device_count];

  operator T() const { return values[running_device]; }
};

}  // namespace cohort::detail::vendor::emulator
