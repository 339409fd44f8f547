// vectorized<T>(policy): kernels over packs.
//
// The launch becomes an ordinary one, over the same kind of policy, whose contiguous axis counts
// steps of one pack. An axis of points [begin, begin + n) becomes [begin, begin + ceil(n / width)),
// and step s covers the points from begin + (s - begin) * width on. So a point's place in its pack
// never depends on the threads, and no engine has a loop of its own for packs.
#pragma once

#include <cohort/core/patterns/device_calls.hpp>
#include <cohort/core/patterns/engine.hpp>
#include <cohort/core/policy/nested_ranges.hpp>
#include <cohort/core/simd/index.hpp>
#include <cohort/core/simd/reductions.hpp>

#include <cstddef>
#include <cstdint>
#include <new>
#include <type_traits>
#include <utility>

// g++ would fuse multiplies and adds differently in a kernel's copy for full packs and in its copy
// for the end of a row. So their loop is a function of its own, in which it fuses none. A driver's
// two versions share that function. clang never fuses across the operators of packs.
#if defined(__OPTIMIZE__) && !defined(__clang__) && !defined(__CUDACC__)
#define COHORT_UNFUSED_LOOP \
  COHORT_OPTIMIZE("fp-contract=off") COHORT_INLINE_KERNEL __attribute__((noinline))
#else
#define COHORT_UNFUSED_LOOP COHORT_FORCEINLINE_FUNCTION
#endif

namespace cohort {
namespace detail::packs {

/// What policies and nested ranges spell differently.
template <class Range>
struct RangeTraits {
  using Space = typename Range::execution_space;
  using Tag = typename Range::work_tag;
  static constexpr bool left_is_fastest = Range::impl_left_is_fastest;
};
template <Nested Range>
struct RangeTraits<Range> {
  using Space = typename Range::handle_type::execution_space;
  using Tag = void;
  static constexpr bool left_is_fastest = Range::left_is_fastest;
};

template <class Range>
inline constexpr std::size_t contiguous_axis =
    RangeTraits<Range>::left_is_fastest ? 0 : Range::rank - 1;

/// Lends a kernel a copy of a reduction's pack, and takes back the lanes that are not idle.
template <class Pack, class Index>
class ActiveLanes {
 public:
  COHORT_FORCEINLINE_FUNCTION ActiveLanes(Pack& total, const Index& index)
      : total_(total),
        index_(index),
        copy_(cohort::condition(index.mask(), total, total[index.count() - 1])) {}
  ActiveLanes(const ActiveLanes&) = delete;
  ActiveLanes& operator=(const ActiveLanes&) = delete;
  COHORT_FORCEINLINE_FUNCTION ~ActiveLanes() {
    total_ = cohort::condition(index_.mask(), copy_, total_);
  }

  COHORT_FORCEINLINE_FUNCTION Pack& lend() { return copy_; }

 private:
  Pack& total_;
  const Index& index_;
  Pack copy_;
};

template <class Tag>
using TagList = std::conditional_t<std::is_void_v<Tag>, TypeList<>, TypeList<Tag>>;

/// The user's kernel, as one that takes a step. `Held` is its type or a reference to it, and
/// `Values` are the references that a reduction passes.
template <class Range, class Index, class Held, class Values,
          class Tags = TagList<typename RangeTraits<Range>::Tag>,
          class Ranks = std::make_index_sequence<Range::rank>>
struct StepKernel;

template <class Range, class Index, class Held, class... Values, class... Tags, std::size_t... R>
struct StepKernel<Range, Index, Held, TypeList<Values...>, TypeList<Tags...>,
                  std::index_sequence<R...>> {
  /// For an engine that orders kernels by their points: along the contiguous axis, which begins at
  /// the first point, each index stands for this many.
  static constexpr int impl_points_per_step = Index::abi_type::lanes;

  using Functor = std::remove_cvref_t<Held>;
  template <class Counter>
  using Call = Signature<Functor, typename RangeTraits<Range>::Tag, TypeList<Values...>,
                         std::conditional_t<R == contiguous_axis<Range>, Index, Counter>...>;
  /// The kernel's own type for its other indices, so that the front end checks that they fit.
  using Counter = std::conditional_t<!Call<std::int64_t>::fits() && Call<std::int32_t>::fits(),
                                     std::int32_t, std::int64_t>;

  Held functor;
  /// The points along the contiguous axis.
  Axis row;

  COHORT_FORCEINLINE_FUNCTION void operator()(Tags... tag, Each<R, Counter>... point,
                                              Values... values) const {
    take_steps(*this, 1, tag..., point..., values...);
  }
  COHORT_FORCEINLINE_FUNCTION void operator()(Tags... tag, RunLength run, Each<R, Counter>... point,
                                              Values... values) const {
    take_steps(*this, run.length, tag..., point..., values...);
  }

 private:
  /// Takes `count` steps from `point` on. The user's kernel is compiled for full packs, and once
  /// more for the end of a row.
  COHORT_UNFUSED_LOOP static void take_steps(const StepKernel& COHORT_RESTRICT kernel,
                                             std::int64_t count, Tags... tag,
                                             Each<R, Counter>... point,
                                             Values COHORT_RESTRICT... values) {
    constexpr int width = impl_points_per_step;
    const Axis row = kernel.row;
    const std::int64_t step = ((R == contiguous_axis<Range> ? point - row.begin : 0) + ...);
    const std::int64_t full_steps = row.extent / width;
    const bool reaches_end = width > 1 && step + count > full_steps;
    const std::int64_t stop = row.begin + (reaches_end ? full_steps : step + count) * width;
    for (std::int64_t first = row.begin + step * width; first != stop; first += width) {
      kernel.call(Index(first), tag..., point..., values...);
    }
    if constexpr (width > 1) {
      if (reaches_end) {
        const Index end(stop, static_cast<int>(row.extent % width));
        kernel.call(end, tag..., point...,
                    ActiveLanes<std::remove_reference_t<Values>, Index>(values, end).lend()...);
      }
    }
  }

  template <std::size_t r>
  COHORT_FORCEINLINE_FUNCTION static auto argument([[maybe_unused]] const Index& index,
                                                   [[maybe_unused]] Counter other) {
    if constexpr (r == contiguous_axis<Range>) {
      return index;
    } else {
      return other;
    }
  }

  COHORT_MAY_CALL_HOST
  COHORT_INLINE_KERNEL COHORT_FORCEINLINE_FUNCTION void call(const Index& index, Tags... tag,
                                                             Each<R, Counter>... point,
                                                             Values... values) const {
    detail::called_on<typename RangeTraits<Range>::Space>(functor)(
        tag..., argument<R>(index, point)..., values...);
  }
};

/// What a reduction's init(), join() and final() may be members of.
template <class Kernel>
COHORT_FORCEINLINE_FUNCTION const auto& own_functor(const Kernel& kernel) {
  if constexpr (requires { Kernel::impl_points_per_step; }) {
    return kernel.functor;
  } else {
    return kernel;
  }
}

/// The reduction `Scalar` (core/patterns/reduction.hpp) with a value in each lane. The lanes stay
/// apart until finish().
template <class Scalar, class Tag, class Abi>
struct LanewiseReduction : Scalar {
  using Number = typename Scalar::value_type;
  static_assert(LaneType<Number> && !Scalar::is_array,
                "The results of a reduction over packs are floats, doubles, integers of 32 or 64 "
                "bits, or packs of them");

  using value_type = basic_simd<Number, Abi>;
  using arguments = TypeList<value_type&>;
  static constexpr Grouping grouping = Grouping::ordered;

  template <class Kernel>
  COHORT_FORCEINLINE_FUNCTION void init(const Kernel& kernel, value_type* value) const {
    Number identity;
    Scalar::init(packs::own_functor(kernel), &identity);
    ::new (value) value_type(identity);
  }
  template <class Kernel>
  COHORT_FORCEINLINE_FUNCTION void start_term(const Kernel& kernel, value_type* term,
                                              const value_type* /*current*/) const {
    init(kernel, term);
  }
  template <class Kernel>
  COHORT_FORCEINLINE_FUNCTION void join(const Kernel& kernel, value_type* into,
                                        const value_type* from) const {
    into->impl_storage =
        packs::lane_by_lane(Join<Kernel>{*this, kernel}, into->impl_storage, from->impl_storage);
  }
  template <class Kernel, class... Indices>
  COHORT_FORCEINLINE_FUNCTION void apply(const Kernel& kernel, value_type* value,
                                         Indices&&... indices) const {
    detail::invoke<Tag>(kernel, indices..., *value);
  }
  template <class Kernel>
  COHORT_FORCEINLINE_FUNCTION void finish(const Kernel& kernel, value_type* value) const {
    Number total = cohort::reduce(*value, Join<Kernel>{*this, kernel});
    Scalar::finish(packs::own_functor(kernel), &total);
    *value = total;
  }
  template <class Visit>
  COHORT_FORCEINLINE_FUNCTION void each_result(const value_type* value, const Visit& visit) const {
    Scalar::each_result(reinterpret_cast<const Number*>(value), visit);
  }

 private:
  template <class Kernel>
  struct Join {
    const Scalar& scalar;
    const Kernel& kernel;

    COHORT_FORCEINLINE_FUNCTION Number operator()(Number into, Number from) const {
      scalar.join(packs::own_functor(kernel), &into, &from);
      return into;
    }
  };
};

/// A result that is a pack already keeps its lanes.
template <class Abi, class Tag, class Source, class Value, class Memory>
COHORT_FORCEINLINE_FUNCTION auto lanewise(const Reduction<Tag, Source, Value, Memory>& reduction) {
  if constexpr (PackLike<Value>) {
    return reduction;
  } else {
    return LanewiseReduction<Reduction<Tag, Source, Value, Memory>, Tag, Abi>{reduction};
  }
}
template <class Abi, class Tag, std::size_t... I, class... Parts>
COHORT_FORCEINLINE_FUNCTION auto lanewise(
    const CombinedReduction<Tag, std::index_sequence<I...>, Parts...>& reduction) {
  return CombinedReduction<Tag, std::index_sequence<I...>,
                           decltype(packs::lanewise<Abi>(field<I>(reduction.parts)))...>{
      {{packs::lanewise<Abi>(field<I>(reduction.parts))}...}};
}

template <int Width>
COHORT_FORCEINLINE_FUNCTION std::int64_t steps_for(std::int64_t points) {
  return points / Width + (points % Width != 0 ? 1 : 0);
}

/// `policy` with its contiguous axis counted in steps.
template <int Width, class Policy>
Policy in_steps(const Policy& policy) {
  constexpr std::size_t r = contiguous_axis<Policy>;
  const Axis row = policy.impl_axes()[r];
  const std::int64_t end = row.begin + steps_for<Width>(row.extent);
  Policy steps;
  if constexpr (requires { policy.m_tile; }) {
    auto upper = policy.m_upper;
    auto tile = policy.m_tile;
    upper[r] = end;
    tile[r] = steps_for<Width>(tile[r]);
    steps = Policy(policy.space(), policy.m_lower, upper, tile);
  } else {
    steps = Policy(policy.space(), row.begin, end);
  }
  return steps.set_chunk_size(static_cast<int>(steps_for<Width>(policy.chunk_size())));
}

/// What vectorized() returns. `Work` is a policy, a number of points or a nested range. The front
/// ends launch impl_kernel() over impl_steps().
template <class Index, class Work>
struct Vectorized {
  using abi_type = typename Index::abi_type;
  static constexpr bool impl_is_over_packs = true;
  static constexpr bool impl_is_nested = Nested<Work>;

  Work work;

  /// The same packs over `other`.
  template <class Other>
  static Vectorized<Index, Other> impl_over(const Other& other) {
    return {other};
  }

  template <class Functor>
  auto impl_steps() const
    requires(!impl_is_nested)
  {
    return packs::in_steps<abi_type::lanes>(detail::policy_for<Functor>(work));
  }
  COHORT_FORCEINLINE_FUNCTION Work impl_steps() const
    requires impl_is_nested
  {
    Work steps = work;
    Axis& row = steps.axes[contiguous_axis<Work>];
    row.extent = steps_for<abi_type::lanes>(row.extent);
    return steps;
  }

  template <class Values = TypeList<>, class Functor>
  auto impl_kernel(const Functor& functor) const
    requires(!impl_is_nested)
  {
    const auto& policy = detail::policy_for<Functor>(work);
    using Policy = std::remove_cvref_t<decltype(policy)>;
    return step_kernel<Policy, Functor, Values>(functor, policy.impl_axes());
  }
  template <class Values = TypeList<>, class Functor>
  COHORT_FORCEINLINE_FUNCTION auto impl_kernel(const Functor& functor) const
    requires impl_is_nested
  {
    return step_kernel<Work, const Functor&, Values>(functor, work.axes);
  }

  template <class Adapter>
  COHORT_FORCEINLINE_FUNCTION static auto impl_reduction(const Adapter& reduction) {
    return packs::lanewise<abi_type>(reduction);
  }

 private:
  COHORT_MAY_CALL_HOST
  template <class Range, class Held, class Values, class Functor>
  COHORT_FORCEINLINE_FUNCTION static auto step_kernel(const Functor& functor, const Axis* axes) {
    using Kernel = StepKernel<Range, Index, Held, Values>;
    static_assert(Kernel::template Call<typename Kernel::Counter>::converts(),
                  "A kernel for vectorized<T>(policy) takes a simd_index<T> for the contiguous "
                  "dimension, which is the last under LayoutRight and the first under LayoutLeft "
                  "or Iterate::Left, and then a reference to a pack for each result");
    return Kernel{functor, axes[contiguous_axis<Range>]};
  }
};

}  // namespace detail::packs

namespace detail {

// A host gives a StepKernel whole runs, also through what the drivers wrap round it.
template <class... P>
inline constexpr bool takes_runs<packs::StepKernel<P...>> = true;
template <class Tag, class... P>
inline constexpr bool takes_runs<Tagged<Tag, packs::StepKernel<P...>>> = true;
template <class Adapter, class... P>
inline constexpr bool takes_runs<Accumulate<Adapter, packs::StepKernel<P...>>> = true;

}  // namespace detail

/// Makes parallel_for or parallel_reduce call its kernel once for each pack of points. `work` is a
/// number of points, a RangePolicy, an MDRangePolicy or a range inside a team.
///
/// The kernel takes a simd_index<T, N> in place of its contiguous index. For a result of type `U`
/// it takes a reference to a pack of `U` with as many lanes. Those are joined at the end, so the
/// join must commute. The points of a pack run at the same time.
template <class T, int N = 0, detail::Work Work>
  requires(!detail::LeaguePolicy<Work>)
auto vectorized(const Work& work) {
  return detail::packs::Vectorized<simd_index<T, N>, Work>{work};
}
template <class T, int N = 0, detail::Nested Range>
COHORT_FORCEINLINE_FUNCTION auto vectorized(const Range& range) {
  return detail::packs::Vectorized<simd_index<T, N>, Range>{range};
}

}  // namespace cohort

#undef COHORT_UNFUSED_LOOP
