#include <cohort/exec_spaces/emulator.hpp>

namespace cohort {

const detail::Backend& Emulator::backend() {
  static constexpr detail::Backend backend{name(), detail::device::start, detail::device::describe};
  return backend;
}

}  // namespace cohort
