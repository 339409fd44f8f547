// What a pool holds back from kernels, and what it puts off until it has let go of its lock.
#pragma once

#include <cohort/core/error.hpp>
#include <cohort/core/runtime/fork_safe_mutex.hpp>
#include <cohort/core/runtime/queue.hpp>
#include <cohort/core/runtime/text.hpp>
#include <cohort/memory_spaces/pool/arena.hpp>

#include <algorithm>
#include <list>
#include <memory>
#include <mutex>
#include <vector>

namespace cohort::detail {

/// A freed block that work in flight may still touch.
struct Held {
  Arena* arena;
  Block* block;
  std::vector<Milestone> milestones;
  unsigned generation = fork_generation();

  /// Whether all that work is done, leaving aside the work of `queue`.
  bool is_due(const void* queue = nullptr) const {
    // A forked child has none of its parent's work.
    return generation != fork_generation() ||
           std::ranges::all_of(milestones, [&](const Milestone& milestone) {
             return (queue != nullptr && milestone.queue == queue) || milestone.reached();
           });
  }
};

/// Holds a pool's lock, and collects what has to be disposed of without it: a driver's free may
/// wait for a task that is itself freeing a View.
struct Session {
  explicit Session(std::mutex& mutex) : lock(mutex) {}
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  ~Session() {
    lock.unlock();
    for (const Chunk& chunk : surplus) {
      try {
        chunk.release();
      } catch (...) {
        warn("releasing \"%s\" failed: %s", chunk.label.c_str(),
             message_of(std::current_exception()).c_str());
      }
    }
  }

  std::list<Chunk> surplus;
  std::list<Held> reclaimed;
  std::list<std::shared_ptr<Arena>> emptied;
  std::unique_lock<std::mutex> lock;
};

}  // namespace cohort::detail
