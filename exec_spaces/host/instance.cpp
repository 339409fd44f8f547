#include <cohort/core/error.hpp>
#include <cohort/core/runtime/lifecycle.hpp>
#include <cohort/core/runtime/text.hpp>
#include <cohort/core/tools/hooks.hpp>
#include <cohort/exec_spaces/host/instance.hpp>
#include <cohort/exec_spaces/host/schedule/single_run.hpp>

#include <algorithm>

namespace cohort::detail::host {
namespace {

void require_team(const Job& job, int available) {
  if (job.team_size <= available) return;
  fail(
      "A team of %d needs more than the %d thread%s that this launch can have. Use AUTO, or a "
      "size up to team_size_max().",
      job.team_size, available, available == 1 ? "" : "s");
}

/// A kernel launched by a kernel runs on that thread alone, with scratch of its own.
void run_nested(const Job& job) {
  require_team(job, 1);
  Workplace workplace(1, 1);
  const Plan plan(job, 1);
  workplace.scratch.grow(plan.scratch, nullptr);
  Launch launch(workplace, job, plan, 0);
  launch.run_alone(false);
  launch.deliver();
}

/// Has the threads of one launch report to the profile and the advisor.
class Metering {
 public:
  Metering(Workplace& workplace, std::string_view label, std::uint64_t points,
           bool is_dynamic = false)
      : workplace_(workplace), meter_(label, points, workplace.threads, is_dynamic) {
    workplace_.meter = &meter_;
  }
  ~Metering() { workplace_.meter = nullptr; }

 private:
  Workplace& workplace_;
  LaunchMeter meter_;
};

}  // namespace

/// One launch's hold on the instance. Whatever the holder runs meanwhile, such as a reducer's join
/// or a signal handler, counts as inside the kernel: it must not wait for the instance.
class Instance::Exclusive {
 public:
  explicit Exclusive(Instance& instance, std::string_view label = {}, std::uint32_t count = 1)
      : launches_(instance.launches_), count_(count) {
    inside_kernel = true;
    launches_.start(label);
  }
  ~Exclusive() {
    launches_.end(count_);
    inside_kernel = false;
  }

 private:
  LaunchCount& launches_;
  std::uint32_t count_;
};

void Instance::run(std::string_view label, const Job& job) {
  try {
    if (inside_kernel) return run_nested(job);
    const Exclusive exclusive(*this, label);
    if (tools_attached()) {
      const Metering metering(workplace_, label, job.points, job.chunk != 0);
      return run_exclusively(job);
    }
    const bool is_for_one_thread = workplace_.threads == 1 || job.points == 1;
    if (is_for_one_thread && SingleRun::attempt(job, workplace_.scratch, first_key())) return;
    run_exclusively(job);
  } catch (...) {
    detail::rethrow(std::current_exception(), label);
  }
}

void Instance::with_threads(std::string_view label, std::uint64_t points,
                            const std::function<void(const Hold&)>& function,
                            std::uint32_t launches) {
  const Exclusive exclusive(*this, label, launches);
  std::optional<Metering> metering;
  if (tools_attached()) metering.emplace(workplace_, label, points);
  function({workplace_, workers(), first_key()});
}

void Instance::run_exclusively(const Job& job) {
  const int threads = workplace_.threads;
  const bool needs_team = job.team_size > 1;
  if (needs_team) require_team(job, threads_granted(true));
  const Plan plan(job, threads);
  if (!workplace_.scratch.holds(plan.scratch)) workplace_.scratch.grow(plan.scratch, workers());

  Launch launch(workplace_, job, plan, first_key());
  const bool must_fork = !may_run_inline_ || needs_threads(job, threads);
  bool is_done = false;
  if (plan.units == 0 || (!needs_team && plan.pieces.count() == 1)) {
    is_done = launch.run_alone(false);
  } else if (!must_fork && workplace_.cost.predicts_cheap(job)) {
    is_done = launch.run_alone(true);
  }
  if (!is_done) launch.run_on(*workers());
  launch.deliver();
}

constinit thread_local Instance* Instance::own_partition = nullptr;

Instance::Instance(const SpaceFacts& space, Placement placement, int first_rank, bool is_default)
    : SpaceInstance(is_default),
      space_(space),
      placement_(std::move(placement)),
      first_rank_(first_rank),
      may_run_inline_(settings().inline_launches),
      workplace_(placement_.threads(), placement_.processors()) {}

Instance::Instance(const SpaceFacts& space, Placement placement)
    : Instance(space, std::move(placement), 0, true) {}

Instance::Instance(const Instance& parent, Placement placement, int first_rank, Launches launches)
    : Instance(parent.space_, std::move(placement), parent.first_rank_ + first_rank, false) {
  if (launches == Launches::synchronous) return;
  const auto settle_in = [this] {
    own_partition = this;
    placement_.place_thread(0);
  };
  queue_ = std::make_unique<TaskQueue>(settle_in, [this] { free_threads(); });
}

Instance::~Instance() { drain_and_free(); }

Workers* Instance::workers() {
  if (!workers_ && workplace_.threads > 1) workers_ = space_.threading.start(placement_);
  return workers_.get();
}

int Instance::threads_granted(bool for_caller) const {
  return std::min(workplace_.threads, space_.threading.limit(for_caller));
}

int Instance::largest_team() const { return inside_kernel ? 1 : threads_granted(!is_deferred()); }

void Instance::in_order(TaskQueue::Task task, bool is_kernel) {
  if (is_deferred()) return queue_->post(std::move(task), is_kernel);
  fence();
  task();
}

void Instance::with_scratch(const std::function<void(Scratch&)>& function) {
  if (inside_kernel) {
    fail("An instance's scratch is in use during a kernel. Make this call outside.");
  }
  expect_wait("a call about an instance's scratch");
  std::exception_ptr error;
  in_order([&] {
    try {
      const Exclusive exclusive(*this);
      function(workplace_.scratch);
    } catch (...) {
      error = std::current_exception();
    }
  });
  if (is_deferred()) queue_->await(queue_->end());
  if (error) std::rethrow_exception(error);
}

void Instance::grow_scratch(const ScratchSizes& sizes) {
  with_scratch([&](Scratch& scratch) { scratch.grow(sizes, workers()); });
}

std::optional<Milestone> Instance::pending() {
  if (!queue_) return std::nullopt;
  const TaskQueue::Ticket end = queue_->end();
  if (queue_->has_reached(end)) return std::nullopt;
  // An instance has drained before it goes.
  const std::weak_ptr<Instance> weak = weak_from_this();
  const auto reached = [weak, end] {
    const auto self = weak.lock();
    return !self || !self->is_ours() || self->queue_->has_reached(end);
  };
  const auto wait = [weak, end] {
    const auto self = weak.lock();
    if (self && self->is_ours() && self->is_deferred()) self->queue_->await(end);
  };
  return Milestone{reached, wait, queue_->stamp()};
}

/// Work that a partition's own thread sends to it runs at once, so there is none to wait for.
void Instance::wait_for(Instance& other) {
  if (!other.is_deferred()) return;
  if (const auto milestone = other.pending()) in_order(milestone->wait);
}

void Instance::fence() {
  if (inside_kernel || own_partition == this) return;
  if (queue_) {
    queue_->fence(queue_->end());
    if (queue_->holds_error()) {
      if (const std::exception_ptr error = queue_->take_error()) std::rethrow_exception(error);
    }
  } else if (const LaunchCount::Ticket launch = launches_.running()) {
    doze_until([&] { return launches_.running() != launch; });
  }
}

void Instance::join_global_fence() {
  if (own_partition == nullptr) return fence();
  if (!is_deferred()) return;
  if (const auto error = queue_->await_work_before_current_task()) std::rethrow_exception(error);
}

void Instance::add_pending(std::vector<Milestone>& milestones) {
  if (auto milestone = pending()) milestones.push_back(std::move(*milestone));
}

bool Instance::is_settled() const {
  if (!queue_) return launches_.running() == 0;
  return queue_->has_reached(queue_->end()) && !queue_->holds_error();
}

/// A queued task must not wait for another queue, which may itself be waiting for the task. The
/// exception is a partition that this very task made.
bool Instance::may_wait_here() const {
  if (!queue_) return !inside_kernel;
  return is_deferred() && (!inside_queue || (creator_ != 0 && creator_ == current_task.stamp));
}

void Instance::close() noexcept {
  if (queue_) queue_->close();
}

bool Instance::has_drained() {
  return queue_ ? own_partition != this && queue_->has_reached(queue_->end()) : !inside_kernel;
}

void Instance::free_threads() {
  workers_.reset();
  workplace_.scratch.release();
}

void Instance::drain_and_free() noexcept {
  if (!queue_) return free_threads();
  queue_->join();
  if (const std::exception_ptr error = queue_->take_error()) {
    warn("a partition was dropped without a fence, after its work threw: %s",
         message_of(error).c_str());
  }
}

void HostRegistry::start(const char* name, Placement where, Threading threading) {
  space.name = name;
  space.threading = threading;
  placement = std::move(where);
  generation = fork_generation();
  set_default(std::make_shared<Instance>(space, *placement), name);
}

Instance& HostRegistry::default_instance() {
  SpaceInstance* instance = Registry::default_instance();
  if (instance == nullptr) {
    if (!is_running() || !placement || generation == fork_generation())
      fail_not_running("use the space", space.name);
    instance = &set_default(std::make_shared<Instance>(space, *placement), space.name);
  }
  return static_cast<Instance&>(*instance);
}

HostRegistry& registry(Kind kind) {
  static HostRegistry* const all =
      new HostRegistry[3]{{{}, {Kind::serial}}, {{}, {Kind::openmp}}, {{}, {Kind::threads}}};
  return all[std::min(static_cast<int>(kind), 2)];
}

}  // namespace cohort::detail::host
