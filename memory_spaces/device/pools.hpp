// The pools of device, managed and pinned memory.
#pragma once

#include <cohort/devices/driver.hpp>
#include <cohort/memory_spaces/pool.hpp>

namespace cohort::detail::device {

/// Stands for whichever device is the default in the present run.
inline constexpr int the_default = -1;

/// Touches no device until the pool is used. Only Memory::device has a pool for each device.
Pool& pool(vendor::Memory kind, const char* space_name, int device);

inline Pool& device_pool(int device) { return pool(vendor::Memory::device, vendor::name, device); }

}  // namespace cohort::detail::device
