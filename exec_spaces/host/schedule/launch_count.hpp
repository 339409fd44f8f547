// Which launches are still running. For .cpp files only.
#pragma once

#include <cohort/core/runtime/thread_state.hpp>

#include <atomic>
#include <cstdint>
#include <mutex>
#include <string_view>

namespace cohort::detail::host {

/// Makes one instance's launches take turns, and counts their starts and ends. Any thread can ask
/// whether a launch has ended, even after its instance has gone.
class LaunchCount {
 public:
  /// Names one launch of one instance, in the bits of a rank_key above the rank. 0 names none.
  using Ticket = std::uint64_t;

  LaunchCount();
  LaunchCount(const LaunchCount&) = delete;
  LaunchCount& operator=(const LaunchCount&) = delete;
  ~LaunchCount();

  /// Waits until no other launch is running, and acquires what the last one wrote. `label`
  /// must last until end().
  void start(std::string_view label) {
    if (waiters_.load(std::memory_order_relaxed) != 0 || !try_to_start()) wait_to_start();
    *label_ = label;
  }
  /// Release, so that whoever finds the launch ended sees what its kernel wrote.
  /// The kernels of a graph are several `launches`, which start and end together.
  void end(std::uint32_t launches = 1) {
    count_->store(value() + 2 * launches - 1, std::memory_order_release);
  }

  /// The rank_key that `key` becomes after so many more launches.
  static std::uint64_t key_after(std::uint64_t key, std::uint64_t launches) {
    constexpr std::uint64_t count_bits = std::uint64_t{UINT32_MAX} << rank_bits;
    return (key & ~count_bits) | ((key + (2 * launches << rank_bits)) & count_bits);
  }

  /// The launch that is running, if any.
  Ticket running() const {
    const std::uint32_t count = count_->load(std::memory_order_acquire);
    return count % 2 == 0 ? 0 : Ticket{place_} << 32 | count;
  }

  /// `own` is the launch that the caller is running in, if any.
  static bool has_ended(Ticket launch, Ticket own);

 private:
  std::uint32_t value() const { return count_->load(std::memory_order_relaxed); }
  bool try_to_start() {
    std::uint32_t idle = value() & ~1U;
    return count_->compare_exchange_strong(idle, idle + 1, std::memory_order_acquire);
  }
  void wait_to_start();

  /// Those that found the instance busy queue at the mutex. Their count keeps a thread that
  /// launches in a loop from passing them.
  std::atomic<int> waiters_ = 0;
  std::mutex queue_;
  std::uint32_t place_;
  std::atomic<std::uint32_t>* count_;  ///< Odd during a launch.
  std::string_view* label_;            ///< Beside the count, where host_kernel_label finds it.
};

/// The kernel of a graph that this thread is running, if any.
struct LaunchInGraph {
  /// The graph's launches before this one have ended. It is 0 outside a graph.
  LaunchCount::Ticket oldest_running = 0;
  std::string_view label = {};
};
extern constinit thread_local LaunchInGraph launch_in_graph;

}  // namespace cohort::detail::host
