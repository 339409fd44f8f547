// An instance of a host space: its threads, their scratch and the order of its launches.
// For .cpp files only.
#pragma once

#include <cohort/core/runtime/fork_safe_mutex.hpp>
#include <cohort/core/runtime/queue.hpp>
#include <cohort/exec_spaces/host/schedule/launch.hpp>
#include <cohort/exec_spaces/host/task_queue.hpp>
#include <cohort/exec_spaces/host/threads/placement.hpp>
#include <cohort/exec_spaces/host/threads/workers.hpp>

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <string_view>
#include <vector>

namespace cohort::detail::host {

/// A default instance runs each launch from the caller's thread, one at a time. A partition has a
/// queue, whose thread does that instead. Threads start when a launch first needs them.
class Instance final : public Queue, public std::enable_shared_from_this<Instance> {
 public:
  enum class Order { synchronous, queued };

  Instance(Kind kind, Placement placement, Threading threading, Order order);
  ~Instance() override;

  Kind kind() const { return kind_; }
  std::uint32_t id() const { return instance_id(kind_, number_); }
  std::uint32_t number() const { return number_; }
  const Placement& placement() const { return placement_; }

  /// False in a forked child.
  bool is_ours() const { return generation_ == fork_generation(); }
  /// Relaxed: the flag guards no data, and a queue that has closed refuses work under its lock.
  bool is_usable() const { return is_ours() && !is_disbanded_.load(std::memory_order_relaxed); }
  bool is_deferred() const { return queue_ && own_partition != this && !inside_kernel; }

  void run(std::string_view label, const Job& job);
  int largest_team() const;

  /// Calls `task` after earlier work: at once, or on the queue's thread.
  void in_order(TaskQueue::Task task);
  /// Calls `function` after earlier work, while no kernel runs, and waits for it.
  void with_scratch(const std::function<void(Scratch&)>& function);
  void grow_scratch(const ScratchSizes& sizes);

  /// The end of the work sent so far, if that is still to come.
  std::optional<Milestone> pending();
  /// Waits for the work sent so far, and throws what it threw.
  void fence();

  /// Lets the queue drain, then frees the threads and the scratch. It waits for that, unless the
  /// caller is the queue's own thread.
  void disband();
  bool has_ended() const { return !is_usable() && (!queue_ || queue_->has_reached(queue_->end())); }

  void join_global_fence() override;
  void add_pending(std::vector<Milestone>& milestones) override;
  bool is_settled() const override;

  /// The partition whose queue this thread serves, if any.
  static inline constinit thread_local Instance* own_partition = nullptr;

 private:
  class Exclusive;

  Workers* workers();
  void free_threads();
  void run_exclusively(const Job& job);

  const Kind kind_;
  const std::uint32_t number_;
  const unsigned generation_;
  const Placement placement_;
  const Threading threading_;
  /// The numbers of the partitions from whose threads this one was made, directly or not.
  std::vector<std::uint32_t> creators_;
  std::atomic<bool> is_disbanded_ = false;

  Workplace workplace_;
  std::unique_ptr<Workers> workers_;
  alignas(separate_lines) std::mutex mutex_;
  std::atomic<bool> is_busy_ = false;
  std::unique_ptr<TaskQueue> queue_;
};

}  // namespace cohort::detail::host
