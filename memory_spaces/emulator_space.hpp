// The memory spaces of the emulator.
#pragma once

#include <cohort/memory_spaces/device/memory_space.hpp>

namespace cohort {

/// Device memory, which host code cannot reach.
class EmulatorSpace : public detail::device::MemorySpaceBase<EmulatorSpace, Emulator,
                                                             detail::vendor::Memory::device> {
 public:
  using MemorySpaceBase::MemorySpaceBase;
  static constexpr const char* name() { return "Emulator"; }
};

/// Memory that moves to whichever side uses it.
class EmulatorManagedSpace
    : public detail::device::MemorySpaceBase<EmulatorManagedSpace, Emulator,
                                             detail::vendor::Memory::managed> {
 public:
  static constexpr const char* name() { return "EmulatorManaged"; }
};

/// Host memory that kernels can reach in place.
class EmulatorHostPinnedSpace
    : public detail::device::MemorySpaceBase<EmulatorHostPinnedSpace, Emulator,
                                             detail::vendor::Memory::pinned> {
 public:
  static constexpr const char* name() { return "EmulatorHostPinned"; }
};

}  // namespace cohort
