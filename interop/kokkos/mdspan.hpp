// Kokkos::mdspan, which programs expect of Kokkos_Core.hpp alone.
#pragma once

#include <cohort/config.hpp>

#ifdef COHORT_ENABLE_MDSPAN

#include <cohort/mdspan.hpp>

// The macros of the reference implementation that programs use. It guards its own alike.
#ifndef MDSPAN_USE_BRACKET_OPERATOR
#define MDSPAN_USE_BRACKET_OPERATOR COHORT_MDSPAN_USE_BRACKET_OPERATOR
#endif
#ifndef MDSPAN_INLINE_FUNCTION
#define MDSPAN_INLINE_FUNCTION COHORT_MDSPAN_INLINE_FUNCTION
#endif
#ifndef MDSPAN_FORCE_INLINE_FUNCTION
#define MDSPAN_FORCE_INLINE_FUNCTION COHORT_MDSPAN_FORCE_INLINE_FUNCTION
#endif
#define KOKKOS_ENABLE_IMPL_MDSPAN

#else

#include <cstddef>

#define COHORT_WITHOUT_MDSPAN                                                                    \
  __attribute__((                                                                                \
      deprecated("Cohort was built without mdspan. Install the package mdspan 0.6.0, and build " \
                 "Cohort again.")))
namespace cohort {
template <class T, class Extents, class... Policies>
class COHORT_WITHOUT_MDSPAN mdspan;
template <class Index, std::size_t... Extents>
class COHORT_WITHOUT_MDSPAN extents;
template <class Index, std::size_t Rank>
class COHORT_WITHOUT_MDSPAN dextents;
}  // namespace cohort
#undef COHORT_WITHOUT_MDSPAN

#endif
