#include <cohort/memory_spaces/host_space.hpp>

#include <cstdlib>

namespace cohort {

detail::Pool& HostSpace::impl_pool() {
  static auto* const pool = new detail::Pool(name(), [] {
    detail::Upstream upstream;
    upstream.allocate = [](std::size_t bytes, const char*) {
      void* pointer = nullptr;
      return posix_memalign(&pointer, 64, bytes) == 0 ? pointer : nullptr;
    };
    upstream.release = [](void* pointer, std::size_t, const char*) { std::free(pointer); };
    return upstream;
  });
  return *pool;
}

}  // namespace cohort
