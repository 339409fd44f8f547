#include <cohort/core/runtime/lifecycle.hpp>
#include <cohort/exec_spaces/host/registry.hpp>

#include <algorithm>
#include <iterator>
#include <mutex>
#include <utility>

namespace cohort::detail::host {

Family& family(Kind kind) {
  static Family* const families =
      new Family[3]{Family(Kind::serial), Family(Kind::openmp), Family(Kind::threads)};
  return families[std::min(static_cast<int>(kind), 2)];
}

void Family::start(const char* name, Placement placement, Threading threading) {
  name_ = name;
  threading_ = threading;
  auto instance = std::make_unique<Instance>(kind_, std::move(placement), threading,
                                             Instance::Order::synchronous);
  register_queue(*instance);
  if (Instance* parents = default_.load()) inherited_.push_back(parents);
  has_partition_step_ = false;
  default_ = instance.release();
  push_teardown(name, [this] { stop(); });
}

void Family::stop() { delete default_.exchange(nullptr); }

Instance& Family::default_instance() {
  // Acquire: in a forked child, another thread may just have made it.
  Instance* instance = default_.load(std::memory_order_acquire);
  if (instance == nullptr) fail_not_running("use the space", name_);
  return instance->is_ours() ? *instance : renew_after_fork();
}

Instance& Family::renew_after_fork() {
  static ForkSafeMutex* const renewal = new ForkSafeMutex;
  const std::lock_guard lock(*renewal);
  if (Instance* parents = default_.load(); !parents->is_ours()) {
    start(name_, parents->placement(), threading_);
  }
  return *default_.load();
}

std::shared_ptr<Instance> Family::make_partition(Placement placement) {
  auto partition =
      std::make_shared<Instance>(kind_, std::move(placement), threading_, Instance::Order::queued);
  register_queue(*partition);
  if (!has_partition_step_) {
    // Threads that race here push a step each, which does no harm.
    push_teardown("host partitions", [this] { stop_partitions(); });
    has_partition_step_ = true;
  }
  // Partitions that dropped their own last handle could not wait for themselves. They are
  // destroyed after the lock is released.
  std::vector<std::shared_ptr<Instance>> ended;
  const std::lock_guard lock(mutex_);
  const auto has_ended = [](const auto& each) { return each->is_ours() && each->has_ended(); };
  std::ranges::copy_if(partitions_, std::back_inserter(ended), has_ended);
  std::erase_if(partitions_,
                [&](const auto& each) { return std::ranges::count(ended, each) != 0; });
  partitions_.push_back(partition);
  return partition;
}

void Family::retire(Instance& partition) {
  if (!partition.is_ours()) return;
  partition.disband();
  if (Instance::own_partition == &partition) return;
  const std::lock_guard lock(mutex_);
  std::erase(partitions_, partition.shared_from_this());
}

void Family::stop_partitions() {
  std::unique_lock lock(mutex_);
  const auto partitions = partitions_;
  std::erase_if(partitions_, [](const auto& each) { return each->is_ours(); });
  lock.unlock();
  for (auto newest = partitions.rbegin(); newest != partitions.rend(); ++newest) {
    if ((*newest)->is_ours()) (*newest)->disband();
  }
}

}  // namespace cohort::detail::host
