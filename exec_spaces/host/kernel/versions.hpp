// The two versions of a kernel's loop: one that may speculate (core/numerics/speculation.hpp), and
// a plain one. Scheduler::may_speculate chooses.
#pragma once

#include <cohort/core/numerics/speculation.hpp>
#include <cohort/exec_spaces/host/kernel/job.hpp>

namespace cohort::detail::host {

/// g++ fuses multiplies and adds after it has vectorised, so a speculative loop's vectors and its
/// scalar remainder may round differently. A reduction that may be cut at any point must not
/// speculate then. clang fuses them first.
#ifdef __clang__
inline constexpr bool remainders_round_alike = true;
#else
inline constexpr bool remainders_round_alike = false;
#endif

#if !COHORT_CAN_SPECULATE || defined(__NO_TRAPPING_MATH__)

template <Work work>
inline constexpr Versions versions_of = {work, work};

#elif defined(__clang__)

/// `flatten` would mark a direct call, which clang then no longer takes for the same as the others.
COHORT_ALWAYS_INLINE bool witness() { return speculation_witness(); }

template <Work work>
__attribute__((flatten)) void speculative(const void* COHORT_RESTRICT functor, const Job& job,
                                          Share& share) {
  if (witness()) work(functor, job, share);
}

/// clang speculates unless it is told not to.
template <Work work>
__attribute__((flatten)) void plain(const void* COHORT_RESTRICT functor, const Job& job,
                                    Share& share) {
#pragma clang fp exceptions(maytrap)
  work(functor, job, share);
}

template <Work work>
inline constexpr Versions versions_of = {speculative<work>, plain<work>};

#else

/// g++ inlines code into a function with other floating-point options only under `flatten`, which
/// is what COHORT_INLINE_KERNEL means.
template <Work work>
COHORT_OPTIMIZE("no-trapping-math")
COHORT_INLINE_KERNEL
    void speculative(const void* COHORT_RESTRICT functor, const Job& job, Share& share) {
  // A function without any arithmetic would take on the options of the first that it inlines.
  if (__builtin_constant_p(static_cast<double>(job.points) + 1)) asm("");
  work(functor, job, share);
}

template <Work work>
inline constexpr Versions versions_of = {speculative<work>, work};

#endif

}  // namespace cohort::detail::host
