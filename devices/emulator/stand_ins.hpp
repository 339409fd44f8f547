// What the emulator puts in the place of a GPU compiler; core/macros.hpp states the contract. Its
// kernels are host code, so Cohort's branches for the host, CUDA and HIP are all compiled, and one
// is chosen as they run.
#pragma once

#include <cohort/devices/emulator/hooks.hpp>
#include <cohort/devices/emulator/intrinsics.hpp>

// NOLINTBEGIN(bugprone-branch-clone): two processors may well do the same
#define COHORT_HOST_OR_DEVICE(host, device)   \
  if (::cohort::detail::hooks::in_kernel()) { \
    COHORT_UNWRAP device                      \
  } else {                                    \
    COHORT_UNWRAP host                        \
  }
#define COHORT_HOST_CUDA_OR_HIP(host, cuda, hip)              \
  if (!::cohort::detail::hooks::in_kernel()) {                \
    COHORT_UNWRAP host                                        \
  } else if (::cohort::detail::vendor::emulator::plays_amd) { \
    COHORT_UNWRAP hip                                         \
  } else {                                                    \
    COHORT_UNWRAP cuda                                        \
  }
// NOLINTEND(bugprone-branch-clone)
#define COHORT_DEVICE_VARIABLE(Type) ::cohort::detail::vendor::emulator::PerDevice<Type>
#define COHORT_HOOK(...) __VA_ARGS__
