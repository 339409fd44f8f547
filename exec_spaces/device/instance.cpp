#include <cohort/exec_spaces/device/instance.hpp>

#include <cohort/core/error.hpp>
#include <cohort/core/runtime/lifecycle.hpp>
#include <cohort/core/runtime/text.hpp>
#include <cohort/core/tools/hooks.hpp>
#include <cohort/exec_spaces/device/handle.hpp>
#include <cohort/exec_spaces/graph/device_graph.hpp>
#include <cohort/memory_spaces/device/context.hpp>

#include <utility>

namespace cohort::detail::device {
namespace {

constexpr const char* teardown_step = "device instances";

Registry& registry() {
  static Registry& instance = *new Registry;
  return instance;
}

/// An owned stream is destroyed even if this fails.
std::shared_ptr<Instance> make_instance(vendor::Stream stream, bool owned, bool is_default) {
  // A stream exists, so the driver has started and has registered its exit handler.
  static std::once_flag once;
  std::call_once(once, drain_before_earlier_exit_handlers);
  try {
    return std::make_shared<Instance>(stream, owned, is_default);
  } catch (...) {
    if (owned) vendor::destroy(stream);
    throw;
  }
}

Instance& default_instance() {
  SpaceInstance* instance = registry().default_instance();
  if (instance == nullptr) {
    const vendor::Stream stream = vendor::create_stream(default_device());
    instance = &registry().set_default(make_instance(stream, true, true), teardown_step);
  }
  return static_cast<Instance&>(*instance);
}

/// Wraps `task` for a driver's thread or a TaskThread: its exception is kept for the next fence.
/// The reference to `instance` is safe, because an instance drains its stream before it is
/// destroyed.
TaskThread::Task guarded(Instance& instance, std::function<void()> task) {
  return [&instance, task = std::move(task)](bool earlier_work_failed) mutable {
    const InsideTask scope;
    try {
      // After a failed kernel the task is skipped: it would read incomplete results, and might save
      // them.
      if (!earlier_work_failed) task();
    } catch (...) {
      const std::lock_guard lock(instance.task_mutex);
      if (!instance.task_error) instance.task_error = std::current_exception();
    }
    // Destroy its captures while inside_task is set, so that they make no vendor call.
    task = nullptr;
  };
}

std::shared_ptr<TaskThread> task_thread_of(Instance& instance) {
  const std::lock_guard lock(instance.task_mutex);
  return instance.task_thread;
}

}  // namespace

constinit std::atomic<unsigned> failed_waits = 0;

Instance::Instance(vendor::Stream its_stream, bool destroys_it, bool is_default)
    : SpaceInstance(is_default),
      stream(its_stream),
      owns_stream(destroys_it),
      facts(context(stream.device)),
      timeline(std::make_shared<Timeline>(stream)) {}

bool Instance::may_wait_here() const { return may_call_vendor(); }

bool Instance::has_drained() {
  timeline->update();
  return may_call_vendor() && timeline->reached(timeline->end());
}

void Instance::drain_and_free() noexcept {
  try {
    fence();
  } catch (...) {
    warn("work on a dropped %s instance failed: %s", vendor::name,
         message_of(std::current_exception()).c_str());
  }
  unregister_queue(*this);  // No global fence may use the stream from here on.
  timeline->close();
  task_thread.reset();
  workspace.discard(stream.device);
  if (owns_stream) vendor::destroy(stream);
}

void Instance::join_global_fence() {
  if (may_call_vendor()) fence();
}

void Instance::add_pending(std::vector<Milestone>& milestones) {
  if (is_exposed) timeline->advance();
  timeline->update();
  const std::uint64_t end = timeline->end();
  if (timeline->reached(end)) return;
  milestones.push_back({[line = timeline, end] { return line->reached(end); },
                        [line = timeline, end] { line->await(end); }});
}

std::uint32_t Instance::tool_id() const {
  return device_type_of(vendor::name) << device_type_shift | number();
}

void Instance::note_failure() {
  signals_are_unset = true;
  ++failed_waits;
}

void Instance::call_back(std::function<void()> task) {
  append([&](vendor::Stream) { vendor::call_on_host(stream, guarded(*this, std::move(task))); });
}

void Instance::fence() {
  const std::uint64_t end = timeline->end();
  try {
    vendor::synchronize(stream);
  } catch (...) {
    note_failure();
    if (const auto thread = task_thread_of(*this)) thread->wait_until_idle();
    throw;
  }
  timeline->note_reached(end);
  std::unique_lock lock(task_mutex);
  const std::exception_ptr error = std::exchange(task_error, nullptr);
  lock.unlock();
  if (error) rethrow(error, "host_task");
}

void Instance::host_task(std::function<void()> task) {
  if (vendor::is_capturing(stream)) {
    fail("a host_task cannot be captured in a graph; submit it before or after the graph");
  }
  if (!facts.has_gates) return call_back(std::move(task));
  append([&](vendor::Stream) {
    if (task_thread == nullptr) {
      auto started = std::make_shared<TaskThread>(stream);
      const std::lock_guard lock(task_mutex);
      task_thread = std::move(started);
    }
    task_thread->push(guarded(*this, std::move(task)));
  });
}

std::uint64_t Instance::append(const std::function<void(vendor::Stream)>& work) {
  const std::lock_guard lock(append_mutex);
  work(stream);
  return timeline->advance();
}

// Nothing is timed during a stream capture: a graph cannot hold the callbacks, and the kernels do
// not run then.
void Instance::timed(const std::function<void()>& enqueue) {
  ExecutionReport report;
  if (tools_attached() && !vendor::is_capturing(stream)) {
    report = defer_timing(tool_id());
  }
  if (!report) return enqueue();
  const auto began = std::make_shared<std::int64_t>();
  call_back([began] { *began = now_in_nanoseconds(); });
  enqueue();
  call_back([began, report = std::move(report)] { report(*began, now_in_nanoseconds()); });
}

Handle::Handle(vendor::Stream stream, bool owned) {
  const std::shared_ptr<Instance> instance = make_instance(stream, owned, false);
  lease_ = registry().add(instance, teardown_step, stream.device);
  instance_ = instance.get();
}

Handle Handle::on_device(int device) {
  require_host_code("making an instance of", vendor::name);
  context(device);  // Throws if there is no such device.
  run_postponed();
  return {vendor::create_stream(device), true};
}

Handle Handle::on_stream(void* stream, bool owned) {
  require_host_code("making an instance of", vendor::name);
  default_device();  // Throws if there is no device at all.
  run_postponed();
  const Handle handle(vendor::adopt_stream(stream), owned);
  handle.instance_->is_exposed = true;
  return handle;
}

Instance& Handle::use(const char* action, std::string_view label) const {
  // If a sweep or a host graph is recording, the work that it has taken must run before this.
  if (recorder != Recording::current()) expect_wait(formatted("%s %s", action, vendor::name));
  return instance(action, label);
}

Instance& Handle::instance(const char* action, std::string_view label) const {
  require_host_code(action, label.empty() ? vendor::name : label);
  if (instance_ == nullptr) return default_instance();
  instance_->require_usable(vendor::name);
  return *instance_;
}

std::uint32_t Handle::id() const noexcept {
  return instance_ != nullptr ? instance_->number() : SpaceInstance::default_number;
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
  if (Recording* const graph = Recording::current()) graph->expect_native_calls(instance);
  return instance.stream.handle;
}

void Handle::fence() const {
  // Outside a run, and with no device, there is no work to wait for.
  if (!is_running() || count() == 0 || (instance_ != nullptr && !instance_->is_usable())) return;
  use("a fence of").fence();
  registry().stop_drained();
  run_postponed();
}

void Handle::wait_for(const Handle& other) const {
  expect_wait("cohort::wait_for");
  Instance& later = use("wait_for on");
  const Instance& earlier = other.use("wait_for on");
  if (&later == &earlier) return;
  vendor::Event event(earlier.stream);
  event.record();
  later.append([&](vendor::Stream stream) { event.hold_back(stream); });
}

void Handle::host_task(std::function<void()> task) const {
  Instance& instance = use("host_task on");
  Recording* const graph = Recording::current();
  graph != nullptr ? graph->add_task(instance, std::move(task))
                   : instance.host_task(std::move(task));
}

void Handle::copy(void* to, const void* from, std::size_t bytes) const {
  if (Recording* const graph = Recording::current()) {
    return graph->add_copy(use("deep_copy on"), to, from, bytes);
  }
  submit("deep_copy on", [&](vendor::Stream stream) { vendor::copy(stream, to, from, bytes); });
}

void Handle::zero(void* address, std::size_t bytes) const {
  if (Recording* const graph = Recording::current()) {
    return graph->add_zero(use("zeroing memory on"), address, bytes);
  }
  submit("zeroing memory on", [&](vendor::Stream stream) { vendor::zero(stream, address, bytes); });
}

void Handle::keep_alive(const Tracker& owner) {
  if (Recording* const graph = Recording::current()) graph->graph().keep(owner);
}

void Handle::submit(const char* action, const std::function<void(vendor::Stream)>& work) const {
  if (recorder != nullptr) expect_wait(formatted("%s %s", action, vendor::name));
  Instance& instance = this->instance(action);
  const auto enqueue = [&] { instance.append(work); };
  instance.timed(std::cref(enqueue));
}

}  // namespace cohort::detail::device
