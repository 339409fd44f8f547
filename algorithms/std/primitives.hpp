// The few operations on sequences from which every standard algorithm is made.
#pragma once

#include <cohort/algorithms/std/executor.hpp>
#include <cohort/algorithms/std/sequences.hpp>

#include <cstdint>
#include <type_traits>

namespace cohort::detail {

/// Evaluates sequence[0..n) for its effects.
template <class W, class Sequence>
COHORT_FUNCTION void visit_all(const W& where, Position n, const Sequence& sequence) {
  const auto run = detail::executor(where, "cohort::for_each");
  run.visit(n, sequence);
  run.finish();
}

/// Stores source[0..n) from `out` on, and returns the end of what it wrote.
template <class W, Iterator Out, class Source>
COHORT_FUNCTION Out store_all(const W& where, Position n, const Source& source, const Out& out) {
  detail::visit_all(where, detail::checked(where, out, n), detail::mapped(Assign{}, out, source));
  return out + n;
}

template <class T, class Sequence, class Op>
struct FoldBlock {
  using value_type = T;
  Sequence sequence;
  Op join;

  /// Independent lanes let the compiler use vector instructions without reordering anything itself.
  /// Integers it reorders unasked.
  COHORT_FUNCTION T operator()(Position i, Position end) const {
    constexpr Position lanes = FloatingPoint<T> && !COHORT_DEVICE_PASS ? 32 : 1;
    T total{};
    if (lanes > 1 && end - i >= lanes) {
      T lane[lanes];
      for (Position k = 0; k < lanes; ++k) lane[k] = static_cast<T>(sequence[i + k]);
      for (i += lanes; i + lanes <= end; i += lanes) {
        for (Position k = 0; k < lanes; ++k) lane[k] = combine(lane[k], sequence[i + k]);
      }
      for (Position half = lanes / 2; half > 0; half /= 2) {
        for (Position k = 0; k < half; ++k) lane[k] = combine(lane[k], lane[k + half]);
      }
      total = lane[0];
    } else {
      total = static_cast<T>(sequence[i++]);
    }
    for (; i < end; ++i) total = combine(total, sequence[i]);
    return total;
  }

  template <class U>
  COHORT_FUNCTION T combine(const T& a, const U& b) const {
    return static_cast<T>(join(a, static_cast<T>(b)));
  }
};

/// `start` joined with sequence[0..n), in any order.
template <class W, class Sequence, class T, class Op>
COHORT_FUNCTION T fold(const W& where, Position n, const Sequence& sequence, const T& start,
                       const Op& op) {
  if (n == 0) return start;
  const FoldBlock<T, Sequence, Op> body{sequence, op};
  return body.combine(start, detail::executor(where, "cohort::reduce").reduce(n, body));
}

template <class Compare>
struct Lesser {
  Compare less;
  /// `a` on a tie. Any number beats a NaN.
  template <class T>
  COHORT_FUNCTION T operator()(const T& a, const T& b) const {
    const T lesser = less(b, a) ? b : a;
    if constexpr (FloatingPoint<T>) return cohort::isnan(a) ? b : lesser;
    return lesser;
  }
};

/// A search tests this many elements with no exit between them, so with vector instructions.
inline constexpr Position stretch = 32;

template <class Test>
COHORT_FUNCTION bool any_in_stretch(Position first, const Test& test) {
  int hits = 0;
  for (Position k = 0; k < stretch; ++k) hits |= test(first + k) ? 1 : 0;
  return hits != 0;
}

template <class Flags>
struct FirstInBlock {
  using value_type = Position;
  static constexpr Position none = finite_max_v<Position>;
  Flags flags;
  Position offset;
  Lesser<Less> join{};

  COHORT_FUNCTION Position operator()(Position begin, Position end) const {
    for (Position i = offset + begin, last = offset + end; i < last;) {
      while (i + stretch <= last && !may_hit(i)) i += stretch;
      for (const Position stop = cohort::min(i + stretch, last); i < stop; ++i) {
        if (flags[i]) return i;
      }
    }
    return none;
  }

  /// False only if the stretch from `first` has no flag set. Flags that take a loop to compute have
  /// a quicker way to tell.
  COHORT_FUNCTION bool may_hit(Position first) const {
    if constexpr (requires { flags.may_hit(first); }) {
      return flags.may_hit(first);
    } else {
      return detail::any_in_stretch(first, [&](Position i) { return flags[i]; });
    }
  }
};

/// The first i in [from, to) with flags[i], or `to`. Growing windows keep an early hit cheap.
template <class W, class Flags>
COHORT_FUNCTION Position first_true(const W& where, Position from, Position to,
                                    const Flags& flags) {
  const auto run = detail::executor(where, "cohort::find");
  Position window = run.on_host || run.is_team ? 1 << 12 : 1 << 22;
  for (; from < to; from += window, window *= 4) {
    const Position found =
        run.reduce(cohort::min(window, to - from), FirstInBlock<Flags>{flags, from});
    if (found < to) return found;
  }
  return to;
}

template <class T>
struct Candidate {
  T value;
  Position block;
};

template <class T, class Sequence, class Compare>
struct LeastInBlock {
  using value_type = Candidate<T>;
  struct Join {
    Compare less;
    COHORT_FUNCTION value_type operator()(const value_type& a, const value_type& b) const {
      if constexpr (FloatingPoint<T>) {
        if (cohort::isnan(a.value) != cohort::isnan(b.value)) return cohort::isnan(a.value) ? b : a;
      }
      if (less(a.value, b.value)) return a;
      return less(b.value, a.value) || b.block < a.block ? b : a;
    }
  };
  FoldBlock<T, Sequence, Lesser<Compare>> least;
  Join join;

  COHORT_FUNCTION value_type operator()(Position begin, Position end) const {
    return {least(begin, end), begin};
  }
};

template <class T, class Compare>
struct NotAbove {
  T bound;
  Compare less;
  COHORT_FUNCTION bool operator()(const T& value) const {
    if constexpr (FloatingPoint<T>) {
      if (cohort::isnan(value)) return cohort::isnan(bound);
    }
    return !less(bound, value);
  }
};

/// The first position of a least element, or 0. Carrying positions would keep the loop from
/// vectorising, so it finds the least value and then searches the one block that holds it.
template <class W, class Sequence, class Compare>
COHORT_FUNCTION Position first_least(const W& where, Position n, const Sequence& sequence,
                                     const Compare& less) {
  using T = ElementOf<Sequence>;
  if (n == 0) return 0;
  const auto run = detail::executor(where, "cohort::min_element");
  const Candidate<T> best =
      run.reduce(n, LeastInBlock<T, Sequence, Compare>{{sequence, {less}}, {less}});
  const Position last = cohort::min(n, best.block + run.grain(n)) - 1;
  return detail::first_true(run, best.block, last,
                            detail::mapped(NotAbove<T, Compare>{best.value, less}, sequence));
}

/// A scan step over `width` elements, whose flags become a bit mask so that no branch depends on
/// them.
template <Position width, class Flags, class Source, class Out>
struct SelectStep {
  using value_type = Position;
  Flags flags;
  Source source;
  Out out;
  Position size;
  Position room;

  COHORT_FUNCTION std::uint64_t load(Position word) const {
    const Position count = cohort::min(Position{width}, size - word * width);
    std::uint64_t mask = 0;
    for (Position k = 0; k < count; ++k) {
      mask |= static_cast<std::uint64_t>(flags[word * width + k] ? 1 : 0) << k;
    }
    return mask;
  }
  COHORT_FUNCTION Position weigh(std::uint64_t mask) const { return cohort::popcount(mask); }
  COHORT_FUNCTION void finish(Position word, std::uint64_t mask, Position before,
                              Position after) const {
    if (after > room) return;
    for (; mask != 0; mask &= mask - 1)
      out[before++] = source[word * width + cohort::countr_zero(mask)];
  }
};

/// Stores, in order, each source[i] whose flag is set. Returns the end of what it wrote.
template <class W, class Flags, class Source, Iterator Out>
COHORT_FUNCTION Out store_selected(const W& where, Position n, const Flags& flags,
                                   const Source& source, const Out& out) {
  constexpr Position width = ExecutorOf<W>::on_host ? 64 : 1;
  detail::checked(where, out, 0);
  const SelectStep<width, Flags, Source, Out> step{flags, source, out, n, out.room()};
  const Position count =
      detail::executor(where, "cohort::copy_if").scan((n + width - 1) / width, step, Plus{});
  return out + detail::checked(where, out, count);
}

/// The flags that select everything.
using Everything = Constant<bool>;

template <class Space, class Flags, class Source, class Out>
Position compact_through_buffer(const SpaceExecutor<Space>& run, Position n, const Flags& flags,
                                const Source& source, const Out& out) {
  const auto buffer = run.template buffer<ElementOf<Out>>(n);
  const auto kept = cohort::begin(buffer);
  if constexpr (std::is_same_v<Flags, Everything>) {
    detail::store_all(run, n, source, kept);
  } else {
    n = detail::store_selected(run, n, flags, source, kept) - kept;
  }
  detail::visit_all(run, n, detail::mapped(Assign{}, out, detail::mapped(Move{}, kept)));
  return n;
}

/// store_selected for a source that reads what it overwrites, as a forward loop safely could.
/// Returns the count.
COHORT_MAY_CALL_HOST
template <class W, class Flags, class Source, class Out>
COHORT_FUNCTION Position compact(const W& where, Position n, const Flags& flags,
                                 const Source& source, const Out& out) {
  const auto run = detail::executor(where, "cohort::remove");
  if constexpr (ExecutorOf<W>::is_team) {
    return run.template alone<Position>([&] {
      Position count = 0;
      for (Position i = 0; i < n; ++i) {
        if (!flags[i]) continue;
        ElementOf<Out> value = source[i];
        out[count++] = Move{}(value);
      }
      return count;
    });
  } else {
    return detail::compact_through_buffer(run, n, flags, source, out);
  }
}

}  // namespace cohort::detail
