#pragma once

#include <cohort/core/runtime/backend.hpp>
#include <cohort/exec_spaces/host/space.hpp>

namespace cohort {

/// Runs kernels on one thread, in index order.
class Serial : public detail::host::Space<Serial, detail::host::Kind::serial> {
 public:
  using Space::Space;

  static constexpr const char* name() { return "Serial"; }
  static const detail::Backend& backend();
};

}  // namespace cohort
