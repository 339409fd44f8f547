// Speculation: computing both sides of a branch and keeping one, as vector code does.
//
// The side that is thrown away may divide by zero or take the root of a negative number, which
// stops a program that has turned floating-point traps on. So no compiler flag allows it. A host
// kernel is compiled twice instead (exec_spaces/host/kernel/versions.hpp), and the speculative
// version runs only while traps are off. Code that is inlined into that version can tell, and sqrt,
// fmin and fmax then become plain instructions. Everywhere else they are the C library's.
#pragma once

#include <cohort/core/macros.hpp>

namespace cohort::detail {

/// Whether any floating-point exception raises a signal on this thread.
bool traps_are_on() noexcept;

/// Always returns true, but the compiler cannot see that. The speculative version tests it once, so
/// only in code inlined there does the compiler know the result of a second call.
__attribute__((const)) bool speculation_witness() noexcept;

}  // namespace cohort::detail

#if defined(COHORT_ENABLE_VECTOR_MATH) && defined(__OPTIMIZE__) && !defined(__FAST_MATH__) &&   \
    !defined(__SUPPORT_SNAN__) && (defined(__x86_64__) || defined(__aarch64__)) &&              \
    !defined(__CUDACC__) && !defined(__HIP__) && !defined(__NVPTX__) && !defined(__AMDGCN__) && \
    !defined(__NVCOMPILER) && (!defined(__clang__) || __clang_major__ >= 18)
#define COHORT_CAN_SPECULATE 1
#include <cohort/core/numerics/speculative_math.hpp>
#else
#define COHORT_CAN_SPECULATE 0
namespace cohort::detail {
COHORT_ALWAYS_INLINE bool may_speculate() { return false; }
}  // namespace cohort::detail
#endif
