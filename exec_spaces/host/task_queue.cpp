#include <cohort/core/error.hpp>
#include <cohort/core/runtime/fork_safe_mutex.hpp>
#include <cohort/core/runtime/queue.hpp>
#include <cohort/exec_spaces/host/task_queue.hpp>

#include <algorithm>
#include <system_error>
#include <utility>

namespace cohort::detail::host {

constinit thread_local TaskOrder current_task;

/// Says that the current task waits for a ticket of another queue, so that a circle can be seen.
class TaskQueue::Wait {
 public:
  Wait(const TaskQueue& queue, Ticket ticket) : queue_(queue), ticket_(ticket) {
    const std::lock_guard lock(mutex());
    next_ = std::exchange(waiter_.waits_, this);
  }
  Wait(const Wait&) = delete;
  Wait& operator=(const Wait&) = delete;
  ~Wait() {
    const std::lock_guard lock(mutex());
    Wait** link = &waiter_.waits_;
    while (*link != this) link = &(*link)->next_;
    *link = next_;
  }

  /// True if this wait could never end. It then no longer counts, so the others in the circle stay.
  bool leaves_circle() {
    const std::lock_guard lock(mutex());
    return has_left_ = leads_to(waiter_);
  }

 private:
  /// Guards all waits. A queue that has one cannot advance while this is held.
  static ForkSafeMutex& mutex() {
    static ForkSafeMutex instance;
    return instance;
  }

  bool leads_to(const TaskQueue& goal) {
    if (has_left_ || is_on_path_ || queue_.has_reached(ticket_)) return false;
    is_on_path_ = true;
    bool leads = &queue_ == &goal;
    for (Wait* wait = queue_.waits_; wait != nullptr && !leads; wait = wait->next_) {
      leads = wait->leads_to(goal);
    }
    is_on_path_ = false;
    return leads;
  }

  TaskQueue& waiter_ = *current_task.queue;
  const TaskQueue& queue_;
  Ticket ticket_;
  Wait* next_;
  bool has_left_ = false;
  bool is_on_path_ = false;
};

TaskQueue::TaskQueue(Task prologue, Task epilogue) : epilogue_(std::move(epilogue)) {
  try {
    thread_ = std::thread([this, prepare = std::move(prologue)] {
      prepare();
      serve();
    });
  } catch (const std::system_error& error) {
    fail("A partition's thread could not be started (%s). Use fewer partitions.", error.what());
  }
}

void TaskQueue::post(Task task, bool is_kernel) {
  constexpr Ticket longest_backlog = 1 << 16;
  // Another queue's thread may be what this queue is waiting for.
  if (!inside_queue) await(end() - longest_backlog);
  const std::lock_guard lock(mutex_);
  if (is_closed_) fail("Work was sent to a partition that has been dropped. Keep a handle to it.");
  const std::uint64_t stamp = next_stamp();
  const TaskOrder order = {current_task.origin != 0 ? current_task.origin : stamp, stamp, this};
  entries_.push_back({std::move(task), end() + 1, order, current_task.stamp, is_kernel});
  stamp_.store(stamp, std::memory_order_relaxed);
  posted_.raise_to(end() + 1);
}

void TaskQueue::await(Ticket ticket) {
  if (current_task.queue == nullptr) return finished_.await(ticket);
  const Wait wait(*this, ticket);
  finished_.await(ticket);
}

/// It keeps looking, because the wait that closes a circle may be one that cannot throw.
void TaskQueue::fence(Ticket ticket) {
  if (current_task.queue == nullptr) return finished_.await(ticket);
  Wait wait(*this, ticket);
  bool is_circular = false;
  doze_until([&] { return has_reached(ticket) || (is_circular = wait.leaves_circle()); });
  if (!is_circular) return;
  fail(
      "A fence or a copy in a host task waits for work on another partition, which cannot run "
      "until this task ends. Send that work, or wait for it, outside the task.");
}

std::exception_ptr TaskQueue::await_work_before_current_task() {
  if (current_task.stamp == 0) return nullptr;
  std::unique_lock lock(mutex_);
  const auto last = std::find_if(entries_.rbegin(), entries_.rend(), [](const Entry& entry) {
    return entry.sender == current_task.stamp || (entry.is_kernel && entry.order < current_task);
  });
  if (last != entries_.rend()) {
    const Ticket ticket = last->ticket;
    lock.unlock();
    fence(ticket);
    lock.lock();
  }
  const bool is_own_error = error_sender_ == current_task.stamp;
  lock.unlock();
  return is_own_error ? take_error() : nullptr;
}

std::exception_ptr TaskQueue::take_error() {
  const std::lock_guard lock(mutex_);
  error_sender_ = 0;
  holds_error_.store(false, std::memory_order_relaxed);
  return std::exchange(error_, nullptr);
}

void TaskQueue::close() {
  const std::lock_guard lock(mutex_);
  if (std::exchange(is_closed_, true)) return;
  // A ticket without a task. Closing allocates nothing, because destructors do it.
  posted_.raise_to(end() + 1);
}

void TaskQueue::join() {
  close();
  std::call_once(joined_, [this] { thread_.join(); });
}

void TaskQueue::serve() {
  inside_queue = true;
  for (Ticket next = 1;; ++next) {
    posted_.await(next);
    std::unique_lock lock(mutex_);
    if (entries_.empty()) {
      lock.unlock();
      epilogue_();
      return finished_.raise_to(next);
    }
    Entry& entry = entries_.front();
    lock.unlock();
    run(entry);
    lock.lock();
    entries_.pop_front();
    lock.unlock();
    finished_.raise_to(next);
  }
}

void TaskQueue::run(Entry& entry) {
  current_task = entry.order;
  try {
    entry.task();
  } catch (...) {
    const std::lock_guard lock(mutex_);
    if (!error_) {
      error_ = std::current_exception();
      error_sender_ = entry.sender;
    }
    holds_error_.store(true, std::memory_order_relaxed);
  }
  current_task = {};
  entry.task = nullptr;
}

}  // namespace cohort::detail::host
