#pragma once

#include <cohort/core/runtime/backend.hpp>
#include <cohort/exec_spaces/host/space.hpp>

namespace cohort {

/// Runs kernels on OpenMP's threads, which it shares with the program's own parallel regions.
class OpenMP : public detail::host::Space<OpenMP, detail::host::Kind::openmp> {
 public:
  using Space::Space;

  static constexpr const char* name() { return "OpenMP"; }
  static const detail::Backend& backend();
};

}  // namespace cohort
