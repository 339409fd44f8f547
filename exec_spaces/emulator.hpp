#pragma once

#include <cohort/exec_spaces/device/space.hpp>
#include <cohort/memory_spaces/emulator_space.hpp>

namespace cohort {

struct EmulatorStream;

/// Runs GPU kernels on the CPU, and is as strict as a GPU about memory, fences and barriers.
class Emulator : public detail::device::SpaceBase<Emulator, EmulatorSpace, EmulatorStream*> {
 public:
  using SpaceBase::SpaceBase;

  static constexpr const char* name() { return "Emulator"; }

  // As Cuda has them, for programs that take the emulator for it.
  EmulatorStream* cuda_stream() const { return stream(); }
  int cuda_device() const { return device_id(); }
};

using SharedSpace = EmulatorManagedSpace;
using SharedHostPinnedSpace = EmulatorHostPinnedSpace;

}  // namespace cohort
