// How the host drivers step through each kind of policy, and how they hold the functor.
#pragma once

#include <cohort/core/patterns/engine.hpp>
#include <cohort/core/view/tracker.hpp>
#include <cohort/exec_spaces/host/kernel/job.hpp>
#include <cohort/exec_spaces/host/kernel/team_member.hpp>
#include <cohort/exec_spaces/host/kernel/versions.hpp>

#include <cstdint>
#include <type_traits>

namespace cohort::detail::host {

/// A kernel that captures more than about four Views is long. To unroll its loop would gain little,
/// and make it slow to compile.
template <class Functor>
inline constexpr bool is_brief = sizeof(Functor) <= 160;

/// Such a functor is a whole class of the program, whose kernels are mostly long and scalar.
template <class Functor>
inline constexpr bool is_large = sizeof(Functor) > 1024;

template <class Index, std::size_t Rank, bool LeftIsFastest, bool IsBrief = false>
struct BoxWalker : Rows<Index, Rank, LeftIsFastest> {
  static constexpr bool is_unrolled = IsBrief;
  static constexpr bool has_short_loop = Rank > 1 && IsBrief;
  COHORT_ALWAYS_INLINE static bool meets_short_rows() { return !is_speculative_version(); }

  COHORT_ALWAYS_INLINE explicit BoxWalker(const Share& share) : BoxWalker::Rows(share.axes) {
    this->seek(share.first, share.first);
  }
};

/// Walks a league as a range of one dimension whose points are team handles.
template <class Member>
class LeagueWalker : public BoxWalker<int, 1, true> {
 public:
  explicit LeagueWalker(const Share& share)
      : BoxWalker(share),
        member_(*share.team, static_cast<int>(share.axes[0].extent)),
        shares_scratch_(share.team->team_scratch[0].bytes + share.team->team_scratch[1].bytes !=
                        0) {}

  template <class Target>
  COHORT_INLINE_KERNEL COHORT_ALWAYS_INLINE void call(const Target& target, int league_rank) const {
    Member member = member_.impl_at(league_rank);
    target(member);
    // The next league rank uses the same memory.
    if (shares_scratch_) member_.team_barrier();
  }

 private:
  Member member_;
  bool shares_scratch_;
};

template <class Walker>
inline constexpr bool is_league = false;
template <class Member>
inline constexpr bool is_league<LeagueWalker<Member>> = true;

template <class Policy, class Functor, class Tail>
auto walker_type() {
  if constexpr (LeaguePolicy<Policy>) {
    return std::type_identity<LeagueWalker<typename Policy::member_type>>();
  } else {
    return std::type_identity<BoxWalker<PolicyCounter<Policy, Functor, Tail>, Policy::rank,
                                        Policy::impl_left_is_fastest, is_brief<Functor>>>();
  }
}

template <class Policy, class Functor, class Tail = TypeList<>>
using WalkerFor = typename decltype(walker_type<Policy, Functor, Tail>())::type;

/// Calls `target` for the next `count` points.
template <class Walker, class Target>
COHORT_ALWAYS_INLINE void walk(Walker& rows, std::uint64_t count, const Target& target) {
  rows.extend(count);
  detail::walk_rest(rows, target);
}

/// With a thread's own copy of the functor, the compiler sees that its Views borrow, and drops
/// their counting. A copy that may throw may also allocate or count without atomics. A large one
/// takes long to compile and to make, and could overflow the stack. Those are made once, on the
/// heap.
template <class Functor>
inline constexpr bool copied_per_thread =
    std::is_nothrow_copy_constructible_v<Functor> && !is_large<Functor>;

/// g++ is sure to inline a kernel into its loop only if it compiles the kernel first. It leaves to
/// the end the callers of the template that it instantiated last, and that is often the kernel: a
/// member template, or a function that calls one. This chain of empty functions is instantiated
/// later still.
template <int Depth = 40>
COHORT_ALWAYS_INLINE void compile_callers_last() {
#if defined(__OPTIMIZE__) && !defined(__clang__)
  if constexpr (Depth != 0) compile_callers_last<Depth - 1>();
#endif
}

template <class Functor>
COHORT_ALWAYS_INLINE decltype(auto) functor_at(const void* shared) {
  // Inlining a large functor's kernels can take minutes, and gains nothing.
  if constexpr (!is_large<Functor>) compile_callers_last();
  if constexpr (copied_per_thread<Functor>) {
    return borrowed_copy(*static_cast<const Functor*>(shared));
  } else {
    return *static_cast<const Functor*>(shared);
  }
}

}  // namespace cohort::detail::host
