// The loops of a parallel_reduce. They give the total of each leaf, a run of points that
// schedule/plan.cpp sizes without regard to the threads. The scheduler joins the leaves.
#pragma once

#include <cohort/core/patterns/lanes.hpp>
#include <cohort/exec_spaces/host/kernel/values.hpp>
#include <cohort/exec_spaces/host/kernel/versions.hpp>

#include <cstddef>
#include <cstdint>
#include <new>
#include <type_traits>
#include <utility>

namespace cohort::detail::host {

/// Like Accumulate, but the kernel adds its term to a fresh value, which is then joined. So the
/// join breaks every tie, and the result cannot depend on where a thread's points begin.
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
    reduction.join(functor, value, &term);
  }
};

/// Like Accumulate, but the value is stored whether or not the kernel changes it. A store under
/// a condition would keep the loop from vectorising.
template <class Adapter, class Functor>
struct AccumulateInCopy {
  const Adapter& reduction;
  const Functor& functor;
  typename Adapter::value_type* value;

  template <class... Indices>
  COHORT_ALWAYS_INLINE void operator()(Indices&&... indices) const {
    typename Adapter::value_type copy = *value;
    reduction.apply(functor, &copy, indices...);
    *value = copy;
  }
};

/// Whether `Value` takes one initializer for each of its words, which shows that it holds no array.
template <class Value, std::size_t... Word>
constexpr bool has_named_words(std::index_sequence<Word...> /*words*/) {
  return requires { Value{{Each<Word, bool>()}...}; };
}

/// A sum with a member that the kernel may choose at run time, such as a histogram's. To read all
/// of it after one member has been written would stall the processor, so it is updated in place.
template <class Value>
concept Tally = std::is_class_v<Value> && requires(Value sum) { sum += sum; } &&
                !requires(Value sum) { sum.imag(); } &&
                !has_named_words<Value>(std::make_index_sequence<sizeof(Value) / alignof(Value)>());

template <class Walker, class Functor, class Adapter, bool MayUseLanes>
struct ReduceDriver {
  using Value = typename Adapter::value_type;
  using Operations = Values<Functor, Adapter>;
  using Index = typename Walker::index_type;

  static constexpr bool has_loop_for_points = is_brief<Functor> && !is_league<Walker>;
  static constexpr Grouping grouping =
      Adapter::grouping == Grouping::lanes && !MayUseLanes ? Grouping::ordered : Adapter::grouping;

  COHORT_KERNEL_LOOP static void work(const void* COHORT_RESTRICT shared, const Job& job,
                                      Share& share) {
    const auto& functor = functor_at<Functor>(shared);
    const Operations values{functor, *static_cast<const Adapter*>(job.reduction)};
    while (share.next()) {
      Walker rows(share);
      const std::uint64_t count = share.last - share.first;
      if constexpr (grouping == Grouping::exact) {
        add_exactly(values, rows, count, values.at(share.slots, 0));
      } else if constexpr (grouping == Grouping::lanes) {
        leaves_in_lanes(values, rows, count, share.leaf, values.at(share.slots, 0));
      } else if (has_loop_for_points && share.leaf == 1) {
        single_points(values, rows, count, values.at(share.slots, 0));
      } else {
        leaves_in_order(values, rows, count, share.leaf, values.at(share.slots, 0));
      }
    }
  }

  COHORT_ALWAYS_INLINE static void add_exactly(const Operations& values, Walker& rows,
                                               std::uint64_t count, Value* slot) {
    using Target =
        std::conditional_t<Adapter::is_array || is_bulky<Value>, Accumulate<Adapter, Functor>,
                           AccumulateAfresh<Adapter, Functor>>;
    Working<Operations> total;
    total.load(slot);
    host::walk(rows, count, Target{values.reduction, values.functor, total.get()});
    total.store();
  }

  COHORT_ALWAYS_INLINE static void leaves_in_order(const Operations& values, Walker& rows,
                                                   std::uint64_t count, std::uint64_t leaf,
                                                   Value* slot) {
    for (std::uint64_t done = 0; done < count; done += leaf, slot = values.at(slot, 1)) {
      Working<Operations> total;
      total.init(values, slot);
      host::walk(rows, count - done < leaf ? count - done : leaf,
                 Accumulate<Adapter, Functor>{values.reduction, values.functor, total.get()});
      total.store();
    }
  }

  /// The same for leaves of one point, without a loop to set up for each. That only shows beside
  /// a short kernel, so a long one is not compiled again for it.
  COHORT_ALWAYS_INLINE static void single_points(const Operations& values, Walker& rows,
                                                 std::uint64_t count, Value* slot) {
    if constexpr (has_loop_for_points) {
      for (rows.extend(count); rows.next();) {
        for (Index i = rows.begin; i != rows.end; ++i, slot = values.at(slot, 1)) {
          write_term(values, slot, rows, i);
        }
      }
    }
  }

  /// A leaf gives a value for each pair of lanes, which fold() joins with the rest. Its rows are
  /// cut into groups with a point for each lane, and the terms that are left of a row wait in the
  /// leaf's slots. Leaves of one point need only that second loop, and all run through it at once.
  COHORT_ALWAYS_INLINE static void leaves_in_lanes(const Operations& values, Walker& rows,
                                                   std::uint64_t count, std::uint64_t leaf,
                                                   Value* slots) {
    const bool has_groups = leaf != 1;
    if (!has_groups) leaf = count;
    for (std::uint64_t done = 0; done < count; done += leaf, slots += lane_count / 2) {
      Lanes<Adapter> lanes(values.reduction, values.functor);
      int waiting = 0;
      for (rows.extend(count - done < leaf ? count - done : leaf); rows.next();) {
        Index i = rows.begin;
        int left = static_cast<int>(rows.end - i);
        if (has_groups) {
          for (; left >= lane_count; left -= lane_count, i += lane_count)
            add_group(values, lanes, rows, i);
          if (left == 0) continue;
          if (waiting + left > lane_count) {
            lanes.join(values.reduction, values.functor, slots);
            waiting = 0;
          }
          if (waiting == 0) ::new (slots) Lanes<Adapter>(values.reduction, values.functor);
        }
        Value* const terms = slots + waiting;
        for (int k = 0; k < left; ++k)
          write_term(values, terms + k, rows, static_cast<Index>(i + k));
        waiting += left;
      }
      if (!has_groups) return;
      if (waiting != 0) lanes.join(values.reduction, values.functor, slots);
      lanes.halve(values.reduction, values.functor);
      for (int lane = 0; lane != lane_count / 2; ++lane)
        values.copy(slots + lane, lanes.values + lane);
    }
  }

  COHORT_ALWAYS_INLINE static void add_group(const Operations& values, Lanes<Adapter>& lanes,
                                             const Walker& rows, Index first) {
    const auto& [functor, reduction] = values;
    if constexpr (Tally<Value>) {
      lanes.template add_group<Accumulate<Adapter, Functor>>(reduction, functor, rows, first);
    } else if constexpr (std::is_class_v<Value> && requires(Value sum) { sum += sum; }) {
      // The terms go into lanes of their own first. The running sums can then stay in vector
      // registers, and only the terms are rearranged from the struct's layout.
      Lanes<Adapter> terms(reduction, functor);
      terms.template add_group<Accumulate<Adapter, Functor>>(reduction, functor, rows, first);
      lanes.join(reduction, functor, terms.values);
    } else if constexpr (std::is_floating_point_v<Value> && !Adapter::tests_for_nan) {
      // A lane then waits only for an addition, which is quicker than a fused multiply-add.
      lanes.template add_group<AccumulateAfresh<Adapter, Functor>>(reduction, functor, rows, first);
    } else {
      lanes.template add_group<AccumulateInCopy<Adapter, Functor>>(reduction, functor, rows, first);
    }
  }

  COHORT_ALWAYS_INLINE static void write_term(const Operations& values, Value* raw,
                                              const Walker& rows, Index i) {
    const auto write = [&](Value* term) __attribute__((always_inline)) {
      values.init(term);
      rows.call(Accumulate<Adapter, Functor>{values.reduction, values.functor, term}, i);
    };
    if constexpr (Tally<Value> || !Operations::are_light) {
      write(raw);
    } else {
      Value local;
      write(&local);
      values.copy(raw, &local);
    }
  }

  /// Code::fold. Neighbours are joined in pairs, those in pairs, and so on. An odd value at the end
  /// moves up as it is.
  static void fold(const Job& job, void* raw, void* slots, std::size_t count, void* spare) {
    const Operations values = Operations::of(job);
    if constexpr (Operations::are_light && sizeof(Value) <= 64) {
      for (; count >= subtree_size; count = (count + subtree_size - 1) / subtree_size) {
        fold_subtrees(values, values.at(spare, 0), values.at(slots, 0), count);
        spare = std::exchange(slots, spare);
      }
    }
    fold_in_place(values, slots, count);
    values.copy(values.at(raw, 0), values.at(slots, 0));
    values.destroy(values.at(slots, 0));
  }

  /// Leaves the total in the first slot.
  COHORT_ALWAYS_INLINE static void fold_in_place(const Operations& values, void* slots,
                                                 std::size_t count) {
    for (std::size_t step = 1; step < count; step *= 2) {
      for (std::size_t k = 0; k + step < count; k += 2 * step) {
        values.consume(values.at(slots, k), values.at(slots, k + step));
      }
    }
  }

  /// How many values a pass joins in registers. Pairs of small ones are joined a vector at a time.
  static constexpr std::size_t subtree_size = sizeof(Value) <= 16 ? 2 : 8;

  /// Gives `to` the total of each subtree, and that of the rest.
  COHORT_ALWAYS_INLINE static void fold_subtrees(const Operations& values,
                                                 Value* COHORT_RESTRICT to,
                                                 Value* COHORT_RESTRICT from, std::size_t count) {
    const std::size_t whole = count / subtree_size;
    for (std::size_t k = 0; k != whole; ++k) {
      Value total = from[k * subtree_size];
      join_subtree<subtree_size>(values, &total, from + k * subtree_size);
      values.copy(to + k, &total);
    }
    if (count % subtree_size == 0) return;
    fold_in_place(values, from + whole * subtree_size, count % subtree_size);
    values.copy(to + whole, from + whole * subtree_size);
  }

  /// `total` starts as a copy of the first of the `Count` values.
  template <std::size_t Count>
  COHORT_ALWAYS_INLINE static void join_subtree(const Operations& values, Value* total,
                                                const Value* first) {
    if constexpr (Count == 2) {
      values.reduction.join(values.functor, total, first + 1);
    } else {
      Value later = first[Count / 2];
      join_subtree<Count / 2>(values, total, first);
      join_subtree<Count / 2>(values, &later, first + Count / 2);
      values.reduction.join(values.functor, total, &later);
    }
  }

  static constexpr PlainUse plain_use() {
    if (is_league<Walker>) return PlainUse::only_traps;
    // The engine does without lanes only for a box of short rows.
    if (grouping != Adapter::grouping) return PlainUse::always;
    if (grouping == Grouping::lanes) return PlainUse::few_points;
    if (Walker::has_short_loop) return PlainUse::short_rows;
    return grouping == Grouping::ordered ? PlainUse::only_traps : PlainUse::few_points;
  }

  static constexpr Code code = [] {
    Code result = Operations::code(Pattern::reduce, versions_of<work, plain_use()>, grouping);
    if constexpr (grouping != Grouping::exact) result.fold = fold;
    return result;
  }();
};

}  // namespace cohort::detail::host
