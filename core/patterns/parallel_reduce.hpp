#pragma once

#include <cohort/core/patterns/engine.hpp>
#include <cohort/core/patterns/results.hpp>

#include <string_view>
#include <type_traits>
#include <utility>

namespace cohort {
namespace detail {

template <class Policy, class Functor, class Adapter>
COHORT_ALWAYS_INLINE void launch_reduction(std::string_view label, const Policy& policy,
                                           const Functor& functor, const Adapter& reduction) {
  using Arguments = typename Adapter::arguments;
  constexpr bool callable = detail::is_kernel_for<Policy, Functor, Arguments>();
  static_assert(callable,
                "parallel_reduce needs a const call operator that takes the work tag, if any, the "
                "indices or the member_type, and then a reference to each result's value type");
  if constexpr (callable) {
    const auto scope =
        detail::open_kernel<Functor, Arguments>(detail::KernelKind::parallel_reduce, label, policy);
    Policy::execution_space::engine::reduce(label, policy, functor, reduction);
  }
}

}  // namespace detail

/// Combines the terms that `functor` gives for each index, point or team member of `work`.
///
/// Each result is a variable, a View of rank 0 or a reducer, and the functor takes a reference to
/// a value for each after its indices. Without a reducer the terms are added, unless the functor
/// has init() and join(). The call waits for a result that is a variable; one in a View is ready
/// after a fence. On the host the result has the same bits at any thread count.
template <detail::Work Work, class Functor, class... Results>
void parallel_reduce(std::string_view label, Work work, const Functor& functor,
                     Results&&... results) {
  const auto& policy = detail::policy_for<Functor>(work);
  using Tag = typename std::remove_cvref_t<decltype(policy)>::work_tag;
  detail::launch_reduction(label, policy, functor,
                           detail::make_reduction<Tag>(functor, std::forward<Results>(results)...));
}

template <detail::OverPacks Work, class Functor, class... Results>
void parallel_reduce(std::string_view label, const Work& work, const Functor& functor,
                     Results&&... results) {
  const auto steps = work.template impl_steps<Functor>();
  using Tag = typename decltype(steps)::work_tag;
  const auto reduction =
      work.impl_reduction(detail::make_reduction<Tag>(functor, std::forward<Results>(results)...));
  using Arguments = typename decltype(reduction)::arguments;
  detail::launch_reduction(label, steps, work.template impl_kernel<Arguments>(functor), reduction);
}

template <detail::WorkOrPacks Work, class Functor, class... Results>
void parallel_reduce(Work work, const Functor& functor, Results&&... results) {
  cohort::parallel_reduce(std::string_view(), work, functor, std::forward<Results>(results)...);
}

}  // namespace cohort
