// The memory spaces of an NVIDIA GPU.
#pragma once

#include <cohort/memory_spaces/device/memory_space.hpp>

namespace cohort {

/// Device memory, which host code cannot reach.
class CudaSpace
    : public detail::device::MemorySpaceBase<CudaSpace, Cuda, detail::vendor::Memory::device> {
 public:
  using MemorySpaceBase::MemorySpaceBase;
  static constexpr const char* name() { return "Cuda"; }
};

/// Memory that moves to whichever side uses it.
class CudaUVMSpace
    : public detail::device::MemorySpaceBase<CudaUVMSpace, Cuda, detail::vendor::Memory::managed> {
 public:
  static constexpr const char* name() { return "CudaUVM"; }
};

/// Host memory that kernels can reach in place.
class CudaHostPinnedSpace : public detail::device::MemorySpaceBase<CudaHostPinnedSpace, Cuda,
                                                                   detail::vendor::Memory::pinned> {
 public:
  static constexpr const char* name() { return "CudaHostPinned"; }
};

}  // namespace cohort
