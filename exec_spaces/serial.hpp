#pragma once

#include <cohort/core/runtime/backend.hpp>
#include <cohort/exec_spaces/host/space.hpp>

namespace cohort {

/// Asks for an instance apart from the default one.
struct NewInstance {};

/// Runs kernels on one thread, in index order.
class Serial : public detail::host::Space<Serial, detail::host::Kind::serial> {
 public:
  using Space::Space;
  Serial() = default;

  /// An instance that one thread can use while others use theirs. Launches are done on return.
  explicit Serial(NewInstance /*tag*/) : Space(Serial().impl_new_instance(1)) {}

  static constexpr const char* name() { return "Serial"; }
  static const detail::Backend& backend();
};

}  // namespace cohort
