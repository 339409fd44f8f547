// How the threads of a grid share out a policy. A walk has, on the host:
//
//   Bounds                     the launch bounds of its kernels
//   plan(submission, entry, policy, functor, threads)
//                              the shape that gives each block one piece of work, as far as a grid
//                              allows; `threads` is a power of two, and teams ignore it
//   for_each_grid(submission, shape, run)
//                              calls run(walk, shape) for each grid that the work takes
//
// and, in the kernel, visit(target), which calls `target` for this thread's share, and lanes(), the
// number of neighbouring threads that make the same calls.
//
// A walk that loops covers the policy with one grid of any size, as a reduction needs. One that
// does not takes as many grids as it must, and so spares each thread the loop.
#pragma once

#include <cohort/core/patterns/engine.hpp>
#include <cohort/exec_spaces/device/plans.hpp>
#include <cohort/exec_spaces/device/submission.hpp>

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

namespace cohort::detail::device {

/// Holds any distance between two indices of one range. It has 32 bits where those will do, because
/// 64-bit arithmetic takes a GPU two instructions.
template <class Index>
using Offset = std::conditional_t<sizeof(Index) <= 4, std::uint32_t, std::uint64_t>;

/// A thread takes one index, and neighbouring threads take neighbouring indices.
template <class Index, class UserBounds>
struct RangeWalk {
  using Bounds = SafeBounds<UserBounds>;

  std::uint64_t begin = 0;
  std::uint64_t count = 0;

  template <class Policy, class Functor>
  vendor::Shape plan(const Submission& submission, vendor::Entry, const Policy& policy,
                     const Functor&, unsigned threads) {
    begin = static_cast<std::uint64_t>(policy.impl_axes()->begin);
    count = policy.impl_points();
    // A grid's threads are counted in 32 bits.
    const unsigned most = blocks_within((1U << 31) / threads, submission.device().max_blocks);
    return {blocks_within(pieces_of(count, threads), most), threads};
  }

  template <class Run>
  void for_each_grid(Submission&, vendor::Shape shape, const Run& run) const {
    const std::uint64_t whole_grid = std::uint64_t{shape.blocks} * shape.threads;
    for (std::uint64_t done = 0; done < count; done += whole_grid) {
      const RangeWalk part{begin + done, count - done < whole_grid ? count - done : whole_grid};
      if (done != 0) shape.blocks = static_cast<unsigned>(pieces_of(part.count, shape.threads));
      run(part, shape);
    }
  }

  template <class Target>
  COHORT_FORCEINLINE_FUNCTION void visit(const Target& target) const {
    const unsigned k = vendor::block_index() * vendor::block_size() + vendor::thread_index();
    if (k < static_cast<unsigned>(count)) target(static_cast<Index>(begin + k));
  }
};

/// As RangeWalk, but each thread loops over indices a whole grid apart. The number of rounds is
/// computed beforehand, which lets the compiler unroll the loop and overlap its loads.
template <class Index, class UserBounds>
struct LoopingRangeWalk {
  using Bounds = SafeBounds<UserBounds>;

  RangeWalk<Index, UserBounds> range;
  Offset<Index> whole_rounds = 0;
  unsigned rest = 0;  ///< The threads that go round once more.

  template <class... Arguments>
  vendor::Shape plan(const Arguments&... arguments) {
    return range.plan(arguments...);
  }

  template <class Run>
  void for_each_grid(Submission&, vendor::Shape shape, const Run& run) const {
    const unsigned threads = shape.blocks * shape.threads;
    run(LoopingRangeWalk{range, static_cast<Offset<Index>>(range.count / threads),
                         static_cast<unsigned>(range.count % threads)},
        shape);
  }

  COHORT_FORCEINLINE_FUNCTION static unsigned lanes() { return 1; }

  template <class Target>
  COHORT_FORCEINLINE_FUNCTION void visit(const Target& target) const {
    const unsigned stride = vendor::grid_size() * vendor::block_size();
    const unsigned k = vendor::block_index() * vendor::block_size() + vendor::thread_index();
    auto index = static_cast<Offset<Index>>(range.begin + k);
    for (Offset<Index> left = whole_rounds + (k < rest); left != 0; --left, index += stride) {
      target(static_cast<Index>(index));
    }
  }
};

/// A block takes a stack of tiles along the slowest axis, and each thread one point of each tile.
/// Neighbouring blocks take neighbouring stacks, so what a stencil shares is still in the caches.
template <class Index, class UserBounds, bool Loops, std::size_t Rank, bool LeftIsFastest,
          class Ranks = std::make_index_sequence<Rank>>
struct TileWalk;

template <class Index, class UserBounds, bool Loops, std::size_t Rank, bool LeftIsFastest,
          std::size_t... R>
struct TileWalk<Index, UserBounds, Loops, Rank, LeftIsFastest, std::index_sequence<R...>> {
  using Bounds = SafeBounds<UserBounds>;

  TiledAxis axes[Rank];  ///< Fastest first.
  Stacks stacks;
  std::uint64_t first_stack = 0;

  template <class Policy, class Functor>
  vendor::Shape plan(const Submission& submission, vendor::Entry, const Policy& policy,
                     const Functor&, unsigned threads) {
    ((axes[R].axis = policy.impl_axes()[by_speed(R)]), ...);
    const std::int64_t hints[] = {policy.m_tile[by_speed(R)]...};
    stacks = plan_tiles(submission.device(), axes, hints, Rank, threads);
    return {blocks_within(stacks.count, submission.device().max_blocks), threads};
  }

  template <class Run>
  void for_each_grid(Submission&, vendor::Shape shape, const Run& run) const {
    if constexpr (Loops) {
      run(*this, shape);
    } else {
      for (TileWalk part = *this; part.first_stack < stacks.count;
           part.first_stack += shape.blocks) {
        shape.blocks = blocks_within(stacks.count - part.first_stack, shape.blocks);
        run(part, shape);
      }
    }
  }

  COHORT_FORCEINLINE_FUNCTION static unsigned lanes() { return 1; }

  template <class Target>
  COHORT_FORCEINLINE_FUNCTION void visit(const Target& target) const {
    if constexpr (Loops) {
      COHORT_KEEP_LOOP_ON_DEVICE
      for (std::uint64_t stack = vendor::block_index(); stack < stacks.count;
           stack += vendor::grid_size()) {
        visit_stack(stack, target);
      }
    } else {
      visit_stack(first_stack + vendor::block_index(), target);
    }
  }

 private:
  using Distance = Offset<Index>;
  static constexpr std::size_t slowest = Rank - 1;

  COHORT_FUNCTION static constexpr std::size_t by_speed(std::size_t step) {
    return LeftIsFastest ? step : Rank - 1 - step;
  }

  template <class Target>
  COHORT_FORCEINLINE_FUNCTION void visit_stack(std::uint64_t stack, const Target& target) const {
    unsigned thread = vendor::thread_index();
    const Distance offsets[] = {take_offset<R>(stack, thread)...};
    if (((offsets[R] >= static_cast<Distance>(axes[R].axis.extent)) || ...)) return;
    Index point[Rank];
    ((point[by_speed(R)] =
          static_cast<Index>(static_cast<Distance>(axes[R].axis.begin) + offsets[R])),
     ...);

    const unsigned bits = axes[slowest].bits;
    const Distance to_end = static_cast<Distance>(axes[slowest].axis.extent) - 1 - offsets[slowest];
    const unsigned most = (1U << stacks.height_bits) - 1;
    unsigned more = to_end >> bits < most ? static_cast<unsigned>(to_end >> bits) : most;
    COHORT_KEEP_LOOP_ON_DEVICE
    while (true) {
      target(static_cast<Index>(point[R])...);
      if (more-- == 0) break;
      point[by_speed(slowest)] += static_cast<Index>(1U << bits);
    }
  }

  /// Takes axis `r` off the numbers of a stack and a thread, and returns how far along that axis
  /// the thread's first point is. No stack straddles 2^32, so 32 bits cannot wrap round.
  template <std::size_t r>
  COHORT_FORCEINLINE_FUNCTION Distance take_offset(std::uint64_t& stack, unsigned& thread) const {
    const TiledAxis& along = axes[r];
    const auto tile = static_cast<Distance>(r == slowest ? stack << stacks.height_bits
                                                         : along.tiles.divide(stack));
    const unsigned within = thread & ((1U << along.bits) - 1);
    thread >>= along.bits;
    return tile << along.bits | within;
  }
};

template <class Policy, class Functor>
TeamRequest team_request(const Policy& policy, const Functor& functor) {
  return {policy.league_size(), policy.impl_auto_team_size() ? 0 : policy.team_size(),
          policy.impl_vector_length(),
          [&](int team_size) { return policy.impl_scratch(functor, team_size); }};
}

/// A block takes a league rank. It loops, because only so many blocks get level 1 scratch.
template <class Member, class UserBounds>
struct TeamWalk {
  using Bounds = UserBounds;

  TeamLayout layout;

  template <class Policy, class Functor>
  vendor::Shape plan(const Submission& submission, vendor::Entry entry, const Policy& policy,
                     const Functor& functor, unsigned) {
    vendor::Shape shape;
    layout = plan_teams(submission, entry, device::team_request(policy, functor), shape);
    return shape;
  }

  template <class Run>
  void for_each_grid(Submission& submission, vendor::Shape shape, const Run& run) const {
    TeamWalk walk = *this;
    if (const std::size_t bytes = shape.blocks * layout.scratch[1].total; bytes != 0) {
      walk.layout.level_1 = static_cast<char*>(submission.scratch(Submission::team_scratch, bytes));
    }
    run(walk, shape);
  }

  COHORT_FORCEINLINE_FUNCTION unsigned lanes() const { return 1U << layout.vector_bits; }

  template <class Target>
  COHORT_FORCEINLINE_FUNCTION void visit(const Target& target) const {
    const auto league_size = static_cast<unsigned>(layout.league_size);
    COHORT_KEEP_LOOP_ON_DEVICE
    for (unsigned rank = vendor::block_index(); rank < league_size; rank += vendor::grid_size()) {
      // The team before this one may still be reading its scratch.
      if (rank != vendor::block_index()) vendor::block_barrier(vendor::Purpose::end_of_team);
      Member member(layout, static_cast<int>(rank));
      target(member);
    }
  }
};

template <class Policy, class Functor, class Tail>
auto choose_walk() {
  using Bounds = typename Policy::launch_bounds;
  constexpr bool reduces = !std::is_same_v<Tail, TypeList<>>;
  if constexpr (LeaguePolicy<Policy>) {
    return std::type_identity<TeamWalk<typename Policy::member_type, Bounds>>();
  } else {
    using Index = PolicyCounter<Policy, Functor, Tail>;
    if constexpr (Policy::rank > 1) {
      return std::type_identity<
          TileWalk<Index, Bounds, reduces, Policy::rank, Policy::impl_left_is_fastest>>();
    } else if constexpr (reduces) {
      return std::type_identity<LoopingRangeWalk<Index, Bounds>>();
    } else {
      return std::type_identity<RangeWalk<Index, Bounds>>();
    }
  }
}

/// The walk for a kernel that takes `Tail` after its indices.
template <class Policy, class Functor, class Tail = TypeList<>>
using WalkFor = typename decltype(choose_walk<Policy, Functor, Tail>())::type;

template <class Policy>
bool is_empty(const Policy& policy) {
  if constexpr (LeaguePolicy<Policy>) {
    return policy.league_size() == 0;
  } else {
    return policy.impl_points() == 0;
  }
}

}  // namespace cohort::detail::device
