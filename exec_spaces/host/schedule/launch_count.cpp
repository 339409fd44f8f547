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

}  // namespace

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
  // The usual case needs no lock: an instance runs one launch at a time.
  if (own != 0 && launch >> 32 == own >> 32) return launch != own;
  const std::lock_guard lock(counters().mutex);
  return counters().all[launch >> 32].count.load(std::memory_order_acquire) !=
         static_cast<std::uint32_t>(launch);
}

}  // namespace cohort::detail::host

namespace cohort::detail {

std::string_view host_kernel_label() {
  const std::lock_guard lock(host::counters().mutex);
  return host::counters().all[rank_key >> rank_bits >> 32].label;
}

}  // namespace cohort::detail
