// What the device, managed and pinned memory spaces of every vendor have in common.
#pragma once

#include <cohort/core/concepts.hpp>
#include <cohort/core/view/tracker.hpp>
#include <cohort/memory_spaces/device/context.hpp>
#include <cohort/memory_spaces/device/pools.hpp>

#include <concepts>
#include <cstddef>

namespace cohort::detail::device {

/// The base of `Self`, a memory space of the given kind for the device space `Execution`.
template <class Self, class Execution, vendor::Memory kind>
class MemorySpaceBase {
 public:
  using memory_space = Self;
  /// Pinned memory lives on the host, so host kernels initialize it.
  using execution_space =
      std::conditional_t<kind == vendor::Memory::pinned, DefaultHostExecutionSpace, Execution>;
  using device_type = Device<execution_space, memory_space>;
  using size_type = std::size_t;

  template <class Space>
  static constexpr bool reachable_from =
      std::same_as<Space, Execution> || kind != vendor::Memory::device;

  /// Memory of the default device.
  MemorySpaceBase() = default;

  /// Memory of the device of `space`.
  template <std::same_as<Execution> Space>
    requires(kind == vendor::Memory::device)
  explicit MemorySpaceBase(const Space& space) {
    move_to(space.device_id());
  }

  /// Null for 0 bytes. `label` must live until deallocate(). Fails when memory is exhausted.
  void* allocate(const char* label, std::size_t bytes) const {
    return home().allocate(label, bytes);
  }
  void* allocate(std::size_t bytes) const { return allocate("[unlabeled]", bytes); }

  /// Safe while kernels that use the memory still run, and after finalize().
  void deallocate(void* pointer, std::size_t /*bytes*/) const { home().deallocate(pointer); }
  void deallocate(const char* /*label*/, void* pointer, std::size_t bytes) const {
    deallocate(pointer, bytes);
  }

  /// Managed memory moves between GPUs, but its Views remember which one they were made for.
  static Self impl_on_gpu(int gpu)
    requires(kind != vendor::Memory::pinned)
  {
    Self memory;
    if (gpu != any_gpu) memory.move_to(gpu);
    return memory;
  }
  int impl_gpu() const { return device_; }
  static int impl_gpu_at(const void* address) { return device_at(address); }

  using impl_pooled_space = Self;
  /// The pool of the default device.
  __attribute__((visibility("hidden"))) static Pool& impl_pool() {
    static Pool& instance = pool(kind, Self::name(), the_default);  // One for each module.
    return instance;
  }
  static Pool& impl_pool(const Self& memory) { return memory.home(); }
  template <std::same_as<Execution> Space>
  static Pool& impl_pool(const Space& space) {
    return space == Space() ? impl_pool() : pool(kind, Self::name(), space.device_id());
  }

 private:
  void move_to(int gpu) {
    device_ = gpu;
    pool_ = &pool(kind, Self::name(), gpu);
  }
  Pool& home() const { return pool_ != nullptr ? *pool_ : impl_pool(); }

  int device_ = any_gpu;
  Pool* pool_ = nullptr;
};

}  // namespace cohort::detail::device
