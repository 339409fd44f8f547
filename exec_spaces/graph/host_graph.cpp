// The graphs of Serial, Threads and OpenMP.
#include <cohort/core/error.hpp>
#include <cohort/core/numerics/speculation.hpp>
#include <cohort/core/runtime/lifecycle.hpp>
#include <cohort/core/tools/hooks.hpp>
#include <cohort/exec_spaces/graph/replay.hpp>
#include <cohort/exec_spaces/graph/state.hpp>

#include <algorithm>
#include <deque>
#include <list>
#include <optional>
#include <utility>

namespace cohort::detail::host {
namespace {

/// A kernel, a step, or else a mere meeting of its predecessors.
struct Node {
  std::vector<GraphNode> predecessors = {};
  std::unique_ptr<const OwnedJob> job = nullptr;
  Step step = nullptr;
};

/// Kernels that run in one fork, and then the steps that follow them, on the submitting thread.
class Phase {
 public:
  /// Returns its position among the kernels.
  std::size_t add(GraphKernel kernel) {
    largest_team_ = std::max(largest_team_, kernel.owned->job().team_size);
    kernels_.push_back(std::move(kernel));
    return kernels_.size() - 1;
  }
  void add(const Step& step) { steps_.push_back(&step); }

  void run(Instance& instance) {
    if (can_run_together(instance)) {
      Loan(*this, instance.placement().threads()).replay.front().run(instance);
    } else {
      launch_separately(instance, kernels_);
    }
    for (const Step* step : steps_) (*step)(instance);
  }

 private:
  /// Takes a Replay for one submission. Others may be under way on other instances.
  struct Loan {
    Loan(Phase& phase, int threads) : lender(phase) {
      const std::lock_guard lock(lender.mutex_);
      const auto idle = std::ranges::find(lender.idle_, threads, &Replay::threads);
      if (idle != lender.idle_.end()) {
        replay.splice(replay.end(), lender.idle_, idle);
      } else {
        replay.emplace_back(lender.kernels_, threads);
      }
    }
    ~Loan() {
      const std::lock_guard lock(lender.mutex_);
      lender.idle_.splice(lender.idle_.begin(), replay);
    }

    Phase& lender;
    std::list<Replay> replay;
  };

  /// Tools expect one kernel at a time, and only a separate launch has all threads follow a caller
  /// that traps. It also reports a team that is too large.
  bool can_run_together(const Instance& instance) const {
    const int threads = instance.placement().threads();
    return !kernels_.empty() && !inside_kernel && !tools_attached() && !traps_are_on() &&
           instance.largest_team() == threads && largest_team_ <= threads;
  }

  std::vector<GraphKernel> kernels_;
  std::vector<const Step*> steps_;
  int largest_team_ = 0;
  std::mutex mutex_;
  std::list<Replay> idle_;
};

/// How far a submission has got when a node is done.
struct Position {
  std::size_t phase = 0;
  bool is_past_kernels = false;           ///< Whether a step of that phase has run.
  std::vector<std::size_t> kernels = {};  ///< The last ones of that phase that lead to the node.
};

Position position_after(std::span<const GraphNode> nodes, std::span<const Position> positions) {
  Position latest;
  for (const GraphNode node : nodes) {
    const Position& other = positions[node];
    if (other.phase > latest.phase) latest = {other.phase};
    if (other.phase != latest.phase) continue;
    latest.is_past_kernels = latest.is_past_kernels || other.is_past_kernels;
    latest.kernels.insert(latest.kernels.end(), other.kernels.begin(), other.kernels.end());
  }
  std::sort(latest.kernels.begin(), latest.kernels.end());
  latest.kernels.erase(std::unique(latest.kernels.begin(), latest.kernels.end()),
                       latest.kernels.end());
  return latest;
}

class HostGraph final : public GraphBody {
 public:
  GraphNode join(std::span<const GraphNode> nodes) override {
    nodes_.push_back({{nodes.begin(), nodes.end()}});
    return nodes_.size() - 1;
  }

  /// Adds all of `chain`, or nothing.
  GraphNode append(GraphNode after, std::vector<Node> chain) {
    std::optional<GraphNode> rank_bound = latest_rank_bound_;
    GraphNode number = nodes_.size();
    for (Node& node : chain) {
      node.predecessors.push_back(after);
      // Such kernels may share a token or a generator, so they keep the order of separate launches.
      if (node.job && node.job->is_rank_bound()) {
        if (rank_bound) node.predecessors.push_back(*rank_bound);
        rank_bound = number;
      }
      after = number++;
    }
    nodes_.insert(nodes_.end(), std::move_iterator(chain.begin()), std::move_iterator(chain.end()));
    latest_rank_bound_ = rank_bound;
    return after;
  }

  /// Each node goes into the earliest phase that it can.
  void instantiate() override {
    // Beyond this, the kernels that meet in a node are not each a predecessor of all that follow.
    constexpr std::size_t most_meeting = 64;
    std::deque<Phase> phases(1);
    std::vector<Position> positions;
    for (const Node& node : nodes_) {
      Position at = position_after(node.predecessors, positions);
      if (node.job && at.is_past_kernels) at = {at.phase + 1};
      if (at.phase == phases.size()) phases.emplace_back();
      if (node.job || at.kernels.size() > most_meeting) {
        at.kernels = {phases[at.phase].add({node.job ? node.job.get() : &no_work(), at.kernels})};
      }
      if (node.step) {
        phases[at.phase].add(node.step);
        at.is_past_kernels = true;
      }
      positions.push_back(std::move(at));
    }
    phases_.swap(phases);
  }

  void run(Instance& instance) {
    for (Phase& phase : phases_) phase.run(instance);
  }

 private:
  std::vector<Node> nodes_ = std::vector<Node>(1);
  std::optional<GraphNode> latest_rank_bound_;
  std::deque<Phase> phases_;
};

class HostRecorder final : public GraphRecorder {
 public:
  HostRecorder(HostGraph& graph, const Instance& instance, Recorded whose)
      : GraphRecorder(instance.space().name), graph_(graph), instance_(instance), whose_(whose) {}

  std::vector<Node> take_chain() { return std::move(chain_); }

  void take_job(Instance& instance, std::string_view label, const Job& job, bool waits) override {
    require_recorded(instance, label);
    if (waits) refuse_result(label);
    chain_.push_back({.job = std::make_unique<const OwnedJob>(name_for(label), job)});
  }

  void take_step(Instance& instance, std::string_view label, Step step) override {
    require_recorded(instance, label);
    chain_.push_back({.step = std::move(step)});
  }

  void take_task(Instance& instance, std::function<void()> task) override {
    take_step(instance, "host_task", [task = std::move(task)](Instance&) { run_task(task); });
  }

  void take_owner(Instance& /*instance*/, const Tracker& owner) override { graph_.keep(owner); }

 private:
  void require_recorded(const Instance& instance, std::string_view label) {
    const Kind kind = instance_.space().kind;
    const bool is_recorded =
        whose_ == Recorded::one_call
            ? instance.space().kind == kind
            : &instance == &instance_ || &instance == &Handle(kind).impl_instance();
    if (!is_recorded) refuse_other_instance(label);
  }

  HostGraph& graph_;
  const Instance& instance_;
  Recorded whose_;
  std::vector<Node> chain_;
};

}  // namespace

std::shared_ptr<GraphState> make_graph(const Handle& space) {
  space.impl_instance();  // Says so if the space cannot be used.
  return GraphState::make(std::make_shared<HostGraph>());
}

GraphNode record_nodes(GraphState& graph, const Handle& space, GraphNode after, Recorded whose,
                       const std::function<void()>& calls) {
  auto& body = static_cast<HostGraph&>(graph.body_to_extend());
  HostRecorder nodes(body, space.impl_instance(), whose);
  nodes.capture(calls);
  graph.body_to_extend();  // The calls may have instantiated it.
  return body.append(after, nodes.take_chain());
}

void submit_graph(GraphState& graph, const Handle& space) {
  auto& body = static_cast<HostGraph&>(graph.instantiated_body());
  Instance& instance = space.impl_instance();
  if (recorder == nullptr && !instance.is_deferred()) return body.run(instance);
  enqueue_step(instance, "Graph::submit", [owner = graph.shared_from_this()](Instance& target) {
    static_cast<HostGraph&>(owner->body()).run(target);
  });
}

}  // namespace cohort::detail::host
