// The two versions of a kernel's loop: one that may speculate (core/numerics/speculation.hpp), and
// a plain one. The plan chooses, unless traps are on.
#pragma once

#include <cohort/core/numerics/speculation.hpp>
#include <cohort/exec_spaces/host/kernel/job.hpp>

// g++ fuses multiplies and adds after it has turned branches into selections. So a point may round
// differently in a vector and in the loop's scalar remainder. So a loop is given runs of whole
// vectors; see Versions::vector_points. clang fuses first, and needs no such care.
#if defined(__clang__) || !defined(__FP_FAST_FMA)
#define COHORT_VECTOR_POINTS 1
#elif defined(__AVX512F__)
#define COHORT_VECTOR_POINTS 8
#else
#define COHORT_VECTOR_POINTS 4
#endif

/// Marks the function that holds a kernel's loop. g++ could not inline a clone of it into the
/// versions.
#if COHORT_CAN_SPECULATE && !defined(__clang__)
#define COHORT_KERNEL_LOOP COHORT_VECTORIZE_AT_O2 COHORT_INLINE_KERNEL __attribute__((noclone))
#else
#define COHORT_KERNEL_LOOP COHORT_VECTORIZE_AT_O2 COHORT_INLINE_KERNEL
#endif

namespace cohort::detail::host {

/// When a kernel's plain version runs. It always does while traps are on.
enum class PlainUse {
  only_traps,  ///< It is then optimised less, so that it compiles quickly.
  few_points,  ///< Also for a reduction that is cut anywhere; see schedule/plan.cpp.
  short_rows,  ///< Also for a box of short rows, for which only this version has a loop.
  always,      ///< The kernel has no other version.
};

#if !COHORT_CAN_SPECULATE || defined(__NO_TRAPPING_MATH__)

COHORT_ALWAYS_INLINE bool is_speculative_version() { return false; }

template <Work work, PlainUse>
inline constexpr Versions versions_of = {work, work, COHORT_VECTOR_POINTS};

#else

COHORT_ALWAYS_INLINE bool is_speculative_version() { return may_speculate(); }

#ifdef __clang__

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

template <Work work, PlainUse Use>
inline constexpr Versions versions_of = {speculative<work>, plain<work>, COHORT_VECTOR_POINTS,
                                         Use == PlainUse::short_rows};
template <Work work>
inline constexpr Versions versions_of<work, PlainUse::always> = {plain<work>, plain<work>};

#else

// Below -O3, g++ leaves a kernel's inner loops, which keep it scalar. A build for debugging keeps
// its own level. g++'s usual register allocator would favour a functor's members, which it hoists
// out of the loop over the points, at the expense of the kernel's inner loops.
#if defined(NDEBUG) && defined(COHORT_ENABLE_VECTORIZER_FLAGS) && !defined(__OPTIMIZE_SIZE__)
#define COHORT_SPECULATE COHORT_OPTIMIZE("O3", "no-trapping-math", "ira-algorithm=priority")
#define COHORT_COMPILE_QUICKLY COHORT_OPTIMIZE("O2")
#else
#define COHORT_SPECULATE COHORT_OPTIMIZE("no-trapping-math", "ira-algorithm=priority")
#define COHORT_COMPILE_QUICKLY COHORT_VECTORIZE_AT_O2
#endif

/// g++ inlines code into a function with other floating-point options only under `flatten`, which
/// is what COHORT_INLINE_KERNEL means.
template <Work work>
COHORT_SPECULATE COHORT_INLINE_KERNEL void speculative(const void* COHORT_RESTRICT functor,
                                                       const Job& job, Share& share) {
  // A function without any arithmetic would take on the options of the first that it inlines.
  if (__builtin_constant_p(static_cast<double>(job.points) + 1)) asm("");
  work(functor, job, share);
}

template <Work work>
COHORT_COMPILE_QUICKLY COHORT_INLINE_KERNEL void quick_to_compile(
    const void* COHORT_RESTRICT functor, const Job& job, Share& share) {
  work(functor, job, share);
}

template <Work work, PlainUse Use>
inline constexpr Versions versions_of = {speculative<work>, work, COHORT_VECTOR_POINTS,
                                         Use == PlainUse::short_rows};
template <Work work>
inline constexpr Versions versions_of<work, PlainUse::only_traps> = {
    speculative<work>, quick_to_compile<work>, COHORT_VECTOR_POINTS};
template <Work work>
inline constexpr Versions versions_of<work, PlainUse::always> = {work, work, COHORT_VECTOR_POINTS};

#endif
#endif

}  // namespace cohort::detail::host
