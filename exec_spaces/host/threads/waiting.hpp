// How host threads wait: spinning at first, then yielding, then asleep. For .cpp files only.
#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <thread>

namespace cohort::detail::host {

/// Data that different threads write is kept this far apart: processors fetch lines in pairs.
inline constexpr std::size_t separate_lines = 128;

/// Roughly nanoseconds, which is all that tuning needs. x86's counter, at 2 to 4 GHz, is read in a
/// third of the time that the system's clock takes.
inline std::int64_t now_ns() {
#if defined(__x86_64__)
  return static_cast<std::int64_t>(__builtin_ia32_rdtsc() / 8 * 3);
#else
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
#endif
}

inline void relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

/// A yield that takes this long has lost a time slice to a busy thread.
inline constexpr std::int64_t lost_slice_ns = 200'000;

/// Whether this thread's latest yield let another thread run briefly. If so, that is probably a
/// teammate, which spinning would hold up.
inline constinit thread_local bool shares_processor = false;

/// Polls `ready` for up to a millisecond, and tells whether it came true. Like the other ways
/// of waiting it is not inlined, so that a profile tells waiting from work.
template <class Ready>
__attribute__((noinline)) bool poll(const Ready& ready) {
  constexpr int spins = 512;
  constexpr std::int64_t patience_ns = 1'000'000;
  constexpr std::int64_t lone_yield_ns = 1'500;

  for (int spin = shares_processor ? spins - 1 : 0; spin != spins; ++spin) {
    if (ready()) return true;
    relax();
  }
  const std::int64_t start = now_ns();
  for (std::int64_t before = start; before - start < patience_ns;) {
    std::this_thread::yield();
    const std::int64_t after = now_ns();
    shares_processor = after - before > lone_yield_ns && after - before < lost_slice_ns;
    if (ready()) return true;
    before = after;
  }
  return false;
}

/// Returns once `ready` is true. It polls and takes short sleeps, so the other thread need not wake
/// it, and signals with one plain store.
template <class Ready>
__attribute__((noinline)) void doze_until(const Ready& ready) {
  if (poll(ready)) return;
  while (!ready()) std::this_thread::sleep_for(std::chrono::microseconds(50));
}

/// A count that one thread at a time raises, and that any number wait for.
class Signal {
 public:
  std::uint32_t value() const { return value_.load(std::memory_order_acquire); }

  /// The count may wrap round, as long as no waiter is 2^31 behind.
  bool has_reached(std::uint32_t target) const { return is_past(value(), target); }

  /// Publishes what the caller wrote before it.
  void raise_to(std::uint32_t value) {
    // Sequentially consistent, as in await(): either this sees the sleeper or the sleeper sees
    // this.
    value_.store(value);
    if (sleepers_.load() != 0) value_.notify_all();
  }

  void await(std::uint32_t target) {
    const auto ready = [this, target] { return has_reached(target); };
    if (!ready() && !poll(ready)) sleep(target);
  }

 private:
  __attribute__((noinline)) void sleep(std::uint32_t target) {
    sleepers_.fetch_add(1);
    for (std::uint32_t seen = value_.load(); !is_past(seen, target); seen = value_.load()) {
      value_.wait(seen);
    }
    sleepers_.fetch_sub(1);
  }

  static bool is_past(std::uint32_t value, std::uint32_t target) {
    return static_cast<std::int32_t>(value - target) >= 0;
  }

  std::atomic<std::uint32_t> value_ = 0;
  std::atomic<std::uint32_t> sleepers_ = 0;
};

}  // namespace cohort::detail::host
