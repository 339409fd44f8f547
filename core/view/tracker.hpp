// Reference counts of Views, and copies that leave them alone.
#pragma once

#include <cohort/core/macros.hpp>
#include <cohort/core/runtime/thread_state.hpp>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace cohort::detail {

/// In place of a GPU's number, for memory that belongs to no particular one.
inline constexpr int any_gpu = -1;

/// Memory that several Views share. The last one to go deletes this.
class SharedAllocation {
 public:
  explicit SharedAllocation(std::string_view label);
  SharedAllocation(const SharedAllocation&) = delete;
  SharedAllocation& operator=(const SharedAllocation&) = delete;
  virtual ~SharedAllocation();

  const std::string& label() const { return label_; }
  /// The load is relaxed: other threads may change the count at any moment anyway.
  int use_count() const { return __atomic_load_n(&count_, __ATOMIC_RELAXED); }
  void retain() noexcept;
  void release() noexcept;

  /// For gdb's printers, which find it without the library's debug information. Keep it first.
  const char* label_text = nullptr;
  std::size_t bytes = 0;
  int gpu = any_gpu;
  /// Whether host code will destroy the elements, so that the Views inside them keep counts.
  bool destroys_on_host = false;
  /// Whether it was allocated WithoutInitializing.
  bool is_raw = false;

 private:
  int count_ = 1;
  std::string label_;
};

/// True while a Borrowing lives on this thread.
extern constinit thread_local bool borrowing;

/// Whether `address` lies in a block from kokkos_malloc. memory_spaces/malloc.cpp defines this.
bool is_from_kokkos_malloc(const void* address);

/// A counted or borrowed reference to a SharedAllocation. Copies of a borrowed reference are
/// borrowed too, so kernels copy Views and take subviews without writing to a shared count.
///
/// Moving a Tracker copies it, because its owner usually keeps a raw pointer too, which would
/// dangle. An owner that also clears that pointer, as View does, moves with take().
class Tracker {
 public:
  Tracker() = default;
  /// Adopts the reference that `allocation` starts with.
  explicit Tracker(SharedAllocation* allocation)
      : bits_(reinterpret_cast<std::uintptr_t>(allocation)) {}

  COHORT_FORCEINLINE_FUNCTION Tracker(const Tracker& other, bool may_own = true) noexcept
      : bits_(other.bits_ | borrowed) {
    COHORT_IF_ON_HOST((if (may_own && other.owns() && !borrowing) {
      bits_ = other.bits_;
      allocation()->retain();
    }))
    static_cast<void>(may_own);
  }
  COHORT_FORCEINLINE_FUNCTION Tracker& operator=(Tracker other) noexcept {
    const std::uintptr_t old = bits_;
    bits_ = other.bits_;
    other.bits_ = old;
    return *this;
  }
  COHORT_FORCEINLINE_FUNCTION ~Tracker() {
    COHORT_IF_ON_HOST((if (owns()) allocation()->release();))
  }

  /// Hands the reference over, and leaves this empty.
  COHORT_FORCEINLINE_FUNCTION Tracker take() noexcept {
    const std::uintptr_t bits = bits_;
    bits_ = borrowed;
    return Tracker(bits);
  }

  COHORT_FUNCTION constexpr bool is_empty() const { return (bits_ & ~borrowed) == 0; }
  std::size_t bytes() const { return allocation() != nullptr ? allocation()->bytes : 0; }
  int gpu() const { return allocation() != nullptr ? allocation()->gpu : any_gpu; }
  bool destroys_on_host() const {
    return allocation() != nullptr && allocation()->destroys_on_host;
  }
  /// Whether Cohort gave out the memory at `data` with no objects in it, and will destroy none.
  bool is_raw(const void* data) const {
    return allocation() != nullptr ? allocation()->is_raw : is_from_kokkos_malloc(data);
  }
  COHORT_FUNCTION int use_count() const {
    int count = 0;
    COHORT_IF_ON_HOST((if (allocation() != nullptr) count = allocation()->use_count();))
    return count;
  }
  const char* label() const {
    if (allocation() == nullptr) return "";
    COHORT_HOOK(if (hooks::outlives(allocation())) return "(since dropped)");
    return allocation()->label().c_str();
  }

 private:
  static constexpr std::uintptr_t borrowed = 1;

  COHORT_FORCEINLINE_FUNCTION explicit Tracker(std::uintptr_t bits) : bits_(bits) {}

  COHORT_FORCEINLINE_FUNCTION bool owns() const { return (bits_ & borrowed) == 0; }
  COHORT_ALWAYS_INLINE SharedAllocation* allocation() const {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the low bit of the address is a flag
    return reinterpret_cast<SharedAllocation*>(bits_ & ~borrowed);
  }

  std::uintptr_t bits_ = borrowed;
};

/// Keeps `owners` alive until `space` has finished the work sent so far, for work that holds only
/// raw pointers. A device instance needs no such help, because freeing memory waits for devices. A
/// graph may run again at any time, so it keeps them on any space.
template <class Space, class... Owners>
void keep_alive(const Space& space, const Owners&... owners) {
  const bool may_queue =
      Space::runs_on_host && space.impl_instance_id() != Space().impl_instance_id();
  if (may_queue || recorder != nullptr) (Space::engine::keep_alive(space, owners), ...);
}

/// While this lives, copies of Views on this thread are borrowed: they leave the reference count
/// alone. The originals must outlive them.
struct Borrowing {
  COHORT_ALWAYS_INLINE Borrowing() { borrowing = true; }
  COHORT_ALWAYS_INLINE ~Borrowing() { borrowing = false; }
};

template <class Functor>
COHORT_ALWAYS_INLINE Functor borrowed_copy(const Functor& functor) {
  const Borrowing scope;
  return functor;
}

}  // namespace cohort::detail
