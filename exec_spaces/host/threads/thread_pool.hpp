// Workers on threads of Cohort's own. For .cpp files only.
#pragma once

#include <cohort/exec_spaces/host/threads/workers.hpp>

namespace cohort::detail::host {

/// Throws, and leaves no thread behind, if the system refuses one.
std::unique_ptr<Workers> make_thread_pool(const Placement& placement);

}  // namespace cohort::detail::host
