// The engine of the host spaces (see core/patterns/engine.hpp): it turns a policy and a functor
// into a Job, and enqueues that on an instance.
#pragma once

#include <cohort/core/patterns/engine.hpp>
#include <cohort/core/runtime/thread_state.hpp>
#include <cohort/exec_spaces/host/handle.hpp>
#include <cohort/exec_spaces/host/kernel/for_driver.hpp>
#include <cohort/exec_spaces/host/kernel/reduce_driver.hpp>
#include <cohort/exec_spaces/host/kernel/scan_driver.hpp>

#include <cstddef>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

namespace cohort::detail::host {

/// Describes a kernel that runs with `Driver`'s loops. The job refers to `functor` and `reduction`.
template <class Driver, class Policy, class Functor, class... Adapter>
Job prepare(const Policy& policy, const Functor& functor, const Adapter&... reduction) {
  static constinit Site site;  // Only estimates, so each module may have its own.
  Job job{&Driver::code, &site, &functor, &reduction...};
  job.value_bytes = (Values<Functor, Adapter>{functor, reduction}.bytes() + ... + 0);
  if constexpr (Policy::impl_is_dynamic) job.chunk = policy.chunk_size();
  if constexpr (requires { Functor::impl_points_per_step; }) {
    job.pack_width = Functor::impl_points_per_step;
  }
  if constexpr (LeaguePolicy<Policy>) {
    job.points = job.axes[0].extent = policy.league_size();
    job.team_size = policy.team_size();
    job.scratch = takeable_either_way(policy.impl_scratch(functor, job.team_size), job.team_size);
  } else if constexpr (Policy::rank == 1) {
    job.points = policy.impl_points();
    job.axes[0] = *policy.impl_axes();
  } else {
    job.points = policy.impl_points();
    job.set_box(Policy::rank, Policy::impl_left_is_fastest, policy.impl_axes(),
                policy.m_tile.data());
  }
  return job;
}

struct Engine {
  template <class Policy, class Functor>
  static Job prepare_for(const Policy& policy, const Functor& functor) {
    using Driver = ForDriver<WalkerFor<Policy, Functor>, typename Policy::work_tag, Functor>;
    return host::prepare<Driver>(policy, functor);
  }

  template <class Policy, class Functor, class Adapter>
  static Job prepare_reduce(const Policy& policy, const Functor& functor,
                            const Adapter& reduction) {
    using Walker = WalkerFor<Policy, Functor, typename Adapter::arguments>;
    // A team kernel is too large to vectorise across league ranks, and a short row fills no vector.
    constexpr bool in_lanes = Adapter::grouping == Grouping::lanes && !LeaguePolicy<Policy>;
    if constexpr (in_lanes && requires { requires Policy::rank > 1; }) {
      if (policy.impl_axes()[Policy::impl_left_is_fastest ? 0 : Policy::rank - 1].extent <
          short_row) {
        return host::prepare<ReduceDriver<Walker, Functor, Adapter, false>>(policy, functor,
                                                                            reduction);
      }
    }
    return host::prepare<ReduceDriver<Walker, Functor, Adapter, in_lanes>>(policy, functor,
                                                                           reduction);
  }

  template <class Policy, class Functor, class Adapter>
  static Job prepare_scan(const Policy& policy, const Functor& functor, const Adapter& reduction) {
    using Walker = WalkerFor<Policy, Functor, typename Adapter::scan_arguments>;
    return host::prepare<ScanDriver<Walker, Functor, Adapter>>(policy, functor, reduction);
  }

  template <class Policy, class Functor>
  static void for_each(std::string_view label, const Policy& policy, const Functor& functor) {
    host::enqueue(policy.space(), label, prepare_for(policy, functor), false);
  }

  template <class Policy, class Functor, class Adapter>
  static void reduce(std::string_view label, const Policy& policy, const Functor& functor,
                     const Adapter& reduction) {
    host::enqueue(policy.space(), label, prepare_reduce(policy, functor, reduction),
                  reduction.blocks());
  }

  template <class Policy, class Functor, class Adapter>
  static void scan(std::string_view label, const Policy& policy, const Functor& functor,
                   const Adapter& reduction) {
    host::enqueue(policy.space(), label, prepare_scan(policy, functor, reduction),
                  reduction.blocks());
  }

  static void copy_bytes(const Handle& space, void* to, const void* from, std::size_t bytes);
  static void zero_bytes(const Handle& space, void* to, std::size_t bytes);
  static void fill_bytes(const Handle& space, void* to, std::size_t bytes, const void* value,
                         std::size_t value_bytes);
  static void keep_alive(const Handle& space, const Tracker& owner);
  static void host_task(const Handle& space, std::function<void()> function);

  template <class Space>
  static std::vector<Space> partition(const Space& space, std::span<const double> weights,
                                      Launches launches = Launches::queued) {
    const std::vector<Handle> handles = space.impl_partition(weights, launches);
    return {handles.begin(), handles.end()};
  }

  template <class Policy, class... Kernel>
  static int team_size_max(const Policy& policy, const Kernel&... /*kernel*/) {
    return policy.space().impl_largest_team();
  }
  /// A team of one never waits, and a league spreads over all threads anyway.
  template <class... Anything>
  static int team_size_recommended(const Anything&... /*kernel*/) {
    return 1;
  }
  /// Any length runs as one vectorised loop. This is only a sensible one to ask for.
  static int vector_length_max() { return 64; }
  /// Nor is scratch limited, except by memory. These are sizes that stay in a cache, or near one.
  static int scratch_size_max(int level) { return level == 0 ? 1 << 20 : 1 << 30; }

  COHORT_FUNCTION static unsigned thread_index() {
    int rank = 0;
    COHORT_IF_ON_HOST((rank = thread_rank;))
    return static_cast<unsigned>(rank);
  }
};

}  // namespace cohort::detail::host
