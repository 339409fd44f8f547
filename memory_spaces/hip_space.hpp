// The memory spaces of an AMD GPU.
#pragma once

#include <cohort/memory_spaces/device/memory_space.hpp>

namespace cohort {

/// Device memory, which host code cannot reach.
class HIPSpace
    : public detail::device::MemorySpaceBase<HIPSpace, HIP, detail::vendor::Memory::device> {
 public:
  using MemorySpaceBase::MemorySpaceBase;
  static constexpr const char* name() { return "HIP"; }
};

/// Memory that moves to whichever side uses it.
class HIPManagedSpace : public detail::device::MemorySpaceBase<HIPManagedSpace, HIP,
                                                               detail::vendor::Memory::managed> {
 public:
  static constexpr const char* name() { return "HIPManaged"; }
};

/// Host memory that kernels can reach in place.
class HIPHostPinnedSpace : public detail::device::MemorySpaceBase<HIPHostPinnedSpace, HIP,
                                                                  detail::vendor::Memory::pinned> {
 public:
  static constexpr const char* name() { return "HIPHostPinned"; }
};

}  // namespace cohort
