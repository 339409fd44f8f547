#include <cohort/core/error.hpp>
#include <cohort/core/tools/hooks.hpp>
#include <cohort/exec_spaces/host/handle.hpp>
#include <cohort/exec_spaces/host/kernel/engine.hpp>
#include <cohort/exec_spaces/host/registry.hpp>

#include <algorithm>
#include <ostream>
#include <utility>

namespace cohort::detail::host {
namespace {

/// What the handles of a partition share. The last to go drains and disbands it.
class Lease final : public SharedAllocation {
 public:
  explicit Lease(std::shared_ptr<Instance> partition)
      : SharedAllocation({}), partition_(std::move(partition)) {}
  ~Lease() override { family(partition_->kind()).retire(*partition_); }

 private:
  std::shared_ptr<Instance> partition_;
};

/// Inside partition_master, the partition that stands in for its space's default instance.
constinit thread_local Instance* stand_in = nullptr;

}  // namespace

Handle::Handle(Kind kind, Placement placement) : kind_(kind) {
  const auto partition = family(kind).make_partition(std::move(placement));
  lease_ = Tracker(new Lease(partition));
  partition_ = partition.get();
  number_ = partition->number();
}

Instance& Handle::impl_instance() const {
  // A partition of an earlier run, or of a parent process, has no threads any more.
  if (partition_ != nullptr && partition_->is_usable()) return *partition_;
  if (stand_in != nullptr && stand_in->kind() == kind_) return *stand_in;
  return family(kind_).default_instance();
}

int Handle::concurrency() const {
  return kind_ == Kind::serial ? 1 : impl_instance().placement().threads();
}

int Handle::impl_largest_team() const { return impl_instance().largest_team(); }

void Handle::fence(std::string_view label) const {
  if (!is_running()) return;
  const FenceScope scope(label, impl_instance_id());
  impl_instance().fence();
}

void Handle::print_configuration(std::ostream& out, bool /*verbose*/) const {
  const Instance& instance = impl_instance();
  if (kind_ == Kind::serial) out << "Machine: " << describe_layout(machine_cpus()) << '\n';
  out << family(kind_).name() << ": " << instance.placement().describe() << '\n';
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
  if (const auto milestone = other.impl_instance().pending()) {
    impl_instance().in_order(milestone->wait);
  }
}

std::vector<Handle> Handle::impl_partition(std::span<const double> weights) const {
  std::vector<Handle> partitions;
  for (Placement& part : impl_instance().placement().split(weights)) {
    partitions.push_back(Handle(kind_, std::move(part)));
  }
  return partitions;
}

void Handle::impl_partition_master(const std::function<void(int, int)>& function, int count,
                                   int size) const {
  if (count < 0 || size < 0) {
    fail("partition_master: the count is %d and the size %d. Give 0 or more.", count, size);
  }
  if (inside_kernel) fail("partition_master was called in a kernel. Call it outside.");
  Instance& parent = impl_instance();
  const int threads = parent.placement().threads();
  count = std::clamp(count != 0 ? count : threads / std::max(size, 1), 1, threads);
  size = std::min(size != 0 ? size : threads, threads / count);

  parent.fence();
  std::vector<Handle> partitions;
  for (Placement& part : parent.placement().split(count, size)) {
    partitions.push_back(Handle(kind_, std::move(part)));
  }
  for (int id = 0; const Handle& partition : partitions) {
    partition.partition_->in_order([&function, id, count] {
      stand_in = Instance::own_partition;
      function(id, count);
    });
    ++id;
  }
  std::exception_ptr first_error;
  for (const Handle& partition : partitions) {
    try {
      partition.partition_->fence();
    } catch (...) {
      if (!first_error) first_error = std::current_exception();
    }
  }
  if (first_error) detail::rethrow(first_error, "partition_master");
}

void Engine::host_task(const Handle& space, std::function<void()> function) {
  space.impl_instance().in_order([task = std::move(function)] {
    try {
      task();
    } catch (...) {
      detail::rethrow(std::current_exception(), "host_task");
    }
  });
}

}  // namespace cohort::detail::host
