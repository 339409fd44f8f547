// The list of everything that runs work, for global fences and for the pools.
#pragma once

#include <cohort/core/runtime/thread_state.hpp>

#include <cstdint>
#include <functional>
#include <vector>

namespace cohort::detail {

/// A point in a queue's order. It stays valid after the queue has gone.
struct Milestone {
  std::function<bool()> reached;  ///< Never blocks.
  std::function<void()> wait;     ///< Returns early if waiting would deadlock the caller.
  /// For a host partition, the next_stamp() of its latest submission; otherwise 0.
  std::uint64_t stamp = 0;
};

/// Rises with every call, from 1. It tells which came first of a submission and an allocation.
std::uint64_t next_stamp();

/// An instance of an execution space. One that is registered must unregister before it is
/// destroyed; that waits for any global fence that is using it.
class Queue {
 public:
  Queue() = default;
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  virtual ~Queue() = default;

  /// This queue's part of cohort::fence(): waits for its work and throws what that work threw.
  virtual void join_global_fence() = 0;

  /// Appends the end of the work submitted so far, unless all of it has finished.
  virtual void add_pending(std::vector<Milestone>& milestones) = 0;

  /// A quick way to say that there is neither work nor an error. It must take no lock.
  virtual bool is_settled() const { return false; }

  /// Whether its work is done when the call that sends it returns.
  virtual bool is_synchronous() const { return false; }
};

void register_queue(Queue& queue);
void unregister_queue(Queue& queue);

/// Fences every queue, then throws the first error that any of them held.
void fence_all_queues();

/// The same, but it does not wait for the launches that other threads are in the middle of.
void fence_asynchronous_queues();

/// What must finish before memory freed now can be reused. Usually empty, and then cheap.
std::vector<Milestone> pending_work();

}  // namespace cohort::detail
