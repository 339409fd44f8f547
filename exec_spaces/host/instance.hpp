// An instance of a host space: its threads, their scratch and the order of its launches.
// For .cpp files only.
#pragma once

#include <cohort/core/runtime/registry.hpp>
#include <cohort/exec_spaces/host/schedule/launch.hpp>
#include <cohort/exec_spaces/host/schedule/launch_count.hpp>
#include <cohort/exec_spaces/host/task_queue.hpp>
#include <cohort/exec_spaces/host/threads/placement.hpp>
#include <cohort/exec_spaces/host/threads/workers.hpp>

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

namespace cohort::detail::host {

/// What the instances of one space have in common.
struct SpaceFacts {
  Kind kind;
  const char* name = "";
  Threading threading = {};
};

/// A synchronous instance runs each launch from the caller's thread, one at a time. A queued one
/// has a thread that does that instead. Threads start when a launch first needs them.
class Instance final : public SpaceInstance, public std::enable_shared_from_this<Instance> {
 public:
  /// A default instance.
  Instance(const SpaceFacts& space, Placement placement);
  /// A partition of `parent`, whose ranks stand for the parent's from `first_rank` on.
  Instance(const Instance& parent, Placement placement, int first_rank, Launches launches);
  ~Instance() override;

  const SpaceFacts& space() const { return space_; }
  std::uint32_t id() const { return instance_id(space_.kind, number()); }
  const Placement& placement() const { return placement_; }

  /// Whether work from the calling thread goes into the queue.
  bool is_deferred() const { return queue_ && own_partition != this && !inside_kernel; }

  /// Runs `job` now, from the calling thread.
  void run(std::string_view label, const Job& job);
  int largest_team() const;

  /// What a launch has of the instance while it runs.
  struct Hold {
    Workplace& workplace;
    Workers* workers;         ///< Null for one thread.
    std::uint64_t first_key;  ///< The rank_key of rank 0.
  };
  /// Calls `function` now, as one launch of `points` that uses the threads in its own way. A graph
  /// counts as several `launches`; see LaunchCount::key_after.
  void with_threads(std::string_view label, std::uint64_t points,
                    const std::function<void(const Hold&)>& function, std::uint32_t launches = 1);

  /// Calls `task` after earlier work: at once, or on the queue's thread.
  void in_order(TaskQueue::Task task, bool is_kernel = false);
  /// Calls `function` after earlier work, while no kernel runs, and waits for it.
  void with_scratch(const std::function<void(Scratch&)>& function);
  void grow_scratch(const ScratchSizes& sizes);

  /// Later work waits for the work already sent to `other`.
  void wait_for(Instance& other);
  /// Waits for the work sent so far, and throws what it threw.
  void fence();

  void join_global_fence() override;
  void add_pending(std::vector<Milestone>& milestones) override;
  bool is_settled() const override;
  bool is_synchronous() const override { return !queue_; }

  bool may_wait_here() const override;
  void close() noexcept override;
  bool has_drained() override;

  /// The partition whose queue this thread serves, if any.
  static constinit thread_local Instance* own_partition;

 private:
  class Exclusive;

  Instance(const SpaceFacts& space, Placement placement, int first_rank, bool is_default);

  void drain_and_free() noexcept override;
  void free_threads();
  Workers* workers();
  int threads_granted(bool for_caller) const;
  std::uint64_t first_key() const { return (launches_.running() << rank_bits) + first_rank_; }
  void run_exclusively(const Job& job);
  /// The end of the work sent so far, if that is still to come.
  std::optional<Milestone> pending();

  const SpaceFacts space_;
  const Placement placement_;
  const int first_rank_;  ///< The whole_rank() of rank 0.
  const bool may_run_inline_;
  const std::uint64_t creator_ = current_task.stamp;  ///< The queued task that made this, if any.

  Workplace workplace_;
  std::unique_ptr<Workers> workers_;
  alignas(separate_lines) LaunchCount launches_;
  std::unique_ptr<TaskQueue> queue_;
};

/// Whether `job` must run on real threads, however cheap it is. A team's members wait for each
/// other, and a program that launches one point for each thread expects each thread to run one.
inline bool needs_threads(const Job& job, int threads) {
  return job.team_size > 1 || job.points == static_cast<std::uint64_t>(threads);
}

/// Inside partition_master, the partition that stands in for its space's default instance.
extern constinit thread_local Instance* stand_in;

/// The instances of one host space.
struct HostRegistry : Registry {
  /// Starts the default instance of a run.
  void start(const char* name, Placement placement, Threading threading);
  /// A forked child gets a new one, with its parent's placement.
  Instance& default_instance();

  SpaceFacts space;
  std::optional<Placement> placement = {};  ///< Of the default instance.
  unsigned generation = fork_generation();  ///< Of the process that called start().
};

HostRegistry& registry(Kind kind);

}  // namespace cohort::detail::host
