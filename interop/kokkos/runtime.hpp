// What a Kokkos program can ask about this build and this run.
#pragma once

#define KOKKOS_HAS_SHARED_SPACE
#define KOKKOS_HAS_SHARED_HOST_PINNED_SPACE

namespace cohort {

/// Every build has both: without a device they are HostSpace.
inline constexpr bool has_shared_space = true;
inline constexpr bool has_shared_host_pinned_space = true;

/// The GPUs that Cohort may choose from, or -1 in a build for hosts only. It works outside a run.
[[nodiscard]] int num_devices() noexcept;

/// False under the setting `disable_warnings`.
bool show_warnings() noexcept;

/// The setting `tune_internals`, which has no other effect.
bool tune_internals() noexcept;

}  // namespace cohort
