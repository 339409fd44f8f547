#pragma once

#include <cohort/core/runtime/backend.hpp>
#include <cohort/exec_spaces/host/space.hpp>

namespace cohort {

/// Runs kernels on OpenMP's threads, which it shares with the program's own parallel regions.
class OpenMP : public detail::host::Space<OpenMP, detail::host::Kind::openmp> {
 public:
  using Space::Space;
  OpenMP() = default;

  /// A new instance with `threads` threads, or with as many as the default one if that is fewer.
  /// Launches are done on return.
  explicit OpenMP(int threads) : Space(OpenMP().impl_new_instance(threads)) {}

  int impl_thread_pool_size() const { return Handle::concurrency(); }

  static constexpr const char* name() { return "OpenMP"; }
  static const detail::Backend& backend();
};

}  // namespace cohort
