#include <cohort/core/error.hpp>
#include <cohort/core/runtime/lifecycle.hpp>
#include <cohort/core/runtime/registry.hpp>

#include <algorithm>

namespace cohort::detail {
namespace {

constexpr int default_group = -1;

/// Tools have 17 bits for an instance's number.
std::uint32_t next_number() {
  constexpr std::uint32_t first = SpaceInstance::default_number + 1;
  static constinit std::atomic<std::uint32_t> made = 0;
  return first + made++ % ((1U << 17) - first);
}

}  // namespace

SpaceInstance::SpaceInstance(bool is_default)
    : number_(is_default ? default_number : next_number()) {}

void SpaceInstance::stop() noexcept {
  std::call_once(stopping_, [this] {
    drain_and_free();
    has_stopped_ = true;
    unregister_queue(*this);
  });
}

void SpaceInstance::fail_unusable(const char* space) const {
  fail("this %s instance was made %s; make a new one", space,
       is_ours() ? "before the last finalize()" : "by the parent of this forked process");
}

class Registry::Lease final : public SharedAllocation {
 public:
  Lease(Registry& registry, std::shared_ptr<SpaceInstance> instance)
      : SharedAllocation({}), registry_(registry), instance_(std::move(instance)) {}
  ~Lease() override { registry_.drop(*instance_); }

 private:
  Registry& registry_;
  std::shared_ptr<SpaceInstance> instance_;
};

SpaceInstance& Registry::set_default(const std::shared_ptr<SpaceInstance>& instance,
                                     const char* step) {
  enrol(instance, step, default_group);
  std::unique_lock lock(mutex_);
  if (SpaceInstance* const earlier = default_instance()) {
    lock.unlock();
    remove(*instance);
    return *earlier;
  }
  default_ = instance.get();
  return *instance;
}

Tracker Registry::add(const std::shared_ptr<SpaceInstance>& instance, const char* step, int group) {
  enrol(instance, step, group);
  try {
    stop_drained();
    return Tracker(new Lease(*this, instance));
  } catch (...) {
    remove(*instance);
    throw;
  }
}

void Registry::enrol(const std::shared_ptr<SpaceInstance>& instance, const char* step, int group) {
  try {
    register_queue(*instance);
    std::unique_lock lock(mutex_);
    entries_.push_back({instance, group});
    const std::pair key(group, fork_generation());
    if (std::ranges::find(steps_, key) != steps_.end()) return;
    steps_.push_back(key);
    lock.unlock();
    push_teardown(step, [this, group] { stop_group(group); });
  } catch (...) {
    remove(*instance);
    throw;
  }
}

void Registry::drop(SpaceInstance& instance) {
  if (!instance.is_usable()) return;
  if (instance.may_wait_here()) return remove(instance);
  instance.close();
  const std::lock_guard lock(mutex_);
  for (Entry& entry : entries_) entry.is_dropped |= entry.instance.get() == &instance;
}

/// The caller holds a reference to `instance`, so it is not destroyed under the lock.
void Registry::remove(SpaceInstance& instance) {
  instance.stop();
  const std::lock_guard lock(mutex_);
  std::erase_if(entries_, [&](const Entry& entry) { return entry.instance.get() == &instance; });
}

void Registry::stop_drained() {
  std::vector<std::shared_ptr<SpaceInstance>> dropped;
  {
    const std::lock_guard lock(mutex_);
    for (const Entry& entry : entries_) {
      if (entry.is_dropped && entry.instance->is_ours()) dropped.push_back(entry.instance);
    }
  }
  for (const auto& instance : dropped) {
    if (instance->has_drained()) remove(*instance);
  }
}

void Registry::stop_group(int group) {
  if (group == default_group) default_ = nullptr;
  for (;;) {
    std::unique_lock lock(mutex_);
    const auto newest = std::find_if(entries_.rbegin(), entries_.rend(), [&](const Entry& entry) {
      return entry.group == group && entry.instance->is_ours();
    });
    if (newest == entries_.rend()) {
      std::erase(steps_, std::pair(group, fork_generation()));
      return;
    }
    const std::shared_ptr<SpaceInstance> instance = newest->instance;
    lock.unlock();
    remove(*instance);
  }
}

}  // namespace cohort::detail
