#include <cohort/memory_spaces/malloc.hpp>

#include <cohort/core/error.hpp>
#include <cohort/core/runtime/fork_safe_mutex.hpp>

#include <algorithm>
#include <cstring>
#include <functional>
#include <iterator>
#include <map>
#include <string>

namespace cohort::detail {
namespace {

/// What a View would remember of its allocation.
struct Record {
  const char* space;
  std::string label;
  std::size_t bytes;
};

struct Ledger {
  ForkSafeMutex mutex;
  std::map<const void*, Record> records;

  /// Call with the lock held.
  auto find(const char* action, const RawSpace& space, void* pointer) {
    const auto found = records.find(pointer);
    if (found == records.end()) {
      fail("%s was given %p, which is not from kokkos_malloc or is already freed", action, pointer);
    }
    const Record& record = found->second;
    if (std::strcmp(record.space, space.name) != 0) {
      fail("%s in %s was given \"%s\", which is in %s; name the space that it was allocated in",
           action, space.name, record.label.c_str(), record.space);
    }
    return found;
  }
};

Ledger& ledger() {
  static auto* const instance = new Ledger;
  return *instance;
}

}  // namespace

bool is_from_kokkos_malloc(const void* address) {
  const std::lock_guard lock(ledger().mutex);
  const auto next = ledger().records.upper_bound(address);
  if (next == ledger().records.begin()) return false;
  const auto& [begin, record] = *std::prev(next);
  return std::less<const void*>()(address, static_cast<const char*>(begin) + record.bytes);
}

void* raw_malloc(const RawSpace& space, std::string_view label, std::size_t bytes) {
  const Record record{space.name, std::string(label), bytes};
  void* pointer = space.allocate(record.label.c_str(), bytes);
  if (pointer == nullptr) return nullptr;
  try {
    const std::lock_guard lock(ledger().mutex);
    ledger().records.insert_or_assign(pointer, record);
  } catch (...) {
    space.deallocate(record.label.c_str(), pointer, bytes);
    throw;
  }
  return pointer;
}

void* raw_realloc(const RawSpace& space, void* pointer, std::size_t bytes, CopyBytes copy) {
  if (pointer == nullptr) return raw_malloc(space, "no-label", bytes);
  std::unique_lock lock(ledger().mutex);
  const Record old = ledger().find("kokkos_realloc", space, pointer)->second;
  lock.unlock();

  void* moved = raw_malloc(space, old.label, bytes);
  try {
    if (moved != nullptr) copy(moved, pointer, std::min(bytes, old.bytes));
  } catch (...) {
    raw_free(space, moved);
    throw;
  }
  raw_free(space, pointer);
  return moved;
}

void raw_free(const RawSpace& space, void* pointer) {
  if (pointer == nullptr) return;
  std::unique_lock lock(ledger().mutex);
  const auto node = ledger().records.extract(ledger().find("kokkos_free", space, pointer));
  lock.unlock();
  space.deallocate(node.mapped().label.c_str(), pointer, node.mapped().bytes);
}

}  // namespace cohort::detail
