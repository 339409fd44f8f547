// Each thread has a timer on its own processor time, which needs no privileges and does not fire
// while the thread waits in a system call. The timer fires once, and is set again only in a kernel.
#include <cohort/interop/advisor/sampling.hpp>

#include <cohort/core/runtime/fork_safe_mutex.hpp>

#include <pthread.h>
#include <unistd.h>
#include <unwind.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <ctime>
#include <exception>
#include <optional>

namespace cohort::detail::advisor {
namespace {

/// Programs and profilers have other uses for SIGPROF. Few have one for this signal, and it is
/// ignored by default, so one that resets its handlers survives.
constexpr int sampling_signal = SIGURG;

using Take = std::function<void(const Stack&)>;

/// The atomics are shared with the thread's own signal handler.
struct SampledThread {
  void set_timer() {
    constexpr itimerspec before_next_tick{.it_interval = {}, .it_value = {0, 500'000}};
    is_timer_set = true;
    timer_settime(timer, 0, &before_next_tick, nullptr);
  }
  bool has_timer() const { return generation == fork_generation(); }

  timer_t timer = {};
  std::optional<unsigned> generation;  ///< Of the process that made `timer`; a child has none.
  std::atomic<bool> is_timer_set = false;
  /// Null outside a kernel. It lies on the stack, above the kernel's frames.
  std::atomic<const Take* const*> take = nullptr;
};

constinit thread_local SampledThread this_thread;
constinit struct sigaction earlier_action = {};

/// The interrupted frame and its callers, as far as they lie below `top`. Unwinding reads the
/// tables that exceptions use, which stripping leaves in place.
Stack interrupted_stack(const void* top) {
  struct Walk {
    Stack stack;
    std::uintptr_t top;
  } walk{{}, reinterpret_cast<std::uintptr_t>(top)};
  const auto visit = [](_Unwind_Context* context, void* state) {
    auto& [stack, limit] = *static_cast<Walk*>(state);
    int was_interrupted = 0;
    const std::uintptr_t address = _Unwind_GetIPInfo(context, &was_interrupted);
    if (stack.depth == 0 && was_interrupted == 0) return _URC_NO_REASON;  // The handler's own.
    if (stack.depth != 0 && _Unwind_GetCFA(context) > limit) return _URC_END_OF_STACK;
    stack.frames[stack.depth++] = {address, _Unwind_GetRegionStart(context)};
    return stack.depth == stack.frames.size() ? _URC_END_OF_STACK : _URC_NO_REASON;
  };
  _Unwind_Backtrace(visit, &walk);
  return walk.stack;
}

void pass_on(int signal, siginfo_t* info, void* context) {
  if (earlier_action.sa_handler == SIG_DFL || earlier_action.sa_handler == SIG_IGN) return;
  if ((earlier_action.sa_flags & SA_SIGINFO) == 0) return earlier_action.sa_handler(signal);
  earlier_action.sa_sigaction(signal, info, context);
}

void on_signal(int signal, siginfo_t* info, void* context) {
  if (info->si_code != SI_TIMER || info->si_value.sival_ptr != &this_thread) {
    return pass_on(signal, info, context);
  }
  this_thread.is_timer_set = false;
  const Take* const* const take = this_thread.take;
  if (take == nullptr) return;
  const int saved_errno = errno;
  // While an exception is on its way, this thread may hold the unwinder's lock.
  if (std::uncaught_exceptions() == 0) (**take)(interrupted_stack(take));
  this_thread.set_timer();
  errno = saved_errno;
}

/// Returns the key whose destructor deletes a thread's timer.
pthread_key_t prepare_process() {
  interrupted_stack(nullptr);  // The unwinder's first call may allocate, which a handler must not.
  struct sigaction action = {};
  action.sa_sigaction = on_signal;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  sigaction(sampling_signal, &action, &earlier_action);
  pthread_key_t key{};
  pthread_key_create(&key, [](void* /*thread*/) {
    if (this_thread.has_timer()) timer_delete(this_thread.timer);
    this_thread.generation.reset();
  });
  return key;
}

void make_timer() {
  static const pthread_key_t key = prepare_process();
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = sampling_signal;
  event.sigev_value.sival_ptr = &this_thread;
  event._sigev_un._tid = gettid();
  if (timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &this_thread.timer) != 0) return;
  this_thread.generation = fork_generation();
  this_thread.is_timer_set = false;
  pthread_setspecific(key, &this_thread);

  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, sampling_signal);
  pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
}

}  // namespace

void run_with_samples(const std::function<void()>& work, const Take& take) {
  if (!this_thread.has_timer()) make_timer();
  const struct Scope {
    const Take* take;
    ~Scope() { this_thread.take.store(nullptr, std::memory_order_release); }
  } scope{&take};
  // No locked instruction, whose samples would be taken for the kernel's.
  this_thread.take.store(&scope.take, std::memory_order_release);
  std::atomic_signal_fence(std::memory_order_seq_cst);
  if (this_thread.has_timer() && !this_thread.is_timer_set) this_thread.set_timer();
  work();
}

}  // namespace cohort::detail::advisor
