#include <cohort/memory_spaces/host_space.hpp>

#include <cohort/core/runtime/backend.hpp>
#include <cohort/memory_spaces/pool/pages.hpp>

#include <sys/mman.h>

#include <cstdlib>
#include <fstream>
#include <string>

namespace cohort {
namespace {

/// Nodes need not be numbered without gaps, and some have no memory.
bool has_numa_nodes() {
  std::string nodes;
  std::ifstream("/sys/devices/system/node/has_memory") >> nodes;
  return detail::lists_several(nodes);
}

detail::Pages& pages() {
  static auto* const instance = new detail::Pages(has_numa_nodes());
  return *instance;
}

/// AddressSanitizer ends the program where malloc would return null, so the system is asked first.
bool system_would_give(std::size_t bytes) {
  if (bytes < std::size_t{1} << 30) return true;
  void* const trial =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return trial != MAP_FAILED && munmap(trial, bytes) == 0;
}

detail::Upstream connect_to_host() {
  if (detail::settings().pool_enabled) return pages().upstream();

  // Plain heap blocks, which every memory checker understands.
  detail::Upstream upstream;
  upstream.works_after_finalize = true;
  upstream.allocate = [](std::size_t bytes, const char*) {
    void* pointer = nullptr;
    return system_would_give(bytes) && posix_memalign(&pointer, 64, bytes) == 0 ? pointer : nullptr;
  };
  upstream.release = [](void* pointer, std::size_t, const char*) { std::free(pointer); };
  return upstream;
}

}  // namespace

template class detail::Allocation<HostSpace>;

detail::Pool& HostSpace::impl_pool() {
  static auto* const pool = [] {
    pages();  // Its mutex is taken under the pool's, so it must be the older.
    return new detail::Pool(name(), connect_to_host, [] { pages().promote(); });
  }();
  return *pool;
}

void HostSpace::expect_large_writes(void* pointer, std::size_t bytes) {
  pages().expect_writes(static_cast<char*>(pointer), bytes);
}

const detail::Backend& HostSpace::backend() {
  static constexpr detail::Backend backend{name(), [] { impl_pool().start(); },
                                           [](std::ostream& out) { impl_pool().describe(out); }};
  return backend;
}

}  // namespace cohort
