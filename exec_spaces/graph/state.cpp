#include <cohort/core/error.hpp>
#include <cohort/core/runtime/fork_safe_mutex.hpp>
#include <cohort/core/runtime/lifecycle.hpp>
#include <cohort/core/runtime/text.hpp>
#include <cohort/core/tools/tool.hpp>
#include <cohort/exec_spaces/graph/state.hpp>

#include <map>
#include <optional>
#include <utility>

namespace cohort::detail {
namespace {

/// The graphs that have a body.
struct LiveGraphs {
  ForkSafeMutex mutex;
  std::map<std::uint64_t, std::weak_ptr<GraphState>> by_number;
  std::uint64_t made = 0;
  /// The fork_generation() in which finalize() was told to release them, if it has yet to.
  std::optional<unsigned> releaser;
};

LiveGraphs& live_graphs() {
  static LiveGraphs& instance = *new LiveGraphs;
  return instance;
}

}  // namespace

std::shared_ptr<GraphState> GraphState::make(std::shared_ptr<GraphBody> body) {
  auto graph = std::make_shared<GraphState>(std::move(body));
  LiveGraphs& live = live_graphs();
  const std::lock_guard lock(live.mutex);
  if (live.releaser != fork_generation()) push_release(release_all);
  live.releaser = fork_generation();
  graph->number_ = ++live.made;
  live.by_number[graph->number_] = graph;
  return graph;
}

GraphState::~GraphState() {
  if (number_ == 0) return;
  const std::lock_guard lock(live_graphs().mutex);
  live_graphs().by_number.erase(number_);
}

/// The newest goes first. A body may hold other graphs, so none goes under the lock.
void GraphState::release_all() {
  LiveGraphs& live = live_graphs();
  std::unique_lock lock(live.mutex);
  const auto graphs = std::exchange(live.by_number, {});
  live.releaser.reset();
  lock.unlock();
  for (auto entry = graphs.rbegin(); entry != graphs.rend(); ++entry) {
    if (const auto graph = entry->second.lock()) graph->body_.reset();
  }
}

GraphBody& GraphState::body() {
  if (!body_) fail("this graph was made before the last finalize(); make a new one");
  return *body_;
}

GraphBody& GraphState::body_to_extend() {
  GraphBody& nodes = body();
  if (is_instantiated_) {
    fail("A graph takes no more nodes after instantiate() or submit(). Add them all before.");
  }
  return nodes;
}

GraphBody& GraphState::instantiated_body() {
  GraphBody& nodes = body();
  if (is_instantiated_) return nodes;
  const std::lock_guard lock(instantiating_);
  if (!is_instantiated_) nodes.instantiate();
  is_instantiated_ = true;
  return nodes;
}

std::shared_ptr<GraphState> graph_at(const std::weak_ptr<GraphState>& graph) {
  std::shared_ptr<GraphState> state = graph.lock();
  if (!state) fail("This node has no graph. Take nodes from a Graph, and keep that while you add.");
  return state;
}

void require_same_graph(const std::weak_ptr<GraphState>& a, const std::weak_ptr<GraphState>& b) {
  if (graph_at(a) != graph_at(b)) {
    fail("when_all was given nodes of different graphs. Give it nodes of one.");
  }
}

GraphNode join_nodes(GraphState& graph, std::span<const GraphNode> nodes) {
  return graph.body_to_extend().join(nodes);
}

void keep_in_graph(GraphState& graph, std::shared_ptr<const void> object) {
  graph.body_to_extend().keep(std::move(object));
}

void instantiate_graph(GraphState& graph) { graph.instantiated_body(); }

void GraphRecorder::capture(const std::function<void()>& calls) {
  const struct Inside {
    bool was_inside = std::exchange(inside_capture, true);
    ~Inside() { inside_capture = was_inside; }
  } scope;
  record(calls);
  if (!refusal_.empty()) fail("%s", refusal_.c_str());
}

void GraphRecorder::refuse(std::string_view label, const std::string& why) {
  refusal_ = '"' + name_for(label) + "\" cannot be recorded in a graph, because " + why;
  fail("%s", refusal_.c_str());
}

void GraphRecorder::take_job(host::Instance& /*instance*/, std::string_view label,
                             const host::Job& /*job*/, bool /*waits*/) {
  refuse_other_instance(label);
}

void GraphRecorder::take_step(host::Instance& /*instance*/, std::string_view label,
                              host::Step /*step*/) {
  refuse_other_instance(label);
}

void GraphRecorder::take_task(host::Instance& /*instance*/, std::function<void()> /*task*/) {
  refuse_other_instance("host_task");
}

void GraphRecorder::expect_wait(std::string_view label) {
  if (label == only_for_order) return;
  const char* const remedy =
      label.starts_with("cohort::View::")
          ? "Make the View before the capture, or give view_alloc the instance."
          : "Make the call before or after the graph. A mere fence can go: a graph keeps the "
            "order.";
  refuse(label, formatted("it needs earlier work to have run. %s", remedy));
}

void GraphRecorder::refuse_other_instance(std::string_view label) {
  refuse(label, formatted("it is for another instance. Give it the %s instance that is being "
                          "captured, or call it before or after the graph.",
                          space_));
}

void GraphRecorder::refuse_result(std::string_view label) {
  refuse(label,
         "its result is a variable, or out of the kernel's reach. Give it a View of rank 0 "
         "in the memory of its execution space.");
}

std::string GraphRecorder::name_for(std::string_view label) {
  if (!label.empty()) return std::string(label);
  const Event* const event = innermost_scope();
  return event != nullptr ? event->name : "a kernel without a label";
}

}  // namespace cohort::detail
