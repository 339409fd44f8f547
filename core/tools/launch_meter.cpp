#include <cohort/core/tools/launch_meter.hpp>

#include <cohort/core/tools/tool.hpp>

#include <sys/resource.h>

#include <algorithm>
#include <ctime>
#include <utility>

namespace cohort::detail {
namespace {

/// Times a thread's share, less the time for which other programs had its processor: that would
/// look like imbalance. The system is asked only so often that short launches do not notice.
class ShareClock {
 public:
  void start() {
    started_ = now_in_nanoseconds();
    if (started_ - asked_.wall <= asking_interval) return;
    asked_ = ask();
    started_ = asked_.wall;
  }

  struct Cost {
    std::int64_t nanoseconds;
    long page_faults;
    std::int64_t ended_at;
  };

  Cost stop() {
    const std::int64_t now = now_in_nanoseconds();
    const std::int64_t elapsed = now - started_;
    if (elapsed <= asking_interval) return {elapsed, 0, now};
    const Reading before = std::exchange(asked_, ask());
    // A kernel that sleeps or waits for a file does hold the others up.
    const bool has_slept = asked_.sleeps != before.sleeps;
    return {has_slept ? elapsed : std::min(elapsed, asked_.processor - before.processor),
            asked_.page_faults - before.page_faults, now};
  }

 private:
  static constexpr std::int64_t asking_interval = 100'000;

  struct Reading {
    std::int64_t processor = 0;
    long sleeps = 0;
    long page_faults = 0;
    std::int64_t wall = 0;
  };

  static Reading ask() {
    rusage usage{};
    getrusage(RUSAGE_THREAD, &usage);
    timespec used{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return {used.tv_sec * std::int64_t{1'000'000'000} + used.tv_nsec, usage.ru_nvcsw,
            usage.ru_minflt, now_in_nanoseconds()};
  }

  Reading asked_;
  std::int64_t started_ = 0;
};

constinit thread_local ShareClock share_clock;

}  // namespace

LaunchMeter::LaunchMeter(std::string_view label, std::uint64_t points, int threads, bool is_dynamic)
    : event_(event_to_measure()),
      points_(points),
      is_kernel_(event_ != nullptr && (label.empty() || label == event_->name)),
      is_dynamic_(is_dynamic),
      threads_(event_ != nullptr ? static_cast<std::size_t>(threads) : 0) {}

void LaunchMeter::measure(int thread, const std::function<bool()>& share) {
  if (event_ == nullptr) {
    share();
    return;
  }
  Thread& own = threads_[static_cast<std::size_t>(thread)];
  const auto timed_share = [&] {
    share_clock.start();
    own.had_points = share() || own.had_points;
    const ShareClock::Cost cost = share_clock.stop();
    own.busy += static_cast<std::uint64_t>(cost.nanoseconds);
    own.ended_at = cost.ended_at;
    own.page_faults += static_cast<std::uint64_t>(cost.page_faults);
  };
  run_sampled(*event_, std::cref(timed_share));
}

std::uint64_t LaunchMeter::idle_time() const {
  const Thread& busiest = *std::ranges::max_element(threads_, {}, &Thread::busy);
  std::uint64_t sum = 0;
  for (const Thread& thread : threads_) {
    const std::uint64_t shortfall = busiest.busy - thread.busy;
    // A thread whose points were taken over while it had no processor did less, but did not wait.
    const auto lead =
        static_cast<std::uint64_t>(std::max<std::int64_t>(busiest.ended_at - thread.ended_at, 0));
    sum += is_dynamic_ ? std::min(shortfall, lead) : shortfall;
  }
  return sum;
}

LaunchMeter::~LaunchMeter() {
  if (event_ == nullptr) return;
  Effort effort{.launches = 1, .points = is_kernel_ ? points_ : 0};
  effort.threads_at_hand = threads_.size();
  for (const Thread& thread : threads_) {
    effort.threads_used += thread.had_points;
    effort.busy += thread.busy;
    effort.page_faults += thread.page_faults;
  }
  // Nobody waits for a launch that Cohort chose to keep on the calling thread.
  if (effort.threads_used > 1 || points_ == 1) effort.idle = idle_time();
  event_->effort += effort;
}

}  // namespace cohort::detail
