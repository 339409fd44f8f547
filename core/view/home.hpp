// Which GPU holds a View, so that the work that Cohort does on it can run there.
#pragma once

#include <cohort/core/concepts.hpp>
#include <cohort/core/runtime/lifecycle.hpp>
#include <cohort/core/view/tracker.hpp>

namespace cohort::detail {

/// The GPU that `address` in `Memory` lies on, or any_gpu.
template <class Memory>
int gpu_at([[maybe_unused]] const volatile void* address) {
  if constexpr (!host_reaches<Memory>) {
    using Native = typename Memory::execution_space::memory_space;
    if constexpr (requires { Native::impl_gpu_at(nullptr); }) {
      return Native::impl_gpu_at(const_cast<const void*>(address));
    }
  }
  return any_gpu;
}

/// The GPU that `view` was allocated for or, if it wraps a pointer, lies on. Otherwise any_gpu.
template <class V>
int gpu_of(const V& view) {
  const int gpu = view.impl_track().gpu();
  return gpu != any_gpu ? gpu : detail::gpu_at<typename V::memory_space>(view.data());
}

/// Whether `space` runs its kernels on `gpu`.
template <class Space>
bool runs_on([[maybe_unused]] const Space& space, [[maybe_unused]] int gpu) {
  if constexpr (!Space::runs_on_host) {
    if (gpu != any_gpu) return space.device_id() == gpu;
  }
  return true;
}

/// The default instance, if that runs on `gpu`. Otherwise a new instance there. To keep the
/// program's order, this first waits for all earlier work, and the new instance waits for its own
/// when it is destroyed.
template <class Space>
Space instance_on([[maybe_unused]] int gpu) {
  if constexpr (!Space::runs_on_host) {
    if (gpu != any_gpu && gpu != cohort::device_id()) {
      wait_quietly();
      return Space::on_device(gpu);
    }
  }
  return Space();
}

/// The instance for work on `view`, when the program names none.
template <class V, class Space = typename V::execution_space>
Space home_instance(const V& view) {
  return detail::instance_on<Space>(Space::runs_on_host ? any_gpu : detail::gpu_of(view));
}

}  // namespace cohort::detail
