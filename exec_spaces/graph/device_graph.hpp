// How the device engine's work becomes nodes of the vendor's graph. For .cpp files only.
#pragma once

#include <cohort/core/tools/hooks.hpp>
#include <cohort/exec_spaces/device/instance.hpp>
#include <cohort/exec_spaces/graph/state.hpp>

#include <functional>
#include <map>
#include <memory>
#include <string_view>

namespace cohort::detail::device {

class DeviceGraph;

/// Adds one chain of nodes. Cohort's work becomes nodes directly. What a program itself puts in the
/// stream between them is captured by the vendor, and becomes a child graph.
class Recording final : public GraphRecorder {
 public:
  /// The thread's recorder, if that is one of these.
  static Recording* current();

  Recording(DeviceGraph& graph, Instance& instance, vendor::Graph::Node after, Recorded whose);
  ~Recording() override;

  /// Records `calls`, and returns the end of the chain.
  vendor::Graph::Node run(const std::function<void()>& calls);

  /// Starts what tools see as one kernel. Throws if the work of `instance` is not being recorded.
  void begin_kernel(Instance& instance, KernelKind kind, std::string_view label);
  /// Part of that kernel.
  void add_grid(int device, vendor::Entry entry, vendor::Shape shape, const void* argument,
                std::size_t bytes);
  void add_copy(Instance& instance, void* to, const void* from, std::size_t bytes);
  void add_zero(Instance& instance, void* address, std::size_t bytes);
  void add_task(Instance& instance, std::function<void()> task);
  /// The program is about to use the stream of `instance` itself.
  void expect_native_calls(Instance& instance);

  /// Scratch that lasts as long as the graph, and that no other chain has.
  Workspace& workspace(int device);
  /// Zeroes new Signals, now and after each failure.
  void add_signals(int device, const Buffer& signals);
  GraphBody& graph();

 private:
  using AddNode = std::function<vendor::Graph::Node(vendor::Graph&, vendor::Graph::Node after)>;

  /// `enqueue` does the same as the node, outside the graph.
  void add(const AddNode& add_node, std::function<void(Instance&)> enqueue);
  void begin_native_capture();
  void end_native_capture();

  DeviceGraph& graph_;
  Instance& instance_;
  const Recorded whose_;
  vendor::Graph::Node last_;
  Recording* const outer_;
  bool captures_stream_ = false;
  std::map<int, Workspace*> workspaces_;
};

}  // namespace cohort::detail::device
