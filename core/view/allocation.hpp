// The memory behind a View, and the lives of its elements.
#pragma once

#include <cohort/core/bad_alloc.hpp>
#include <cohort/core/error.hpp>
#include <cohort/core/patterns/parallel_for.hpp>
#include <cohort/core/runtime/lifecycle.hpp>
#include <cohort/core/runtime/own_launches.hpp>
#include <cohort/core/view/home.hpp>
#include <cohort/core/view/tracker.hpp>
#include <cohort/core/view/view_alloc.hpp>

#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <new>
#include <string_view>
#include <type_traits>

namespace cohort::detail {

template <class T>
struct ConstructElement {
  T* data;
  COHORT_FUNCTION void operator()(std::size_t i) const { ::new (data + i) T(); }
};

/// ConstructElement without COHORT_FUNCTION, since `T` may be a type that no device can construct.
template <class T>
struct ConstructOnHost {
  T* data;
  void operator()(std::size_t i) const { ::new (data + i) T(); }
};

template <class T>
struct DestroyElement {
  T* data;
  COHORT_FUNCTION void operator()(std::size_t i) const { data[i].~T(); }
};

/// Waits for the work that has been sent to every device. Returns false where that is impossible:
/// inside a device's host task, or a capture.
bool wait_for_devices() noexcept;

/// Keeps `release` for release_postponed(), which the next allocation calls, or else finalize().
void postpone_release(std::function<void()> release);
void release_postponed();

/// Tells a memory space that all of a range is about to be written, so that huge pages waste none.
template <class Memory>
void expect_writes([[maybe_unused]] void* begin, [[maybe_unused]] std::size_t bytes) {
  if constexpr (requires { Memory::impl_expect_writes(begin, bytes); }) {
    Memory::impl_expect_writes(begin, bytes);
  }
}

/// One of Cohort's memory spaces, and not a program's class that derives from one.
template <class Memory>
concept BuiltInSpace = std::is_same_v<typename Memory::impl_pooled_space, Memory>;

/// A memory space's allocate and deallocate may take a label or not.
template <class Memory>
void* allocate_in(Memory& memory, const char* label, std::size_t bytes) {
  void* block = nullptr;
  if constexpr (requires { memory.allocate(label, bytes); }) {
    block = memory.allocate(label, bytes);
  } else {
    block = memory.allocate(bytes);
  }
  if (block == nullptr && bytes != 0) {
    fail_allocation(
        memory.name(), bytes, label,
        "\"%s\": the memory space %s has no room for %zu bytes. Free some, or ask for less.", label,
        memory.name(), bytes);
  }
  return block;
}
template <class Memory>
void deallocate_in(Memory& memory, [[maybe_unused]] const char* label, void* block,
                   std::size_t bytes) {
  if constexpr (requires { memory.deallocate(label, block, bytes); }) {
    memory.deallocate(label, block, bytes);
  } else {
    memory.deallocate(block, bytes);
  }
}

/// A block of `Memory` that Views share, and what it takes to destroy their elements.
template <class Memory>
class Allocation final : public SharedAllocation {
 public:
  Allocation(std::string_view name, const Memory& memory, std::size_t size, std::size_t alignment);
  ~Allocation() override;

  void* data = nullptr;
  std::size_t constructed = 0;
  void (*destroy)(const std::string& label, int gpu, void* elements, std::size_t count) = nullptr;

 private:
  Memory memory_;
  std::size_t bytes_;
  void* block_ = nullptr;
};

// A pool aligns to 64 bytes, and any other space as malloc does. For a type that needs more, the
// block is made larger and the elements start part of the way in.
template <class Memory>
Allocation<Memory>::Allocation(std::string_view name, const Memory& memory, std::size_t size,
                               std::size_t alignment)
    : SharedAllocation(name), memory_(memory), bytes_(size) {
  require_running("allocate View", name);
  bytes = size;
  if (size == 0) return;
  const bool is_stricter = alignment > (BuiltInSpace<Memory> ? 64 : alignof(std::max_align_t));
  if (is_stricter) bytes_ += alignment;
  release_postponed();
  data = block_ = detail::allocate_in(memory_, label().c_str(), bytes_);
  if (is_stricter) {
    data = static_cast<char*>(block_) + -reinterpret_cast<std::uintptr_t>(block_) % alignment;
  }
}

// Device kernels do not keep their Views alive, so one may still be using this memory. A pool holds
// the block back by itself. With another memory space, or with elements to destroy, this must wait
// for the devices first, or else postpone the release.
template <class Memory>
Allocation<Memory>::~Allocation() {
  if (block_ == nullptr) return;
  const auto release = [destroy = destroy, on_gpu = gpu, data = data, count = constructed,
                        block = block_, size = bytes_](Memory& memory, const std::string& name) {
    if (destroy != nullptr) destroy(name, on_gpu, data, count);
    detail::deallocate_in(memory, name.c_str(), block, size);
  };
  if ((BuiltInSpace<Memory> && destroy == nullptr) || wait_for_devices()) {
    release(memory_, label());
    return;
  }
  try {
    postpone_release(
        [release, memory = memory_, name = label()]() mutable { release(memory, name); });
  } catch (const std::bad_alloc&) {
    warn("there was no memory left to free the View \"%s\"", label().c_str());
  }
}

/// A plain loop works after finalize, and lets the elements be Views that free their own memory.
template <class T>
void destroy_in_order(const std::string& /*label*/, int /*gpu*/, void* elements,
                      std::size_t count) {
  for (std::size_t i = 0; i != count; ++i) static_cast<T*>(elements)[i].~T();
}

/// Runs in a destructor, so it throws nothing, and leaves a kernel's error for the next fence.
template <class T, class Execution>
void destroy_on_device(const std::string& label, int gpu, void* elements, std::size_t count) {
  if (!is_running()) return;
  try {
    const auto space = detail::instance_on<Execution>(gpu);
    wait_quietly();  // Kernels on other instances may still use the elements.
    cohort::parallel_for("cohort::View::destruction [" + label + "]",
                         RangePolicy<Execution>(space, 0, count),
                         DestroyElement<T>{static_cast<T*>(elements)});
    wait_quietly();
  } catch (const std::exception& error) {
    warn("the elements of a View were not destroyed: %s", error.what());
  }
}

/// Of the kernel that initialises a View: "cohort::View::initialization [LABEL]".
std::string initialization_label(const SharedAllocation& allocation);

/// Kernels on `space` construct the elements, and any on `Execution` will destroy them.
template <class T, class Execution, class Space, class Memory>
void construct_elements(const Space& space, Allocation<Memory>& allocation, std::size_t count) {
  if (count == 0) return;
  const OwnLaunches own;
  detail::expect_writes<Memory>(allocation.data, count * sizeof(T));
  if constexpr (std::is_trivially_default_constructible_v<T> && !std::is_member_pointer_v<T>) {
    const KernelScope scope(KernelKind::parallel_for,
                            tools_attached() ? initialization_label(allocation) : "", "",
                            tool_device_id(space));
    Space::engine::zero_bytes(space, allocation.data, count * sizeof(T));
  } else {
    using Construct =
        std::conditional_t<Space::runs_on_host, ConstructOnHost<T>, ConstructElement<T>>;
    cohort::parallel_for(initialization_label(allocation), RangePolicy<Space>(space, 0, count),
                         Construct{static_cast<T*>(allocation.data)});
  }
  if constexpr (!std::is_trivially_destructible_v<T>) {
    // Constructors on a partition must not run after the destructors.
    space.fence("cohort::View::initialization");
    allocation.constructed = count;
    if constexpr (Execution::runs_on_host) {
      allocation.destroy = destroy_in_order<T>;
      allocation.destroys_on_host = true;
    } else {
      allocation.destroy = destroy_on_device<T, Execution>;
    }
  }
}

/// The GPU that `options` name, through their memory space or else their instance, or any_gpu.
template <Options Given>
int gpu_named_by(const Given& options) {
  if constexpr (requires { options.memory.impl_gpu(); }) {
    if (options.memory.impl_gpu() != any_gpu) return options.memory.impl_gpu();
  }
  if constexpr (requires { options.execution.device_id(); }) {
    // Programs often pass a default instance just to name a space. So it does not override a GPU
    // that was already chosen, such as that of a View being resized.
    const bool is_default = options.execution == typename Given::execution_type();
    if (!is_default || options.gpu == any_gpu) return options.execution.device_id();
  }
  return options.gpu;
}

/// `options`, changed to allocate on the GPU of `view` unless they name a GPU themselves.
template <class V, Options Given>
Given beside(const V& view, Given options) {
  options.gpu = detail::gpu_of(view);
  return options;
}

/// Allocates a block as `options` say, and makes `tracker` its owner.
template <class Memory, Options Given>
Allocation<Memory>& allocate_block(const Given& options, std::size_t bytes, std::size_t alignment,
                                   Tracker& tracker) {
  Allocation<Memory>* allocation = nullptr;
  if constexpr (requires {
                  { Memory::impl_on_gpu(0) } -> std::same_as<Memory>;
                }) {
    const int gpu = detail::gpu_named_by(options);
    allocation = new Allocation<Memory>(options.label, Memory::impl_on_gpu(gpu), bytes, alignment);
    tracker = Tracker(allocation);
    allocation->gpu = gpu != any_gpu ? gpu : cohort::device_id();
  } else {
    allocation = new Allocation<Memory>(options.label, detail::pick<Memory>(options.memory), bytes,
                                        alignment);
    tracker = Tracker(allocation);
    allocation->gpu = detail::gpu_at<Memory>(allocation->data);
  }
  return *allocation;
}

/// Allocates `count` elements as `options` say, and leaves their owner in `tracker`.
template <class T, class Execution, class Memory, Options Given>
T* allocate_elements(const Given& options, std::size_t count, Tracker& tracker) {
  using GivenMemory = typename Given::memory_type;
  using Home = std::conditional_t<Present<GivenMemory>, GivenMemory, Memory>;
  static_assert(may_alias<Memory, Home>(), "view_alloc names a memory space unlike the View's");

  auto& allocation = detail::allocate_block<Home>(options, count * sizeof(T), alignof(T), tracker);
  T* const elements = static_cast<T*>(allocation.data);
  allocation.is_raw = Given::initialization == Initialization::none;
  if constexpr (Given::initialization == Initialization::sequential) {
    static_assert(host_reaches<Home>, "SequentialHostInit needs memory that the host can reach");
    if constexpr (!std::is_trivially_destructible_v<T>) {
      allocation.destroy = destroy_in_order<T>;
      allocation.destroys_on_host = true;
    }
    detail::expect_writes<Home>(elements, count * sizeof(T));
    for (auto& done = allocation.constructed; done != count; ++done) ::new (elements + done) T();
  } else if constexpr (Given::initialization == Initialization::parallel) {
    using GivenExecution = typename Given::execution_type;
    const auto construct_on = [&]<class Space>(std::type_identity<Space>) {
      const auto space = detail::instance_on<Space>(allocation.gpu);
      detail::construct_elements<T, Execution>(space, allocation, count);
      if constexpr (Space::runs_on_host) {
        expect_wait("cohort::View::initialization");
      } else {
        space.fence("cohort::View::initialization");
      }
    };
    if constexpr (!Present<GivenExecution> ||
                  !reaches<std::conditional_t<Present<GivenExecution>, GivenExecution, Execution>,
                           Home>()) {
      construct_on(std::type_identity<Execution>());
    } else if (detail::runs_on(options.execution, allocation.gpu)) {
      detail::construct_elements<T, Execution>(options.execution, allocation, count);
      detail::keep_alive(options.execution, tracker);
    } else {
      construct_on(std::type_identity<GivenExecution>());
    }
  }
  return elements;
}

}  // namespace cohort::detail
