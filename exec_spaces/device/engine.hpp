// The engine of every device space; core/patterns/engine.hpp states what it has to do.
#pragma once

#include <cohort/exec_spaces/device/for_each.hpp>
#include <cohort/exec_spaces/device/reduce.hpp>
#include <cohort/exec_spaces/device/scan.hpp>

#include <climits>
#include <cstddef>
#include <functional>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace cohort::detail::device {

template <class Space>
struct Engine {
  template <class Policy, class Functor>
  static void for_each(std::string_view label, const Policy& policy, const Functor& functor) {
    run<PreparedFor<Policy, Functor>>(KernelKind::parallel_for, label, policy, functor);
  }

  template <class Policy, class Functor, class Adapter>
  static void reduce(std::string_view label, const Policy& policy, const Functor& functor,
                     const Adapter& reduction) {
    run<PreparedReduce<Policy, Functor, Adapter>>(KernelKind::parallel_reduce, label, policy,
                                                  functor, reduction);
  }

  template <class Policy, class Functor, class Adapter>
  static void scan(std::string_view label, const Policy& policy, const Functor& functor,
                   const Adapter& reduction) {
    run<PreparedScan<Policy, Functor, Adapter>>(KernelKind::parallel_scan, label, policy, functor,
                                                reduction);
  }

  static void copy_bytes(const Space& space, void* to, const void* from, std::size_t bytes) {
    if (bytes != 0) space.impl_handle().copy(to, from, bytes);
  }

  static void zero_bytes(const Space& space, void* to, std::size_t bytes) {
    if (bytes != 0) space.impl_handle().zero(to, bytes);
  }

  static void keep_alive(const Space& /*space*/, const Tracker& owner) {
    Handle::keep_alive(owner);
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
    const Handle instance;
    const vendor::DeviceFacts& device = instance.facts();
    const std::size_t bytes =
        level == 0 ? device.shared_bytes - staging_bytes : device.memory_bytes / 16;
    return bytes < INT_MAX ? static_cast<int>(bytes) : INT_MAX;
  }

  COHORT_FORCEINLINE_FUNCTION static unsigned thread_index() {
    return static_cast<unsigned>(global_thread_index());
  }

 private:
  template <class Prepared, class Policy, class Functor, class... Adapter>
  static void run(KernelKind kind, std::string_view label, const Policy& policy,
                  const Functor& functor, const Adapter&... reduction) {
    Submission submission(policy.space().impl_handle(), label);
    Prepared prepared = Prepared::prepare(submission, policy, functor, reduction...);
    const auto enqueue = [&] { prepared.enqueue(submission); };
    if (submission.is_recorded()) {
      return submission.record(
          kind, std::cref(enqueue),
          {{&functor, copier_of<Functor>}, {&reduction, copier_of<Adapter>}...});
    }
    submission.timed(std::cref(enqueue));  // A reference needs no allocation.
    if constexpr (sizeof...(Adapter) != 0) prepared.receive(submission);
  }

  template <class Policy, class Functor, class... Pattern, class Choose>
  static int team_size(const Choose& choose, const Policy& policy, const Functor& functor) {
    const Submission submission(policy.space().impl_handle(), "team_size_max");
    // The kernel of a reduction depends on its results, which are not known here. So for a
    // reduction, answer with a size that any kernel can launch.
    constexpr unsigned bound = SafeBounds<typename Policy::launch_bounds>::maxTperB;
    vendor::KernelFacts kernel{
        bound < vendor::max_threads_per_block ? bound : vendor::max_threads_per_block,
        submission.device().shared_bytes};
    if constexpr ((std::is_same_v<Pattern, ParallelForTag> || ...)) {
      if constexpr (detail::is_kernel_for<Policy, Functor>()) {
        kernel = submission.kernel(PreparedFor<Policy, Functor>::widest_entry());
      }
    }
    return choose(device::team_request(policy, functor), submission.device().warp_size, kernel);
  }
};

}  // namespace cohort::detail::device
