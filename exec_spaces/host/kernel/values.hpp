// The partial results of a reduction or scan, which live in the threads' scratch memory.
#pragma once

#include <cohort/core/patterns/reduction.hpp>
#include <cohort/exec_spaces/host/kernel/job.hpp>
#include <cohort/exec_spaces/host/kernel/walkers.hpp>

#include <cstddef>
#include <new>
#include <type_traits>

namespace cohort::detail::host {

/// The operations on a kernel's values, both for its loops and, without types, for the scheduler.
template <class Functor, class Adapter>
struct Values {
  using Value = typename Adapter::value_type;
  static_assert(alignof(Value) <= 64, "A reduction's value may be aligned to 64 bytes at most");

  /// Whether a value can live in registers. A bulky one could overflow a thread's stack.
  static constexpr bool are_light =
      !Adapter::is_array && std::is_trivially_copyable_v<Value> && !is_bulky<Value>;

  const Functor& functor;
  const Adapter& reduction;

  static Values of(const Job& job) {
    return {*static_cast<const Functor*>(job.functor), *static_cast<const Adapter*>(job.reduction)};
  }

  /// An array is updated in place, which is quickest if it starts a cache line.
  COHORT_ALWAYS_INLINE std::size_t bytes() const {
    return Adapter::is_array ? (reduction.count() * sizeof(Value) + 63) / 64 * 64 : sizeof(Value);
  }
  /// Value number `index` of those that lie in a row from `slots` on.
  COHORT_ALWAYS_INLINE Value* at(void* slots, std::size_t index) const {
    return reinterpret_cast<Value*>(static_cast<char*>(slots) + index * bytes());
  }

  COHORT_ALWAYS_INLINE void init(Value* raw) const { reduction.init(functor, raw); }
  COHORT_ALWAYS_INLINE void copy(Value* raw, const Value* from) const {
    for (std::size_t k = 0; k != reduction.count(); ++k) ::new (raw + k) Value(from[k]);
  }
  COHORT_ALWAYS_INLINE void destroy(Value* value) const {
    for (std::size_t k = 0; k != reduction.count(); ++k) value[k].~Value();
  }
  COHORT_ALWAYS_INLINE void consume(Value* into, Value* from) const {
    reduction.join(functor, into, from);
    destroy(from);
  }

  /// The Code of a kernel whose loop is `work`, less what only one pattern has.
  static constexpr Code code(Pattern pattern, Versions work, Grouping grouping) {
    return {pattern,
            work,
            copier_of<Functor>,
            copied_per_thread<Functor>,
            grouping,
            copier_of<Adapter>,
            erased_init,
            erased_consume};
  }

 private:
  static void erased_init(const Job& job, void* raw) { of(job).init(static_cast<Value*>(raw)); }

  static void erased_consume(const Job& job, void* into, void* from) {
    const Values self = of(job);
    auto* const value = static_cast<Value*>(from);
    if (into != nullptr) return self.consume(static_cast<Value*>(into), value);
    if (job.code->pattern == Pattern::reduce) self.reduction.finish(self.functor, value);
    self.reduction.each_result(value, StoreResult());
    self.destroy(value);
  }
};

/// Works on a value in scratch memory. A light one is worked on through a local copy.
template <class Operations>
struct Working {
  using Value = typename Operations::Value;
  Value* home = nullptr;

  COHORT_ALWAYS_INLINE void load(Value* from) { home = from; }
  /// These construct a value, whose home is `raw`.
  COHORT_ALWAYS_INLINE void init(const Operations& values, Value* raw) { values.init(home = raw); }
  COHORT_ALWAYS_INLINE void copy(const Operations& values, Value* raw, const Value* from) {
    values.copy(home = raw, from);
  }
  COHORT_ALWAYS_INLINE Value* get() const { return home; }
  COHORT_ALWAYS_INLINE void store() const {}
};

template <class Operations>
  requires Operations::are_light
struct Working<Operations> {
  using Value = typename Operations::Value;
  Value* home = nullptr;
  Value local = Value();

  COHORT_ALWAYS_INLINE void load(Value* from) { local = *(home = from); }
  COHORT_ALWAYS_INLINE void init(const Operations& values, Value* raw) {
    home = raw;
    values.init(&local);
  }
  COHORT_ALWAYS_INLINE void copy(const Operations& /*values*/, Value* raw, const Value* from) {
    home = raw;
    local = *from;
  }
  COHORT_ALWAYS_INLINE Value* get() { return &local; }
  COHORT_ALWAYS_INLINE void store() const { *home = local; }
};

}  // namespace cohort::detail::host
