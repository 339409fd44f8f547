#include <cohort/exec_spaces/cuda.hpp>

namespace cohort {

const detail::Backend& Cuda::backend() {
  static constexpr detail::Backend backend{name(), detail::device::start, detail::device::describe};
  return backend;
}

}  // namespace cohort
