#pragma once

#include <cohort/core/patterns/engine.hpp>

#include <string_view>
#include <type_traits>

namespace cohort {

/// Calls `functor` once for each index, point or team member of `work`, in any order. `work` is a
/// policy or a number of iterations. On a partition or a device this returns at once.
template <detail::Work Work, class Functor>
void parallel_for(std::string_view label, Work work, const Functor& functor) {
  const auto& policy = detail::policy_for<Functor>(work);
  using Policy = std::remove_cvref_t<decltype(policy)>;
  constexpr bool callable = detail::is_kernel_for<Policy, Functor>();
  static_assert(callable,
                "parallel_for needs a const call operator that takes the work tag, if any, and "
                "then one index for each dimension of the policy, or its member_type");
  if constexpr (callable) {
    const auto scope = detail::open_kernel<Functor, detail::TypeList<>>(
        detail::KernelKind::parallel_for, label, policy);
    Policy::execution_space::engine::for_each(label, policy, functor);
  }
}

template <detail::OverPacks Work, class Functor>
void parallel_for(std::string_view label, const Work& work, const Functor& functor) {
  cohort::parallel_for(label, work.template impl_steps<Functor>(), work.impl_kernel(functor));
}

template <detail::WorkOrPacks Work, class Functor>
void parallel_for(Work work, const Functor& functor) {
  cohort::parallel_for(std::string_view(), work, functor);
}

}  // namespace cohort
