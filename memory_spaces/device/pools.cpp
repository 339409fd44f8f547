#include <cohort/memory_spaces/device/pools.hpp>

#include <cohort/core/error.hpp>
#include <cohort/core/runtime/settings.hpp>
#include <cohort/core/runtime/text.hpp>
#include <cohort/memory_spaces/device/context.hpp>

#include <algorithm>
#include <map>
#include <mutex>
#include <utility>

std::string (*cohort::detail::vendor::label_at)(int, const void*) = nullptr;

namespace cohort::detail::device {
namespace {

using vendor::Memory;

struct Pools {
  std::mutex mutex;
  std::map<std::pair<Memory, int>, Pool*> by_home;
};

Pools& pools() {
  static Pools& instance = *new Pools;
  return instance;
}

Upstream connect(Memory kind, int key) {
  require_host_code("allocating in", vendor::name);
  const int device = key == the_default ? default_device() : key;
  context(device);

  Callbacks users;
  if (kind == Memory::device) users = settings();
  Upstream upstream;
  upstream.allocate = [=, custom = users.device_allocator](std::size_t bytes, const char* label) {
    require_host_code("allocating", label);
    if (!custom) return vendor::allocate(kind, device, bytes);
    void* address = nullptr;
    vendor::with_device(device, [&] { address = custom(bytes, label); });
    return address;
  };
  upstream.release = [=, custom = users.device_deallocator](void* address, std::size_t,
                                                            const char* label) {
    release_when_allowed([=, text = std::string(label)] {
      if (!custom) return vendor::release(kind, device, address);
      try {
        vendor::with_device(device, [&] { custom(address, text.c_str()); });
      } catch (...) {
        warn("could not release memory: %s", message_of(std::current_exception()).c_str());
      }
    });
  };
  upstream.add_foreign_work = add_work_of_all_streams;
  // A driver packs small allocations into pages of this size, so chunks of it waste no more than
  // the driver would.
  upstream.initial_bytes = std::size_t{2} << 20;
  upstream.largest_shared = upstream.initial_bytes / 8;
  if (kind == Memory::device) {
    const int sharers = key == the_default ? default_device_sharers() : 1;
    const std::size_t room = vendor::free_bytes(device) / static_cast<std::size_t>(sharers);
    // Other libraries keep three quarters of what Views do not use.
    upstream.most_idle = [room](std::size_t in_use) {
      return std::max<std::size_t>((room - std::min(room, in_use)) / 4, 64 << 20);
    };
  } else {
    upstream.host_accessible = true;
    // Pinned memory is taken from the node at once, used or not.
    if (kind == Memory::pinned) upstream.most_chosen_bytes = std::size_t{256} << 20;
  }
  return upstream;
}

}  // namespace

Pool& pool(Memory kind, const char* space_name, int device) {
  const int key = kind == Memory::device && !is_default(device) ? device : the_default;
  const std::lock_guard lock(pools().mutex);
  if (vendor::label_at == nullptr) {
    vendor::label_at = [](int on, const void* address) {
      return device_pool(on).label_at(address);
    };
  }
  Pool*& slot = pools().by_home[{kind, key}];
  if (slot == nullptr) slot = new Pool(space_name, [=] { return connect(kind, key); });
  return *slot;
}

}  // namespace cohort::detail::device
