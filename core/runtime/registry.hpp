// How long the instances of an execution space live, on hosts and devices. For .cpp files only.
#pragma once

#include <cohort/core/runtime/fork_safe_mutex.hpp>
#include <cohort/core/runtime/queue.hpp>
#include <cohort/core/view/tracker.hpp>

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

namespace cohort::detail {

/// An instance stops, and frees its threads or stream, when its last handle is destroyed or at
/// finalize, whichever comes first. The object itself lasts as long as any handle. A forked child
/// neither uses nor destroys the instances of its parent.
class SpaceInstance : public Queue {
 public:
  static constexpr std::uint32_t default_number = 1;

  explicit SpaceInstance(bool is_default);

  /// What tools know this instance by, among those of its space.
  std::uint32_t number() const { return number_; }

  /// False in a forked child.
  bool is_ours() const { return generation_ == fork_generation(); }
  /// False once it has stopped, and in a forked child. The load is relaxed, because a program must
  /// itself order its calls after finalize().
  bool is_usable() const { return is_ours() && !has_stopped_.load(std::memory_order_relaxed); }
  /// Throws unless is_usable(). `space` is the name of the execution space.
  void require_usable(const char* space) const {
    if (!is_usable()) fail_unusable(space);
  }

  /// Calls drain_and_free() once, and leaves the list of queues.
  void stop() noexcept;

  /// Whether the calling thread can wait for this instance's work without deadlock. If the last
  /// handle is destroyed on a thread that cannot, the registry only calls close(), and stops the
  /// instance later, once has_drained().
  virtual bool may_wait_here() const = 0;
  /// Says that no more work will come. It must not wait.
  virtual void close() noexcept {}
  /// Whether stop() would have nothing to wait for, on the calling thread.
  virtual bool has_drained() = 0;

 private:
  /// Waits for all work, warns of its errors, and frees threads, streams and scratch.
  virtual void drain_and_free() noexcept = 0;

  [[noreturn]] void fail_unusable(const char* space) const;

  const std::uint32_t number_;
  const unsigned generation_ = fork_generation();
  std::atomic<bool> has_stopped_ = false;
  std::once_flag stopping_;
};

/// The instances of one execution space. It must never be destroyed.
class Registry {
 public:
  /// The default instance of this run and this process, or null.
  SpaceInstance* default_instance() const {
    // Acquire: another thread may just have made it.
    SpaceInstance* const instance = default_.load(std::memory_order_acquire);
    return instance != nullptr && instance->is_ours() ? instance : nullptr;
  }

  /// Makes `instance` the default until the teardown step `step`, unless another thread has just
  /// set one. Returns the default.
  SpaceInstance& set_default(const std::shared_ptr<SpaceInstance>& instance, const char* step);

  /// Adds an instance other than the default, and returns the reference count that its handles
  /// share. The first instance of each `group`, such as a device, pushes the teardown step `step`,
  /// which stops the whole group.
  Tracker add(const std::shared_ptr<SpaceInstance>& instance, const char* step, int group = 0);

  /// Stops the instances that were only closed (see may_wait_here), if their work has since
  /// finished.
  void stop_drained();

 private:
  class Lease;
  struct Entry {
    std::shared_ptr<SpaceInstance> instance;
    int group;
    bool is_dropped = false;
  };

  void enrol(const std::shared_ptr<SpaceInstance>& instance, const char* step, int group);
  void drop(SpaceInstance& instance);
  void remove(SpaceInstance& instance);
  void stop_group(int group);

  std::atomic<SpaceInstance*> default_ = nullptr;
  ForkSafeMutex mutex_;
  std::vector<Entry> entries_;  ///< In the order they started.
  /// The groups that have a teardown step, each with the fork_generation() that pushed it.
  std::vector<std::pair<int, unsigned>> steps_;
};

}  // namespace cohort::detail
