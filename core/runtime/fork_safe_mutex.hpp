// A mutex for state that a forked child goes on using. For .cpp files only.
#pragma once

#include <mutex>

namespace cohort::detail {

/// fork() waits until no thread holds it, so the child finds it unlocked and its data whole. It
/// must never be destroyed, and its holder may take only older ones of its kind.
class ForkSafeMutex : public std::mutex {
 public:
  ForkSafeMutex();

 private:
  static void lock_all();
  static void unlock_all();

  ForkSafeMutex* next_;
};

extern constinit unsigned forks_so_far;

/// Rises in a forked child, once any ForkSafeMutex exists. What was recorded under another value
/// belongs to an ancestor.
inline unsigned fork_generation() { return forks_so_far; }

}  // namespace cohort::detail
