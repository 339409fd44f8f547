// Measures a host launch for the profile and the advisor. For .cpp files only.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

namespace cohort::detail {

struct Event;

/// Lives on the launching thread for one launch, and adds its Effort to the event that the launch
/// belongs to. Make one only if tools_attached().
class LaunchMeter {
 public:
  /// `is_dynamic` if threads take over each other's points.
  LaunchMeter(std::string_view label, std::uint64_t points, int threads, bool is_dynamic);
  LaunchMeter(const LaunchMeter&) = delete;
  LaunchMeter& operator=(const LaunchMeter&) = delete;
  ~LaunchMeter();

  /// Calls `share`, which runs the part of thread number `thread` and tells if it had any points.
  void measure(int thread, const std::function<bool()>& share);

 private:
  struct alignas(64) Thread {
    std::uint64_t busy = 0;
    std::uint64_t page_faults = 0;
    std::int64_t ended_at = 0;
    bool had_points = false;
  };

  std::uint64_t idle_time() const;

  Event* const event_;  ///< Null if no tool wants the figures.
  const std::uint64_t points_;
  const bool is_kernel_;  ///< Rather than a copy or fill that Cohort does for the event.
  const bool is_dynamic_;
  std::vector<Thread> threads_;
};

}  // namespace cohort::detail
