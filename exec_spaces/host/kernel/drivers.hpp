// The loops of the three patterns: what one host thread does with the pieces that it is given.
#pragma once

#include <cohort/core/patterns/lanes.hpp>
#include <cohort/exec_spaces/host/kernel/job.hpp>
#include <cohort/exec_spaces/host/kernel/walkers.hpp>

#include <cstddef>
#include <cstdint>
#include <new>
#include <type_traits>

namespace cohort::detail::host {

template <class Walker, class Tag, class Functor>
struct ForDriver {
  COHORT_INLINE_KERNEL static void work(const Job& job, Share& share) {
    const auto& functor = functor_of<Functor>(job);
    const Untagged<Tag, Functor> target{functor};
    while (share.next()) {
      Walker rows(share);
      host::walk(rows, share.last - share.first, target);
    }
  }

  static constexpr Code code = {Pattern::for_each, work, copier_of<Functor>,
                                copied_per_thread<Functor>};
};

/// A reduction's operations on values in scratch memory.
template <class Functor, class Adapter>
struct Values {
  using Value = typename Adapter::value_type;
  static_assert(alignof(Value) <= 64, "A reduction's value may be aligned to 64 bytes at most");

  const Functor& functor;
  const Adapter& reduction;

  static Values of(const Job& job) {
    return {*static_cast<const Functor*>(job.functor), *static_cast<const Adapter*>(job.reduction)};
  }

  /// An array is updated in place, which is quickest if it starts a cache line.
  COHORT_ALWAYS_INLINE std::size_t bytes() const {
    return Adapter::is_array ? (reduction.count() * sizeof(Value) + 63) / 64 * 64 : sizeof(Value);
  }

  COHORT_ALWAYS_INLINE void copy(Value* raw, const Value* from) const {
    for (std::size_t k = 0; k != reduction.count(); ++k) ::new (raw + k) Value(from[k]);
  }
  COHORT_ALWAYS_INLINE void destroy(Value* value) const {
    for (std::size_t k = 0; k != reduction.count(); ++k) value[k].~Value();
  }
  COHORT_ALWAYS_INLINE void operator()(void* into, void* from) const {
    reduction.join(functor, static_cast<Value*>(into), static_cast<Value*>(from));
    destroy(static_cast<Value*>(from));
  }

  static void init(const Job& job, void* value) {
    of(job).reduction.init(of(job).functor, static_cast<Value*>(value));
  }
  static void relocate(const Job& job, void* raw, void* from) {
    of(job).copy(static_cast<Value*>(raw), static_cast<Value*>(from));
    of(job).destroy(static_cast<Value*>(from));
  }
  static void consume(const Job& job, void* into, void* from) {
    const Values self = of(job);
    if (into != nullptr) return self(into, from);
    auto* total = static_cast<Value*>(from);
    if (job.code->pattern == Pattern::reduce) self.reduction.finish(self.functor, total);
    self.reduction.each_result(total, StoreResult());
    self.destroy(total);
  }

  static constexpr Code code(Pattern pattern, decltype(Code::work) work, Grouping grouping) {
    return {pattern,
            work,
            copier_of<Functor>,
            copied_per_thread<Functor>,
            grouping,
            copier_of<Adapter>,
            init,
            relocate,
            consume};
  }
};

/// Works on a value in scratch memory through a local copy, which can stay in registers.
template <class Adapter, class Value = typename Adapter::value_type,
          bool IsLocal = !Adapter::is_array && std::is_trivially_copyable_v<Value>>
struct Working {
  Value* home;
  COHORT_ALWAYS_INLINE Value* get() const { return home; }
  COHORT_ALWAYS_INLINE void store() const {}
};
template <class Adapter, class Value>
struct Working<Adapter, Value, true> {
  Value* home;
  Value local = *home;
  COHORT_ALWAYS_INLINE Value* get() { return &local; }
  COHORT_ALWAYS_INLINE void store() const { *home = local; }
};

/// Like Accumulate, but the kernel adds its term to a fresh value, which is then joined. So how
/// a term is rounded or a tie is broken cannot depend on what the accumulator holds.
template <class Adapter, class Functor>
struct AccumulateAfresh {
  const Adapter& reduction;
  const Functor& functor;
  typename Adapter::value_type* value;

  template <class... Indices>
  COHORT_ALWAYS_INLINE void operator()(Indices&&... indices) const {
    typename Adapter::value_type term;
    reduction.start_term(functor, &term, value);
    reduction.apply(functor, &term, indices...);
    reduction.end_term(functor, value, &term);
  }
};

/// Gives the totals of the leaves of a fixed binary tree, so that no schedule changes a bit.
template <class Walker, class Functor, class Adapter, bool MayUseLanes>
struct ReduceDriver {
  using Value = typename Adapter::value_type;
  using Operations = Values<Functor, Adapter>;
  using Index = typename Walker::index_type;

  static constexpr Grouping grouping =
      Adapter::grouping == Grouping::lanes && !MayUseLanes ? Grouping::ordered : Adapter::grouping;
  using Target =
      std::conditional_t<grouping == Grouping::ordered || Adapter::is_array || is_bulky<Value>,
                         Accumulate<Adapter, Functor>, AccumulateAfresh<Adapter, Functor>>;

  COHORT_INLINE_KERNEL static void work(const Job& job, Share& share) {
    const auto& functor = functor_of<Functor>(job);
    const Operations values{functor, *static_cast<const Adapter*>(job.reduction)};
    while (share.next()) {
      Walker rows(share);
      for (std::uint64_t done = 0, count = share.last - share.first; done < count;
           done += share.leaf) {
        const std::uint64_t points = count - done < share.leaf ? count - done : share.leaf;
        if constexpr (grouping == Grouping::lanes) {
          leaf_in_lanes(values, rows, points, share);
        } else {
          leaf_in_order(values, rows, points, *share.subtotals);
        }
      }
    }
  }

  COHORT_ALWAYS_INLINE static void leaf_in_order(const Operations& values, Walker& rows,
                                                 std::uint64_t points, Subtotals& subtotals) {
    auto* slot = static_cast<Value*>(subtotals.at(subtotals.depth, values.bytes()));
    values.reduction.init(values.functor, slot);
    Working<Adapter> total{slot};
    host::walk(rows, points, Target{values.reduction, values.functor, total.get()});
    total.store();
    subtotals.push(1, grouping == Grouping::exact, values.bytes(), values);
  }

  /// A row is cut into groups with a point for each lane, whose sums stay in registers. What is
  /// left of a row goes to the next lanes that it fits, in a second set.
  COHORT_ALWAYS_INLINE static void leaf_in_lanes(const Operations& values, Walker& rows,
                                                 std::uint64_t points, const Share& share) {
    const Functor& functor = values.functor;
    const Adapter& reduction = values.reduction;
    const int first_lane = share.first_lane;
    const int last_lane = share.last_lane;
    const bool is_whole = last_lane - first_lane == lane_count;
    Lanes<Adapter> lanes(reduction, functor);
    Lanes<Adapter> sets[2] = {lanes, lanes};  // Of groups when only some lanes are ours; of rests.
    int next_lane = 0;
    for (rows.extend(points); rows.next();) {
      Index i = rows.begin;
      int left = static_cast<int>(rows.end - i);
      for (; is_whole && left >= lane_count; left -= lane_count, i += lane_count) {
        if constexpr (std::is_class_v<Value> && requires(Value sum) { sum += sum; }) {
          // Reading a whole struct stalls if one member, chosen at run time, has just been written.
          Lanes<Adapter> terms(reduction, functor);
          terms.template add_group<Accumulate<Adapter, Functor>>(reduction, functor, rows, i);
          lanes.join(reduction, functor, terms);
        } else {
          lanes.template add_group<Target>(reduction, functor, rows, i);
        }
      }
      for (int length = 0; left != 0; left -= length, i += length) {
        length = left < lane_count ? left : lane_count;
        const int start = next_lane + length <= lane_count ? next_lane : 0;
        if (length != lane_count) next_lane = start + length;
        Value* const sums = sets[length != lane_count].values + start;
        const int end = last_lane - start < length ? last_lane - start : length;
        for (int k = first_lane > start ? first_lane - start : 0; k < end; ++k) {
          rows.call(Target{reduction, functor, sums + k}, static_cast<Index>(i + k));
        }
      }
    }
    if (!is_whole) lanes = sets[0];
    lanes.join(reduction, functor, sets[1]);
    if (!is_whole) sets[0] = lanes;

    Subtotals& subtotals = *share.subtotals;
    for (int lane = first_lane; lane != last_lane; lane += is_whole ? lane_count : 1) {
      ::new (subtotals.at(subtotals.depth, sizeof(Value)))
          Value(is_whole ? lanes.total(reduction, functor) : sets[0].values[lane]);
      subtotals.push(is_whole ? lane_count : 1, false, sizeof(Value), values);
    }
  }

  static constexpr Code code = Operations::code(Pattern::reduce, work, grouping);
};

/// Scans in one pass over memory: a piece is small enough to be still in the cache when its carry
/// arrives. A leaf starts from the in-order join of the totals of the leaves before it.
template <class Walker, class Functor, class Adapter>
struct ScanDriver {
  using Value = typename Adapter::value_type;
  using Operations = Values<Functor, Adapter>;
  static constexpr bool is_exact = Adapter::grouping == Grouping::exact;

  COHORT_INLINE_KERNEL static void work(const Job& job, Share& share) {
    const auto& functor = functor_of<Functor>(job);
    const Operations values{functor, *static_cast<const Adapter*>(job.reduction)};
    while (share.next()) {
      if (share.is_alone && !is_exact) {
        scan_alone(values, share, share.last == job.points);
      } else {
        if (!share.is_alone) find_starts(values, share);
        finish_leaves(values, share, share.last == job.points);
      }
    }
  }

  /// Calls the kernel for the next leaf of the piece: not finally on `total`, and finally on
  /// `running`, whichever are not null.
  template <class Total, class Running>
  COHORT_ALWAYS_INLINE static void walk_leaf(const Operations& values, Walker& rows,
                                             std::uint64_t points, [[maybe_unused]] Total total,
                                             [[maybe_unused]] Running running) {
    host::walk(rows, points, [&](auto i) __attribute__((always_inline)) {
      if constexpr (!std::is_null_pointer_v<Total>) {
        values.reduction.apply_scan(values.functor, total, i, false);
      }
      if constexpr (!std::is_null_pointer_v<Running>) {
        values.reduction.apply_scan(values.functor, running, i, true);
      }
    });
  }

  static std::uint64_t leaf_points(const Share& share, std::uint64_t start) {
    return share.last - start < share.leaf ? share.last - start : share.leaf;
  }

  /// Leaves the value that each leaf starts from in its slot, and passes the carry on.
  COHORT_ALWAYS_INLINE static void find_starts(const Operations& values, Share& share) {
    const std::size_t step = values.reduction.count();
    auto* const carry = static_cast<Value*>(share.carry);
    // A leaf's total waits in the slot of the next.
    Value* slot = carry + step;
    Walker rows(share);
    for (auto start = share.first; start < share.last; start += share.leaf) {
      slot += step;
      values.reduction.init(values.functor, slot);
      Working<Adapter> total{slot};
      walk_leaf(values, rows, leaf_points(share, start), total.get(), nullptr);
      total.store();
    }
    share.await_carry();
    auto* const sum = static_cast<Value*>(share.next_carry);
    values.copy(sum, carry);
    values.destroy(carry);
    for (Value* leaf = carry + step; leaf != slot; leaf += step) {
      values.copy(leaf, sum);
      values(sum, leaf + step);
    }
    share.pass_carry();
  }

  /// The last running value of all is the scan's total, and takes the place of the last carry.
  COHORT_ALWAYS_INLINE static void finish_leaves(const Operations& values, const Share& share,
                                                 bool is_last_piece) {
    auto* slot = static_cast<Value*>(share.carry) + (share.is_alone ? 0 : values.reduction.count());
    Walker rows(share);
    for (auto start = share.first; start < share.last; start += share.leaf) {
      Working<Adapter> running{slot};
      walk_leaf(values, rows, leaf_points(share, start), nullptr, running.get());
      if (share.is_alone) return running.store();
      if (is_last_piece && start + share.leaf >= share.last) {
        values.destroy(static_cast<Value*>(share.next_carry));
        values.copy(static_cast<Value*>(share.next_carry), running.get());
      }
      values.destroy(slot);
      slot += values.reduction.count();
    }
  }

  /// Both passes in one loop. Their chains of additions overlap, so it costs as much as one.
  COHORT_ALWAYS_INLINE static void scan_alone(const Operations& values, const Share& share,
                                              bool is_last_piece) {
    Working<Adapter> carry{static_cast<Value*>(share.carry)};
    Value* const total_slot = carry.home + values.reduction.count();
    Value* const running_slot = total_slot + values.reduction.count();
    Walker rows(share);
    for (auto start = share.first, last = share.last; start < last; start += share.leaf) {
      values.reduction.init(values.functor, total_slot);
      Working<Adapter> total{total_slot};
      values.copy(running_slot, carry.get());
      Working<Adapter> running{running_slot};
      walk_leaf(values, rows, leaf_points(share, start), total.get(), running.get());
      values(carry.get(), total.get());
      if (is_last_piece && start + share.leaf >= last) {
        values.destroy(carry.get());
        values.copy(carry.get(), running.get());
      }
      values.destroy(running.get());
    }
    carry.store();
  }

  static constexpr Code code =
      Operations::code(Pattern::scan, work, is_exact ? Grouping::exact : Grouping::ordered);
};

}  // namespace cohort::detail::host
