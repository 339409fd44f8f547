// The graphs of Cuda, HIP and Emulator.
#include <cohort/exec_spaces/graph/device_graph.hpp>

#include <cohort/core/error.hpp>
#include <cohort/core/view/allocation.hpp>
#include <cohort/exec_spaces/device/handle.hpp>
#include <cohort/memory_spaces/device/context.hpp>

#include <algorithm>
#include <list>
#include <string>
#include <utility>
#include <vector>

namespace cohort::detail::device {

using Node = vendor::Graph::Node;

class DeviceGraph final : public GraphBody {
 public:
  DeviceGraph(int device, void* adopted)
      : native_(device, adopted), device_(device), is_opaque_(adopted != nullptr) {
    nodes_.push_back(native_.add_join({}));
  }

  ~DeviceGraph() override {
    for (auto& [device, workspace] : workspaces_) workspace.discard(device);
  }

  GraphNode join(std::span<const GraphNode> nodes) override {
    std::vector<Node> distinct;
    for (const GraphNode node : nodes) {
      if (std::ranges::count(distinct, nodes_[node]) == 0) distinct.push_back(nodes_[node]);
    }
    return number(native_.add_join(distinct));
  }

  void instantiate() override {
    if (is_partial_) {
      fail("An error left a node of this graph half made. Mend its cause, and make a new graph.");
    }
    native_.instantiate();
  }

  GraphNode record(Instance& instance, GraphNode after, Recorded whose,
                   const std::function<void()>& calls) {
    const std::size_t operations = operations_added_;
    const std::size_t kernels = kernels_.size();
    try {
      return number(Recording(*this, instance, nodes_[after], whose).run(calls));
    } catch (...) {
      is_partial_ = is_partial_ || operations_added_ != operations;
      kernels_.resize(kernels);
      throw;
    }
  }

  void submit(Instance& instance) {
    const std::lock_guard lock(submitting_);
    // Two submissions would share the scratch, and HIP does not promise to keep them apart.
    if (timeline_ != instance.timeline) await_submissions();
    timeline_ = instance.timeline;
    const struct AtAnyEnd {
      DeviceGraph& graph;
      ~AtAnyEnd() { graph.position_ = graph.timeline_->end(); }
    } note_position{*this};

    if (const unsigned failures = failed_waits; failures != failures_seen_) {
      for (const Buffer& signals : signals_) {
        instance.append([&](auto stream) { vendor::zero(stream, signals.address, signals.bytes); });
      }
      failures_seen_ = failures;
    }
    const bool is_plain = !is_opaque_ && instance.stream.device == device_;
    tools_attached() && is_plain ? launch_separately(instance) : launch(instance);
  }

  /// False if they are still under way, and this thread may not wait.
  bool await_submissions() {
    if (timeline_) timeline_->await(position_);
    return !timeline_ || timeline_->reached(position_);
  }

  void* expose() {
    is_opaque_ = true;
    return native_.handle();
  }
  void* executable() const { return native_.executable(); }

 private:
  friend class Recording;

  /// What tools see as one kernel, or a host task.
  struct Kernel {
    std::optional<KernelKind> kind;
    std::string label;
    std::vector<std::function<void(Instance&)>> operations;
  };

  struct Task {
    DeviceGraph& graph;
    std::function<void()> function;

    static void call(void* task) {
      const auto& [graph, function] = *static_cast<Task*>(task);
      const InsideTask scope;
      try {
        function();
      } catch (...) {
        const std::lock_guard lock(graph.error_mutex_);
        if (!graph.error_) graph.error_ = std::current_exception();
      }
    }
  };

  GraphNode number(Node node) {
    nodes_.push_back(node);
    return nodes_.size() - 1;
  }

  /// Tools hear of the kernels, but get a time only for the whole.
  void launch(Instance& instance) {
    for (const Kernel& kernel : std::span(kernels_).first(tools_attached() ? kernels_.size() : 0)) {
      if (kernel.kind) KernelScope(*kernel.kind, kernel.label, "", instance.tool_id());
    }
    const KernelScope scope(KernelKind::parallel_for, "cohort::Graph", "", instance.tool_id());
    const auto enqueue = [&] { instance.append([this](auto stream) { native_.launch(stream); }); };
    instance.timed(std::cref(enqueue));
    if (tasks_.empty()) return;
    // The instance's next fence throws it.
    instance.call_back([this] {
      const std::lock_guard lock(error_mutex_);
      if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
    });
  }

  /// A vendor's graph has no place for the callbacks that time each kernel.
  void launch_separately(Instance& instance) {
    for (const Kernel& kernel : kernels_) {
      const auto enqueue = [&] {
        for (const auto& operation : kernel.operations) operation(instance);
      };
      if (kernel.kind) {
        const KernelScope scope(*kernel.kind, kernel.label, "", instance.tool_id());
        instance.timed(enqueue);
      } else {
        enqueue();
      }
    }
  }

  vendor::Graph native_;
  const int device_;
  std::vector<Node> nodes_;
  std::vector<Kernel> kernels_;  ///< In the order they were added.
  std::size_t operations_added_ = 0;
  bool is_opaque_;  ///< Whether there may be more to it than those kernels on `device_`.
  bool is_partial_ = false;
  std::list<Task> tasks_;
  std::list<std::pair<int, Workspace>> workspaces_;
  std::vector<Buffer> signals_;

  std::mutex submitting_;  ///< Guards the next three.
  std::shared_ptr<Timeline> timeline_;
  std::uint64_t position_ = 0;  ///< The end of the latest submission.
  unsigned failures_seen_ = failed_waits;

  std::mutex error_mutex_;
  std::exception_ptr error_;  ///< The first that a task threw.
};

namespace {

constinit thread_local Recording* innermost_recording = nullptr;

void release(DeviceGraph* graph) {
  release_when_allowed([graph] {
    graph->await_submissions() ? delete graph : postpone_release([graph] { delete graph; });
  });
}

}  // namespace

Recording* Recording::current() {
  return recorder == innermost_recording ? innermost_recording : nullptr;
}

Recording::Recording(DeviceGraph& graph, Instance& instance, Node after, Recorded whose)
    : GraphRecorder(vendor::name),
      graph_(graph),
      instance_(instance),
      whose_(whose),
      last_(after),
      outer_(std::exchange(innermost_recording, this)) {}

Recording::~Recording() {
  if (captures_stream_) vendor::abandon_capture(instance_.stream);
  innermost_recording = outer_;
}

GraphBody& Recording::graph() { return graph_; }

Node Recording::run(const std::function<void()>& calls) {
  begin_native_capture();
  capture(calls);
  end_native_capture();
  return last_;
}

/// Capturing is needed only if the program has asked for the stream. Otherwise it cannot put work
/// there.
void Recording::begin_native_capture() {
  if (whose_ != Recorded::users_calls || !instance_.is_exposed || captures_stream_) return;
  vendor::begin_capture(instance_.stream);
  captures_stream_ = true;
}

void Recording::end_native_capture() {
  if (!std::exchange(captures_stream_, false)) return;
  if (const Node child = graph_.native_.add_captured(last_, instance_.stream)) {
    last_ = child;
    ++graph_.operations_added_;
    graph_.is_opaque_ = true;
  }
}

void Recording::expect_native_calls(Instance& instance) {
  if (&instance != &instance_) refuse_other_instance("stream()");
  begin_native_capture();
}

void Recording::begin_kernel(Instance& instance, KernelKind kind, std::string_view label) {
  const bool is_default = instance.number() == Instance::default_number;
  if (whose_ == Recorded::users_calls && &instance != &instance_ && !is_default) {
    refuse_other_instance(label);
  }
  graph_.is_opaque_ = graph_.is_opaque_ || instance.stream.device != graph_.device_;
  graph_.kernels_.push_back({kind, name_for(label), {}});
}

void Recording::add(const AddNode& add_node, std::function<void(Instance&)> enqueue) {
  end_native_capture();
  last_ = add_node(graph_.native_, last_);
  ++graph_.operations_added_;
  graph_.kernels_.back().operations.push_back(std::move(enqueue));
  begin_native_capture();
}

void Recording::add_grid(int device, vendor::Entry entry, vendor::Shape shape, const void* argument,
                         std::size_t bytes) {
  const std::string& label = graph_.kernels_.back().label;
  const auto* const first = static_cast<const char*>(argument);
  add(
      [&](vendor::Graph& graph, Node after) {
        return graph.add_kernel(after, device, entry, shape, argument, bytes, label);
      },
      [entry, shape, label, copy = std::vector(first, first + bytes)](Instance& target) {
        target.append([&](vendor::Stream stream) {
          vendor::launch(stream, entry, shape, copy.data(), copy.size(), label);
        });
      });
}

void Recording::add_copy(Instance& instance, void* to, const void* from, std::size_t bytes) {
  begin_kernel(instance, KernelKind::parallel_for, "cohort::deep_copy");
  const int device = instance.stream.device;
  add([&](auto& graph, Node after) { return graph.add_copy(after, device, to, from, bytes); },
      [=](Instance& target) {
        target.append([&](vendor::Stream stream) { vendor::copy(stream, to, from, bytes); });
      });
}

void Recording::add_zero(Instance& instance, void* address, std::size_t bytes) {
  begin_kernel(instance, KernelKind::parallel_for, "cohort::deep_copy");
  const int device = instance.stream.device;
  add([&](auto& graph, Node after) { return graph.add_zero(after, device, address, bytes); },
      [=](Instance& target) {
        target.append([&](vendor::Stream stream) { vendor::zero(stream, address, bytes); });
      });
}

void Recording::add_task(Instance& instance, std::function<void()> task) {
  begin_kernel(instance, KernelKind::parallel_for, "host_task");
  graph_.kernels_.back().kind.reset();
  graph_.tasks_.push_back({graph_, std::move(task)});
  DeviceGraph::Task& kept = graph_.tasks_.back();
  add([&](auto& graph,
          Node after) { return graph.add_call(after, DeviceGraph::Task::call, &kept); },
      [&kept](Instance& target) { target.host_task(std::cref(kept.function)); });
}

Workspace& Recording::workspace(int device) {
  Workspace*& own = workspaces_[device];
  if (own == nullptr) {
    auto& [its_device, fresh] = graph_.workspaces_.emplace_back();
    its_device = device;
    own = &fresh;
  }
  return *own;
}

void Recording::add_signals(int device, const Buffer& signals) {
  run_apart(device, [&](auto stream) { vendor::zero(stream, signals.address, signals.bytes); });
  graph_.signals_.push_back(signals);
}

std::shared_ptr<GraphState> make_graph(const Handle& space, void* adopted) {
  require_host_code("making a graph of", vendor::name);
  const int device = space.device();
  context(device);
  return GraphState::make(std::shared_ptr<DeviceGraph>(new DeviceGraph(device, adopted), release));
}

GraphNode record_nodes(GraphState& graph, const Handle& space, GraphNode after, Recorded whose,
                       const std::function<void()>& calls) {
  auto& body = static_cast<DeviceGraph&>(graph.body_to_extend());
  return body.record(space.instance("adding to a graph of"), after, whose, calls);
}

void submit_graph(GraphState& graph, const Handle& space) {
  expect_wait("Graph::submit");
  Instance& instance = space.instance("submitting a graph to");
  static_cast<DeviceGraph&>(graph.instantiated_body()).submit(instance);
}

void* native_graph(GraphState& graph) { return static_cast<DeviceGraph&>(graph.body()).expose(); }

void* native_executable(GraphState& graph) {
  return static_cast<DeviceGraph&>(graph.body()).executable();
}

}  // namespace cohort::detail::device
