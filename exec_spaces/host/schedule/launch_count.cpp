#include <cohort/core/runtime/fork_safe_mutex.hpp>
#include <cohort/core/runtime/thread_state.hpp>
#include <cohort/exec_spaces/host/schedule/launch_count.hpp>
#include <cohort/exec_spaces/host/threads/waiting.hpp>

#include <algorithm>
#include <deque>

namespace cohort::detail::host {
namespace {

/// A counter is never freed. The next instance to take it counts on, so no ticket comes back.
struct alignas(separate_lines) Counter {
  std::atomic<std::uint32_t> count = 0;
  bool is_taken = false;
  std::string_view label;
};

struct Counters {
  ForkSafeMutex mutex;
  std::deque<Counter> all;
};

Counters& counters() {
  static Counters& instance = *new Counters;
  return instance;
}

/// Counts wrap round, and no graph has this many kernels.
bool is_at_or_after(LaunchCount::Ticket launch, LaunchCount::Ticket first) {
  return static_cast<std::uint32_t>(launch - first) < 1U << 26;
}

}  // namespace

constinit thread_local LaunchInGraph launch_in_graph;

LaunchCount::LaunchCount() {
  auto& [mutex, all] = counters();
  const std::lock_guard lock(mutex);
  place_ =
      static_cast<std::uint32_t>(std::ranges::find(all, false, &Counter::is_taken) - all.begin());
  if (place_ == all.size()) all.emplace_back();
  all[place_].is_taken = true;
  count_ = &all[place_].count;
  label_ = &all[place_].label;
}

LaunchCount::~LaunchCount() {
  const std::lock_guard lock(counters().mutex);
  counters().all[place_].is_taken = false;
}

void LaunchCount::wait_to_start() {
  ++waiters_;
  const std::lock_guard lock(queue_);
  doze_until([this] { return value() % 2 == 0 && try_to_start(); });
  --waiters_;
}

bool LaunchCount::has_ended(Ticket launch, Ticket own) {
  if (launch == 0) return true;
  // The usual case needs no lock: an instance runs one launch or one graph at a time.
  if (own != 0 && launch >> 32 == own >> 32) {
    const Ticket oldest = launch_in_graph.oldest_running;
    return oldest == 0 ? launch != own : !is_at_or_after(launch, oldest);
  }
  const std::lock_guard lock(counters().mutex);
  const std::uint32_t count = counters().all[launch >> 32].count.load(std::memory_order_acquire);
  return count % 2 == 0 || !is_at_or_after(launch, count);
}

}  // namespace cohort::detail::host

namespace cohort::detail {

std::string_view host_kernel_label() {
  if (host::launch_in_graph.oldest_running != 0) return host::launch_in_graph.label;
  const std::lock_guard lock(host::counters().mutex);
  return host::counters().all[rank_key >> rank_bits >> 32].label;
}

}  // namespace cohort::detail
