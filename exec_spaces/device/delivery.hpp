// How the total of a reduction or scan gets to its results. The kernel writes those it can reach.
// For the others it writes the total to mapped host memory, which the host polls: no second kernel,
// no copy and no fence.
#pragma once

#include <cohort/core/atomics/hardware.hpp>
#include <cohort/core/concepts.hpp>
#include <cohort/core/patterns/reduction.hpp>
#include <cohort/exec_spaces/device/submission.hpp>

#include <cstddef>
#include <cstdint>
#include <new>
#include <type_traits>

namespace cohort::detail::device {

/// Small values of a fixed size travel in registers. Others stay in memory.
template <class Adapter>
inline constexpr bool fits_registers =
    !Adapter::is_array && sizeof(typename Adapter::value_type) <= 128;

template <class Adapter>
std::size_t value_bytes(const Adapter& reduction) {
  std::size_t bytes = 0;
  const bool overflows =
      __builtin_mul_overflow(reduction.count(), sizeof(typename Adapter::value_type), &bytes);
  return overflows || bytes > SIZE_MAX / 2 ? SIZE_MAX / 2 : bytes;
}

/// A visitor for each_result that stores the results that `Space` reaches, or else the others.
template <class Space, bool Reached>
struct StoreWhere {
  template <class T, class Memory>
  COHORT_FORCEINLINE_FUNCTION void operator()(T* to, const T* from, std::size_t count,
                                              std::type_identity<Memory> memory) const {
    if constexpr (SpaceAccessibility<Space, Memory>::accessible == Reached) {
      StoreResult()(to, from, count, memory);
    }
  }
};

template <class Space>
struct FindUnreachable {
  bool& found;

  template <class T, class Memory>
  COHORT_FUNCTION void operator()(T*, const T*, std::size_t, std::type_identity<Memory>) const {
    if constexpr (!SpaceAccessibility<Space, Memory>::accessible) found = true;
  }
};

template <class Space, class Adapter>
struct Delivery {
  using Value = typename Adapter::value_type;

  ResultSlot slot;

  /// Reserves a slot in host memory if the device cannot reach some result. Call it before each
  /// launch of the kernel.
  void expect(Submission& submission, const Adapter& reduction) {
    bool for_host = false;
    alignas(Value) static const char unread[sizeof(Value)] = {};
    reduction.each_result(reinterpret_cast<const Value*>(unread), FindUnreachable<Space>{for_host});
    if (for_host) slot = submission.result_slot(device::value_bytes(reduction));
  }

  /// Stores the results that the device can reach, and sends the total to the host for the others.
  /// One thread of the kernel calls it.
  COHORT_FORCEINLINE_FUNCTION void send(const Adapter& reduction, const Value* total) const {
    reduction.each_result(total, StoreWhere<Space, true>());
    if (slot.arrived == nullptr) return;
    Value* const contents = static_cast<Value*>(slot.contents);
    for (std::size_t k = 0; k != reduction.count(); ++k) ::new (contents + k) Value(total[k]);
    vendor::system_fence();  // Makes the relaxed store a release that the host can acquire.
    hardware::store(slot.arrived, slot.stamp);
  }

  void receive(const Submission& submission, const Adapter& reduction,
               Submission::Until until) const {
    if (slot.arrived == nullptr) return;
    submission.await(slot, until);
    reduction.each_result(static_cast<const Value*>(slot.contents), StoreWhere<Space, false>());
  }
};

}  // namespace cohort::detail::device
