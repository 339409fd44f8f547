#include <cohort/core/error.hpp>
#include <cohort/core/tools/hooks.hpp>
#include <cohort/exec_spaces/host/enqueue.hpp>
#include <cohort/exec_spaces/host/handle.hpp>
#include <cohort/exec_spaces/host/instance.hpp>
#include <cohort/exec_spaces/host/kernel/engine.hpp>

#include <algorithm>
#include <ostream>
#include <utility>

namespace cohort::detail::host {

Instance& Handle::impl_instance() const {
  if (partition_ != nullptr) {
    partition_->require_usable(partition_->space().name);
    return *partition_;
  }
  if (stand_in != nullptr && stand_in->space().kind == kind_ && stand_in->is_ours()) {
    return *stand_in;
  }
  return registry(kind_).default_instance();
}

int Handle::concurrency() const {
  return kind_ == Kind::serial ? 1 : impl_instance().placement().threads();
}

int Handle::impl_largest_team() const { return impl_instance().largest_team(); }

int Handle::impl_whole_ranks() const {
  return registry(kind_).default_instance().placement().threads();
}

void Handle::fence(std::string_view label) const {
  // What has stopped has no work left.
  if (!is_running() || (partition_ != nullptr && !partition_->is_usable())) return;
  expect_wait(label);
  const FenceScope scope(label, impl_instance_id());
  impl_instance().fence();
  if (partition_ != nullptr) after_fence();
}

void Handle::print_configuration(std::ostream& out, bool /*verbose*/) const {
  const Instance& instance = impl_instance();
  if (kind_ == Kind::serial) out << "Machine: " << describe_layout(machine_cpus()) << '\n';
  out << instance.space().name << ": " << instance.placement().describe() << '\n';
}

void Handle::resize_scratch(const ScratchSizes& sizes) const {
  impl_instance().grow_scratch(sizes);
}

ScratchSizes Handle::scratch_sizes() const {
  ScratchSizes sizes;
  impl_instance().with_scratch([&](Scratch& scratch) { sizes = scratch.sizes(); });
  return sizes;
}

void Handle::release_scratch() const {
  impl_instance().with_scratch([](Scratch& scratch) { scratch.release(); });
}

void Handle::impl_wait_for(const Handle& other) const {
  expect_wait("cohort::wait_for");
  impl_instance().wait_for(other.impl_instance());
}

std::vector<Handle> Handle::impl_partition(std::span<const double> weights,
                                           Launches launches) const {
  expect_wait("cohort::partition_space");
  Instance& parent = impl_instance();
  std::vector<Handle> partitions;
  int first_rank = 0;
  for (Placement& part : parent.placement().split(weights)) {
    const auto partition =
        std::make_shared<Instance>(parent, std::move(part), first_rank, launches);
    first_rank = (first_rank + partition->placement().threads()) % parent.placement().threads();
    partitions.push_back(adopt(partition));
  }
  return partitions;
}

Handle Handle::impl_new_instance(int threads) const {
  require_running("make an instance", {});
  if (threads < 1) fail("an instance cannot have %d threads; give it 1 or more", threads);
  const Instance& parent = impl_instance();
  return adopt(std::make_shared<Instance>(parent, parent.placement().overlapping_part(threads), 0,
                                          Launches::synchronous));
}

Handle Handle::adopt(const std::shared_ptr<Instance>& partition) const {
  Handle handle(kind_);
  handle.lease_ = registry(kind_).add(partition, "host partitions");
  handle.partition_ = partition.get();
  handle.number_ = partition->number();
  partition->wait_for(impl_instance());
  return handle;
}

void Engine::host_task(const Handle& space, std::function<void()> function) {
  enqueue_task(space.impl_instance(), std::move(function));
}

void Engine::keep_alive(const Handle& space, const Tracker& owner) {
  enqueue_owner(space.impl_instance(), owner);
}

}  // namespace cohort::detail::host
