// Starting and stopping Cohort.
#pragma once

#include <cohort/config.hpp>
#include <cohort/core/runtime/settings.hpp>
#include <cohort/core/tools/hooks.hpp>

#include <functional>
#include <iosfwd>
#include <string_view>
#include <type_traits>
#include <utility>

namespace cohort {

/// Starts Cohort, or joins it if it is running: calls are counted, from any thread, and the first
/// one's settings hold. Our flags are removed from the command line. If start-up fails, it is
/// rolled back, and can be tried again.
void initialize(int& argc, char* argv[]);
void initialize(const InitializationSettings& settings = {});

/// Undoes one initialize(). The last fences, runs the hooks, releases kept objects and stops
/// everything in the reverse of the order it started. It always gets to the end; then it throws
/// if a kernel or a hook did.
void finalize();

bool is_initialized() noexcept;

/// True from the last finalize() until the next initialize().
bool is_finalized() noexcept;

/// Calls initialize() now and finalize() at the end of the scope, printing what that throws.
class [[nodiscard]] ScopeGuard {
 public:
  ScopeGuard(int& argc, char* argv[]) { initialize(argc, argv); }
  ScopeGuard(const InitializationSettings& settings = {}) { initialize(settings); }
  ScopeGuard(const ScopeGuard&) = delete;
  ScopeGuard& operator=(const ScopeGuard&) = delete;
  ~ScopeGuard();
};

/// Waits for the work of every instance of every space, and throws what that work threw.
void fence(std::string_view label = detail::unnamed_global_fence);

/// Has finalize() call `hook`, last in, first out, while Cohort still works. A hook may launch
/// kernels, free Views and add hooks. `name` identifies it if it throws.
void push_finalize_hook(std::function<void()> hook);
void push_finalize_hook(std::string_view name, std::function<void()> hook);

/// Writes the spaces, topology, binding and pools, and where each setting came from.
void print_configuration(std::ostream& out, bool verbose = false);

/// The threads of the default host space.
template <class Space = DefaultHostExecutionSpace>
[[nodiscard]] int num_threads() {
  return Space().concurrency();
}

/// The GPU in use, or -1 if there is none.
[[nodiscard]] int device_id() noexcept;

namespace detail {

extern bool running;

/// True from the start of start-up until finalize() has run the hooks and drained the queues. The
/// load is relaxed, because a program must itself order its calls after its initialize().
inline bool is_running() noexcept { return __atomic_load_n(&running, __ATOMIC_RELAXED); }

[[noreturn]] __attribute__((cold)) void fail_not_running(const char* action,
                                                         std::string_view label);

/// Fails outside a run with: cannot ACTION "LABEL" before initialize(), or after finalize().
inline void require_running(const char* action, std::string_view label) {
  if (!is_running()) fail_not_running(action, label);
}

/// Has finalize() call `step`, last in, first out. Each part of Cohort calls this when it starts,
/// whether in initialize() or on first use. Safe from any thread. A forked child does not run its
/// parent's steps. `name` must outlive the run.
void push_teardown(const char* name, std::function<void()> step);

/// Has finalize() call `release` after the hooks, once all work has finished.
void push_release(std::function<void()> release);

/// Waits, like fence(), but leaves errors for the next fence to throw. In a kernel or a queued task
/// it returns at once, because it would wait for itself.
void wait_quietly();

/// Exit handlers run last in, first out, and a GPU's driver registers its own when it starts. Call
/// this once after that, so that queued work is drained at exit() while the driver is still there.
void drain_before_earlier_exit_handlers();

/// Sets what after_fence() does. The pools use it to reclaim memory promptly.
void set_after_fence(void (*action)());
/// Called once fence(), or the fence of a host partition, has waited.
void after_fence();

enum class Transition { started, stopped };

/// Calls `watcher` after each teardown step is pushed and after each has run, so that a test can
/// record the order, or throw to make start-up fail there. Set it outside a run.
void watch_lifecycle(std::function<void(Transition, const char* name)> watcher);

}  // namespace detail

/// Holds `object`, typically a shared pointer or a View, until finalize() has run the hooks. It
/// is destroyed before the pools are.
template <class T>
void keep_until_finalize(T&& object) {
  detail::require_running("keep an object", {});
  detail::push_release([kept = new std::decay_t<T>(std::forward<T>(object))] { delete kept; });
}

}  // namespace cohort
