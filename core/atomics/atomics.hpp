// Atomic operations on plain memory, for values of any size. They are atomic among all threads of
// the host, or of one device, and order no other access: use the fences for that.
#pragma once

#include <cohort/core/atomics/hardware.hpp>
#include <cohort/core/atomics/read_modify_write.hpp>
#include <cohort/core/macros.hpp>

#include <type_traits>

namespace cohort {
namespace detail {

/// What an atomic function reads from a `T*`. It is never deduced, so `atomic_add(&x, 1)` works
/// for any `x`.
template <class T>
using Plain = std::remove_cv_t<T>;

template <class T>
concept Writable = !std::is_const_v<T>;

}  // namespace detail

/// Orders all earlier accesses of this thread before all later ones.
COHORT_INLINE_FUNCTION void memory_fence() { detail::hardware::fence(); }
/// Orders earlier loads before later accesses.
COHORT_INLINE_FUNCTION void load_fence() { detail::hardware::acquire_fence(); }
/// Orders earlier accesses before later stores.
COHORT_INLINE_FUNCTION void store_fence() { detail::hardware::release_fence(); }

template <class T>
COHORT_FORCEINLINE_FUNCTION detail::Plain<T> atomic_load(T* address) {
  if constexpr (detail::LockFree<detail::Plain<T>>) {
    return detail::from_word<detail::Plain<T>>(detail::hardware::load(detail::word_at(address)));
  } else {
    return detail::change_large(address, [](const detail::Plain<T>& /*stored*/) {});
  }
}

/// Stores `value` and returns what it replaced.
template <detail::Writable T, class Value = detail::Plain<T>>
COHORT_FORCEINLINE_FUNCTION Value atomic_exchange(T* address, detail::Plain<T> value) {
  if constexpr (detail::LockFree<Value> && sizeof(T) >= 4) {
    return detail::from_word<Value>(
        detail::hardware::exchange(detail::word_at(address), detail::to_word(value)));
  } else {
    return detail::fetch_update(address, [&](const Value& /*old*/) { return value; });
  }
}

template <detail::Writable T>
COHORT_FORCEINLINE_FUNCTION void atomic_store(T* address, detail::Plain<T> value) {
  if constexpr (detail::LockFree<detail::Plain<T>>) {
    detail::hardware::store(detail::word_at(address), detail::to_word(value));
  } else {
    cohort::atomic_exchange(address, value);
  }
}

/// Stores `desired` if the target holds `expected`. Returns what the target held either way.
template <detail::Writable T, class Value = detail::Plain<T>>
COHORT_FORCEINLINE_FUNCTION Value atomic_compare_exchange(T* address, detail::Plain<T> expected,
                                                          detail::Plain<T> desired) {
  if constexpr (detail::LockFree<Value>) {
    return detail::from_word<Value>(detail::hardware::compare_exchange(
        detail::word_at(address), detail::to_word(expected), detail::to_word(desired)));
  } else {
    return detail::change_large(address, [&](Value& stored) {
      if (detail::same_value(stored, expected)) stored = desired;
    });
  }
}

/// Each operation comes in three forms: atomic_fetch_OP returns the old value, atomic_OP_fetch the
/// new one, and atomic_OP nothing.
#define COHORT_ATOMIC(op, Op, Operand, result)                                                 \
  namespace detail {                                                                           \
  struct Op {                                                                                  \
    template <class T, class U>                                                                \
    COHORT_FORCEINLINE_FUNCTION static T apply(const T& a, const U& b) {                       \
      return static_cast<T>(result);                                                           \
    }                                                                                          \
  };                                                                                           \
  }                                                                                            \
  template <detail::Writable T>                                                                \
  COHORT_FORCEINLINE_FUNCTION detail::Plain<T> atomic_fetch##op(T* address, Operand value) {   \
    return detail::fetch_apply<detail::Op>(address, value);                                    \
  }                                                                                            \
  template <detail::Writable T>                                                                \
  COHORT_FORCEINLINE_FUNCTION detail::Plain<T> atomic##op##_fetch(T* address, Operand value) { \
    return detail::Op::apply(cohort::atomic_fetch##op(address, value), value);                 \
  }                                                                                            \
  template <detail::Writable T>                                                                \
  COHORT_FORCEINLINE_FUNCTION void atomic##op(T* address, Operand value) {                     \
    cohort::atomic_fetch##op(address, value);                                                  \
  }
COHORT_ATOMIC(_add, AtomicAdd, detail::Plain<T>, a + b)
COHORT_ATOMIC(_sub, AtomicSub, detail::Plain<T>, a - b)
COHORT_ATOMIC(_mul, AtomicMul, detail::Plain<T>, (a * b))
COHORT_ATOMIC(_div, AtomicDiv, detail::Plain<T>, a / b)
COHORT_ATOMIC(_mod, AtomicMod, detail::Plain<T>, a % b)
COHORT_ATOMIC(_min, AtomicMin, detail::Plain<T>, b < a ? b : a)
COHORT_ATOMIC(_max, AtomicMax, detail::Plain<T>, a < b ? b : a)
COHORT_ATOMIC(_and, AtomicAnd, detail::Plain<T>, (a & b))
COHORT_ATOMIC(_or, AtomicOr, detail::Plain<T>, a | b)
COHORT_ATOMIC(_xor, AtomicXor, detail::Plain<T>, a ^ b)
COHORT_ATOMIC(_nand, AtomicNand, detail::Plain<T>, ~(a& b))
COHORT_ATOMIC(_lshift, AtomicLeftShift, unsigned, a << b)
COHORT_ATOMIC(_rshift, AtomicRightShift, unsigned, a >> b)
#undef COHORT_ATOMIC

/// The same three forms for adding and subtracting one, and the older spelling of the last.
#define COHORT_ATOMIC_BY_ONE(name, Result, with)        \
  template <detail::Writable T>                         \
  COHORT_FORCEINLINE_FUNCTION Result name(T* address) { \
    return cohort::with(address, detail::Plain<T>(1));  \
  }
COHORT_ATOMIC_BY_ONE(atomic_fetch_inc, detail::Plain<T>, atomic_fetch_add)
COHORT_ATOMIC_BY_ONE(atomic_fetch_dec, detail::Plain<T>, atomic_fetch_sub)
COHORT_ATOMIC_BY_ONE(atomic_inc_fetch, detail::Plain<T>, atomic_add_fetch)
COHORT_ATOMIC_BY_ONE(atomic_dec_fetch, detail::Plain<T>, atomic_sub_fetch)
COHORT_ATOMIC_BY_ONE(atomic_inc, void, atomic_add)
COHORT_ATOMIC_BY_ONE(atomic_dec, void, atomic_sub)
COHORT_ATOMIC_BY_ONE(atomic_increment, void, atomic_add)
COHORT_ATOMIC_BY_ONE(atomic_decrement, void, atomic_sub)
#undef COHORT_ATOMIC_BY_ONE

/// An older spelling of atomic_store.
template <detail::Writable T>
COHORT_FORCEINLINE_FUNCTION void atomic_assign(T* address, detail::Plain<T> value) {
  cohort::atomic_store(address, value);
}
/// Like atomic_compare_exchange, but returns whether it stored.
template <detail::Writable T>
COHORT_FORCEINLINE_FUNCTION bool atomic_compare_exchange_strong(T* address,
                                                                detail::Plain<T> expected,
                                                                detail::Plain<T> desired) {
  return detail::same_value(cohort::atomic_compare_exchange(address, expected, desired), expected);
}

}  // namespace cohort
