// The pools of device, managed and pinned memory.
#pragma once

#include <cohort/memory_spaces/pool.hpp>
#include <cohort/memory_spaces/vendor/driver.hpp>

#include <string>

namespace cohort::detail::device {

/// Stands for whichever device is the default in the present run.
inline constexpr int the_default = -1;

/// Touches no device until the pool is used. Only Memory::device has a pool for each device.
Pool& pool(vendor::Memory kind, const char* space_name, int device);

/// Returns the idle memory of `device` to the driver.
void trim_device_pool(int device);

/// The label of the allocation on `device` that holds `address`, for an error message.
std::string label_at(int device, const void* address);

}  // namespace cohort::detail::device
