#include <cohort/core/view/allocation.hpp>

#include <cohort/core/runtime/fork_safe_mutex.hpp>
#include <cohort/core/runtime/queue.hpp>

#include <algorithm>
#include <atomic>
#include <utility>
#include <vector>

namespace cohort::detail {
namespace {

struct Postponed {
  ForkSafeMutex mutex;
  std::vector<std::function<void()>> releases;
};

Postponed& postponed() {
  static Postponed& instance = *new Postponed;
  return instance;
}

constinit std::atomic<bool> any_postponed = false;

}  // namespace

std::string initialization_label(const SharedAllocation& allocation) {
  return "cohort::View::initialization [" + allocation.label() + "]";
}

bool wait_for_devices() noexcept {
  if (!is_running()) return true;
  if (inside_capture) return false;
  try {
    return std::ranges::all_of(pending_work(), [](const Milestone& milestone) {
      const bool is_host_partition = milestone.stamp != 0;
      if (!is_host_partition) milestone.wait();
      return is_host_partition || milestone.reached();
    });
  } catch (const std::bad_alloc&) {
    return false;
  }
}

void postpone_release(std::function<void()> release) {
  const std::lock_guard lock(postponed().mutex);
  postponed().releases.push_back(std::move(release));
  if (!any_postponed.exchange(true)) push_release(release_postponed);
}

void release_postponed() {
  if (!any_postponed) return;
  std::unique_lock lock(postponed().mutex);
  auto releases = std::exchange(postponed().releases, {});
  any_postponed = false;
  lock.unlock();
  const bool may_release = wait_for_devices();
  for (auto& release : releases) may_release ? release() : postpone_release(std::move(release));
}

}  // namespace cohort::detail
