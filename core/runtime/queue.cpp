#include <cohort/core/runtime/fork_safe_mutex.hpp>
#include <cohort/core/runtime/queue.hpp>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <exception>
#include <list>
#include <mutex>
#include <new>

namespace cohort::detail {
namespace {

class QueueList {
 public:
  void add(Queue& queue) {
    const auto lock = locked();
    entries_.push_back({&queue});
  }

  void remove(Queue& queue) {
    auto lock = locked();
    const auto entry = std::ranges::find(entries_, &queue, &Entry::queue);
    if (entry == entries_.end()) return;
    unused_.wait(lock, [&] { return entry->visitors == 0; });
    entries_.erase(entry);
  }

  /// Calls `visit`, without the lock, for each queue that has work or an error. Every queue is
  /// visited; then the first exception is thrown.
  template <class Visit>
  void visit_unsettled(const Visit& visit) {
    std::exception_ptr first_error;
    auto lock = locked();
    for (Entry& entry : entries_) {
      if (entry.queue->is_settled()) continue;
      ++entry.visitors;
      lock.unlock();
      try {
        visit(*entry.queue);
      } catch (...) {
        if (!first_error) first_error = std::current_exception();
      }
      lock.lock();
      if (--entry.visitors == 0) unused_.notify_all();
    }
    lock.unlock();
    if (first_error) std::rethrow_exception(first_error);
  }

 private:
  struct Entry {
    Queue* queue;
    int visitors = 0;
  };

  /// In a forked child, first forgets the parent's queues and the threads that waited for them.
  std::unique_lock<std::mutex> locked() {
    std::unique_lock<std::mutex> lock(mutex_);
    if (generation_ != fork_generation()) {
      generation_ = fork_generation();
      entries_.clear();
      new (&unused_) std::condition_variable;
    }
    return lock;
  }

  ForkSafeMutex mutex_;
  std::condition_variable unused_;
  std::list<Entry> entries_;
  unsigned generation_ = fork_generation();
};

QueueList& queues() {
  static QueueList* const instance = new QueueList;
  return *instance;
}

}  // namespace

std::uint64_t next_stamp() {
  static constinit std::atomic<std::uint64_t> latest = 0;
  return ++latest;
}

void register_queue(Queue& queue) { queues().add(queue); }

void unregister_queue(Queue& queue) { queues().remove(queue); }

void fence_all_queues() {
  queues().visit_unsettled([](Queue& queue) { queue.join_global_fence(); });
}

void fence_asynchronous_queues() {
  queues().visit_unsettled([](Queue& queue) {
    if (!queue.is_synchronous()) queue.join_global_fence();
  });
}

std::vector<Milestone> pending_work() {
  std::vector<Milestone> milestones;
  queues().visit_unsettled([&](Queue& queue) { queue.add_pending(milestones); });
  return milestones;
}

}  // namespace cohort::detail
