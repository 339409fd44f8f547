// The collectives of a team handle, and `single`, over the few primitives that a space supplies.
//
// A team handle derives from TeamCollectives<itself>. It has the member types execution_space and
// scratch_memory_space; league_rank(), league_size(), team_rank(), team_size(), team_barrier(),
// team_scratch(level) and thread_scratch(level); and these, where `join(into, from)` takes
// references and `from` stands for higher ranks:
//
//   impl_team_broadcast(value, rank)        every thread gets the value of thread `rank`
//   impl_team_reduce(value, join)           every thread gets the total
//   impl_team_scan(value, identity, join)   `value` becomes the total of the lower ranks; returns
//                                           the whole total
//
// Each also orders memory as team_barrier() does, and expects the vector lanes of one thread to
// pass the same value. A handle that does not run on the host has the same for those lanes:
// impl_vector_lane(), impl_vector_length(), impl_vector_barrier(), impl_vector_broadcast,
// impl_vector_reduce and impl_vector_scan.
#pragma once

#include <cohort/core/atomics/atomics.hpp>
#include <cohort/core/concepts.hpp>
#include <cohort/core/patterns/device_calls.hpp>

namespace cohort {
namespace detail {

template <class Handle>
inline constexpr bool has_vector_lanes = !Handle::execution_space::runs_on_host;

template <class Handle>
COHORT_FORCEINLINE_FUNCTION bool is_first_lane([[maybe_unused]] const Handle& team) {
  if constexpr (has_vector_lanes<Handle>) {
    return team.impl_vector_lane() == 0;
  } else {
    return true;
  }
}

/// Gives every lane of this thread the value of the first.
template <class Handle, class T>
COHORT_FORCEINLINE_FUNCTION void share_with_lanes([[maybe_unused]] const Handle& team,
                                                  [[maybe_unused]] T& value) {
  if constexpr (has_vector_lanes<Handle>) team.impl_vector_broadcast(value, 0);
}

struct Add {
  template <class T>
  COHORT_FORCEINLINE_FUNCTION void operator()(T& into, const T& from) const {
    into += from;
  }
};

template <class R>
struct JoinBy {
  const R& reducer;

  template <class T>
  COHORT_FORCEINLINE_FUNCTION void operator()(T& into, const T& from) const {
    reducer.join(into, from);
  }
};

/// Every thread of the team must make each of these calls.
template <class Handle>
class TeamCollectives {
 public:
  COHORT_FUNCTION const auto& team_shmem() const { return self().team_scratch(0); }

  /// Gives every thread the `value` of thread `source`.
  template <class T>
  COHORT_FUNCTION void team_broadcast(T& value, int source) const {
    self().impl_team_broadcast(value, source);
  }
  /// The same, after each thread has called `closure(value)`.
  template <class Closure, class T>
  COHORT_FUNCTION void team_broadcast(const Closure& closure, T& value, int source) const {
    called_on<typename Handle::execution_space>(closure)(value);
    self().impl_team_broadcast(value, source);
  }

  /// Replaces each thread's `value` with the team's total.
  template <Reducer R>
  COHORT_FUNCTION void team_reduce(const R& reducer, typename R::value_type& value) const {
    if constexpr (has_vector_lanes<Handle>) require_device_rules<void, R, typename R::value_type>();
    typename R::value_type total = value;
    self().impl_team_reduce(total, JoinBy<R>{reducer});
    value = total;
  }
  template <Reducer R>
  COHORT_FUNCTION void team_reduce(const R& reducer) const {
    team_reduce(reducer, reducer.reference());
  }

  /// The sum of `value` over the lower ranks. With `counter`, the team's total is added to that
  /// atomically, and its old value to each result.
  template <class T>
  COHORT_FUNCTION T team_scan(const T& value, T* counter) const {
    T prefix = value;
    const T total = self().impl_team_scan(prefix, T(), Add());
    if (counter == nullptr) return prefix;
    T start = T();
    if (self().team_rank() == 0 && detail::is_first_lane(self())) {
      start = cohort::atomic_fetch_add(counter, total);
    }
    detail::share_with_lanes(self(), start);
    self().impl_team_broadcast(start, 0);
    start += prefix;
    return start;
  }
  template <class T>
  COHORT_FUNCTION T team_scan(const T& value) const {
    T prefix = value;
    self().impl_team_scan(prefix, T(), Add());
    return prefix;
  }

 private:
  COHORT_FORCEINLINE_FUNCTION const Handle& self() const {
    return static_cast<const Handle&>(*this);
  }
};

template <class Handle, bool WholeTeam>
struct Once {
  const Handle& team;

  COHORT_FORCEINLINE_FUNCTION bool is_mine() const {
    return (!WholeTeam || team.team_rank() == 0) && detail::is_first_lane(team);
  }
};

}  // namespace detail

template <TeamHandle Handle>
COHORT_FORCEINLINE_FUNCTION detail::Once<Handle, true> PerTeam(const Handle& team) {
  return {team};
}
template <TeamHandle Handle>
COHORT_FORCEINLINE_FUNCTION detail::Once<Handle, false> PerThread(const Handle& team) {
  return {team};
}

/// Calls `closure` once PerTeam(team) or PerThread(team). The other threads do not wait for it.
template <class Handle, bool WholeTeam, class Closure>
COHORT_FORCEINLINE_FUNCTION void single(const detail::Once<Handle, WholeTeam>& once,
                                        const Closure& closure) {
  COHORT_MAY_COLLIDE();
  if (once.is_mine()) detail::called_on<typename Handle::execution_space>(closure)();
  if constexpr (detail::has_vector_lanes<Handle>) once.team.impl_vector_barrier();
}

/// Calls `closure(value)` once, and gives the value to the rest of the team or thread.
template <class Handle, bool WholeTeam, class Closure, class T>
COHORT_FORCEINLINE_FUNCTION void single(const detail::Once<Handle, WholeTeam>& once,
                                        const Closure& closure, T& value) {
  COHORT_MAY_COLLIDE();
  if (once.is_mine()) detail::called_on<typename Handle::execution_space>(closure)(value);
  detail::share_with_lanes(once.team, value);
  if constexpr (WholeTeam) once.team.impl_team_broadcast(value, 0);
}

}  // namespace cohort
