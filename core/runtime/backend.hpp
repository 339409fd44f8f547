// What the lifecycle knows of a back end.
#pragma once

#include <iosfwd>
#include <span>

namespace cohort::detail {

struct Backend {
  const char* name;
  /// Called by initialize(). Pushes a teardown step for whatever it starts.
  void (*start)();
  /// Writes this back end's lines of print_configuration().
  void (*describe)(std::ostream& out);
};

/// Every back end of this build, in start-up order. CMake generates the definition.
std::span<const Backend* const> backends();

}  // namespace cohort::detail
