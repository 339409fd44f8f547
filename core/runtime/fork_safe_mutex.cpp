#include <cohort/core/runtime/fork_safe_mutex.hpp>

#include <pthread.h>

#include <utility>

namespace cohort::detail {
namespace {

constinit std::mutex list_mutex;
constinit ForkSafeMutex* newest = nullptr;

}  // namespace

constinit unsigned forks_so_far = 0;

ForkSafeMutex::ForkSafeMutex() {
  [[maybe_unused]] static const int once = pthread_atfork(lock_all, unlock_all, [] {
    ++forks_so_far;
    unlock_all();
  });
  const std::lock_guard guard(list_mutex);
  next_ = std::exchange(newest, this);
}

void ForkSafeMutex::lock_all() {
  list_mutex.lock();
  for (ForkSafeMutex* each = newest; each != nullptr; each = each->next_) each->lock();
}

void ForkSafeMutex::unlock_all() {
  for (ForkSafeMutex* each = newest; each != nullptr; each = each->next_) each->unlock();
  list_mutex.unlock();
}

}  // namespace cohort::detail
