// Which launches are still running. For .cpp files only.
#pragma once

#include <atomic>
#include <cstdint>

namespace cohort::detail::host {

/// Counts the starts and ends of one instance's launches, which take turns. Any thread can ask
/// whether a launch has ended, even after its instance has gone.
class LaunchCount {
 public:
  /// Names one launch of one instance, in the bits of a rank_key above the rank. 0 names none.
  using Ticket = std::uint64_t;

  LaunchCount();
  LaunchCount(const LaunchCount&) = delete;
  LaunchCount& operator=(const LaunchCount&) = delete;
  ~LaunchCount();

  /// Relaxed: a fence need see this only if the program has ordered it after the launch.
  void start() { count_->store(value() + 1, std::memory_order_relaxed); }
  /// Release, so that whoever finds the launch ended sees what its kernel wrote.
  void end() { count_->store(value() + 1, std::memory_order_release); }

  /// The launch that is running, if any.
  Ticket running() const {
    const std::uint32_t count = count_->load(std::memory_order_acquire);
    return count % 2 == 0 ? 0 : Ticket{place_} << 32 | count;
  }

  /// `own` is the launch that the caller is running in, if any.
  static bool has_ended(Ticket launch, Ticket own);

 private:
  std::uint32_t value() const { return count_->load(std::memory_order_relaxed); }

  std::uint32_t place_;
  std::atomic<std::uint32_t>* count_;  ///< Odd during a launch.
};

}  // namespace cohort::detail::host
