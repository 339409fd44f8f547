// DynRankView, with the names for it that only Kokkos programs use.
#pragma once

#include <Kokkos_Core.hpp>

#include <cohort/algorithms/dyn_rank_view.hpp>

#include <utility>

namespace cohort {

/// What subdynrankview returns for a DynRankView `V` and slices of these types.
template <class V, class... Slices>
using Subdynrankview =
    decltype(cohort::subdynrankview(std::declval<V>(), std::declval<Slices>()...));

}  // namespace cohort
