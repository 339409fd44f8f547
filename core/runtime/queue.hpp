// The list of all instances, through which global fences and the pools find unfinished work.
#pragma once

#include <cohort/core/runtime/thread_state.hpp>

#include <cstdint>
#include <functional>
#include <vector>

namespace cohort::detail {

/// A position in the work of a queue, which is reached once all work before it has finished. It
/// stays valid after the queue has been destroyed.
struct Milestone {
  std::function<bool()> reached;  ///< Never blocks.
  std::function<void()> wait;     ///< Returns early if waiting would deadlock the caller.
  /// For a host partition, the next_stamp() of its latest submission; otherwise 0.
  std::uint64_t stamp = 0;
};

/// A number that rises with every call, from 1. The pools compare these to learn whether a task was
/// submitted before a block was allocated.
std::uint64_t next_stamp();

/// An instance of an execution space, as fences and pools see it. A registered one must be
/// unregistered before it is destroyed, which waits for any global fence that is using it.
class Queue {
 public:
  Queue() = default;
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  virtual ~Queue() = default;

  /// This queue's part of cohort::fence(): waits for its work and throws what that work threw.
  virtual void join_global_fence() = 0;

  /// Appends a milestone for the work submitted so far, unless all of it has finished.
  virtual void add_pending(std::vector<Milestone>& milestones) = 0;

  /// True only if there is neither unfinished work nor an error, so that a fence can skip this
  /// queue. It must take no lock.
  virtual bool is_settled() const { return false; }

  /// Whether its work is done when the call that sends it returns.
  virtual bool is_synchronous() const { return false; }
};

void register_queue(Queue& queue);
void unregister_queue(Queue& queue);

/// Fences every queue, then throws the first error that any of them held.
void fence_all_queues();

/// The same for the queues that are not synchronous. So it does not wait for a launch that another
/// thread is running on a default instance.
void fence_asynchronous_queues();

/// What must finish before memory freed now can be reused. Usually empty, and then cheap.
std::vector<Milestone> pending_work();

}  // namespace cohort::detail
