// What Serial, Threads and OpenMP have in common, which is all but how their threads are started.
#pragma once

#include <cohort/core/view/layout.hpp>
#include <cohort/exec_spaces/host/handle.hpp>
#include <cohort/exec_spaces/host/kernel/engine.hpp>
#include <cohort/memory_spaces/host_space.hpp>
#include <cohort/memory_spaces/scratch_space.hpp>

#include <concepts>
#include <cstddef>

namespace cohort {
namespace detail::host {

/// A default-constructed space is the default instance, whose launches return when they are done.
template <class Self, Kind K>
class Space : public Handle {
 public:
  using execution_space = Self;
  using memory_space = HostSpace;
  using device_type = Device<Self, HostSpace>;
  using array_layout = LayoutRight;
  using size_type = std::size_t;
  using index_type = std::size_t;
  using scratch_memory_space = ScratchMemorySpace<Self>;
  using team_member = TeamMember<Self>;
  using engine = Engine;
  static constexpr bool runs_on_host = true;

  COHORT_FUNCTION Space() : Handle(K) {}
  explicit Space(const Handle& handle) : Handle(handle) {}

#ifdef COHORT_STATIC_CONCURRENCY
  /// Kokkos 4 programs write Space::concurrency(), and C++ cannot have both that and the member.
  /// As there, `partition.concurrency()` then counts the default instance's threads.
  static int concurrency(const Handle& instance = Handle(K)) { return instance.concurrency(); }
#endif

  /// Work sent here from now on waits for the work already sent to `other`.
  template <ExecutionSpace Other>
  void wait_for(const Other& other) const {
    if constexpr (std::derived_from<Other, Handle>) {
      impl_wait_for(other);
    } else {
      other.fence("cohort::wait_for");
    }
  }

  COHORT_FUNCTION static int impl_hardware_thread_id() {
    return static_cast<int>(Engine::thread_index());
  }
  /// More than any impl_hardware_thread_id(), on any instance.
  static int impl_max_hardware_threads() { return Handle(K).impl_whole_ranks(); }
  static int impl_thread_pool_size() { return Handle(K).concurrency(); }

  friend bool operator==(const Self& a, const Self& b) {
    return a.impl_instance_id() == b.impl_instance_id();
  }
};

}  // namespace detail::host

/// Splits `space` into `count` partitions of `size` threads, calls `function(id, count)` on all of
/// them at once, and waits. Inside, the space's default instance is the partition. A count or size
/// of 0 is derived from the other, and a request for more threads than there are is reduced.
template <std::derived_from<detail::host::Handle> Space, std::invocable<int, int> Function>
void partition_master(const Space& space, const Function& function, int count = 0, int size = 0) {
  space.impl_partition_master([&](int id, int partitions) { function(id, partitions); }, count,
                              size);
}

}  // namespace cohort
