#include <cohort/exec_spaces/device/instance.hpp>

#include <cohort/core/error.hpp>
#include <cohort/core/runtime/lifecycle.hpp>
#include <cohort/core/runtime/text.hpp>
#include <cohort/memory_spaces/device/context.hpp>
#include <cohort/memory_spaces/device/pools.hpp>

#include <algorithm>
#include <cstring>
#include <set>
#include <utility>

namespace cohort::detail::device {
namespace {

struct Registry {
  std::recursive_mutex mutex;
  std::vector<Instance*> running;  ///< In the order they started.
  std::set<int> devices;           ///< Those whose context has a step above it to stop instances.
  std::atomic<Instance*> default_instance = nullptr;
  std::atomic<std::uint32_t> next_id = 2;
};

Registry& registry() {
  static Registry& instance = *new Registry;
  return instance;
}

}  // namespace

Instance::Instance(vendor::Stream stream, Role role)
    : stream_(stream),
      role_(role),
      id_(role == Role::default_instance ? 1 : registry().next_id++),
      facts_(context(stream.device)),
      timeline_(std::make_shared<Timeline>(stream)),
      exposed_(role == Role::users_stream || role == Role::users_owned_stream) {}

Instance* Instance::start(vendor::Stream stream, Role role) {
  run_postponed();
  Instance* const instance = new Instance(stream, role);
  register_queue(*instance);
  const std::lock_guard lock(registry().mutex);
  registry().running.push_back(instance);
  if (registry().devices.insert(stream.device).second) push_teardown("device instances", stop_all);
  return instance;
}

Instance& Instance::get_default() {
  if (Instance* const instance = registry().default_instance) return *instance;
  const std::lock_guard lock(registry().mutex);
  if (registry().default_instance == nullptr) {
    const int device = default_device();
    context(device);
    registry().default_instance = start(vendor::create_stream(device), Role::default_instance);
  }
  return *registry().default_instance;
}

void Instance::stop_all() {
  run_postponed();
  // Held throughout, so that no other thread's last handle frees an instance under us.
  const std::lock_guard lock(registry().mutex);
  while (!registry().running.empty()) registry().running.back()->stop();
  registry().devices.clear();
  delete registry().default_instance.exchange(nullptr);
}

void Instance::release() {
  if (--references_ > 0) return;
  release_when_allowed([this] {
    stop();
    delete this;
  });
}

void Instance::stop() {
  {
    const std::lock_guard lock(registry().mutex);
    if (stopped_.exchange(true)) return;
    std::erase(registry().running, this);
  }
  try {
    fence();
  } catch (...) {
    warn("work on a dropped %s instance failed: %s", vendor::name,
         message_of(std::current_exception()).c_str());
  }
  unregister_queue(*this);
  timeline_->close();
  for (Buffer* buffer :
       {&regions_[0], &regions_[1], &signals_, &uploaded_, &upload_staging_, &mailbox_}) {
    discard(*buffer);
  }
  if (role_ != Role::users_stream) vendor::destroy(stream_);
}

template <class Wait>
auto Instance::reporting(const Wait& wait) {
  char suspect[sizeof latest_label_];
  {
    const std::lock_guard lock(notes_mutex_);
    std::memcpy(suspect, latest_label_, sizeof suspect);
  }
  try {
    return wait(suspect);
  } catch (...) {
    signals_spoilt_ = true;
    throw;
  }
}

bool Instance::poll() {
  return reporting([&](const char* suspect) { return vendor::poll(stream_, suspect); });
}

void Instance::fence() {
  const std::uint64_t end = timeline_->end();
  reporting([&](const char* suspect) { vendor::synchronize(stream_, suspect); });
  timeline_->note_reached(end);
  std::unique_lock lock(notes_mutex_);
  const std::exception_ptr error = std::exchange(task_error_, nullptr);
  lock.unlock();
  if (error) rethrow(error, "host_task");
}

// As in Kokkos, a global fence also waits for the user's own streams on the default device.
void Instance::join_global_fence() {
  if (!may_call_vendor()) return;
  fence();
  if (role_ != Role::default_instance) return;
  reporting([&](const char* suspect) { vendor::synchronize_device(stream_.device, suspect); });
}

void Instance::add_pending(std::vector<Milestone>& milestones) {
  if (exposed_) timeline_->advance();
  if (timeline_->is_idle()) return;
  const std::uint64_t end = timeline_->end();
  milestones.push_back({timeline_.get(),
                        [timeline = timeline_, end] { return timeline->reached(end); },
                        [timeline = timeline_, end] { timeline->await(end); }});
}

void Instance::wait_for(Instance& other) {
  if (&other == this) return;
  // The vendor keeps what an event holds until the waits on it are over.
  const auto destroy = [](vendor::Event* event) { vendor::destroy(*event); };
  vendor::Event event = vendor::create_event(other.stream_.device);
  const std::unique_ptr<vendor::Event, decltype(destroy)> owner(&event, destroy);
  vendor::record(event, other.stream_);
  vendor::wait_for(stream_, event);
  timeline_->advance();
}

void Instance::host_task(std::function<void()> task) {
  struct Task {
    Instance& instance;  ///< It drains its stream before it goes.
    std::function<void()> function;
  };
  const auto run = [](void* argument) {
    const bool was_inside_queue = std::exchange(inside_queue, true);
    inside_task = true;
    {
      const std::unique_ptr<Task> mine(static_cast<Task*>(argument));
      try {
        mine->function();
      } catch (...) {
        const std::lock_guard lock(mine->instance.notes_mutex_);
        if (!mine->instance.task_error_) mine->instance.task_error_ = std::current_exception();
      }
    }
    inside_task = false;
    inside_queue = was_inside_queue;
  };
  auto queued = std::make_unique<Task>(Task{*this, std::move(task)});
  vendor::call_on_host(stream_, run, queued.get());
  static_cast<void>(queued.release());
  timeline_->advance();
}

void Instance::discard(Buffer& buffer) {
  if (buffer.address != nullptr) vendor::release(buffer.kind, stream_.device, buffer.address);
  buffer = {buffer.kind};
}

bool Instance::reserve(Buffer& buffer, std::size_t bytes, std::string_view label) {
  if (bytes <= buffer.bytes) return false;
  constexpr std::size_t smallest = 64 << 10;
  std::size_t size = std::max({bytes, buffer.bytes + buffer.bytes / 2, smallest});
  if (buffer.address != nullptr) timeline_->await(timeline_->end());
  discard(buffer);
  void* address = vendor::allocate(buffer.kind, stream_.device, size);
  if (address == nullptr) {
    trim_device_pool(stream_.device);
    size = bytes;
    address = vendor::allocate(buffer.kind, stream_.device, size);
  }
  if (address == nullptr) {
    fail("the kernel \"%s\" needs %s of scratch, more than device %d has free; ask for less",
         std::string(label).c_str(), readable_bytes(bytes).c_str(), stream_.device);
  }
  buffer = {buffer.kind, address, size};
  return true;
}

}  // namespace cohort::detail::device
