#include <cohort/exec_spaces/hip.hpp>

namespace cohort {

const detail::Backend& HIP::backend() {
  static constexpr detail::Backend backend{name(), detail::device::start, detail::device::describe};
  return backend;
}

}  // namespace cohort
