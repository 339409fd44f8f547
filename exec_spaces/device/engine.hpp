// The engine of every device space; core/patterns/engine.hpp states what it has to do.
#pragma once

#include <cohort/exec_spaces/device/reduce.hpp>
#include <cohort/exec_spaces/device/scan.hpp>
#include <cohort/exec_spaces/device/walks.hpp>

#include <climits>
#include <cstddef>
#include <functional>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace cohort::detail::device {

template <class Walk, class Tag, class Functor>
struct ForKernel {
  Functor functor;
  Walk walk = {};

  COHORT_FORCEINLINE_FUNCTION void operator()() const {
    walk.visit(Untagged<Tag, Functor>{functor});
  }
};

template <class Space>
struct Engine {
  template <class Policy, class Functor>
  static void for_each(std::string_view label, const Policy& policy, const Functor& functor) {
    Launch launch(policy.space().impl_handle(), label);
    const vendor::Entry entry = for_entry<Policy, Functor>();
    KernelFor<Policy, Functor> kernel{detail::borrowed_copy(functor)};
    const unsigned threads = launch.fit_to_tokens(flat_block_size<typename Policy::launch_bounds>);
    const vendor::Shape shape = kernel.walk.plan(launch, entry, policy, functor, threads);
    if (!device::is_empty(policy)) device::run(launch, entry, shape, kernel);
  }

  template <class Policy, class Functor, class Adapter>
  static void reduce(std::string_view label, const Policy& policy, const Functor& functor,
                     const Adapter& reduction) {
    Launch launch(policy.space().impl_handle(), label);
    device::reduce(launch, policy, functor, reduction);
  }

  template <class Policy, class Functor, class Adapter>
  static void scan(std::string_view label, const Policy& policy, const Functor& functor,
                   const Adapter& reduction) {
    Launch launch(policy.space().impl_handle(), label);
    device::scan(launch, policy, functor, reduction);
  }

  static void copy_bytes(const Space& space, void* to, const void* from, std::size_t bytes) {
    if (bytes == 0) return;
    space.impl_handle().submit(
        "deep_copy on", [&](vendor::Stream stream) { vendor::copy(stream, to, from, bytes); });
  }

  static void zero_bytes(const Space& space, void* to, std::size_t bytes) {
    if (bytes == 0) return;
    space.impl_handle().submit("zeroing memory on",
                               [&](vendor::Stream stream) { vendor::zero(stream, to, bytes); });
  }

  static void host_task(const Space& space, std::function<void()> task) {
    space.impl_handle().host_task(std::move(task));
  }

  /// Streams share the whole device, so only the number of weights counts.
  static std::vector<Space> partition(const Space& space, std::span<const double> weights) {
    std::vector<Space> parts;
    while (parts.size() != weights.size()) {
      parts.emplace_back(Space::on_device(space.device_id())).wait_for(space);
    }
    return parts;
  }

  template <class Policy, class Functor, class... Pattern>
  static int team_size_max(const Policy& policy, const Functor& functor, const Pattern&...) {
    return team_size<Policy, Functor, Pattern...>(largest_team, policy, functor);
  }

  template <class Policy, class Functor, class... Pattern>
  static int team_size_recommended(const Policy& policy, const Functor& functor,
                                   const Pattern&...) {
    return team_size<Policy, Functor, Pattern...>(recommended_team, policy, functor);
  }

  static int vector_length_max() { return static_cast<int>(Handle().facts().warp_size); }

  static int scratch_size_max(int level) {
    const vendor::DeviceFacts& device = Handle().facts();
    const std::size_t bytes =
        level == 0 ? device.shared_bytes - staging_bytes : device.memory_bytes / 16;
    return bytes < INT_MAX ? static_cast<int>(bytes) : INT_MAX;
  }

  COHORT_FORCEINLINE_FUNCTION static unsigned thread_index() {
    return static_cast<unsigned>(global_thread_index());
  }

 private:
  template <class Policy, class Functor>
  using KernelFor = ForKernel<WalkFor<Policy, Functor>, typename Policy::work_tag, Functor>;

  template <class Policy, class Functor>
  static vendor::Entry for_entry() {
    return device::entry_of<KernelFor<Policy, Functor>,
                            typename WalkFor<Policy, Functor>::Bounds>();
  }

  template <class Policy, class Functor, class... Pattern, class Choose>
  static int team_size(const Choose& choose, const Policy& policy, const Functor& functor) {
    const Launch launch(policy.space().impl_handle(), "team_size_max");
    // A reduction's kernel depends on its results too, so answer with what every kernel can have.
    constexpr unsigned bound = FlatBounds<typename Policy::launch_bounds>::maxTperB;
    vendor::KernelFacts kernel{
        bound < vendor::max_threads_per_block ? bound : vendor::max_threads_per_block,
        launch.device().shared_bytes};
    if constexpr ((std::is_same_v<Pattern, ParallelForTag> || ...)) {
      if constexpr (detail::is_kernel_for<Policy, Functor>()) {
        kernel = launch.kernel(for_entry<Policy, Functor>());
      }
    }
    return choose(device::team_request(policy, functor), launch.device().warp_size, kernel);
  }
};

}  // namespace cohort::detail::device
