#include <cohort/core/error.hpp>
#include <cohort/core/runtime/queue.hpp>
#include <cohort/exec_spaces/host/task_queue.hpp>

#include <system_error>
#include <utility>

namespace cohort::detail::host {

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

void TaskQueue::post(Task task) {
  constexpr Ticket longest_backlog = 1 << 16;
  // Another queue's thread may be what this queue is waiting for.
  if (!inside_queue) await(end() - longest_backlog);
  const std::lock_guard lock(mutex_);
  if (is_closed_) fail("Work was sent to a partition that has been dropped. Keep a handle to it.");
  tasks_.push_back(std::move(task));
  stamp_.store(next_stamp(), std::memory_order_relaxed);
  posted_.raise_to(end() + 1);
}

std::exception_ptr TaskQueue::take_error() {
  const std::lock_guard lock(mutex_);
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
    if (tasks_.empty()) {
      lock.unlock();
      epilogue_();
      return finished_.raise_to(next);
    }
    Task task = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();
    try {
      task();
    } catch (...) {
      lock.lock();
      if (!error_) error_ = std::current_exception();
      holds_error_.store(true, std::memory_order_relaxed);
      lock.unlock();
    }
    task = nullptr;
    finished_.raise_to(next);
  }
}

}  // namespace cohort::detail::host
