#include <cohort/exec_spaces/device/instance.hpp>

#include <cohort/core/error.hpp>
#include <cohort/core/runtime/lifecycle.hpp>
#include <cohort/core/runtime/text.hpp>
#include <cohort/core/tools/hooks.hpp>
#include <cohort/exec_spaces/device/handle.hpp>
#include <cohort/memory_spaces/device/context.hpp>

#include <set>
#include <utility>

namespace cohort::detail::device {
namespace {

constexpr std::uint32_t default_id = 1;

struct Registry {
  std::recursive_mutex mutex;
  std::vector<Instance*> running;  ///< In the order they started.
  std::set<int> devices;           ///< Those whose context has a step above it to stop instances.
  std::atomic<Instance*> default_instance = nullptr;
  std::atomic<std::uint32_t> next_id = default_id + 1;
};

Registry& registry() {
  static Registry& instance = *new Registry;
  return instance;
}

void stop(Instance& instance) {
  {
    const std::lock_guard lock(registry().mutex);
    if (instance.has_stopped.exchange(true)) return;
    std::erase(registry().running, &instance);
  }
  try {
    instance.fence();
  } catch (...) {
    warn("work on a dropped %s instance failed: %s", vendor::name,
         message_of(std::current_exception()).c_str());
  }
  unregister_queue(instance);
  instance.timeline->close();
  instance.workspace.discard(instance.stream.device);
  if (instance.owns_stream) vendor::destroy(instance.stream);
}

void stop_all() {
  run_postponed();
  // Held throughout, so that no other thread's last handle frees an instance under us.
  const std::lock_guard lock(registry().mutex);
  while (!registry().running.empty()) stop(*registry().running.back());
  registry().devices.clear();
  delete registry().default_instance.exchange(nullptr);
}

/// An instance with one reference. An owned stream is destroyed even if this fails.
Instance* start_instance(vendor::Stream stream, bool owned, std::uint32_t id) {
  std::unique_ptr<Instance> instance;
  const std::lock_guard lock(registry().mutex);
  try {
    instance = std::make_unique<Instance>(stream, owned, id);
    if (registry().devices.insert(stream.device).second)
      push_teardown("device instances", stop_all);
    registry().running.push_back(instance.get());
    register_queue(*instance);
  } catch (...) {
    std::erase(registry().running, instance.get());
    if (owned) vendor::destroy(stream);
    throw;
  }
  return instance.release();
}

Instance& default_instance() {
  if (Instance* const instance = registry().default_instance) return *instance;
  const std::lock_guard lock(registry().mutex);
  if (registry().default_instance == nullptr) {
    registry().default_instance =
        start_instance(vendor::create_stream(default_device()), true, default_id);
  }
  return *registry().default_instance;
}

/// If a tool wants the times of the work being queued, puts a reading of the clock into the stream,
/// and returns the task that must follow the work.
std::function<void()> start_timing(Instance& instance) {
  if (!tools_attached()) return {};
  auto report = defer_timing(device_type_of(vendor::name) << device_type_shift | instance.id);
  if (!report) return {};
  const auto began = std::make_shared<std::int64_t>();
  instance.host_task([began] { *began = now_in_nanoseconds(); });
  return [began, report = std::move(report)] { report(*began, now_in_nanoseconds()); };
}

}  // namespace

Instance::Instance(vendor::Stream its_stream, bool destroys_it, std::uint32_t number)
    : stream(its_stream),
      owns_stream(destroys_it),
      id(number),
      facts(context(stream.device)),
      timeline(std::make_shared<Timeline>(stream)) {}

void Instance::join_global_fence() {
  if (may_call_vendor()) fence();
}

void Instance::add_pending(std::vector<Milestone>& milestones) {
  if (is_exposed) timeline->advance();
  timeline->update();
  const std::uint64_t end = timeline->end();
  if (timeline->reached(end)) return;
  milestones.push_back({timeline.get(), [line = timeline, end] { return line->reached(end); },
                        [line = timeline, end] { line->await(end); }});
}

void Instance::fence() {
  const std::uint64_t end = timeline->end();
  try {
    vendor::synchronize(stream);
  } catch (...) {
    signals_are_unset = true;
    throw;
  }
  timeline->note_reached(end);
  std::unique_lock lock(task_error_mutex);
  const std::exception_ptr error = std::exchange(task_error, nullptr);
  lock.unlock();
  if (error) rethrow(error, "host_task");
}

// The instance outlives the task, because it drains its stream before it goes.
void Instance::host_task(std::function<void()> task) {
  vendor::call_on_host(stream, [this, task = std::move(task)](bool earlier_work_failed) mutable {
    const bool was_inside_queue = std::exchange(inside_queue, true);
    inside_task = true;
    try {
      // It would take what the failed kernel left for results, and perhaps save them.
      if (!earlier_work_failed) task();
    } catch (...) {
      const std::lock_guard lock(task_error_mutex);
      if (!task_error) task_error = std::current_exception();
    }
    task = nullptr;  // What it holds must know that it is released inside a task.
    inside_task = false;
    inside_queue = was_inside_queue;
  });
  timeline->advance();
}

std::uint64_t Instance::submit(const std::function<void(vendor::Stream)>& work) {
  std::function<void()> end_timing = start_timing(*this);
  const std::uint64_t before = timeline->end();
  work(stream);
  // Another thread's work may have entered the stream later, yet taken the earlier position.
  const bool was_next = timeline->advance() == before + 1;
  if (end_timing) host_task(std::move(end_timing));
  return was_next ? before + 1 : before;
}

Handle Handle::on_device(int device) {
  require_host_code("making an instance of", vendor::name);
  context(device);  // Says so if there is no such device.
  run_postponed();
  return Handle(start_instance(vendor::create_stream(device), true, registry().next_id++));
}

Handle Handle::on_stream(void* stream, bool owned) {
  require_host_code("making an instance of", vendor::name);
  default_device();  // Says so if there is no device at all.
  run_postponed();
  Instance* const instance =
      start_instance(vendor::adopt_stream(stream), owned, registry().next_id++);
  instance->is_exposed = true;
  return Handle(instance);
}

void Handle::retain() const noexcept {
  COHORT_HOOK(if (hooks::in_kernel()) return);
  ++instance_->references;
}

void Handle::release() const noexcept {
  COHORT_HOOK(if (hooks::in_kernel()) return);
  if (--instance_->references > 0) return;
  release_when_allowed([instance = instance_] {
    stop(*instance);
    delete instance;
  });
}

Instance& Handle::use(const char* action, std::string_view label) const {
  require_host_code(action, label.empty() ? vendor::name : label);
  if (instance_ == nullptr) return default_instance();
  if (instance_->has_stopped) {
    fail("this %s instance was made before the last finalize(); make a new one", vendor::name);
  }
  return *instance_;
}

std::uint32_t Handle::id() const noexcept {
  return instance_ != nullptr ? instance_->id : default_id;
}

int Handle::device() const {
  return instance_ != nullptr ? instance_->stream.device : default_device();
}

const vendor::DeviceFacts& Handle::facts() const {
  return instance_ != nullptr ? instance_->facts : context(default_device());
}

int Handle::concurrency() const {
  const vendor::DeviceFacts& device = facts();
  return static_cast<int>(device.multiprocessors * device.threads_per_multiprocessor);
}

void* Handle::expose_stream() const {
  Instance& instance = use("taking the stream of");
  instance.is_exposed = true;
  return instance.stream.handle;
}

void Handle::fence() const {
  // Outside a run, and with no device, there is no work to wait for.
  if (!is_running() || count() == 0 || (instance_ != nullptr && instance_->has_stopped)) return;
  use("a fence of").fence();
  run_postponed();
}

void Handle::wait_for(const Handle& other) const {
  const Instance& later = use("wait_for on");
  const Instance& earlier = other.use("wait_for on");
  if (&later == &earlier) return;
  vendor::Event event(earlier.stream);
  event.record();
  event.hold_back(later.stream);
  later.timeline->advance();
}

void Handle::host_task(std::function<void()> task) const {
  use("host_task on").host_task(std::move(task));
}

void Handle::submit(const char* action, const std::function<void(vendor::Stream)>& work) const {
  use(action).submit(work);
}

}  // namespace cohort::detail::device
