// A box of indices, numbered from 0 with its contiguous index running fastest, and walked as rows.
#pragma once

#include <cohort/core/macros.hpp>

#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <utility>

namespace cohort::detail {

/// The indices [begin, begin + extent).
struct Axis {
  std::int64_t begin = 0;
  std::int64_t extent = 0;
};

/// The axis from `begin` up to `end`, which is empty if they are reversed. Throws if it is longer
/// than 2^63 - 1.
Axis axis_between(std::int64_t begin, std::int64_t end);

/// The number of points in a box. Throws if that is more than 2^63 - 1.
std::uint64_t count_points(const Axis* axes, std::size_t rank);

[[noreturn]] void fail_bound(std::uint64_t bound);
[[noreturn]] void fail_index_type(Axis axis, int bits, bool is_signed);

/// A policy's bound, given as any kind of number.
template <class T>
std::int64_t to_bound(const T& bound) {
  if constexpr (std::is_unsigned_v<T> && sizeof(T) >= sizeof(std::int64_t)) {
    if (bound > INT64_MAX) fail_bound(bound);
  }
  return static_cast<std::int64_t>(bound);
}

/// Throws unless a loop can count through `axis` in an `Index`.
template <class Index>
void require_fit([[maybe_unused]] Axis axis) {
  if constexpr (sizeof(Index) < sizeof(std::int64_t)) {
    using Limits = std::numeric_limits<Index>;
    if (axis.extent != 0 &&
        (axis.begin < Limits::lowest() || axis.begin + axis.extent > Limits::max())) {
      fail_index_type(axis, 8 * sizeof(Index), Limits::is_signed);
    }
  }
}

/// Whether a loop must end on `!=` rather than `<`. An unsigned 64-bit index wraps round in a range
/// that starts below 0, so it needs `!=`. A narrower one gets `<`, without which the compiler would
/// not vectorise it.
template <class Index>
inline constexpr bool may_wrap = sizeof(Index) >= sizeof(std::int64_t);

/// How many indices [begin, end) holds, which may be more than an `Index` can count.
template <class Index>
COHORT_FORCEINLINE_FUNCTION auto indices_between(Index begin, Index end) {
  using Count = std::make_unsigned_t<decltype(end - begin)>;
  return static_cast<Count>(end) - static_cast<Count>(begin);
}

template <class Index, std::size_t Rank, bool LeftIsFastest,
          class Ranks = std::make_index_sequence<Rank>>
class Rows;

/// Walks a box as runs of consecutive values of its fastest index, which are loops that a compiler
/// vectorises:
///
///     for (rows.seek(first, last); rows.next();)
///       for (Index i = rows.begin; i != rows.end; ++i) rows.call(functor, i);
template <class Index, std::size_t Rank, bool LeftIsFastest, std::size_t... R>
class Rows<Index, Rank, LeftIsFastest, std::index_sequence<R...>> {
 public:
  using index_type = Index;
  static constexpr std::size_t rank = Rank;
  /// Whether a row's loop is unrolled whatever its size. Among nested loops that multiplies code.
  static constexpr bool is_unrolled = false;
  /// Whether short rows get a loop of their own, which holds the kernel seven times over.
  static constexpr bool has_short_loop = Rank > 1;
  /// Whether they need that loop where this call has been inlined.
  COHORT_FORCEINLINE_FUNCTION static bool meets_short_rows() { return true; }

  Index begin = 0;
  Index end = 0;

  COHORT_FORCEINLINE_FUNCTION explicit Rows(const Axis* axes) : axes_{axes[R]...} {}

  /// Makes the points [first, last) the ones still to walk. There must be some.
  COHORT_FORCEINLINE_FUNCTION void seek(std::uint64_t first, std::uint64_t last) {
    remaining_ = 0;
    extend(last - first);
    (locate<by_speed(R)>(first), ...);
    end = point_[fastest];
  }

  /// Adds the `count` points that follow those walked so far.
  COHORT_FORCEINLINE_FUNCTION void extend(std::uint64_t count) { remaining_ += count; }

  /// Moves [begin, end) to the next run, if there is one.
  COHORT_FORCEINLINE_FUNCTION bool next() {
    if (remaining_ == 0) return false;
    std::uint64_t length = remaining_;
    begin = end;
    if constexpr (Rank > 1) {
      if (begin == limit<fastest>()) {
        begin = static_cast<Index>(axes_[fastest].begin);
        static_cast<void>((wraps<by_speed(R)>() && ...));
      }
      const auto room = static_cast<std::uint64_t>(limit<fastest>()) - begin;
      if (room < length) length = room;
    }
    end = static_cast<Index>(begin + length);
    remaining_ -= length;
    return true;
  }

  /// After next(), takes the whole rows that follow a whole one in its plane, and returns how many.
  /// step() moves to each. A plain loop over them lets the compiler hoist what they share.
  COHORT_FORCEINLINE_FUNCTION std::uint64_t take_plane() {
    if constexpr (Rank > 1) {
      const auto row = static_cast<std::uint64_t>(axes_[fastest].extent);
      if (static_cast<std::uint64_t>(end) - begin == row) {
        std::uint64_t count = static_cast<std::uint64_t>(limit<second>()) - point_[second] - 1;
        if (count * row > remaining_) count = remaining_ / row;
        remaining_ -= count * row;
        return count;
      }
    }
    return 0;
  }
  COHORT_FORCEINLINE_FUNCTION void step() { ++point_[second]; }

  /// Calls `target` with the indices of the point at `i` in this run.
  COHORT_MAY_CALL_HOST
  template <class Target>
  COHORT_INLINE_KERNEL COHORT_FORCEINLINE_FUNCTION void call(const Target& target, Index i) const {
    target((R == fastest ? i : point_[R])...);
  }

 private:
  COHORT_FUNCTION static constexpr std::size_t by_speed(std::size_t step) {
    return LeftIsFastest ? step : Rank - 1 - step;
  }
  static constexpr std::size_t fastest = LeftIsFastest ? 0 : Rank - 1;
  static constexpr std::size_t second = Rank == 1 ? 0 : LeftIsFastest ? 1 : Rank - 2;
  static constexpr std::size_t slowest = Rank - 1 - fastest;

  template <std::size_t r>
  COHORT_FORCEINLINE_FUNCTION Index limit() const {
    return static_cast<Index>(axes_[r].begin + axes_[r].extent);
  }

  /// Takes index `r` off the number of a point.
  template <std::size_t r>
  COHORT_FORCEINLINE_FUNCTION void locate(std::uint64_t& number) {
    const auto extent = static_cast<std::uint64_t>(axes_[r].extent);
    const bool within = r == slowest || number < extent;
    point_[r] = static_cast<Index>(axes_[r].begin + (within ? number : number % extent));
    number = within ? 0 : number / extent;
  }

  /// Steps index `r` at the end of a row, and tells whether the next slower one must step too.
  template <std::size_t r>
  COHORT_FORCEINLINE_FUNCTION bool wraps() {
    if constexpr (r != fastest) {
      if (++point_[r] != limit<r>()) return false;
      point_[r] = static_cast<Index>(axes_[r].begin);
    }
    return true;
  }

  Axis axes_[Rank];
  Index point_[Rank] = {};
  std::uint64_t remaining_ = 0;
};

/// A row of fewer points than this fills no vector.
inline constexpr int short_row = 8;

/// Calls `target` for the points of the current run, and of the whole rows after it in its plane.
/// Told that they are short, a compiler unrolls them and spares them a vector loop's checks.
COHORT_MAY_CALL_HOST
template <bool AreShort, bool AreIndependent, class Walker, class Target>
COHORT_FORCEINLINE_FUNCTION void walk_plane(Walker& rows, const Target& target) {
  const auto begin = rows.begin;
  const auto end = rows.end;
  for (std::uint64_t more = rows.take_plane();; --more, rows.step()) {
    if constexpr (AreShort) {
      for (int k = 0; k != short_row - 1 && k != static_cast<int>(end - begin); ++k) {
        rows.call(target, static_cast<typename Walker::index_type>(begin + k));
      }
    } else if constexpr (AreIndependent) {  // NOLINT(bugprone-branch-clone): the pragmas differ.
      COHORT_INDEPENDENT_ITERATIONS
      for (auto i = begin; may_wrap<decltype(i)> ? i != end : i < end; ++i) rows.call(target, i);
    } else if constexpr (Walker::is_unrolled) {
      COHORT_UNROLL_BY_4
      for (auto i = begin; may_wrap<decltype(i)> ? i != end : i < end; ++i) rows.call(target, i);
    } else {
      for (auto i = begin; may_wrap<decltype(i)> ? i != end : i < end; ++i) rows.call(target, i);
    }
    if (more == 0) break;
  }
}

/// A target may loop over a run itself, as a kernel over packs does (core/simd/vectorized.hpp). It
/// is then called with a RunLength, and the indices of the run's first point.
template <class Target>
inline constexpr bool takes_runs = false;

struct RunLength {
  std::int64_t length;
};

template <class Target>
struct WithRunLength {
  const Target& target;
  RunLength run;

  COHORT_MAY_CALL_HOST
  template <class... Indices>
  COHORT_FORCEINLINE_FUNCTION void operator()(Indices... indices) const {
    target(run, indices...);
  }
};

/// Calls `target` for each point that `rows` has still to walk. Only a policy that promises
/// independent points may set `AreIndependent`.
COHORT_MAY_CALL_HOST
template <bool AreIndependent = false, class Walker, class Target>
COHORT_FORCEINLINE_FUNCTION void walk_rest(Walker& rows, const Target& target) {
  while (rows.next()) {
    if constexpr (takes_runs<Target>) {
      const auto length = static_cast<std::int64_t>(detail::indices_between(rows.begin, rows.end));
      rows.call(WithRunLength<Target>{target, {length}}, rows.begin);
    } else {
      if constexpr (Walker::has_short_loop) {
        if (Walker::meets_short_rows() &&
            detail::indices_between(rows.begin, rows.end) < short_row) {
          detail::walk_plane<true, AreIndependent>(rows, target);
          continue;
        }
      }
      detail::walk_plane<false, AreIndependent>(rows, target);
    }
  }
}

}  // namespace cohort::detail
