// Runs the host tasks of one stream. For .cpp files only.
#pragma once

#include <cohort/devices/driver.hpp>

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>

namespace cohort::detail::device {

/// A driver may run the callbacks of all streams on one thread, so a host task that waited for
/// another stream's would deadlock there. Here the callback only hands the task to this thread, and
/// a gate holds the stream until the task is done.
class TaskThread {
 public:
  using Task = std::function<void(bool earlier_work_failed)>;

  explicit TaskThread(vendor::Stream stream);
  TaskThread(const TaskThread&) = delete;
  TaskThread& operator=(const TaskThread&) = delete;
  /// The stream must have been drained.
  ~TaskThread();

  /// Puts `task`, which must not throw, in the stream. No other thread may use that meanwhile.
  void push(Task task);

  /// Waits for the tasks that the stream has reached. This is needed after a failure, when a wait
  /// for the stream returns without them.
  void wait_until_idle();

 private:
  /// Callbacks share this, because a failed stream may run them late.
  struct Inbox {
    std::mutex mutex;
    std::condition_variable changed;
    std::deque<std::function<void()>> tasks;  ///< The first stays until it has run.
    bool is_closed = false;
  };

  void serve();

  const vendor::Stream stream_;
  vendor::Gate gate_;
  std::uint32_t pushed_ = 0;
  const std::shared_ptr<Inbox> inbox_ = std::make_shared<Inbox>();
  std::thread thread_;
};

}  // namespace cohort::detail::device
