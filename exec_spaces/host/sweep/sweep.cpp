// Gathers the launches of a sweep, and sends them on as passes.
#include <cohort/core/error.hpp>
#include <cohort/core/runtime/lifecycle.hpp>
#include <cohort/core/runtime/settings.hpp>
#include <cohort/core/tools/hooks.hpp>
#include <cohort/exec_spaces/host/instance.hpp>
#include <cohort/exec_spaces/host/sweep/pass.hpp>
#include <cohort/exec_spaces/sweep.hpp>

#include <algorithm>
#include <cinttypes>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace cohort::detail {
namespace host {
namespace {

/// Threads on one core divide its caches.
CacheSizes caches_of_a_thread(const Placement& placement) {
  const auto sharers = static_cast<std::size_t>(threads_on_first_core(placement.homes()));
  return {cache_sizes().own / sharers, cache_sizes().shared / sharers};
}

/// Such as "sweep: flux, update". Tools and errors know a pass by this.
std::string label_of(std::span<const Stage> stages) {
  std::string label = "sweep:";
  for (auto stage = stages.begin(); stage != stages.end(); ++stage) {
    const bool is_new =
        std::ranges::find(stages.begin(), stage, stage->label(), &Stage::label) == stage;
    if (is_new && !stage->label().empty()) label.append(" ").append(stage->label()).append(",");
  }
  label.pop_back();
  return label;
}

void run_stages(Instance& instance, std::span<const Stage> stages, std::int64_t reach,
                bool is_thin) {
  const Placement& placement = instance.placement();
  const SweepTerms terms{reach, placement.threads(), caches_of_a_thread(placement), is_thin};
  for (const Blocking& blocking : plan_passes(stages, terms)) {
    const std::span<const Stage> pass = stages.first(blocking.stages);
    stages = stages.subspan(pass.size());
    const std::string label = label_of(pass);
    const KernelScope scope(KernelKind::parallel_for, label, "", instance.id());
    if (pass.size() == 1) {
      instance.run(label, pass.front().job());
    } else {
      run_pass(instance, label, pass, reach, blocking);
    }
  }
}

/// Whatever cannot be a stage goes on its way at once, after the stages before it.
class Sweep final : public Recorder {
 public:
  Sweep(Instance& instance, std::int64_t reach, bool is_thin)
      : instance_(instance), reach_(reach), is_thin_(is_thin) {}

  void take_job(Instance& instance, std::string_view label, const Job& job, bool waits) override {
    if (stages_.empty() && is_small(job)) return enqueue(instance, label, job, waits);
    if (&instance == &instance_ && !waits && Stage::can_be(job)) {
      Stage stage(label, job);
      if (!stage.depends_on_ranks()) {
        if (stages_.size() == most_stages || holds_dropped_array()) send_stages();
        stages_.push_back(std::move(stage));
        return;
      }
    }
    send_stages();
    enqueue(instance, label, job, waits);
  }

  void take_step(Instance& instance, std::string_view label, Step step) override {
    send_stages();
    enqueue_step(instance, label, std::move(step));
  }

  void take_task(Instance& instance, std::function<void()> task) override {
    send_stages();
    enqueue_task(instance, std::move(task));
  }

  void take_owner(Instance& instance, const Tracker& owner) override {
    if (stages_.empty()) return enqueue_owner(instance, owner);
    try {
      stages_.back().add_owner(owner);
    } catch (...) {
      send_stages();  // While the caller still holds the memory.
      throw;
    }
  }

  void expect_wait(std::string_view label) override {
    send_stages();
    detail::expect_wait(label);
  }

  void send_stages() {
    if (stages_.empty()) return;
    const auto stages = std::make_shared<const std::vector<Stage>>(std::exchange(stages_, {}));
    enqueue_step(instance_, "cohort::sweep",
                 [stages, reach = reach_, is_thin = is_thin_](Instance& instance) {
                   run_stages(instance, *stages, reach, is_thin);
                 });
  }

 private:
  static constexpr std::size_t most_stages = 256;

  /// Its data is in the cache, and recording it would cost more than a pass could save.
  bool is_small(const Job& job) const {
    constexpr std::uint64_t points_per_thread = 65536;
    const auto threads = static_cast<std::uint64_t>(instance_.placement().threads());
    return !is_thin_ && job.points * job.pack_width < points_per_thread * threads;
  }

  /// Whether only the stages still keep a large View alive. Such temporaries must not pile up.
  bool holds_dropped_array() const {
    std::map<const SharedAllocation*, int> references;
    for (const Stage& stage : stages_) {
      for (const SharedAllocation* array : stage.arrays()) {
        if (array->bytes > cache_sizes().own && ++references[array] == array->use_count())
          return true;
      }
    }
    return false;
  }

  Instance& instance_;
  std::int64_t reach_;
  bool is_thin_;
  std::vector<Stage> stages_;
};

}  // namespace

void sweep(const Handle& space, std::int64_t reach, const std::function<void()>& launches) {
  const Sweeping mode = settings().sweep;
  if (mode == Sweeping::off || inside_kernel) return launches();
  Sweep sweep(space.impl_instance(), std::min(reach, farthest_index), mode == Sweeping::thin);
  try {
    sweep.record(launches);
  } catch (...) {
    // Separate launches would have run by now.
    sweep.send_stages();
    throw;
  }
  sweep.send_stages();
}

}  // namespace host

void check_sweep(std::int64_t reach) {
  require_running("start", "sweep");
  if (reach >= 0) return;
  fail("A sweep's reach is %" PRId64 ". Give the distance between indices, which is 0 or more.",
       reach);
}

}  // namespace cohort::detail
