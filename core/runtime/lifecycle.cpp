#include <cohort/core/runtime/lifecycle.hpp>

#include <cohort/core/error.hpp>
#include <cohort/core/runtime/backend.hpp>
#include <cohort/core/runtime/fork_safe_mutex.hpp>
#include <cohort/core/runtime/mpi_environment.hpp>
#include <cohort/core/runtime/queue.hpp>
#include <cohort/core/runtime/settings_parser.hpp>
#include <cohort/core/runtime/text.hpp>
#include <cohort/core/tools/hooks.hpp>
#include <cohort/core/tools/tool.hpp>

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <iostream>
#include <mutex>
#include <new>
#include <thread>

namespace cohort {
namespace detail {

constinit bool running = false;

namespace {

/// Functions to call last in, first out. Any thread may push, also while they are being called.
class Stack {
 public:
  struct Entry {
    std::string name;
    std::function<void()> function;
    unsigned generation = 0;
  };

  void push(std::string name, std::function<void()> function) {
    const std::lock_guard lock(mutex_);
    entries_.push_back({std::move(name), std::move(function), fork_generation()});
  }

  /// In a forked child, the parent's entries stay at the bottom, neither called nor destroyed.
  std::optional<Entry> pop() {
    const std::lock_guard lock(mutex_);
    if (entries_.empty() || entries_.back().generation != fork_generation()) return std::nullopt;
    Entry entry = std::move(entries_.back());
    entries_.pop_back();
    return entry;
  }

 private:
  ForkSafeMutex mutex_;
  std::vector<Entry> entries_;
};

struct Stacks {
  Stack hooks, releases, steps;
};

enum class Phase { fresh, initialized, finalized };

struct State {
  std::recursive_mutex transition;  ///< Held through initialize() and finalize().
  int users = 0;
  bool changing = false;  ///< Start-up or teardown is under way on the thread that holds the lock.
  std::atomic<Phase> phase = Phase::fresh;
  ParsedSettings parsed;
  std::function<void(Transition, const char*)> watcher;
  std::atomic<void (*)()> after_fence = nullptr;
  std::thread::id starter;  ///< The thread that started this run,
  sigset_t blocked{};       ///< and the signals that it blocked then.
};

// Neither is ever destroyed, so that they serve static destructors and atexit handlers in any
// order.

Stacks& stacks() {
  static auto* const instance = new Stacks;
  return *instance;
}

State& state() {
  static State* const instance = [] {
    // The lock's owner, if it had one, does not exist in a forked child.
    pthread_atfork(nullptr, nullptr, [] { new (&state().transition) std::recursive_mutex; });
    return new State;
  }();
  return *instance;
}

/// Keeps the shared object that holds `code` mapped after dlclose(), because Cohort's threads or
/// finalize() may still run it.
void pin_module(const void* code) {
  Dl_info info{};
  link_map* module = nullptr;
  if (dladdr1(code, &info, reinterpret_cast<void**>(&module), RTLD_DL_LINKMAP) == 0) return;
  if (module->l_name[0] == '\0') return;  // The program itself.
  if (void* handle = dlopen(module->l_name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE)) {
    dlclose(handle);
  }
}

/// Runs the parts of a shutdown, all of them, and remembers which threw.
class Failures {
 public:
  void attempt(const std::string& what, const std::function<void()>& function) {
    try {
      function();
    } catch (...) {
      text_ += "\n  " + what + " threw: " + message_of(std::current_exception());
    }
  }

  /// Returns whether `stack` held anything.
  bool drain(Stack& stack) {
    bool any = false;
    for (; const auto entry = stack.pop(); any = true) attempt(entry->name, entry->function);
    return any;
  }

  const std::string& text() const { return text_; }

 private:
  std::string text_;
};

void tear_down(Failures& failures) {
  __atomic_store_n(&running, false, __ATOMIC_SEQ_CST);
  while (const auto step = stacks().steps.pop()) {
    failures.attempt("stopping " + step->name, step->function);
    if (state().watcher) state().watcher(Transition::stopped, step->name.c_str());
  }
  // The user's functions may hold on to objects, or live in a plugin that is about to go.
  static_cast<Callbacks&>(state().parsed.values) = {};
}

/// Guesses whether this thread is in a signal handler, from the fact that the system blocks a
/// signal while its handler runs. A handler must wait for nothing: the code that it interrupted may
/// hold any lock.
bool is_in_signal_handler() {
  sigset_t blocked;
  pthread_sigmask(SIG_SETMASK, nullptr, &blocked);
  for (int signal = 1; signal < NSIG; ++signal) {
    struct sigaction action{};
    if (sigismember(&blocked, signal) == 1 && sigismember(&state().blocked, signal) != 1 &&
        sigaction(signal, nullptr, &action) == 0 && action.sa_handler != SIG_IGN &&
        action.sa_handler != SIG_DFL) {
      return true;
    }
  }
  return false;
}

bool queues_drain_within(std::chrono::seconds patience) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  for (const Milestone& milestone : pending_work()) {
    while (!milestone.reached()) {
      if (std::chrono::steady_clock::now() > deadline) return false;
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  }
  return true;
}

/// At exit() without finalize(), lets queued work end before the statics that it may use do. It
/// stops nothing: a later handler or destructor may still launch kernels, or call finalize().
void drain_at_exit() {
  if (!is_running() || inside_kernel || inside_queue || is_in_signal_handler()) return;
  // Only the main thread, or the one that started the run, waits without limit. Any other may be a
  // watchdog that exits because the work will never end.
  const bool is_in_charge = gettid() == getpid() || std::this_thread::get_id() == state().starter;
  Failures failures;
  failures.attempt("work still queued", [&] {
    if (is_in_charge || queues_drain_within(std::chrono::seconds(1))) fence_asynchronous_queues();
  });
  if (!failures.text().empty()) warn("at exit:%s", failures.text().c_str());
}

void start_up(ParsedSettings parsed) {
  State& self = state();
  [[maybe_unused]] static const int once = [] {
    stacks();  // Allocates them now, so that teardown need not.
    pin_module(&running);
    return std::atexit(drain_at_exit);
  }();
  self.parsed = std::move(parsed);
  self.starter = std::this_thread::get_id();
  pthread_sigmask(SIG_SETMASK, nullptr, &self.blocked);
  self.changing = true;
  __atomic_store_n(&running, true, __ATOMIC_SEQ_CST);
  try {
    start_tool_libraries();
    start_timers();
    for (const Backend* backend : backends()) backend->start();
  } catch (...) {
    Failures failures;
    failures.drain(stacks().releases);
    tear_down(failures);
    self.changing = false;
    if (!failures.text().empty()) warn("while undoing start-up:%s", failures.text().c_str());
    throw;
  }
  self.changing = false;
  self.phase = Phase::initialized;
}

void warn_of_ignored_settings(const std::vector<Origin>& wanted) {
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    if (wanted[i].requested && wanted[i].value != state().parsed.origins[i].value) {
      warn("%s is ignored, because Cohort is already running and keeps its first settings",
           wanted[i].source.c_str());
    }
  }
}

void refuse_inside_parallel_region(const char* action) {
  if (inside_kernel || inside_queue || inside_partition_master) {
    fail("%s() was called inside a parallel region or a queued task; call it outside", action);
  }
}

/// Returns the arguments that are not ours.
std::vector<char*> join(const InitializationSettings& builder, std::span<char* const> arguments) {
  refuse_inside_parallel_region("initialize");
  State& self = state();
  const std::lock_guard lock(self.transition);
  if (self.changing && !is_running()) fail("initialize() was called while Cohort was stopping");
  ParsedSettings parsed = parse_settings(builder, arguments);
  if (parsed.wants_help) print_settings_help(std::cout);
  if (parsed.exits_after_help && (parsed.wants_help || parsed.values.tools_help)) {
    if (parsed.values.tools_help) run_tool_for_help(parsed.values);
    std::exit(EXIT_SUCCESS);
  }
  const bool is_first = !is_running();
  if (is_first) {
    start_up(parsed);
  } else {
    warn_of_ignored_settings(parsed.origins);
  }
  ++self.users;
  for (const std::string& warning : parsed.warnings) warn("%s", warning.c_str());
  if (is_first && settings().print_configuration) print_configuration(std::cout);
  return std::move(parsed.other_arguments);
}

}  // namespace

const Settings& settings() { return state().parsed.values; }

bool aborts_on_error() {
  if (is_running()) return settings().on_error == "abort";
  return lower_case(environment("COHORT_ON_ERROR")) == "abort";
}

void fail_not_running(const char* action, std::string_view label) {
  const std::string what = label.empty() ? action : action + (" \"" + std::string(label) + '"');
  if (state().phase == Phase::fresh) {
    fail("cannot %s before initialize(); call cohort::initialize() first", what.c_str());
  }
  fail("cannot %s after finalize(); do it earlier, or initialize() again", what.c_str());
}

void push_teardown(const char* name, std::function<void()> step) {
  try {
    stacks().steps.push(name, step);
  } catch (const std::bad_alloc&) {
    step();  // What has started must not be left running.
    throw;
  }
  if (state().watcher) state().watcher(Transition::started, name);
}

void push_release(std::function<void()> release) {
  pin_module(__builtin_return_address(0));
  stacks().releases.push("releasing a kept object", std::move(release));
}

void wait_quietly() {
  if (inside_kernel || inside_queue || !is_running()) return;
  for (const Milestone& milestone : pending_work()) milestone.wait();
}

void drain_before_earlier_exit_handlers() { std::atexit(drain_at_exit); }

void set_after_fence(void (*action)()) { state().after_fence = action; }

void after_fence() {
  if (const auto action = state().after_fence.load()) action();
}

void watch_lifecycle(std::function<void(Transition, const char*)> watcher) {
  state().watcher = std::move(watcher);
}

}  // namespace detail

void initialize(int& argc, char* argv[]) {
  const std::size_t count = argv == nullptr ? 0 : static_cast<std::size_t>(std::max(argc, 0));
  const std::vector<char*> others = detail::join({}, {argv, count});
  if (others.size() == count) return;
  *std::ranges::copy(others, argv).out = nullptr;
  argc = static_cast<int>(others.size());
}

void initialize(const InitializationSettings& settings) { detail::join(settings, {}); }

void finalize() {
  // A signal handler that calls exit() gets here through atexit(). The launch that the signal
  // interrupted can be neither ended nor awaited, so nothing is torn down.
  if (detail::inside_kernel && detail::is_in_signal_handler()) return;
  detail::refuse_inside_parallel_region("finalize");
  detail::State& self = detail::state();
  const std::lock_guard lock(self.transition);
  if (self.users == 0) {
    detail::warn("finalize() was called more often than initialize(); this call does nothing");
    return;
  }
  if (--self.users > 0 || self.changing) return;

  self.changing = true;
  detail::Failures failures;
  // Hooks and the destructors of kept objects may add work, hooks and kept objects.
  do {
    failures.attempt("work still queued", detail::fence_all_queues);
  } while (failures.drain(detail::stacks().hooks) || failures.drain(detail::stacks().releases));
  detail::tear_down(failures);
  self.users = 0;
  self.changing = false;
  self.phase = detail::Phase::finalized;
  if (!failures.text().empty()) detail::fail("finalize() is done, but:%s", failures.text().c_str());
}

bool is_initialized() noexcept { return detail::state().phase == detail::Phase::initialized; }

bool is_finalized() noexcept { return detail::state().phase == detail::Phase::finalized; }

ScopeGuard::~ScopeGuard() {
  try {
    finalize();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
  }
}

void fence(std::string_view label) {
  detail::expect_wait(label);
  // To tools, instance 0 of a space stands for all instances.
  constexpr std::uint32_t type = detail::device_type_of(COHORT_DEFAULT_SPACE_NAME);
  const detail::FenceScope scope(label, type << detail::device_type_shift);
  detail::fence_all_queues();
  detail::after_fence();
}

void push_finalize_hook(std::function<void()> hook) {
  detail::pin_module(__builtin_return_address(0));
  detail::stacks().hooks.push("an unnamed finalize hook", std::move(hook));
}

void push_finalize_hook(std::string_view name, std::function<void()> hook) {
  detail::pin_module(__builtin_return_address(0));
  detail::stacks().hooks.push("the finalize hook \"" + std::string(name) + '"', std::move(hook));
}

void print_configuration(std::ostream& out, bool /*verbose*/) {
  out << "Cohort " COHORT_VERSION_STRING ", built with compiler version " __VERSION__ "\n";
  if (!detail::is_running()) {
    out << "Not initialized\n";
    return;
  }
  if (const detail::ProcessRank local = detail::local_rank(); local.count > 1) {
    out << "Rank " << local.rank << " of " << local.count << " on this node\n";
  }
  for (const detail::Backend* backend : detail::backends()) backend->describe(out);
  out << "Settings\n";
  for (const detail::Origin& origin : detail::state().parsed.origins) {
    out << detail::formatted("  %-20s %-10s (%s)\n", origin.name.c_str(),
                             origin.value.empty() ? "unset" : origin.value.c_str(),
                             origin.source.c_str());
  }
  out << std::flush;
}

}  // namespace cohort
