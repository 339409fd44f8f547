#include <cohort/exec_spaces/device/handle.hpp>

#include <cohort/core/error.hpp>
#include <cohort/core/runtime/lifecycle.hpp>
#include <cohort/exec_spaces/device/instance.hpp>
#include <cohort/exec_spaces/device/timed_work.hpp>
#include <cohort/memory_spaces/device/context.hpp>

#include <algorithm>
#include <cstring>
#include <utility>

namespace cohort::detail::device {

Handle Handle::on_device(int device) {
  require_host_code("making an instance of", vendor::name);
  context(device);
  return Handle(Instance::start(vendor::create_stream(device), Instance::Role::own_stream));
}

Handle Handle::on_stream(void* stream, bool owned) {
  require_host_code("making an instance of", vendor::name);
  default_device();  // Says so if there is no device at all.
  return Handle(
      Instance::start(vendor::adopt_stream(stream),
                      owned ? Instance::Role::users_owned_stream : Instance::Role::users_stream));
}

void Handle::retain() const noexcept {
  if (emulated_kernel == nullptr) instance_->retain();
}

void Handle::release() const noexcept {
  if (emulated_kernel == nullptr) instance_->release();
}

Instance& Handle::use(const char* action, std::string_view label) const {
  require_host_code(action, label.empty() ? vendor::name : label);
  if (instance_ == nullptr) return Instance::get_default();
  if (instance_->has_stopped()) {
    fail("this %s instance was made before the last finalize(); make a new one", vendor::name);
  }
  return *instance_;
}

std::uint32_t Handle::id() const noexcept { return instance_ != nullptr ? instance_->id() : 1; }

int Handle::device() const {
  return instance_ != nullptr ? instance_->stream().device : default_device();
}

const vendor::DeviceFacts& Handle::facts() const {
  return instance_ != nullptr ? instance_->facts() : context(default_device());
}

int Handle::concurrency() const {
  const vendor::DeviceFacts& device = facts();
  return static_cast<int>(device.multiprocessors * device.threads_per_multiprocessor);
}

const void* Handle::queue() const { return &use("allocating on").timeline(); }

void* Handle::expose_stream() const {
  Instance& instance = use("taking the stream of");
  instance.expose();
  return instance.stream().handle;
}

void Handle::fence() const {
  // Outside a run, and with no device, there is no work to wait for.
  if (!is_running() || count() == 0 || (instance_ != nullptr && instance_->has_stopped())) return;
  use("a fence of").fence();
  run_postponed();
}

void Handle::wait_for(const Handle& other) const {
  use("wait_for on").wait_for(other.use("wait_for on"));
}

void Handle::host_task(std::function<void()> task) const {
  use("host_task on").host_task(std::move(task));
}

void Handle::copy(void* to, const void* from, std::size_t bytes) const {
  Instance& instance = use("deep_copy on");
  if (bytes == 0) return;
  TimedWork timed(instance);
  vendor::copy(instance.stream(), to, from, bytes);
  instance.timeline().advance();
  timed.end();
}

void Handle::zero(void* address, std::size_t bytes) const {
  Instance& instance = use("zeroing memory on");
  if (bytes == 0) return;
  TimedWork timed(instance);
  vendor::zero(instance.stream(), address, bytes);
  instance.timeline().advance();
  timed.end();
}

Launch::Launch(const Handle& handle, std::string_view label)
    : instance_(handle.use("the kernel", label)), device_(instance_.facts()), label_(label) {
  instance_.launch_mutex_.lock();
}

Launch::~Launch() { instance_.launch_mutex_.unlock(); }

vendor::KernelFacts Launch::kernel(vendor::Entry entry) const {
  auto& known = instance_.kernels_;
  if (const auto found = known.find(entry); found != known.end()) return found->second;
  const vendor::KernelFacts facts =
      vendor::prepare_kernel(instance_.stream_.device, entry, device_.shared_bytes, label_);
  return known[entry] = facts;
}

unsigned Launch::resident_blocks(vendor::Entry entry, vendor::Shape shape) const {
  unsigned& blocks = instance_.occupancies_[{entry, shape.threads, shape.shared_bytes}];
  if (blocks == 0) {
    const unsigned each = vendor::resident_blocks(instance_.stream_.device, entry, shape, label_);
    blocks = std::clamp(each * device_.multiprocessors, 1U, device_.max_blocks);
  }
  return blocks;
}

void* Launch::scratch(Region region, std::size_t bytes) const {
  instance_.reserve(instance_.regions_[region], bytes, label_);
  return instance_.regions_[region].address;
}

Signals Launch::signals(std::size_t flag_count) const {
  constexpr std::size_t counter_words = 16;  // A cache line of its own.
  auto& buffer = instance_.signals_;
  const bool is_new =
      instance_.reserve(buffer, (counter_words + flag_count) * sizeof(Signals::stamp), label_);
  if (is_new || (instance_.signals_spoilt_ && instance_.signals_spoilt_.exchange(false))) {
    vendor::zero(instance_.stream_, buffer.address, buffer.bytes);
    instance_.timeline_->advance();
  }
  auto* const words = static_cast<unsigned long long*>(buffer.address);
  return {words, words + counter_words, ++instance_.stamp_};
}

Mailbox Launch::mailbox(std::size_t bytes) const {
  constexpr std::size_t header = 256;
  auto& buffer = instance_.mailbox_;
  if (instance_.reserve(buffer, header + bytes, label_)) std::memset(buffer.address, 0, header);
  return {static_cast<char*>(buffer.address) + header,
          static_cast<unsigned long long*>(buffer.address), ++instance_.stamp_};
}

const void* Launch::upload(const void* kernel, std::size_t bytes) const {
  instance_.timeline_->await(instance_.staging_free_at_);
  instance_.reserve(instance_.upload_staging_, bytes, label_);
  instance_.reserve(instance_.uploaded_, bytes, label_);
  std::memcpy(instance_.upload_staging_.address, kernel, bytes);
  vendor::copy(instance_.stream_, instance_.uploaded_.address, instance_.upload_staging_.address,
               bytes);
  instance_.staging_free_at_ = instance_.timeline_->advance();
  return instance_.uploaded_.address;
}

void Launch::run(vendor::Entry entry, vendor::Shape shape, const void* argument,
                 std::size_t bytes) {
  TimedWork timed(instance_);
  position_ = instance_.timeline_->end();
  vendor::launch(instance_.stream_, entry, shape, argument, bytes, label_);
  // Another thread's copy may have entered the stream later, yet taken the earlier position.
  if (instance_.timeline_->advance() == position_ + 1) ++position_;
  timed.end();
  const std::lock_guard lock(instance_.notes_mutex_);
  char* const text = instance_.latest_label_;
  text[label_.copy(text, sizeof instance_.latest_label_ - 1)] = '\0';
}

void Launch::await_end() const {
  while (!instance_.poll()) {
  }
}

void Launch::await(const Mailbox& mailbox) const {
  const auto arrived = [&] {
    return __atomic_load_n(mailbox.arrived, __ATOMIC_ACQUIRE) == mailbox.stamp;
  };
  // A kernel that faults sends nothing, so ask the driver now and then.
  constexpr unsigned reads_between_polls = 1 << 15;
  for (unsigned reads = 0; !arrived(); ++reads) {
    if (reads % reads_between_polls == 0 && instance_.poll() && !arrived()) {
      fail("the kernel \"%s\" did not run, because earlier work on its instance failed",
           std::string(label_).c_str());
    }
  }
  instance_.timeline_->note_reached(position_);
}

}  // namespace cohort::detail::device
