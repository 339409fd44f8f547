// Ordinary host memory.
#pragma once

#include <cohort/core/concepts.hpp>
#include <cohort/core/view/allocation.hpp>
#include <cohort/memory_spaces/malloc.hpp>
#include <cohort/memory_spaces/pool.hpp>

#include <cstddef>

namespace cohort {

namespace detail {
struct Backend;
}

/// Host memory from the host pool, aligned to 64 bytes.
class HostSpace {
 public:
  using memory_space = HostSpace;
  using execution_space = DefaultHostExecutionSpace;
  using device_type = Device<execution_space, memory_space>;
  using size_type = std::size_t;

  static constexpr const char* name() { return "Host"; }

  /// Null for 0 bytes. Fails when memory is exhausted.
  void* allocate(const char* label, std::size_t bytes) const {
    return impl_pool().allocate(label, bytes);
  }
  void* allocate(std::size_t bytes) const { return allocate("[unlabeled]", bytes); }

  /// Host memory is ready at once, whichever instance asks for it.
  template <ExecutionSpace Space, class... Arguments>
  void* allocate(const Space& /*space*/, const Arguments&... arguments) const {
    return allocate(arguments...);
  }

  /// Safe while kernels that use the memory still run, and after finalize().
  void deallocate(void* pointer, std::size_t /*bytes*/) const { impl_pool().deallocate(pointer); }
  void deallocate(const char* /*label*/, void* pointer, std::size_t bytes) const {
    deallocate(pointer, bytes);
  }

  using impl_pooled_space = HostSpace;
  static detail::Pool& impl_pool();
  static void impl_expect_writes(void* pointer, std::size_t bytes) {
    if (bytes >= detail::large_block_bytes) expect_large_writes(pointer, bytes);
  }
  static const detail::Backend& backend();

 private:
  static void expect_large_writes(void* pointer, std::size_t bytes);
};

extern template class detail::Allocation<HostSpace>;

#ifndef COHORT_DEVICE_SPACE
/// Memory that every space reaches. A device space defines these as its own.
using SharedSpace = HostSpace;
using SharedHostPinnedSpace = HostSpace;
#endif

}  // namespace cohort
