#include <cohort/memory_spaces/pool.hpp>

#include <cohort/core/error.hpp>
#include <cohort/core/runtime/lifecycle.hpp>
#include <cohort/core/runtime/queue.hpp>

#include <map>
#include <mutex>

namespace cohort::detail {

class Pool::State {
 public:
  const char* name;
  std::function<Upstream()> connect;
  std::mutex mutex{};
  std::map<void*, std::size_t> sizes{};
  Upstream upstream{};
};

Pool::Pool(const char* space_name, std::function<Upstream()> connect)
    : state_(new State{space_name, std::move(connect)}) {}

void Pool::start() {}

void* Pool::allocate(const char* label, std::size_t bytes, const void*) {
  require_running("allocating", label);
  if (bytes == 0) return nullptr;
  const std::lock_guard lock(state_->mutex);
  if (!state_->upstream.allocate) state_->upstream = state_->connect();
  void* pointer = state_->upstream.allocate(bytes, label);
  if (!pointer) fail("%s memory is exhausted by \"%s\" of %zu bytes", state_->name, label, bytes);
  state_->sizes[pointer] = bytes;
  return pointer;
}

void Pool::deallocate(void* pointer) {
  if (pointer == nullptr) return;
  for (const Milestone& milestone : pending_work()) milestone.wait();
  const std::lock_guard lock(state_->mutex);
  state_->upstream.release(pointer, state_->sizes.extract(pointer).mapped(), "");
}

}  // namespace cohort::detail
