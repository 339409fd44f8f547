#include <cohort/core/atomics/locks.hpp>

#include <cohort/core/runtime/fork_safe_mutex.hpp>

#include <atomic>
#include <map>
#include <mutex>

namespace cohort::detail {
namespace {

struct Enlisted {
  ForkSafeMutex mutex;
  std::map<std::uint64_t, const void*> by_arrival;
};

Enlisted& enlisted() {
  static Enlisted& instance = *new Enlisted;
  return instance;
}

constinit std::atomic<std::uint64_t> arrival_count = 0;

}  // namespace

alignas(64) constinit unsigned host_locks[host_lock_count][16] = {};

LockPointer::LockPointer(const void* device_variable) {
  const std::lock_guard lock(enlisted().mutex);
  arrival_ = arrival_count++;
  enlisted().by_arrival.emplace(arrival_, device_variable);
}

LockPointer::~LockPointer() {
  const std::lock_guard lock(enlisted().mutex);
  enlisted().by_arrival.erase(arrival_);
}

std::uint64_t LockPointer::arrivals() { return arrival_count; }

std::vector<const void*> LockPointer::variables(std::uint64_t skipped) {
  const std::lock_guard lock(enlisted().mutex);
  std::vector<const void*> found;
  for (const auto& [arrival, variable] : enlisted().by_arrival) {
    if (arrival >= skipped) found.push_back(variable);
  }
  return found;
}

}  // namespace cohort::detail
