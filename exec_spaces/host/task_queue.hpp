// A thread that runs tasks in the order they were posted. For .cpp files only.
#pragma once

#include <cohort/exec_spaces/host/threads/waiting.hpp>

#include <compare>
#include <cstdint>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>

namespace cohort::detail::host {

/// A task's place in one order over all queues: the order in which the program would have run them
/// if it had queued nothing.
struct TaskOrder {
  std::uint64_t origin = 0;          ///< The stamp of the outermost task that led to this one.
  std::uint64_t stamp = 0;           ///< The next_stamp() of its posting.
  class TaskQueue* queue = nullptr;  ///< Where it runs. Stamps differ, so this decides no order.

  friend auto operator<=>(const TaskOrder&, const TaskOrder&) = default;
};

/// The task that this thread is running. It is all zero elsewhere, and while a task is destroyed.
extern constinit thread_local TaskOrder current_task;

class TaskQueue {
 public:
  using Task = std::function<void()>;
  /// A count of tasks: how far the queue must get.
  using Ticket = std::uint32_t;

  /// The thread calls `prologue` first and `epilogue` last. Neither may throw.
  TaskQueue(Task prologue, Task epilogue);
  TaskQueue(const TaskQueue&) = delete;
  TaskQueue& operator=(const TaskQueue&) = delete;
  ~TaskQueue() { join(); }

  /// A caller that is far ahead waits, so that the queue's memory is bounded.
  void post(Task task, bool is_kernel);

  Ticket end() const { return posted_.value(); }
  /// The next_stamp() of the latest task. Read it after end(), whose acquire orders it.
  std::uint64_t stamp() const { return stamp_.load(std::memory_order_relaxed); }
  bool has_reached(Ticket ticket) const { return finished_.has_reached(ticket); }
  /// A task counts as finished once it has also been destroyed.
  void await(Ticket ticket);
  /// The same for a program's fence. In a task, it throws if that work is waiting for the task.
  void fence(Ticket ticket);

  /// A fence in a task of another queue. It waits for the kernels here that come before
  /// current_task, and for all that the task has posted here, and returns the exception of the
  /// latter. It must not wait for everything: two tasks that each waited for the other's queue
  /// would deadlock.
  std::exception_ptr await_work_before_current_task();

  /// Read it after has_reached() or await(), whose acquire orders it.
  bool holds_error() const { return holds_error_.load(std::memory_order_relaxed); }
  /// The first exception that a task threw since the last call, if any.
  std::exception_ptr take_error();

  /// The thread ends once it has run what is queued.
  void close();
  /// Closes the queue and waits for that.
  void join();

 private:
  struct Entry {
    Task task;
    Ticket ticket;
    TaskOrder order;
    std::uint64_t sender;  ///< The stamp of the task that posted it, if one did.
    bool is_kernel;
  };

  class Wait;

  void serve();
  void run(Entry& entry);

  Task epilogue_;
  std::mutex mutex_;
  std::deque<Entry> entries_;  ///< The first stays until it has run.
  std::exception_ptr error_;
  std::uint64_t error_sender_ = 0;
  std::atomic<bool> holds_error_ = false;
  std::atomic<std::uint64_t> stamp_ = 0;
  bool is_closed_ = false;
  Wait* waits_ = nullptr;  ///< Those of the running task, which may have several threads.
  alignas(separate_lines) Signal posted_;
  alignas(separate_lines) Signal finished_;
  std::once_flag joined_;
  std::thread thread_;
};

}  // namespace cohort::detail::host
