#include <cohort/exec_spaces/device/task_thread.hpp>

#include <utility>

namespace cohort::detail::device {

TaskThread::TaskThread(vendor::Stream stream)
    : stream_(stream), gate_(stream), thread_([this] { serve(); }) {}

TaskThread::~TaskThread() {
  std::unique_lock lock(inbox_->mutex);
  inbox_->is_closed = true;
  lock.unlock();
  inbox_->changed.notify_all();
  thread_.join();
}

void TaskThread::push(Task task) {
  vendor::call_on_host(stream_, [inbox = inbox_, task = std::move(task)](bool has_failed) mutable {
    const std::lock_guard lock(inbox->mutex);
    inbox->tasks.emplace_back([task = std::move(task), has_failed] { task(has_failed); });
    inbox->changed.notify_all();
  });
  try {
    gate_.hold_until(++pushed_);
  } catch (...) {
    // The task is queued but no gate holds the stream, so wait for it here to keep later work
    // behind it.
    vendor::drain(stream_);
    wait_until_idle();
    throw;
  }
}

void TaskThread::wait_until_idle() {
  std::unique_lock lock(inbox_->mutex);
  inbox_->changed.wait(lock, [&] { return inbox_->tasks.empty(); });
}

void TaskThread::serve() {
  std::unique_lock lock(inbox_->mutex);
  for (std::uint32_t number = 1;; ++number) {
    inbox_->changed.wait(lock, [&] { return !inbox_->tasks.empty() || inbox_->is_closed; });
    if (inbox_->tasks.empty()) return;
    std::function<void()> task = std::move(inbox_->tasks.front());
    lock.unlock();
    task();
    task = nullptr;
    lock.lock();
    inbox_->tasks.pop_front();
    gate_.open(number);
    inbox_->changed.notify_all();
  }
}

}  // namespace cohort::detail::device
