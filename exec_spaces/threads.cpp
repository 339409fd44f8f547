#include <cohort/exec_spaces/host/instance.hpp>
#include <cohort/exec_spaces/host/threads/thread_pool.hpp>
#include <cohort/exec_spaces/threads.hpp>

namespace cohort {

const detail::Backend& Threads::backend() {
  using namespace detail::host;
  static constexpr detail::Backend backend = {
      name(),
      [] { registry(Kind::threads).start(name(), default_placement(), {make_thread_pool}); },
      [](std::ostream& out) { Threads().print_configuration(out); }};
  return backend;
}

}  // namespace cohort
