// The emulator's memory. Device memory is mapped without access rights, except while the emulator
// itself works on it, so a stray access faults as it would beside a GPU.
// For .cpp files only.
#pragma once

#include <cohort/devices/emulator/running.hpp>

#include <cstddef>

namespace cohort::detail::vendor::emulator {

inline constexpr int every_device = -1;

/// What memory holds before anything is written to it.
inline constexpr char garbage = '\xCD';

/// The device that the user's own allocator would be asked for.
extern constinit thread_local int current_device;

/// The size of each device's memory.
std::size_t capacity();

/// The device whose own memory holds `address`, or -1.
int device_at(void* address);

/// Opens the memory of `device` for one kernel or copy. There is one of these at a time: making a
/// second waits for the first to end.
class DeviceAccess {
 public:
  explicit DeviceAccess(int device);
  DeviceAccess(const DeviceAccess&) = delete;
  DeviceAccess& operator=(const DeviceAccess&) = delete;
  ~DeviceAccess();

 private:
  int device_;
};

}  // namespace cohort::detail::vendor::emulator
