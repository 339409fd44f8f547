// What the pattern front ends ask of an execution space.
//
// A space has the member types execution_space, memory_space, device_type, array_layout,
// size_type, scratch_memory_space, team_member (see team_collectives.hpp) and engine; the constant
// runs_on_host; static name() and backend(); and fence(label), concurrency(), wait_for(other),
// impl_instance_id() and operator==.
//
// Its engine has these static functions. Each queues its work on the instance that it is given, or
// that the policy names. Whatever the work needs after the call has returned, the engine copies.
//
//   for_each(label, policy, functor)              RangePolicy, MDRangePolicy or TeamPolicy
//   reduce(label, policy, functor, reduction)     the same; see reduction.hpp
//   scan(label, policy, functor, reduction)       RangePolicy
//   copy_bytes(space, to, from, bytes)            between any memory of its own and the host's
//   zero_bytes(space, to, bytes)
//   fill_bytes(space, to, bytes, value, size)     only on the host; `size` divides 64
//   keep_alive(space, tracker)                    until its present work is done
//   host_task(space, std::function<void()>)
//   partition(space, std::span<const double>)     gives a std::vector of spaces, one per weight
//   team_size_max(policy, functor, [reducer,] pattern_tag), and team_size_recommended alike
//   vector_length_max(), scratch_size_max(level)
//   thread_index()                                in a kernel; on the host it is the thread's rank
//                                                 in its instance, elsewhere any well-spread number
//
// reduce and scan deliver their results before they return if reduction.blocks().
#pragma once

#include <cohort/core/patterns/invoke.hpp>
#include <cohort/core/policy/range_policy.hpp>
#include <cohort/core/policy/team_policy.hpp>
#include <cohort/core/runtime/lifecycle.hpp>
#include <cohort/core/tools/hooks.hpp>

#include <string_view>
#include <type_traits>

namespace cohort::detail {

/// The type in which an engine counts through a RangePolicy or MDRangePolicy. The front ends have
/// checked that the bounds fit it.
template <class Policy, class Functor, class Tail = TypeList<>>
using PolicyCounter =
    Counter<std::conditional_t<Policy::impl_index_type_given, typename Policy::index_type,
                               std::common_type_t<typename Policy::index_type, std::size_t>>,
            Policy::rank, Functor, typename Policy::work_tag, Tail>;

/// A policy, or a number of iterations.
template <class T>
concept Work = ExecutionPolicy<T> || IndexLike<T>;

/// The same, or what vectorized() makes of it.
template <class T>
concept WorkOrPacks = Work<T> || (OverPacks<T> && !T::impl_is_nested);

template <class Functor>
auto space_of() {
  if constexpr (requires { typename Functor::execution_space; }) {
    return std::type_identity<typename Functor::execution_space>();
  } else if constexpr (requires { typename Functor::device_type::execution_space; }) {
    return std::type_identity<typename Functor::device_type::execution_space>();
  } else {
    return std::type_identity<DefaultExecutionSpace>();
  }
}

/// A number of iterations runs on the functor's execution_space, if it names one.
template <class Functor, Work Given>
decltype(auto) policy_for(const Given& work) {
  if constexpr (ExecutionPolicy<Given>) {
    return static_cast<const typename Given::execution_policy&>(work);
  } else {
    return RangePolicy<typename decltype(space_of<Functor>())::type>(0, work);
  }
}

/// Whether `Functor` can be called as `Policy` calls it, with `Tail` after the indices.
template <class Policy, class Functor, class Tail = TypeList<>>
constexpr bool is_kernel_for() {
  using Tag = typename Policy::work_tag;
  if constexpr (LeaguePolicy<Policy>) {
    return Signature<Functor, Tag, Tail, typename Policy::member_type>::converts();
  } else {
    return CounterChoice<int, Functor, Tag, Tail, std::make_index_sequence<Policy::rank>>::
        template With<PolicyCounter<Policy, Functor, Tail>>::converts();
  }
}

template <class Functor, class Tag>
constexpr const char* functor_name() {
  return __PRETTY_FUNCTION__;
}

/// The checks before a launch, and the scope in which tools see it.
template <class Functor, class Tail, class Policy>
COHORT_ALWAYS_INLINE KernelScope open_kernel(KernelKind kind, std::string_view label,
                                             const Policy& policy) {
  require_running("launch kernel", label);
  if constexpr (!LeaguePolicy<Policy>) {
    for (int r = 0; r != Policy::rank; ++r) {
      require_fit<PolicyCounter<Policy, Functor, Tail>>(policy.impl_axes()[r]);
    }
  }
  return KernelScope(kind, label, functor_name<Functor, typename Policy::work_tag>(),
                     tool_device_id(policy.space()));
}

}  // namespace cohort::detail
