// How an update becomes atomic: one instruction, a compare-and-swap loop, or a lock.
#pragma once

#include <cohort/core/atomics/hardware.hpp>
#include <cohort/core/atomics/locks.hpp>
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
COHORT_FORCEINLINE_FUNCTION hardware::Word<T>* word_at(const volatile T* address) {
  return reinterpret_cast<hardware::Word<T>*>(const_cast<T*>(address));
}

/// Room for a `T`, which need not have a default constructor.
template <class T>
union Storage {
  COHORT_FUNCTION Storage() : bytes{} {}
  char bytes[sizeof(T)];
  T value;
};

template <class T, class Change>
COHORT_FUNCTION T change_under_lock(const volatile T* address, const Change& change) {
  Storage<T> old;
  T& target = *const_cast<T*>(address);
  unsigned* const lock = detail::lock_of(address);
  for (bool done = false; hardware::keep_trying<Change>(!done);) {
    if (!done && hardware::try_lock(lock)) {
      ::new (&old.value) T(target);
      change(target);
      hardware::unlock(lock);
      done = true;
    }
  }
  return old.value;
}

/// A type that some GPUs can swap in one step.
template <class T>
concept Wide = std::is_trivially_copyable_v<T> && sizeof(T) == 16 && std::alignment_of_v<T> == 16;

template <class T, class Change>
COHORT_FORCEINLINE_FUNCTION T change_by_swapping(const volatile T* address, const Change& change) {
  auto* const word = reinterpret_cast<hardware::WideWord*>(const_cast<T*>(address));
  hardware::WideWord seen = hardware::load_wide(word);
  Storage<T> copy;
  while (true) {
    __builtin_memcpy(copy.bytes, &seen, sizeof seen);
    change(copy.value);
    hardware::WideWord wanted;
    __builtin_memcpy(&wanted, copy.bytes, sizeof wanted);
    if (wanted == seen) break;
    const hardware::WideWord found = hardware::compare_exchange_wide(word, seen, wanted);
    if (found == seen) break;
    seen = found;
  }
  __builtin_memcpy(copy.bytes, &seen, sizeof seen);
  return copy.value;
}

/// For a `T` that is not LockFree: calls `change(*address)` in one step, and returns the value from
/// before. It may call `change` on copies first.
template <class T, class Change>
COHORT_FORCEINLINE_FUNCTION T change_large(const volatile T* address, const Change& change) {
  if constexpr (Wide<T>) {
    if (hardware::has_wide_words()) return detail::change_by_swapping(address, change);
  }
  return detail::change_under_lock(address, change);
}

/// Replaces `*address` by `update(*address)` in one step, and returns the old value.
template <class T, class Update>
COHORT_FORCEINLINE_FUNCTION T fetch_update(volatile T* address, const Update& update) {
  if constexpr (LockFree<T>) {
    auto seen = hardware::load(word_at(address));
    while (true) {
      const auto wanted = to_word<T>(update(from_word<T>(seen)));
      if (wanted == seen) break;
      const auto found = hardware::compare_exchange(word_at(address), seen, wanted);
      if (found == seen) break;
      seen = found;
    }
    return from_word<T>(seen);
  } else {
    return detail::change_large(address, [&](T& stored) { stored = update(stored); });
  }
}

// The operations that fetch_apply tells apart. Each has `apply(old, operand)`.
struct AtomicAdd;
struct AtomicSub;
struct AtomicAnd;
struct AtomicOr;
struct AtomicXor;
struct AtomicMin;
struct AtomicMax;

template <class Op, class... Ops>
concept OneOf = (std::is_same_v<Op, Ops> || ...);

template <class T>
concept WordInteger = std::is_integral_v<T> && !std::is_same_v<T, bool> && sizeof(T) <= 8;

/// An operation that hosts and GPUs both have as an instruction on words.
template <class Op, class T>
concept WordOperation =
    WordInteger<T> && OneOf<Op, AtomicAdd, AtomicSub, AtomicAnd, AtomicOr, AtomicXor>;

/// Signed integers too are added as words, which wrap.
template <class Op, class T>
COHORT_FORCEINLINE_FUNCTION T apply_to_word(volatile T* address, T value) {
  hardware::Word<T>* const word = word_at(address);
  if constexpr (OneOf<Op, AtomicAdd>) {
    return from_word<T>(hardware::fetch_add(word, to_word(value)));
  } else if constexpr (OneOf<Op, AtomicSub>) {
    return from_word<T>(hardware::fetch_add(word, static_cast<hardware::Word<T>>(-to_word(value))));
  } else if constexpr (OneOf<Op, AtomicAnd>) {
    return from_word<T>(hardware::fetch_and(word, to_word(value)));
  } else if constexpr (OneOf<Op, AtomicOr>) {
    return from_word<T>(hardware::fetch_or(word, to_word(value)));
  } else {
    return from_word<T>(hardware::fetch_xor(word, to_word(value)));
  }
}

template <class Op, class T, class Operand>
COHORT_FORCEINLINE_FUNCTION T apply_by_update(volatile T* address, const Operand& value) {
  if constexpr (!OneOf<Op, AtomicMin, AtomicMax>) {
    // Without this, the cache line is fetched twice: once to read, and once to write.
    COHORT_IF_ON_HOST((__builtin_prefetch(const_cast<T*>(address), 1);))
  } else if constexpr (LockFree<T>) {
    // Most candidates lose, which a load shows while the line stays shared.
    const T old = from_word<T>(hardware::load(word_at(address)));
    const bool wins = OneOf<Op, AtomicMin> ? value < old : old < value;
    if (__builtin_expect(!wins, true)) return old;
  }
  return fetch_update(address, [&](const T& old) { return Op::apply(old, value); });
}

template <class Op, class T, class Operand>
COHORT_FORCEINLINE_FUNCTION T apply_on_host(volatile T* address, const Operand& value) {
  if constexpr (WordOperation<Op, T>) {
    return apply_to_word<Op>(address, value);
  } else {
    return apply_by_update<Op>(address, value);
  }
}

template <class Op, class T, class Operand>
COHORT_FORCEINLINE_FUNCTION T apply_on_device(volatile T* address, const Operand& value) {
  if constexpr (WordOperation<Op, T> && sizeof(T) >= 4) {
    return apply_to_word<Op>(address, value);
  } else if constexpr (OneOf<Op, AtomicAdd, AtomicSub> && OneOf<T, float, double>) {
    return hardware::fetch_add_real(const_cast<T*>(address), OneOf<Op, AtomicAdd> ? value : -value);
  } else if constexpr (OneOf<Op, AtomicMin, AtomicMax> && WordInteger<T> && sizeof(T) >= 4) {
    using Number = std::conditional_t<std::is_signed_v<T>, std::make_signed_t<hardware::Word<T>>,
                                      hardware::Word<T>>;
    auto* const number = reinterpret_cast<Number*>(word_at(address));
    return static_cast<T>(OneOf<Op, AtomicMin> ? hardware::fetch_min<Number>(number, value)
                                               : hardware::fetch_max<Number>(number, value));
  } else {
    return apply_by_update<Op>(address, value);
  }
}

/// Replaces `*address` by `Op::apply(*address, value)` in one step, and returns the old value.
template <class Op, class T, class Operand>
COHORT_FORCEINLINE_FUNCTION T fetch_apply(volatile T* address, const Operand& value) {
  COHORT_HOST_OR_DEVICE((return apply_on_host<Op>(address, value);),
                        (return apply_on_device<Op>(address, value);))
}

/// Whether compare-and-swap takes two values for the same. For large ones `==` comes first, because
/// it ignores padding.
template <class T>
COHORT_FUNCTION bool same_value(const T& a, const T& b) {
  if constexpr (LockFree<T>) {
    return to_word(a) == to_word(b);
  } else {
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
}

}  // namespace cohort::detail
