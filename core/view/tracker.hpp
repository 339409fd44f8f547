// Reference counts of Views, and copies that leave them alone.
#pragma once

#include <cohort/core/macros.hpp>

#include <cstdint>
#include <string>
#include <string_view>

namespace cohort::detail {

/// Memory that several Views share. The last one to go deletes this.
class SharedAllocation {
 public:
  explicit SharedAllocation(std::string_view label);
  SharedAllocation(const SharedAllocation&) = delete;
  SharedAllocation& operator=(const SharedAllocation&) = delete;
  virtual ~SharedAllocation();

  const std::string& label() const { return label_; }
  /// Relaxed: only a report, which other threads may outdate at once.
  int use_count() const { return __atomic_load_n(&count_, __ATOMIC_RELAXED); }
  void retain() noexcept;
  void release() noexcept;

 private:
  int count_ = 1;
  std::string label_;
};

/// True while a Borrowing lives on this thread.
extern constinit thread_local bool borrowing;

/// A counted or borrowed reference to a SharedAllocation. Copies of a borrowed reference are
/// borrowed too, so kernels copy Views and take subviews without writing to a shared count.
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
  COHORT_FORCEINLINE_FUNCTION Tracker(Tracker&& other) noexcept : bits_(other.bits_) {
    other.bits_ = borrowed;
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

  COHORT_FORCEINLINE_FUNCTION bool owns() const { return (bits_ & borrowed) == 0; }
  COHORT_ALWAYS_INLINE SharedAllocation* allocation() const {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the low bit of the address is a flag
    return reinterpret_cast<SharedAllocation*>(bits_ & ~borrowed);
  }

  std::uintptr_t bits_ = borrowed;
};

/// While this lives, the Views that this thread copies borrow. The originals must outlive them.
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
