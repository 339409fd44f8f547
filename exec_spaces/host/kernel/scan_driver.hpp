// The loops of a parallel_scan. A leaf starts from the in-order join of the totals of the leaves
// before it, and the carry is that join for a thread's first leaf.
//
// A thread that is alone makes both passes at once, with the carry in slot 0. Otherwise it first
// puts the total of leaf k in slot k + 2. Once its neighbour has put the carry in slot 0, it turns
// slot k + 1 into the start of leaf k, passes the next carry on, and makes the final pass while the
// data is still in its cache.
#pragma once

#include <cohort/exec_spaces/host/kernel/values.hpp>

#include <cstddef>
#include <cstdint>

namespace cohort::detail::host {

template <class Walker, class Functor, class Adapter>
struct ScanDriver {
  using Value = typename Adapter::value_type;
  using Operations = Values<Functor, Adapter>;
  static constexpr bool is_exact = Adapter::grouping == Grouping::exact;

  COHORT_VECTORIZE_AT_O2 COHORT_INLINE_KERNEL static void work(const void* COHORT_RESTRICT shared,
                                                               const Job& job, Share& share) {
    const auto& functor = functor_at<Functor>(shared);
    const Operations values{functor, *static_cast<const Adapter*>(job.reduction)};
    while (share.next()) {
      Walker rows(share);
      if constexpr (is_exact) {
        scan_exactly(values, rows, share);
      } else {
        scan_leaves(values, rows, share);
      }
    }
  }

  /// Any grouping will do, so the run is one leaf, and a thread that is alone needs no totals.
  COHORT_ALWAYS_INLINE static void scan_exactly(const Operations& values, Walker& rows,
                                                const Share& share) {
    Working<Operations> sum;
    const auto pass = [&](Value* slot, bool is_final) __attribute__((always_inline)) {
      sum.load(slot);
      host::walk(rows, share.last - share.first, [&](auto i) __attribute__((always_inline)) {
        values.reduction.apply_scan(values.functor, sum.get(), i, is_final);
      });
      sum.store();
    };
    if (share.passes == Share::totals) {
      values.init(values.at(share.slots, 2));
      return pass(values.at(share.slots, 2), false);
    }
    pass(values.at(share.slots, share.passes == Share::both ? 0 : 1), true);
    if (share.passes == Share::finals) finish_run(values, sum.home, share.last_carry);
  }

  /// One loop serves every kind of pass. In separate ones the compiler would fuse multiplies and
  /// adds differently, and the bits would depend on the number of threads.
  COHORT_ALWAYS_INLINE static void scan_leaves(const Operations& values, Walker& rows,
                                               const Share& share) {
    const std::uint64_t count = share.last - share.first;
    const std::uint64_t leaf = share.leaf;
    const int passes = share.passes;
    Working<Operations> carry, total, running;
    if (passes == Share::both) carry.load(values.at(share.slots, 0));
    Value* slot = values.at(share.slots, 1);
    for (std::uint64_t left = count;; left -= leaf) {
      if (passes == Share::finals) {
        running.load(slot);
      } else {
        total.init(values, values.at(slot, 1));
        if (passes == Share::both) running.copy(values, slot, carry.get());
      }

      host::walk(rows, left < leaf ? left : leaf, [&](auto i) __attribute__((always_inline)) {
        if (opaque(passes) != Share::finals) {
          values.reduction.apply_scan(values.functor, total.get(), i, false);
        }
        if (opaque(passes) != Share::totals) {
          values.reduction.apply_scan(values.functor, running.get(), i, true);
        }
      });

      if (passes == Share::both) {
        values.consume(carry.get(), total.get());
      } else {
        if (passes == Share::totals) total.store();
        slot = values.at(slot, 1);
      }
      if (left <= leaf) break;
      if (passes != Share::totals) values.destroy(running.get());
    }
    if (passes == Share::both) carry.store();
    if (passes != Share::totals) finish_run(values, running.get(), share.last_carry);
  }

  /// Keeps the compiler from making a copy of a loop for each value of `passes`.
  COHORT_ALWAYS_INLINE static int opaque(int passes) {
    asm volatile("" : "+r"(passes));
    return passes;
  }

  /// The last running value of all is the scan's result.
  COHORT_ALWAYS_INLINE static void finish_run(const Operations& values, Value* running,
                                              void* last_carry) {
    if (last_carry != nullptr) {
      values.destroy(values.at(last_carry, 0));
      values.copy(values.at(last_carry, 0), running);
    }
    values.destroy(running);
  }

  static void spread_carry(const Job& job, void* slots, std::size_t leaves, void* next_carry) {
    const Operations values = Operations::of(job);
    values.copy(values.at(next_carry, 0), values.at(slots, 0));
    values.destroy(values.at(slots, 0));
    Working<Operations> sum;
    sum.load(values.at(next_carry, 0));
    for (std::size_t leaf = 0; leaf != leaves; ++leaf) {
      values.copy(values.at(slots, leaf + 1), sum.get());
      values.consume(sum.get(), values.at(slots, leaf + 2));
    }
    sum.store();
  }

  static constexpr Code code = [] {
    Code result = Operations::code(Pattern::scan, {work, work},
                                   is_exact ? Grouping::exact : Grouping::ordered);
    result.spread_carry = spread_carry;
    return result;
  }();
};

}  // namespace cohort::detail::host
