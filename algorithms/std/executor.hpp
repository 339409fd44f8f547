// Who runs an algorithm: an execution space or a team. Both offer the same three loops.
//
//   visit(n, sequence)           evaluates every element
//   reduce(n, body)              joins body(begin, end) over blocks that cover n > 0 elements
//   scan(n, step, op)            totals step.weigh(item) for item = step.load(i), and calls
//                                step.finish(i, item, total before, total after) once for each i
//
// An operation need not have an identity, so partial results are Maybe values.
#pragma once

#include <cohort/algorithms/std/iterator.hpp>
#include <cohort/algorithms/std/sequences.hpp>
#include <cohort/cohort.hpp>

#include <string_view>
#include <type_traits>

namespace cohort::detail {

template <class T>
struct Maybe {
  T value{};
  bool present = false;

  template <class Op>
  COHORT_FUNCTION void append(const T& next, const Op& op) {
    value = present ? static_cast<T>(op(value, next)) : next;
    present = true;
  }
};

template <class Sequence>
struct VisitKernel {
  Sequence sequence;
  COHORT_FUNCTION void operator()(Position i) const { (void)sequence[i]; }
};

template <class T, class Op>
struct MaybeJoin {
  using value_type = Maybe<T>;
  Op op;

  COHORT_FUNCTION void init(value_type& total) const { total = {}; }
  COHORT_FUNCTION void join(value_type& total, const value_type& next) const {
    if (next.present) total.append(next.value, op);
  }
};

template <class Body>
struct ReduceKernel : MaybeJoin<typename Body::value_type, decltype(Body::join)> {
  Body body;
  Position size;
  Position grain;

  COHORT_FUNCTION Position blocks() const { return (size + grain - 1) / grain; }
  COHORT_FUNCTION void operator()(Position block, Maybe<typename Body::value_type>& total) const {
    total.append(body(block * grain, cohort::min(size, (block + 1) * grain)), body.join);
  }
};

template <class Step, class Op>
struct ScanKernel : MaybeJoin<typename Step::value_type, Op> {
  Step step;

  COHORT_FUNCTION void operator()(Position i, Maybe<typename Step::value_type>& total,
                                  bool final) const {
    const auto before = total.value;
    const auto item = step.load(i);
    total.append(step.weigh(item), this->op);
    if (final) step.finish(i, item, before, total.value);
  }
};

/// Sums of numbers start from zero, which spares them the test for a missing value.
template <class Step>
struct SumScanKernel {
  using value_type = typename Step::value_type;
  Step step;

  COHORT_FUNCTION void operator()(Position i, value_type& total, bool final) const {
    const value_type before = total;
    const auto item = step.load(i);
    total += step.weigh(item);
    if (final) step.finish(i, item, before, total);
  }
};

/// A floating-point addition takes several cycles, so a host's first pass adds eight terms as a
/// tree.
template <class Step>
struct GroupedSumScanKernel {
  using value_type = typename Step::value_type;
  static constexpr Position group = 8;
  SumScanKernel<Step> one;
  Position size;

  COHORT_FUNCTION void operator()(Position index, value_type& total, bool final) const {
    const Position first = index * group;
    const auto term = [&](Position k) { return one.step.weigh(one.step.load(first + k)); };
    if (first + group > size) {
      for (Position i = first; i < size; ++i) one(i, total, final);
    } else if (final) {
      for (Position k = 0; k < group; ++k) one(first + k, total, true);
    } else {
      total +=
          ((term(0) + term(4)) + (term(2) + term(6))) + ((term(1) + term(5)) + (term(3) + term(7)));
    }
  }
};

template <class Step, class Op>
concept PlainSum = std::is_arithmetic_v<typename Step::value_type> && std::is_same_v<Op, Plus>;

/// Runs loops on an execution space instance. They are complete after finish(). Algorithms are
/// host-device functions for the sake of teams, but given a space they only ever run on the host.
template <class Space>
struct SpaceExecutor {
  using Range = RangePolicy<Space, IndexType<Position>>;
  static constexpr bool is_team = false;
  static constexpr bool on_host = Space::runs_on_host;
  template <class Memory>
  static constexpr bool reaches = SpaceAccessibility<Space, Memory>::accessible;

  const Space& space;
  const char* label;

  /// The block length of reduce(). It depends on `n` alone, so results do not vary with the
  /// threads.
  COHORT_FUNCTION static Position grain(Position n) {
    // A short range has at least eight blocks, in case its elements are costly.
    const auto eighth =
        static_cast<Position>(cohort::bit_floor(static_cast<std::size_t>(n / 8) | 1));
    return on_host
               ? cohort::clamp<Position>(n / 4096 * 32, cohort::min<Position>(eighth, 128), 4096)
               : 1;
  }

  template <class Kernel>
  void launch(Position n, const Kernel& kernel) const {
    const OwnLaunches own;
    cohort::parallel_for(label, Range(space, 0, n), kernel);
  }

  COHORT_MAY_CALL_HOST
  template <class Sequence>
  COHORT_FUNCTION void visit(Position n, const Sequence& sequence) const {
    launch(n, VisitKernel<Sequence>{sequence});
  }

  COHORT_MAY_CALL_HOST
  template <class Body>
  COHORT_FUNCTION typename Body::value_type reduce(Position n, const Body& body) const {
    const ReduceKernel<Body> kernel{{body.join}, body, n, grain(n)};
    Maybe<typename Body::value_type> total;
    cohort::parallel_reduce(label, Range(space, 0, kernel.blocks()), kernel, total);
    return total.value;
  }

  COHORT_MAY_CALL_HOST
  template <class Step, class Op>
  COHORT_FUNCTION typename Step::value_type scan(Position n, const Step& step, const Op& op) const {
    Maybe<typename Step::value_type> total;
    if constexpr (PlainSum<Step, Op> && on_host &&
                  std::is_floating_point_v<typename Step::value_type>) {
      const GroupedSumScanKernel<Step> kernel{{step}, n};
      cohort::parallel_scan(label, Range(space, 0, (n + kernel.group - 1) / kernel.group), kernel,
                            total.value);
    } else if constexpr (PlainSum<Step, Op>) {
      cohort::parallel_scan(label, Range(space, 0, n), SumScanKernel<Step>{step}, total.value);
    } else {
      cohort::parallel_scan(label, Range(space, 0, n), ScanKernel<Step, Op>{{op}, step}, total);
    }
    return total.value;
  }

  COHORT_MAY_CALL_HOST
  COHORT_FUNCTION void finish() const { space.fence(label); }

  /// Temporary storage, which only a space can allocate.
  template <class T>
  View<T*, typename Space::memory_space> buffer(Position n) const {
    using Buffer = View<T*, typename Space::memory_space>;
    if constexpr (std::is_trivially_copyable_v<T>) {
      Buffer raw(view_alloc(space, WithoutInitializing, label), n);
      detail::expect_writes<typename Space::memory_space>(raw.data(), raw.size() * sizeof(T));
      return raw;
    } else {
      return Buffer(view_alloc(space, label), n);
    }
  }
};

/// Runs loops on the threads of a team. Each ends in a barrier.
template <class Team>
struct TeamExecutor {
  static constexpr bool is_team = true;
  static constexpr bool on_host = Team::execution_space::runs_on_host;
  template <class Memory>
  static constexpr bool reaches = true;

  const Team& team;

  COHORT_FUNCTION Position grain(Position n) const {
    return on_host ? (n + team.team_size() - 1) / team.team_size() : 1;
  }

  template <class Sequence>
  COHORT_FUNCTION void visit(Position n, const Sequence& sequence) const {
    cohort::parallel_for(TeamVectorRange(team, n), VisitKernel<Sequence>{sequence});
    team.team_barrier();
  }

  template <class Body>
  COHORT_FUNCTION typename Body::value_type reduce(Position n, const Body& body) const {
    const ReduceKernel<Body> kernel{{body.join}, body, n, grain(n)};
    Maybe<typename Body::value_type> total;
    cohort::parallel_reduce(TeamVectorRange(team, kernel.blocks()), kernel, total);
    team.team_barrier();
    return total.value;
  }

  template <class Step, class Op>
  COHORT_FUNCTION typename Step::value_type scan(Position n, const Step& step, const Op& op) const {
    Maybe<typename Step::value_type> total;
    if constexpr (PlainSum<Step, Op>) {
      cohort::parallel_scan(TeamVectorRange(team, n), SumScanKernel<Step>{step}, total.value);
    } else {
      cohort::parallel_scan(TeamVectorRange(team, n), ScanKernel<Step, Op>{{op}, step}, total);
    }
    team.team_barrier();
    return total.value;
  }

  /// Runs `task` on one thread and gives its result to all.
  template <class T, class Task>
  COHORT_FUNCTION T alone(const Task& task) const {
    T result{};
    cohort::single(PerTeam(team), [&](T& shared) { shared = task(); }, result);
    team.team_barrier();
    return result;
  }

  COHORT_FUNCTION void finish() const {}
};

template <class T>
concept Executor = requires { T::is_team; };

/// The first argument of an algorithm.
template <class T>
concept Where = ExecutionSpace<T> || TeamHandle<T> || Executor<T>;

/// An executor keeps the label it has, so the outermost algorithm names the kernels.
template <Where W>
COHORT_FUNCTION auto executor(const W& where, const char* label = "cohort::algorithm") {
  if constexpr (Executor<W>) {
    return where;
  } else if constexpr (TeamHandle<W>) {
    return TeamExecutor<W>{where};
  } else {
    return SpaceExecutor<W>{where, label};
  }
}

template <class W>
using ExecutorOf = decltype(detail::executor(std::declval<const W&>()));

/// Checks that `n` elements from `first` exist and can be reached, and returns `n`.
template <class W, Iterator It>
COHORT_FUNCTION Position checked(const W& /*where*/, const It& first, Position n) {
  static_assert(ExecutorOf<W>::template reaches<typename It::memory_space>,
                "this execution space cannot reach the View's memory");
  if (n < 0 || !first.in_view() || n > first.room()) {
    fail_anywhere(
        "an algorithm's range does not fit its View: pass first before last, and a destination or "
        "second input that is long enough");
  }
  return n;
}

template <class W, Iterator It>
COHORT_FUNCTION Position length(const W& where, const It& first, const It& last) {
  return detail::checked(where, first, last - first);
}

}  // namespace cohort::detail
