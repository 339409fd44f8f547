#pragma once

#include <cohort/core/runtime/backend.hpp>
#include <cohort/exec_spaces/host/space.hpp>

namespace cohort {

/// Runs kernels on threads of Cohort's own.
class Threads : public detail::host::Space<Threads, detail::host::Kind::threads> {
 public:
  using Space::Space;

  static constexpr const char* name() { return "Threads"; }
  static const detail::Backend& backend();
};

}  // namespace cohort
