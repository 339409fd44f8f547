// Takes the work that a thread sends to execution spaces, for a graph or a sweep to run later.
// For .cpp files only.
#pragma once

#include <cohort/core/runtime/thread_state.hpp>
#include <cohort/core/view/tracker.hpp>

#include <functional>
#include <string_view>
#include <utility>

namespace cohort::detail {

namespace host {
class Instance;
struct Job;

/// Work that needs a whole instance with its threads. It is called in that instance's order.
using Step = std::function<void(Instance&)>;
}  // namespace host

/// While the thread's `recorder` points at one, the calls of exec_spaces/host/enqueue.hpp go to it
/// and not to the instance. Recorders nest. During each call below, `recorder` points at the
/// enclosing one or is null, so a recorder passes work on by repeating the call that it received.
class Recorder {
 public:
  Recorder() = default;
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;
  virtual ~Recorder() = default;

  /// Calls `body`, and takes the work that it sends.
  void record(const std::function<void()>& body) {
    enclosing_ = recorder;
    const Scope scope(this);
    body();
  }

  /// Calls a function of the thread's recorder, which must not be null.
  template <class Function, class... Arguments>
  static void tell(Function function, Arguments&&... arguments) {
    Recorder& self = *recorder;
    const Scope scope(self.enclosing_);
    (self.*function)(std::forward<Arguments>(arguments)...);
  }

  /// The job's objects last only for this call; see OwnedJob. If `waits`, the caller reads the
  /// results on return.
  virtual void take_job(host::Instance& instance, std::string_view label, const host::Job& job,
                        bool waits) = 0;
  virtual void take_step(host::Instance& instance, std::string_view label, host::Step step) = 0;
  virtual void take_task(host::Instance& instance, std::function<void()> task) = 0;
  /// The work sent to `instance` so far needs the memory of `owner`.
  virtual void take_owner(host::Instance& instance, const Tracker& owner) = 0;
  /// The call named `label` is about to wait for the work sent so far, or to rely on its results.
  virtual void expect_wait(std::string_view label) = 0;

 private:
  struct Scope {
    explicit Scope(Recorder* current) : previous(std::exchange(recorder, current)) {}
    ~Scope() { recorder = previous; }
    Recorder* previous;
  };

  Recorder* enclosing_ = nullptr;
};

}  // namespace cohort::detail
