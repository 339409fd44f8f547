// Workers on threads of Cohort's own. For .cpp files only.
#pragma once

#include <cohort/exec_spaces/host/threads/workers.hpp>

#include <functional>
#include <thread>
#include <vector>

namespace cohort::detail::host {

/// Throws, and leaves no thread behind, if the system refuses one.
std::unique_ptr<Workers> make_thread_pool(const Placement& placement);

/// Has `serve(rank)` called on a new thread for each rank from 1 up to `size`, and adds what must
/// be joined afterwards to `threads`.
using ThreadStarter = void (*)(int size, const std::function<void(int)>& serve,
                               std::vector<std::thread>& threads);

/// A pool of `size` threads, the caller among them, whose others come from `start`.
std::unique_ptr<Workers> make_thread_pool_from(ThreadStarter start, const Placement& placement,
                                               int size);

}  // namespace cohort::detail::host
