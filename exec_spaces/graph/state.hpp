// What the graphs of hosts and devices share: their life, and what they refuse to record.
// For .cpp files only.
#pragma once

#include <cohort/core/runtime/recorder.hpp>
#include <cohort/exec_spaces/graph/compiled.hpp>

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

namespace cohort::detail {

/// The nodes of a graph, with all that they need.
class GraphBody {
 public:
  GraphBody() = default;
  GraphBody(const GraphBody&) = delete;
  GraphBody& operator=(const GraphBody&) = delete;
  virtual ~GraphBody() = default;

  virtual GraphNode join(std::span<const GraphNode> nodes) = 0;
  virtual void instantiate() = 0;

  void keep(std::shared_ptr<const void> object) { kept_.push_back(std::move(object)); }
  void keep(const Tracker& owner) { owners_.push_back(owner); }

 private:
  std::vector<std::shared_ptr<const void>> kept_;
  std::vector<Tracker> owners_;
};

/// A graph loses its body with its last handle or at finalize, whichever comes first.
class GraphState : public std::enable_shared_from_this<GraphState> {
 public:
  static std::shared_ptr<GraphState> make(std::shared_ptr<GraphBody> body);

  explicit GraphState(std::shared_ptr<GraphBody> body) : body_(std::move(body)) {}
  GraphState(const GraphState&) = delete;
  GraphState& operator=(const GraphState&) = delete;
  ~GraphState();

  /// Each throws after finalize.
  GraphBody& body();
  /// Throws once the graph is instantiated.
  GraphBody& body_to_extend();
  /// Any number of threads may call this at once.
  GraphBody& instantiated_body();

 private:
  static void release_all();

  std::shared_ptr<GraphBody> body_;
  std::uint64_t number_ = 0;  ///< In the order that graphs were made.
  std::mutex instantiating_;
  std::atomic<bool> is_instantiated_ = false;
};

/// Refuses all work. The recorder of each kind of graph takes what it can.
class GraphRecorder : public Recorder {
 public:
  /// `space` is the name of the graph's execution space.
  explicit GraphRecorder(const char* space) : space_(space) {}

  /// As record(), but tools see nothing of the calls, since they do not run now. It throws if
  /// any call was refused, even one whose error the program caught: the graph would lack work.
  void capture(const std::function<void()>& calls);

  void take_job(host::Instance& instance, std::string_view label, const host::Job& job,
                bool waits) override;
  void take_step(host::Instance& instance, std::string_view label, host::Step step) override;
  void take_task(host::Instance& instance, std::function<void()> task) override;
  void take_owner(host::Instance& /*instance*/, const Tracker& /*owner*/) override {}
  void expect_wait(std::string_view label) override;

  [[noreturn]] void refuse_other_instance(std::string_view label);
  [[noreturn]] void refuse_result(std::string_view label);

  /// What tools are to call the kernel that is being recorded.
  static std::string name_for(std::string_view label);

 private:
  [[noreturn]] void refuse(std::string_view label, const std::string& why);

  const char* space_;
  std::string refusal_;
};

}  // namespace cohort::detail
