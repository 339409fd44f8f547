// OffsetView, with the names for it that only Kokkos programs use.
#pragma once

#include <Kokkos_Core.hpp>

#include <cohort/algorithms/offset_view.hpp>

#include <cstdint>
#include <initializer_list>

namespace cohort::Experimental {

/// The first and last index of one dimension.
using IndexRange = Array<std::int64_t, 2>;
/// The same, or one index for each dimension.
using index_list_type = std::initializer_list<std::int64_t>;

}  // namespace cohort::Experimental
