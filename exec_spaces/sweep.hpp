// Several launches as one pass through memory.
#pragma once

#include <cohort/core/concepts.hpp>
#include <cohort/core/runtime/thread_state.hpp>
#include <cohort/exec_spaces/host/handle.hpp>

#include <concepts>
#include <cstdint>
#include <functional>

namespace cohort {
namespace detail {

void check_sweep(std::int64_t reach);

namespace host {
void sweep(const Handle& space, std::int64_t reach, const std::function<void()>& launches);
}  // namespace host
}  // namespace detail

/// Calls `launches`, and runs the kernels, fills and copies that it sends to `space` as one skewed
/// pass over cache-sized blocks. They are complete on return, with the bits of separate launches.
///
/// `reach` is the caller's promise: two points of different kernels touch the same element, with
/// one of them writing it, only if their slowest indices differ by `reach` or less. Whatever must
/// wait, such as a fence, a scalar result or a scan, first runs what has been recorded. On a device
/// a sweep is its launches in order.
template <ExecutionSpace Space, std::invocable Launches>
void sweep(const Space& space, std::int64_t reach, Launches&& launches) {
  detail::check_sweep(reach);
  if constexpr (Space::runs_on_host) {
    detail::host::sweep(space, reach, std::ref(launches));
  } else {
    launches();
  }
  // An enclosing capture or sweep decides when they run.
  if (detail::recorder == nullptr) space.fence("cohort::sweep");
}

}  // namespace cohort
