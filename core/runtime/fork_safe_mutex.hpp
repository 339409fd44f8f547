// A mutex for state that a forked child goes on using. For .cpp files only.
#pragma once

#include <mutex>

namespace cohort::detail {

/// fork() waits until no thread holds it, so the child finds it unlocked and its data whole. It
/// must never be destroyed, and its holder must not take another of its kind.
class ForkSafeMutex : public std::mutex {
 public:
  ForkSafeMutex();

 private:
  static void lock_all();
  static void unlock_all();

  ForkSafeMutex* next_;
};

}  // namespace cohort::detail
