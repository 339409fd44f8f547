// What the templates of graph.hpp call in the library.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>

namespace cohort::detail {

/// A graph of any space. Its handles share it.
class GraphState;

/// A node's number in its graph. The root's is 0.
using GraphNode = std::size_t;

/// Whose calls become nodes.
enum class Recorded {
  one_call,     ///< Cohort's own, on any instance of the graph's space.
  users_calls,  ///< A program's, on the given instance or the default one.
};

/// Throws if the graph has gone.
std::shared_ptr<GraphState> graph_at(const std::weak_ptr<GraphState>& graph);
/// Throws unless the two are the same.
void require_same_graph(const std::weak_ptr<GraphState>& a, const std::weak_ptr<GraphState>& b);

GraphNode join_nodes(GraphState& graph, std::span<const GraphNode> nodes);
void keep_in_graph(GraphState& graph, std::shared_ptr<const void> object);
void instantiate_graph(GraphState& graph);

// Hosts and devices each have these three:
//   make_graph(space)                                 a graph with only its root
//   record_nodes(graph, space, after, whose, calls)   adds a chain of nodes, and returns its end
//   submit_graph(graph, space)

namespace host {
class Handle;
std::shared_ptr<GraphState> make_graph(const Handle& space);
GraphNode record_nodes(GraphState& graph, const Handle& space, GraphNode after, Recorded whose,
                       const std::function<void()>& calls);
void submit_graph(GraphState& graph, const Handle& space);
}  // namespace host

namespace device {
class Handle;
/// It adds to the vendor's graph `adopted`, if there is one, and leaves that to its owner.
std::shared_ptr<GraphState> make_graph(const Handle& space, void* adopted = nullptr);
GraphNode record_nodes(GraphState& graph, const Handle& space, GraphNode after, Recorded whose,
                       const std::function<void()>& calls);
void submit_graph(GraphState& graph, const Handle& space);

void* native_graph(GraphState& graph);
void* native_executable(GraphState& graph);
}  // namespace device

}  // namespace cohort::detail
