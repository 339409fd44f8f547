#include <cohort/memory_spaces/device/context.hpp>

#include <cohort/core/atomics/locks.hpp>
#include <cohort/core/error.hpp>
#include <cohort/core/runtime/fork_safe_mutex.hpp>
#include <cohort/core/runtime/lifecycle.hpp>
#include <cohort/core/runtime/mpi_environment.hpp>
#include <cohort/core/runtime/queue.hpp>
#include <cohort/core/runtime/text.hpp>
#include <cohort/memory_spaces/device/lock_table.hpp>
#include <cohort/memory_spaces/device/pools.hpp>

#include <atomic>
#include <map>
#include <mutex>
#include <ostream>
#include <stdexcept>
#include <utility>
#include <vector>

namespace cohort::detail::device {
namespace {

/// Counts the waits for all streams of one device. It is never destroyed, so milestones can use it.
struct DeviceWaits {
  void wait() {
    const std::uint64_t ticket = ++begun;
    const auto finish = [&] {
      for (auto known = ended.load();
           known < ticket && !ended.compare_exchange_weak(known, ticket);) {
      }
    };
    try {
      vendor::synchronize_device(device);
    } catch (...) {
      finish();  // A wait that fails leaves no work running.
      throw;
    }
    finish();
  }

  /// Reached when a wait that begins from now on has ended.
  Milestone next() {
    const auto reached = [this, before = begun.load()] { return ended > before; };
    return {reached, [this, reached] {
              try {
                if (!reached() && may_call_vendor()) wait();
              } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch)
                // A kernel's fault is sticky, so the next fence reports it.
              }
            }};
  }

  const int device;
  DeviceWaits* const older;
  std::atomic<bool> is_in_use = false;
  std::atomic<std::uint64_t> begun = 0;
  std::atomic<std::uint64_t> ended = 0;
};

/// A list that only grows, which the pools read without a lock.
constinit std::atomic<DeviceWaits*> newest_waits = nullptr;

/// Needs the lock of the State.
DeviceWaits& waits_of(int device) {
  for (DeviceWaits* each = newest_waits; each != nullptr; each = each->older) {
    if (each->device == device) return *each;
  }
  return *(newest_waits = new DeviceWaits{device, newest_waits});
}

/// As in Kokkos, a global fence also waits for the user's own streams on each device in use.
struct Context final : Queue {
  explicit Context(int number)
      : device(number),
        facts(vendor::describe_device(number)),
        locks(number),
        waits(waits_of(number)) {
    waits.is_in_use = true;
  }
  ~Context() override {
    waits.is_in_use = false;
    waits.ended = ++waits.begun;  // finalize() has waited.
  }

  void join_global_fence() override {
    if (may_call_vendor()) waits.wait();
  }
  void add_pending(std::vector<Milestone>&) override {}

  const int device;
  const vendor::DeviceFacts facts;
  LockTable locks;
  DeviceWaits& waits;
};

struct State {
  // Written only by initialize().
  int count = 0;
  const char* why_none = "";
  DeviceChoice choice;

  std::recursive_mutex mutex;  ///< A teardown step that cannot be pushed runs at once.
  std::map<int, Context> contexts;
  std::vector<std::function<void()>> postponed;
  std::atomic<bool> any_postponed = false;
  std::atomic<std::uint64_t> lock_pointers_set = 0;  ///< In every context.
};

State& state() {
  static State& instance = *new State;
  return instance;
}

/// A vendor's runtime is of no use in a process forked after it started, which was at the first
/// call.
bool is_forked() {
  static const unsigned first = fork_generation();
  return fork_generation() != first;
}

void require_device() {
  require_running("using the device", {});
  if (state().count > 0) return;
  fail("%s needs a GPU, and found none: %s. Host execution spaces still work.", vendor::name,
       state().why_none);
}

}  // namespace

constinit thread_local bool inside_task = false;

void start() {
  is_forked();
  State& self = state();
  self.count = vendor::count_devices(self.why_none);
  if (self.count == 0) return;
  self.choice = choose_device(self.count);
  vendor::select_device(self.choice.id);
}

void describe(std::ostream& out) {
  out << vendor::name << '\n';
  if (state().count == 0) out << "  No device: " << state().why_none << '\n';
  for (int device = 0; device < state().count; ++device) {
    const vendor::DeviceFacts facts = vendor::describe_device(device);
    out << formatted("  Device %d%s: %s, %s, %u multiprocessors, warps of %u\n", device,
                     device == state().choice.id ? " (default)" : "", facts.name,
                     readable_bytes(facts.memory_bytes).c_str(), facts.multiprocessors,
                     facts.warp_size);
  }
  if (state().count > 0) device_pool(the_default).describe(out << "  ");
}

int count() { return state().count; }

int default_device() {
  require_device();
  return state().choice.id;
}

bool is_default(int device) { return device == state().choice.id; }

int default_device_sharers() { return state().choice.sharers; }

int device_at(const void* address) {
  const bool can_ask = address != nullptr && count() > 1 && is_running() && may_call_vendor();
  return can_ask ? vendor::device_of(address) : -1;
}

const vendor::DeviceFacts& context(int device) {
  require_device();
  State& self = state();
  if (device < 0 || device >= self.count) {
    fail("there is no device %d; this machine has %d, numbered from 0", device, self.count);
  }
  const std::lock_guard lock(self.mutex);
  const auto [entry, is_new] = self.contexts.try_emplace(device, device);
  Context& found = entry->second;
  if (is_new) {
    push_teardown("device context", [&found] {
      run_postponed();
      unregister_queue(found);
      const std::lock_guard stopping(state().mutex);
      state().contexts.erase(int{found.device});
    });
    register_queue(found);
    // Only among the devices in use: enabling it starts a context, which takes memory.
    for (const auto& [other, unused] : self.contexts) {
      if (other == device) continue;
      vendor::enable_peer_access(device, other);
      vendor::enable_peer_access(other, device);
    }
  }
  return found.facts;
}

void run_apart(int device, const std::function<void(vendor::Stream)>& submit) {
  const struct Temporary {
    vendor::Stream stream;
    ~Temporary() { vendor::destroy(stream); }
  } own{vendor::create_stream(device)};
  submit(own.stream);
  vendor::synchronize(own.stream);
}

void share_lock_tables() {
  State& self = state();
  const std::uint64_t arrivals = LockPointer::arrivals();
  if (arrivals == self.lock_pointers_set) return;
  const std::lock_guard lock(self.mutex);
  bool all_know = true;
  for (auto& [device, context] : self.contexts) {
    if (!context.locks.share()) all_know = false;
  }
  if (all_know) self.lock_pointers_set = arrivals;
}

void add_work_of_all_streams(std::vector<Milestone>& milestones) {
  for (DeviceWaits* each = newest_waits; each != nullptr; each = each->older) {
    if (each->is_in_use) milestones.push_back(each->next());
  }
}

void release_when_allowed(std::function<void()> release) {
  if (is_forked()) return;  // What the device holds is the parent's.
  if (!inside_task) return release();
  const std::lock_guard lock(state().mutex);
  state().postponed.push_back(std::move(release));
  state().any_postponed = true;
}

void run_postponed() {
  if (inside_task || !state().any_postponed) return;
  std::unique_lock lock(state().mutex);
  const auto postponed = std::exchange(state().postponed, {});
  state().any_postponed = false;
  lock.unlock();
  for (const auto& release : postponed) release();
}

bool may_call_vendor() {
  COHORT_HOOK(if (hooks::in_kernel()) return false);
  return !inside_task && !is_forked();
}

void require_host_code(const char* action, std::string_view label) {
  require_running(action, label);
  if (may_call_vendor()) return;
  fail("%s \"%s\" cannot use the device from %s", action, std::string(label).c_str(),
       is_forked()   ? "a forked process; fork before the first initialize(), or use a host space"
       : inside_task ? "a host task of a device instance; submit it before or after the task"
                     : "inside a device kernel; use a TeamPolicy to nest loops");
}

}  // namespace cohort::detail::device
