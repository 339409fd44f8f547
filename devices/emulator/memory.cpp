#include <cohort/devices/emulator/memory.hpp>

#include <cohort/core/error.hpp>
#include <cohort/devices/driver.hpp>
#include <cohort/devices/emulator/faults.hpp>

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <map>
#include <mutex>

namespace cohort::detail::vendor {
namespace emulator {
namespace {

struct Mapping {
  std::size_t bytes;
  Memory kind;
  int device;
};

struct State {
  std::mutex busy;  ///< Held by a DeviceAccess.
  std::mutex mutex;
  std::map<char*, Mapping> mappings;
  std::size_t used[device_count] = {};
  bool reaches_peer[device_count][device_count] = {};
  struct sigaction earlier_handler{};
};

State& state() {
  static State& instance = *new State;
  return instance;
}

void protect(void* start, std::size_t bytes, int rights) {
  if (mprotect(start, bytes, rights) == 0) return;
  abort_on_host("Cohort: the emulator could not change the access rights of device memory");
}

void protect(int device, int rights) {
  const std::lock_guard lock(state().mutex);
  for (const auto& [start, mapping] : state().mappings) {
    if (mapping.kind != Memory::device) continue;
    if (device == every_device || mapping.device == device ||
        state().reaches_peer[device][mapping.device]) {
      protect(start, mapping.bytes, rights);
    }
  }
}

/// Locks and stdio are safe enough here: the fault is the thread's own, and lies in code that
/// holds none of ours.
void explain_fault(void* address) {
  const int device = device_at(address);
  if (device < 0) {
    if (running_kernel == nullptr) return;
    std::fprintf(stderr, "Cohort: the kernel \"%s\" touched the invalid address %p.\n",
                 running_kernel, address);
    return;
  }
  std::string label = label_at != nullptr ? label_at(device, address) : "";
  if (label.empty()) label = "an allocation";
  if (running_kernel != nullptr) {
    std::fprintf(stderr,
                 "Cohort: the kernel \"%s\" touched \"%s\", which is on another device (%d). "
                 "deep_copy it to the device that runs the kernel.\n",
                 running_kernel, label.c_str(), device);
  } else {
    std::fprintf(stderr,
                 "Cohort: host code touched \"%s\", which is in device memory. deep_copy it to a "
                 "mirror first.\n",
                 label.c_str());
  }
}

void on_fault(int signal, siginfo_t* info, void* context) {
  if (info->si_code > 0) explain_fault(info->si_addr);
  const struct sigaction& earlier = state().earlier_handler;
  if ((earlier.sa_flags & SA_SIGINFO) != 0) {
    earlier.sa_sigaction(signal, info, context);
  } else {
    sigaction(signal, &earlier, nullptr);
    raise(signal);
  }
}

void watch_for_faults() {
  struct sigaction action{};
  action.sa_sigaction = on_fault;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  if (sigaction(SIGSEGV, &action, &state().earlier_handler) != 0) {
    fail("the emulator could not install its fault handler: %s", std::strerror(errno));
  }
}

}  // namespace

constinit thread_local int current_device = 0;

int device_at(void* address) {
  const std::lock_guard lock(state().mutex);
  auto above = state().mappings.upper_bound(static_cast<char*>(address));
  if (above == state().mappings.begin()) return -1;
  const auto& [start, mapping] = *--above;
  return mapping.kind == Memory::device && address < start + mapping.bytes ? mapping.device : -1;
}

std::size_t capacity() {
  static const auto bytes = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * getpagesize());
  return bytes;
}

DeviceAccess::DeviceAccess(int device) : device_(device) {
  state().busy.lock();
  protect(device_, PROT_READ | PROT_WRITE);
}

DeviceAccess::~DeviceAccess() {
  protect(device_, PROT_NONE);
  state().busy.unlock();
}

}  // namespace emulator

using emulator::state;

void* allocate(Memory kind, int device, std::size_t bytes) {
  [[maybe_unused]] static const bool watching = (emulator::watch_for_faults(), true);
  emulator::may_fail("allocate");
  if (emulator::is_refused()) return nullptr;
  const std::lock_guard lock(state().mutex);
  std::size_t& used = state().used[device];
  if (bytes > emulator::capacity() - (kind == Memory::device ? used : 0)) return nullptr;
  void* const start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) return nullptr;
  madvise(start, bytes, MADV_HUGEPAGE);  // Only a hint: mprotect takes time for every page.
  // A driver does not clear memory. Spoiling all of a pool's chunk would make it resident.
  std::memset(start, emulator::garbage, std::min<std::size_t>(bytes, 1 << 20));
  if (kind == Memory::device) emulator::protect(start, bytes, PROT_NONE);
  state().mappings.emplace(static_cast<char*>(start), emulator::Mapping{bytes, kind, device});
  if (kind == Memory::device) used += bytes;
  ++emulator::live_objects;
  return start;
}

void release(Memory, int, void* address) noexcept {
  const std::lock_guard lock(state().mutex);
  const auto node = state().mappings.extract(static_cast<char*>(address));
  if (node.empty() || munmap(address, node.mapped().bytes) != 0) {
    return warn("the emulator could not release the memory at %p", address);
  }
  if (node.mapped().kind == Memory::device)
    state().used[node.mapped().device] -= node.mapped().bytes;
  --emulator::live_objects;
}

int device_of(const void* address) {
  return emulator::device_at(static_cast<char*>(const_cast<void*>(address)));
}

// Only devices 2 and 3 are linked, so that both kinds of node can be tried.
void enable_peer_access(int device, int peer) {
  const std::lock_guard lock(state().mutex);
  state().reaches_peer[device][peer] = device >= 2 && peer >= 2;
}

std::size_t free_bytes(int device) {
  emulator::may_fail("free_bytes");
  const std::lock_guard lock(state().mutex);
  return emulator::capacity() - state().used[device];
}

}  // namespace cohort::detail::vendor
