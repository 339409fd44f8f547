// Graphs: work that is described once, with its dependencies, and submitted often.
#pragma once

#include <cohort/core/core.hpp>
#include <cohort/core/patterns/device_calls.hpp>
#include <cohort/devices/handles.hpp>
#include <cohort/exec_spaces/graph/compiled.hpp>

#include <concepts>
#include <functional>
#include <memory>
#include <string_view>
#include <type_traits>
#include <utility>

namespace cohort {

template <ExecutionSpace Space>
class Graph;

/// Kokkos puts a node's kernel and predecessor in its type. Here this always stands for both.
struct TypeErasedTag {};

/// Gives the functor of then() a work tag.
template <class Tag = void>
struct ThenPolicy {
  using work_tag = Tag;
};

namespace detail {

/// The argument by which the functions of compiled.hpp know an instance.
template <class Space>
const auto& handle_of(const Space& space) {
  if constexpr (Space::runs_on_host) {
    return space;
  } else {
    return space.impl_handle();
  }
}

/// The kernel of then(), whose functor takes no index.
template <class Space, class Tag, class Functor>
struct CallOnce {
  Functor functor;
  COHORT_FUNCTION void operator()(int /*index*/) const {
    detail::invoke<Tag>(detail::called_on<Space>(functor));
  }
};

/// The same without COHORT_FUNCTION, since `Functor` may be for the host alone.
template <class Space, class Tag, class Functor>
  requires Space::runs_on_host
struct CallOnce<Space, Tag, Functor> {
  Functor functor;
  void operator()(int /*index*/) const {
    if constexpr (std::is_void_v<Tag>) {
      functor();
    } else {
      functor(Tag());
    }
  }
};

}  // namespace detail

/// A node of a Graph. Each then... function adds work that runs after this node, and returns the
/// new node. The graph keeps a copy of each functor, and so its Views. A label may be left out.
template <ExecutionSpace Space, class Kernel = TypeErasedTag, class Predecessor = TypeErasedTag>
class GraphNodeRef {
 public:
  using execution_space = Space;

  /// A node of no graph, to be assigned later.
  GraphNodeRef() = default;

  template <detail::WorkOrPacks Work, class Functor>
  GraphNodeRef then_parallel_for(std::string_view label, const Work& work,
                                 const Functor& functor) const {
    return add([&] { cohort::parallel_for(label, policy_for(work), functor); });
  }
  template <detail::WorkOrPacks Work, class Functor>
  GraphNodeRef then_parallel_for(const Work& work, const Functor& functor) const {
    return then_parallel_for({}, work, functor);
  }

  /// Each result is a View that the space can reach, or a reducer on one.
  template <detail::WorkOrPacks Work, class Functor, class... Results>
  GraphNodeRef then_parallel_reduce(std::string_view label, const Work& work,
                                    const Functor& functor, Results&&... results) const {
    return add([&] { cohort::parallel_reduce(label, policy_for(work), functor, results...); });
  }
  template <detail::WorkOrPacks Work, class Functor, class... Results>
  GraphNodeRef then_parallel_reduce(const Work& work, const Functor& functor,
                                    Results&&... results) const {
    return then_parallel_reduce(std::string_view(), work, functor, results...);
  }

  /// `total`, if given, is a View that the space can reach.
  template <detail::Work Work, class Functor, class... Total>
  GraphNodeRef then_parallel_scan(std::string_view label, const Work& work, const Functor& functor,
                                  Total&&... total) const {
    return add([&] { cohort::parallel_scan(label, policy_for(work), functor, total...); });
  }
  template <detail::Work Work, class Functor, class... Total>
  GraphNodeRef then_parallel_scan(const Work& work, const Functor& functor,
                                  Total&&... total) const {
    return then_parallel_scan(std::string_view(), work, functor, total...);
  }

  /// Copies a View, or fills `destination` with a value.
  template <class Destination, class Source>
  GraphNodeRef then_deep_copy(Destination&& destination, const Source& source) const {
    return add([&] { cohort::deep_copy(space_, destination, source); });
  }

  /// Calls `functor()` once, on the space. An instance only chooses the GPU. The label, the
  /// instance and the policy may each be left out.
  template <class Tag, class Functor>
  GraphNodeRef then(std::string_view label, const Space& space, ThenPolicy<Tag> /*policy*/,
                    const Functor& functor) const {
    return then_parallel_for(label, RangePolicy<Space>(space, 0, 1),
                             detail::CallOnce<Space, Tag, Functor>{functor});
  }
  template <class Functor>
  GraphNodeRef then(std::string_view label, const Space& space, const Functor& functor) const {
    return then(label, space, ThenPolicy(), functor);
  }
  template <class Tag, class Functor>
  GraphNodeRef then(std::string_view label, ThenPolicy<Tag> policy, const Functor& functor) const {
    return then(label, space_, policy, functor);
  }
  template <class Functor>
  GraphNodeRef then(std::string_view label, const Functor& functor) const {
    return then(label, space_, functor);
  }
  template <class First, class... Rest>
    requires(!std::convertible_to<const First&, std::string_view>)
  GraphNodeRef then(const First& first, const Rest&... rest) const {
    return then(std::string_view(), first, rest...);
  }

  /// Calls `function()` on the host, as host_task does.
  template <std::invocable Function>
  GraphNodeRef then_host(Function function) const {
    const auto shared = std::make_shared<Function>(std::move(function));
    return add([&] { cohort::host_task(space_, [shared] { (*shared)(); }); });
  }
  template <std::invocable Function>
  GraphNodeRef then_host(std::string_view /*label*/, Function function) const {
    return then_host(std::move(function));
  }

  /// Calls `function(space)` now, and records its work in order, as cohort::capture does. The graph
  /// keeps `function`, and so whatever a library's recorded calls need.
  template <std::invocable<const Space&> Function>
  GraphNodeRef then_capture(const Space& space, Function function) const {
    const auto shared = std::make_shared<Function>(std::move(function));
    detail::keep_in_graph(*detail::graph_at(graph_), shared);
    return impl_add(space, detail::Recorded::users_calls, [&] { (*shared)(space); });
  }

  /// Kokkos's names for that.
#if defined(COHORT_ENABLE_CUDA)
  template <std::invocable<const Space&> Function>
  GraphNodeRef cuda_capture(const Space& space, Function function) const {
    return then_capture(space, std::move(function));
  }
#elif defined(COHORT_ENABLE_HIP)
  template <std::invocable<const Space&> Function>
  GraphNodeRef hip_capture(const Space& space, Function function) const {
    return then_capture(space, std::move(function));
  }
#endif

  GraphNodeRef impl_add(const Space& space, detail::Recorded whose,
                        const std::function<void()>& calls) const {
    return at(
        record_nodes(*detail::graph_at(graph_), detail::handle_of(space), node_, whose, calls));
  }

  template <class... Others>
  GraphNodeRef impl_join(const Others&... others) const {
    (detail::require_same_graph(graph_, others.graph_), ...);
    const detail::GraphNode nodes[] = {node_, others.node_...};
    return at(detail::join_nodes(*detail::graph_at(graph_), nodes));
  }

 private:
  friend class Graph<Space>;

  GraphNodeRef(std::weak_ptr<detail::GraphState> graph, const Space& space, detail::GraphNode node)
      : graph_(std::move(graph)), space_(space), node_(node) {}

  GraphNodeRef at(detail::GraphNode node) const { return {graph_, space_, node}; }

  GraphNodeRef add(const std::function<void()>& call) const {
    return impl_add(space_, detail::Recorded::one_call, call);
  }

  template <class Work>
  decltype(auto) policy_for(const Work& work) const {
    if constexpr (ExecutionPolicy<Work>) {
      static_assert(std::is_same_v<typename Work::execution_space, Space>,
                    "A node's policy must be for the execution space of its graph");
      return work;
    } else if constexpr (detail::OverPacks<Work>) {
      return work.impl_over(policy_for(work.work));
    } else {
      return RangePolicy<Space>(space_, 0, work);
    }
  }

  std::weak_ptr<detail::GraphState> graph_;
  Space space_;
  detail::GraphNode node_ = 0;
};

/// Work with dependencies, which runs each time it is submitted. Copies name the same graph. One
/// thread at a time may add nodes, and any number may submit.
template <ExecutionSpace Space = DefaultExecutionSpace>
class Graph {
 public:
  using execution_space = Space;
  using root_t = GraphNodeRef<Space>;

  /// A graph with only its root. submit() without an instance goes to `space`.
  explicit Graph(const Space& space = Space())
      : space_(space), state_(make_graph(detail::handle_of(space))) {}

  /// Adds nodes to a graph of the vendor's, which must outlive this and is not destroyed.
  Graph(const Space& space, detail::vendor::NativeGraph native)
    requires(!Space::runs_on_host)
      : space_(space), state_(make_graph(detail::handle_of(space), native)) {}

  // There is no move, which would leave a Graph without its state.
  Graph(const Graph&) = default;
  Graph& operator=(const Graph&) = default;
  ~Graph() = default;

  const Space& get_execution_space() const { return space_; }
  root_t root_node() const { return {state_, space_, 0}; }

  /// Makes the graph ready to run, after which it takes no more nodes. submit() does so if need be.
  void instantiate() const { detail::instantiate_graph(*state_); }

  /// Runs the graph in the order of `space`, like one launch. If a node throws, the exception
  /// arrives as a kernel's does, and the graph can be submitted again.
  void submit(const Space& space) const { submit_graph(*state_, detail::handle_of(space)); }
  void submit() const { submit(space_); }

  /// The vendor's objects. The second is null until the graph is instantiated.
  detail::vendor::NativeGraph native_graph() const
    requires(!Space::runs_on_host)
  {
    return static_cast<detail::vendor::NativeGraph>(detail::device::native_graph(*state_));
  }
  detail::vendor::NativeExecutable native_graph_exec() const
    requires(!Space::runs_on_host)
  {
    return static_cast<detail::vendor::NativeExecutable>(
        detail::device::native_executable(*state_));
  }

 private:
  Space space_;
  std::shared_ptr<detail::GraphState> state_;
};

/// A node that is done when all of the given ones are.
template <class Space, std::same_as<GraphNodeRef<Space>>... Others>
GraphNodeRef<Space> when_all(const GraphNodeRef<Space>& first, const Others&... others) {
  return first.impl_join(others...);
}

/// The graph whose nodes `build(root)` adds.
template <ExecutionSpace Space, class Build>
Graph<Space> create_graph(const Space& space, Build&& build) {
  const Graph<Space> graph(space);
  std::forward<Build>(build)(graph.root_node());
  return graph;
}

template <ExecutionSpace Space = DefaultExecutionSpace, class Build>
Graph<Space> create_graph(Build&& build) {
  return cohort::create_graph(Space(), std::forward<Build>(build));
}

/// The launches, copies and host tasks that `step()` sends to `space` or to the default instance,
/// in their order, recorded and not run. The rest of `step` runs now, and only now. A call that
/// needs a result, such as a fence or a reduction into a variable, throws.
template <ExecutionSpace Space, std::invocable Step>
Graph<Space> capture(const Space& space, Step&& step) {
  const Graph<Space> graph(space);
  graph.root_node().impl_add(space, detail::Recorded::users_calls, [&] { step(); });
  return graph;
}

}  // namespace cohort
