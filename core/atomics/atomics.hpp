// Atomic operations on plain memory, for values of any size. They are atomic among all threads of
// the host, or of one device, and order no other access: use the fences for that.
#pragma once

#include <cohort/core/atomics/hardware.hpp>
#include <cohort/core/atomics/read_modify_write.hpp>
#include <cohort/core/macros.hpp>

namespace cohort {

/// Orders all earlier accesses of this thread before all later ones.
COHORT_INLINE_FUNCTION void memory_fence() { detail::hardware::fence(); }
/// Orders earlier loads before later accesses.
COHORT_INLINE_FUNCTION void load_fence() { detail::hardware::acquire_fence(); }
/// Orders earlier accesses before later stores.
COHORT_INLINE_FUNCTION void store_fence() { detail::hardware::release_fence(); }

template <class T>
COHORT_FORCEINLINE_FUNCTION detail::AtomicValue<T> atomic_load(T* address) {
  using Value = detail::AtomicValue<T>;
  Value* const target = detail::unqualified(address);
  if constexpr (detail::LockFree<Value>) {
    return detail::from_word<Value>(detail::hardware::load(detail::word_at(target)));
  } else {
    return detail::locked_access(target, [](Value& /*stored*/) {});
  }
}

/// Stores `value` and returns what it replaced.
template <detail::Writable T>
COHORT_FORCEINLINE_FUNCTION detail::AtomicValue<T> atomic_exchange(T* address,
                                                                   detail::AtomicValue<T> value) {
  using Value = detail::AtomicValue<T>;
  Value* const target = detail::unqualified(address);
  if constexpr (detail::LockFree<Value> && sizeof(Value) >= 4) {
    return detail::from_word<Value>(
        detail::hardware::exchange(detail::word_at(target), detail::to_word(value)));
  } else {
    return detail::fetch_update(target, [&](const Value& /*old*/) { return value; });
  }
}

template <detail::Writable T>
COHORT_FORCEINLINE_FUNCTION void atomic_store(T* address, detail::AtomicValue<T> value) {
  if constexpr (detail::LockFree<detail::AtomicValue<T>>) {
    detail::hardware::store(detail::word_at(detail::unqualified(address)), detail::to_word(value));
  } else {
    cohort::atomic_exchange(address, value);
  }
}

/// Stores `desired` if the target holds `expected`. Returns what the target held either way.
template <detail::Writable T>
COHORT_FORCEINLINE_FUNCTION detail::AtomicValue<T> atomic_compare_exchange(
    T* address, detail::AtomicValue<T> expected, detail::AtomicValue<T> desired) {
  using Value = detail::AtomicValue<T>;
  Value* const target = detail::unqualified(address);
  if constexpr (detail::LockFree<Value>) {
    return detail::from_word<Value>(detail::hardware::compare_exchange(
        detail::word_at(target), detail::to_word(expected), detail::to_word(desired)));
  } else {
    return detail::locked_access(target, [&](Value& stored) {
      if (detail::same_value(stored, expected)) stored = desired;
    });
  }
}

/// Each operation comes in three forms: atomic_fetch_OP returns the old value, atomic_OP_fetch the
/// new one, and atomic_OP nothing.
#define COHORT_DEFINE_ATOMIC(fetch_op, op_fetch, plain, op, Operand)                       \
  template <detail::Writable T>                                                            \
  COHORT_FORCEINLINE_FUNCTION detail::AtomicValue<T> fetch_op(T* address, Operand value) { \
    return detail::fetch_apply<detail::AtomicOp::op>(detail::unqualified(address), value); \
  }                                                                                        \
  template <detail::Writable T>                                                            \
  COHORT_FORCEINLINE_FUNCTION detail::AtomicValue<T> op_fetch(T* address, Operand value) { \
    return detail::apply<detail::AtomicOp::op>(cohort::fetch_op(address, value), value);   \
  }                                                                                        \
  template <detail::Writable T>                                                            \
  COHORT_FORCEINLINE_FUNCTION void plain(T* address, Operand value) {                      \
    cohort::fetch_op(address, value);                                                      \
  }

COHORT_DEFINE_ATOMIC(atomic_fetch_add, atomic_add_fetch, atomic_add, add, detail::AtomicValue<T>)
COHORT_DEFINE_ATOMIC(atomic_fetch_sub, atomic_sub_fetch, atomic_sub, sub, detail::AtomicValue<T>)
COHORT_DEFINE_ATOMIC(atomic_fetch_mul, atomic_mul_fetch, atomic_mul, mul, detail::AtomicValue<T>)
COHORT_DEFINE_ATOMIC(atomic_fetch_div, atomic_div_fetch, atomic_div, div, detail::AtomicValue<T>)
COHORT_DEFINE_ATOMIC(atomic_fetch_mod, atomic_mod_fetch, atomic_mod, mod, detail::AtomicValue<T>)
COHORT_DEFINE_ATOMIC(atomic_fetch_min, atomic_min_fetch, atomic_min, min, detail::AtomicValue<T>)
COHORT_DEFINE_ATOMIC(atomic_fetch_max, atomic_max_fetch, atomic_max, max, detail::AtomicValue<T>)
COHORT_DEFINE_ATOMIC(atomic_fetch_and, atomic_and_fetch, atomic_and, and_, detail::AtomicValue<T>)
COHORT_DEFINE_ATOMIC(atomic_fetch_or, atomic_or_fetch, atomic_or, or_, detail::AtomicValue<T>)
COHORT_DEFINE_ATOMIC(atomic_fetch_xor, atomic_xor_fetch, atomic_xor, xor_, detail::AtomicValue<T>)
COHORT_DEFINE_ATOMIC(atomic_fetch_nand, atomic_nand_fetch, atomic_nand, nand,
                     detail::AtomicValue<T>)
COHORT_DEFINE_ATOMIC(atomic_fetch_lshift, atomic_lshift_fetch, atomic_lshift, lshift, unsigned)
COHORT_DEFINE_ATOMIC(atomic_fetch_rshift, atomic_rshift_fetch, atomic_rshift, rshift, unsigned)
#undef COHORT_DEFINE_ATOMIC

/// The same three forms for adding and subtracting one.
#define COHORT_DEFINE_ATOMIC_STEP(step, op)                                              \
  template <detail::Writable T>                                                          \
  COHORT_FORCEINLINE_FUNCTION detail::AtomicValue<T> atomic_fetch_##step(T* address) {   \
    return cohort::atomic_fetch_##op(address, detail::AtomicValue<T>(1));                \
  }                                                                                      \
  template <detail::Writable T>                                                          \
  COHORT_FORCEINLINE_FUNCTION detail::AtomicValue<T> atomic_##step##_fetch(T* address) { \
    return cohort::atomic_##op##_fetch(address, detail::AtomicValue<T>(1));              \
  }                                                                                      \
  template <detail::Writable T>                                                          \
  COHORT_FORCEINLINE_FUNCTION void atomic_##step(T* address) {                           \
    cohort::atomic_fetch_##step(address);                                                \
  }

COHORT_DEFINE_ATOMIC_STEP(inc, add)
COHORT_DEFINE_ATOMIC_STEP(dec, sub)
#undef COHORT_DEFINE_ATOMIC_STEP

// Older spellings.

template <detail::Writable T>
COHORT_FORCEINLINE_FUNCTION void atomic_increment(T* address) {
  cohort::atomic_inc(address);
}
template <detail::Writable T>
COHORT_FORCEINLINE_FUNCTION void atomic_decrement(T* address) {
  cohort::atomic_dec(address);
}
template <detail::Writable T>
COHORT_FORCEINLINE_FUNCTION void atomic_assign(T* address, detail::AtomicValue<T> value) {
  cohort::atomic_store(address, value);
}
/// Like atomic_compare_exchange, but returns whether it stored.
template <detail::Writable T>
COHORT_FORCEINLINE_FUNCTION bool atomic_compare_exchange_strong(T* address,
                                                                detail::AtomicValue<T> expected,
                                                                detail::AtomicValue<T> desired) {
  const auto found = cohort::atomic_compare_exchange(address, expected, desired);
  if constexpr (detail::LockFree<detail::AtomicValue<T>>) {
    return detail::to_word(found) == detail::to_word(expected);
  } else {
    return detail::same_value(found, expected);
  }
}

}  // namespace cohort
