#include <cohort/exec_spaces/host/instance.hpp>
#include <cohort/exec_spaces/serial.hpp>

namespace cohort {

const detail::Backend& Serial::backend() {
  using namespace detail::host;
  static constexpr detail::Backend backend = {
      name(), [] { registry(Kind::serial).start(name(), Placement::one_thread(), {}); },
      [](std::ostream& out) { Serial().print_configuration(out); }};
  return backend;
}

}  // namespace cohort
