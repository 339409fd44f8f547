// How an update becomes atomic: one instruction, a compare-and-swap loop, or a lock.
#pragma once

#include <cohort/core/atomics/hardware.hpp>
#include <cohort/core/macros.hpp>

#include <cstdint>
#include <new>
#include <type_traits>

namespace cohort::detail {

/// A type that the processor can swap in one step.
template <class T>
concept LockFree =
    std::is_trivially_copyable_v<T> && sizeof(T) <= 8 && std::alignment_of_v<T> == sizeof(T);

template <class T>
COHORT_FORCEINLINE_FUNCTION hardware::Word<T> to_word(const T& value) {
  return __builtin_bit_cast(hardware::Word<T>, value);
}
template <class T>
COHORT_FORCEINLINE_FUNCTION T from_word(hardware::Word<T> word) {
  return __builtin_bit_cast(T, word);
}
template <class T>
COHORT_FORCEINLINE_FUNCTION hardware::Word<T>* word_at(T* address) {
  return reinterpret_cast<hardware::Word<T>*>(address);
}

/// Calls `action` while holding `lock`, a word that is zero when free.
template <class Action>
COHORT_FUNCTION void with_lock(unsigned* lock, const Action& action) {
  for (bool done = false; hardware::keep_trying(!done);) {
    if (!done && hardware::load(lock) == 0 &&
        hardware::compare_exchange_ordered(lock, 0U, 1U) == 0) {
      action();
      hardware::store_release(lock, 0U);
      done = true;
    }
  }
}

/// Calls `change(*address)` under the lock of that address, and returns the value from before.
template <class T, class Change>
COHORT_FUNCTION T locked_access(T* address, const Change& change) {
  union Slot {  // T need not have a default constructor.
    COHORT_FUNCTION Slot() : bytes{} {}
    char bytes[sizeof(T)];
    T value;
  } old;
  const auto index = reinterpret_cast<std::uintptr_t>(address) / sizeof(T) % hardware::lock_count;
  with_lock(hardware::lock(index), [&] {
    ::new (&old.value) T(*address);
    change(*address);
  });
  return old.value;
}

/// Replaces `*address` by `update(*address)` in one step, and returns the old value.
template <class T, class Update>
COHORT_FORCEINLINE_FUNCTION T fetch_update(T* address, const Update& update) {
  if constexpr (LockFree<T>) {
    auto seen = hardware::load(word_at(address));
    while (true) {
      const auto wanted = to_word<T>(update(from_word<T>(seen)));
      if (wanted == seen) break;  // Spares the cache line, which makes most minima and maxima free.
      const auto found = hardware::compare_exchange(word_at(address), seen, wanted);
      if (found == seen) break;
      seen = found;
    }
    return from_word<T>(seen);
  } else {
    return locked_access(address, [&](T& stored) { stored = update(stored); });
  }
}

enum class AtomicOp { add, sub, mul, div, mod, min, max, and_, or_, xor_, nand, lshift, rshift };

template <AtomicOp op, class T, class Operand>
COHORT_FORCEINLINE_FUNCTION T apply(const T& a, const Operand& b) {
  if constexpr (op == AtomicOp::add)
    return static_cast<T>(a + b);
  else if constexpr (op == AtomicOp::sub)
    return static_cast<T>(a - b);
  else if constexpr (op == AtomicOp::mul)
    return static_cast<T>(a * b);
  else if constexpr (op == AtomicOp::div)
    return static_cast<T>(a / b);
  else if constexpr (op == AtomicOp::mod)
    return static_cast<T>(a % b);
  else if constexpr (op == AtomicOp::min)
    return b < a ? b : a;
  else if constexpr (op == AtomicOp::max)
    return a < b ? b : a;
  else if constexpr (op == AtomicOp::and_)
    return static_cast<T>(a & b);
  else if constexpr (op == AtomicOp::or_)
    return static_cast<T>(a | b);
  else if constexpr (op == AtomicOp::xor_)
    return static_cast<T>(a ^ b);
  else if constexpr (op == AtomicOp::nand)
    return static_cast<T>(~(a & b));
  else if constexpr (op == AtomicOp::lshift)
    return static_cast<T>(a << b);
  else
    return static_cast<T>(a >> b);
}

template <AtomicOp op, class T, class Operand>
COHORT_FORCEINLINE_FUNCTION T fetch_apply(T* address, const Operand& value) {
  if constexpr (op == AtomicOp::add && hardware::has_add<T>) {
    return hardware::fetch_add(address, value);
  } else if constexpr (op == AtomicOp::sub && hardware::has_logic<T>) {
    return hardware::fetch_add(address, static_cast<T>(0U - to_word(value)));
  } else if constexpr (op == AtomicOp::sub && hardware::has_add<T>) {
    return hardware::fetch_add(address, -value);
  } else if constexpr (op == AtomicOp::and_ && hardware::has_logic<T>) {
    return from_word<T>(hardware::fetch_and(word_at(address), to_word(value)));
  } else if constexpr (op == AtomicOp::or_ && hardware::has_logic<T>) {
    return from_word<T>(hardware::fetch_or(word_at(address), to_word(value)));
  } else if constexpr (op == AtomicOp::xor_ && hardware::has_logic<T>) {
    return from_word<T>(hardware::fetch_xor(word_at(address), to_word(value)));
  } else {
    if constexpr (op != AtomicOp::min && op != AtomicOp::max) {
      // Otherwise the line comes twice: shared for the load, then owned for the exchange.
      COHORT_IF_ON_HOST((__builtin_prefetch(address, 1);))
    }
    return fetch_update(address, [&](const T& old) { return detail::apply<op>(old, value); });
  }
}

/// Equality for compare-and-swap under a lock. `==` comes first because it ignores padding.
template <class T>
COHORT_FUNCTION bool same_value(const T& a, const T& b) {
  if constexpr (requires { a == b; }) {
    if (a == b) return true;
  }
  const auto* left = reinterpret_cast<const unsigned char*>(&a);
  const auto* right = reinterpret_cast<const unsigned char*>(&b);
  for (std::size_t i = 0; i < sizeof(T); ++i) {
    if (left[i] != right[i]) return false;
  }
  return true;
}

/// What an atomic function reads from a `T*`. It is never deduced, so `atomic_add(&x, 1)` works
/// for any `x`.
template <class T>
using AtomicValue = std::remove_cv_t<T>;

template <class T>
COHORT_FORCEINLINE_FUNCTION AtomicValue<T>* unqualified(T* address) {
  return const_cast<AtomicValue<T>*>(address);
}

template <class T>
concept Writable = !std::is_const_v<T>;

}  // namespace cohort::detail
