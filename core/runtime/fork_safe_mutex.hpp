// A mutex for state that a forked child goes on using. For .cpp files only.
#pragma once

#include <mutex>

namespace cohort::detail {

/// fork() waits until no thread holds it, so the child finds it unlocked and its data consistent.
/// It must never be destroyed. fork() locks all of them from the newest to the oldest, so a thread
/// that holds one may lock only those that were constructed before it.
class ForkSafeMutex : public std::mutex {
 public:
  ForkSafeMutex();

 private:
  static void lock_all();
  static void unlock_all();

  ForkSafeMutex* next_;
};

extern constinit unsigned forks_so_far;

/// A number that rises in each forked child, provided that some ForkSafeMutex exists. An object
/// that stored another value was made by an ancestor of this process.
inline unsigned fork_generation() { return forks_so_far; }

}  // namespace cohort::detail
