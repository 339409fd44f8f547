// A parallel_for over tasks that wait for each other.
#pragma once

#include <Kokkos_Crs.hpp>

#include <cohort/interop/kokkos/task_order.hpp>

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>
#include <vector>

namespace cohort {
namespace detail {

/// The integers of a View in any memory.
template <class V>
std::vector<std::int64_t> integers_of(const V& view) {
  const auto host = cohort::create_mirror_view_and_copy(HostSpace(), view);
  return {host.data(), host.data() + host.size()};
}

/// The kernel of one stage. Each index runs `length` tasks in order.
template <class Policy, class Functor>
struct RunTasks {
  Functor functor;
  View<const std::int64_t*, typename Policy::memory_space> tasks;
  std::size_t first = 0;
  std::size_t length = 1;

  COHORT_FUNCTION void operator()(std::size_t i) const {
    for (std::size_t k = 0; k != length; ++k) {
      const auto task = static_cast<typename Policy::index_type>(tasks(first + i * length + k));
      if constexpr (std::is_void_v<typename Policy::work_tag>) {
        functor(task);
      } else {
        functor(typename Policy::work_tag(), task);
      }
    }
  }
};

}  // namespace detail

/// A task for each row of a graph, whose entries are the tasks that must wait for it.
///
/// The constructor reads the graph and sorts the tasks into stages, so no thread ever spins, a
/// cycle is an error, and the policy can be used again and again.
template <class... Properties>
class WorkGraphPolicy : public detail::PolicyTraits<Properties...> {
 public:
  using traits = detail::PolicyTraits<Properties...>;
  using typename traits::execution_space;
  using typename traits::index_type;
  using execution_policy = WorkGraphPolicy;
  using member_type = index_type;
  using memory_space = typename execution_space::memory_space;
  using graph_type = Crs<index_type, execution_space, void, index_type>;

  WorkGraphPolicy(const execution_space& space, const graph_type& graph) : space_(space) {
    const detail::TaskOrder order =
        detail::order_tasks(detail::integers_of(graph.row_map), detail::integers_of(graph.entries));
    const View<const std::int64_t*, HostSpace> tasks(order.tasks.data(), order.tasks.size());
    tasks_ = decltype(tasks_)(view_alloc(space, WithoutInitializing, "WorkGraphPolicy::tasks"),
                              tasks.size());
    cohort::deep_copy(tasks_, tasks);
    stages_ = order.stages;
  }
  WorkGraphPolicy(const graph_type& graph)
      : WorkGraphPolicy(detail::home_instance(graph.row_map), graph) {}

  const execution_space& space() const { return space_; }

  template <class Functor>
  void impl_launch(std::string_view label, const Functor& functor) const {
    // Tasks often differ in length.
    using Range = RangePolicy<execution_space, Schedule<Dynamic>, typename traits::launch_bounds>;
    detail::RunTasks<WorkGraphPolicy, Functor> kernel{functor, tasks_};
    for (const detail::TaskStage& stage : stages_) {
      kernel.first = stage.first;
      kernel.length = stage.is_chain ? stage.count : 1;
      cohort::parallel_for(label, Range(space_, 0, stage.count / kernel.length), kernel);
    }
  }

 private:
  execution_space space_;
  View<std::int64_t*, memory_space> tasks_;
  std::vector<detail::TaskStage> stages_;
};

/// Calls `functor(task)` once for each task, after the calls that it waits for.
template <class... Properties, class Functor>
void parallel_for(std::string_view label, const WorkGraphPolicy<Properties...>& policy,
                  const Functor& functor) {
  policy.impl_launch(label, functor);
}
template <class... Properties, class Functor>
void parallel_for(const WorkGraphPolicy<Properties...>& policy, const Functor& functor) {
  policy.impl_launch({}, functor);
}

}  // namespace cohort
