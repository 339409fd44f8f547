// The memory through which the threads of an instance cooperate. For .cpp files only.
#pragma once

#include <cohort/core/tools/launch_meter.hpp>
#include <cohort/exec_spaces/host/schedule/cost_model.hpp>
#include <cohort/exec_spaces/host/schedule/plan.hpp>
#include <cohort/exec_spaces/host/scratch.hpp>
#include <cohort/exec_spaces/host/threads/waiting.hpp>

#include <atomic>
#include <cstdint>
#include <exception>
#include <utility>
#include <vector>

namespace cohort::detail::host {

/// A count in the lower half of a word, and in the upper half the round (the launch) that wrote it.
/// A count from another round reads as 0, so nothing needs resetting between launches.
using StampedCount = std::atomic<std::uint64_t>;

inline std::uint64_t stamp(std::uint32_t round, std::uint64_t count) {
  return std::uint64_t{round} << 32 | static_cast<std::uint32_t>(count);
}

/// 0 if another round wrote `stamped`.
inline std::uint32_t count_in(std::uint32_t round, std::uint64_t stamped) {
  return stamped >> 32 == round ? static_cast<std::uint32_t>(stamped) : 0;
}

/// Adds one to this round's count unless that has reached `limit`, and returns what it was.
inline std::uint64_t count_up(StampedCount& word, std::uint32_t round, std::uint64_t limit,
                              std::memory_order order) {
  std::uint64_t seen = word.load(std::memory_order_relaxed);
  while (count_in(round, seen) != limit &&
         !word.compare_exchange_weak(seen, stamp(round, count_in(round, seen) + 1), order)) {
  }
  return count_in(round, seen);
}

/// The words through which other threads reach one thread.
struct alignas(separate_lines) Desk {
  StampedCount carry_for = 0;     ///< The piece of a scan whose carry has arrived.
  StampedCount pieces_taken = 0;  ///< Of this team's; see stealing.hpp.
  StampedCount emptied[5] = {};   ///< Of each level's group that starts with this team.
};

/// Unwinds a thread that waits for one whose kernel has thrown.
struct Cancelled {};

struct Workplace {
  Workplace(int count, int processors)
      : threads(count),
        scratch(count),
        desks(static_cast<std::size_t>(count)),
        arrivals(desks.size() * Plan::most_subtotals),
        cost(count, processors) {}

  Desk& desk(int thread) { return desks[static_cast<std::size_t>(thread)]; }

  /// Returns once `word` holds `wanted`, with what was written before that.
  void await(const StampedCount& word, std::uint64_t wanted) const {
    await_that([&] { return word.load(std::memory_order_acquire) == wanted; });
  }

  template <class Test>
  void await_that(const Test& has_arrived) const {
    if (has_arrived()) return;
    doze_until([&] { return has_arrived() || has_failed.load(std::memory_order_relaxed); });
    if (!has_arrived()) throw Cancelled();
  }

  /// Calls a thread's part of a fork, and keeps the first exception that any part throws.
  /// Tells whether that came from this call.
  template <class Part>
  bool guard(const Part& part) noexcept {
    try {
      part();
    } catch (const Cancelled&) {  // NOLINT(bugprone-empty-catch): the cause is already recorded
    } catch (...) {
      if (has_failed.exchange(true, std::memory_order_relaxed)) return false;
      error = std::current_exception();
      return true;
    }
    return false;
  }

  /// Throws that exception, if any, once the threads have been joined.
  void rethrow_error() {
    if (!has_failed.load(std::memory_order_relaxed)) return;
    has_failed.store(false, std::memory_order_relaxed);
    std::rethrow_exception(std::exchange(error, nullptr));
  }

  const int threads;
  Scratch scratch;
  std::vector<Desk> desks;
  /// How many of a group of Subtotals are complete.
  std::vector<StampedCount> arrivals;
  /// Measures the present launch, while a tool is attached.
  LaunchMeter* meter = nullptr;

  /// Set by the first thread whose kernel throws. Relaxed order is enough, because it only cuts
  /// work short, and `error` is read after the threads have been joined.
  std::atomic<bool> has_failed = false;
  std::exception_ptr error;

  /// Set by a thread whose share took longer than Launch::watch_ns_. It is read after the join.
  std::atomic<bool> was_costly = false;

  /// Holds the description of the launch that the threads run; see Launch::brief.
  alignas(separate_lines) unsigned char briefing[512] = {};

  // Only the launching thread touches the rest.
  alignas(separate_lines) CostModel cost;
  struct {
    std::int64_t ns = 0;
    std::uint64_t units = 0;
    int threads = 1;
  } own_part;
};

}  // namespace cohort::detail::host
