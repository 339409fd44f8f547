#pragma once

#include <cohort/core/patterns/engine.hpp>
#include <cohort/core/patterns/results.hpp>

#include <string_view>
#include <type_traits>
#include <utility>

namespace cohort {

/// Computes running totals. `functor(i, value, final)` adds term `i` to `value`. It is called
/// exactly once with `final` true and `value` holding the total of the terms before `i`, and may
/// be called before that with `final` false. `total`, if given, is a variable or a View of rank 0.
template <detail::Work Work, class Functor, class... Total>
  requires(sizeof...(Total) <= 1)
void parallel_scan(std::string_view label, Work work, const Functor& functor, Total&&... total) {
  const auto& policy = detail::policy_for<Functor>(work);
  using Policy = std::remove_cvref_t<decltype(policy)>;
  static_assert(requires { policy.begin(); }, "parallel_scan takes a RangePolicy or a count");
  const auto reduction =
      detail::make_adapter<typename Policy::work_tag>(functor, std::forward<Total>(total)...);
  using Arguments = typename decltype(reduction)::scan_arguments;
  constexpr bool callable = detail::is_kernel_for<Policy, Functor, Arguments>();
  static_assert(callable,
                "parallel_scan needs a const call operator that takes the work tag, if any, the "
                "index, a reference to the value and a bool");
  if constexpr (callable) {
    const auto scope =
        detail::open_kernel<Functor, Arguments>(detail::KernelKind::parallel_scan, label, policy);
    Policy::execution_space::engine::scan(label, policy, functor, reduction);
  }
}

template <detail::Work Work, class Functor, class... Total>
void parallel_scan(Work work, const Functor& functor, Total&&... total) {
  cohort::parallel_scan(std::string_view(), work, functor, std::forward<Total>(total)...);
}

}  // namespace cohort
