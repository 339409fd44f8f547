// Annotations that let one function serve the host and a device.
#pragma once

#include <cohort/config.hpp>

// nvcc declares the device intrinsics by itself; HIP needs its header.
#if defined(__HIP__)
#include <hip/hip_runtime.h>
#endif

#if defined(__CUDACC__) || defined(__HIP__)
#define COHORT_FUNCTION __host__ __device__
#else
#define COHORT_FUNCTION
#endif

#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
#define COHORT_DEVICE_PASS 1
#define COHORT_IF_ON_DEVICE(code) {COHORT_UNWRAP code}
#define COHORT_IF_ON_HOST(code) \
  {                             \
  }
#else
#define COHORT_DEVICE_PASS 0
#define COHORT_IF_ON_DEVICE(code) \
  {                               \
  }
#define COHORT_IF_ON_HOST(code) {COHORT_UNWRAP code}
#endif

// Cohort's own code chooses its instructions with these, each branch being statements in brackets:
//
//   COHORT_HOST_OR_DEVICE((host), (device))
//   COHORT_HOST_CUDA_OR_HIP((host), (cuda), (hip))
//   COHORT_DEVICE_VARIABLE(Type)   the type of a variable that kernels read and the host sets, in
//                                  files that have device code
//   COHORT_HOOK(statement)         is left out, unless the device has stand-ins
//
// The emulator has no compiler of its own, so COHORT_DEVICE_STAND_INS names a header that defines
// these macros, the intrinsics that the branches call, and the functions of detail::hooks.
#if defined(COHORT_DEVICE_STAND_INS)
#include COHORT_DEVICE_STAND_INS
#else
#if defined(__CUDA_ARCH__)
#define COHORT_HOST_CUDA_OR_HIP(host, cuda, hip) {COHORT_UNWRAP cuda}
#elif defined(__HIP_DEVICE_COMPILE__)
#define COHORT_HOST_CUDA_OR_HIP(host, cuda, hip) {COHORT_UNWRAP hip}
#else
#define COHORT_HOST_CUDA_OR_HIP(host, cuda, hip) {COHORT_UNWRAP host}
#endif
#define COHORT_HOST_OR_DEVICE(host, device) COHORT_HOST_CUDA_OR_HIP(host, device, device)
#if defined(__CUDACC__) || defined(__HIP__)
#define COHORT_DEVICE_VARIABLE(Type) __constant__ Type
#endif
#define COHORT_HOOK(...)
#endif

// Goes before a host-device template that host code may instantiate with a host-only functor. It
// turns off nvcc's complaint about that call.
#if defined(__NVCC__)
#define COHORT_MAY_CALL_HOST _Pragma("nv_exec_check_disable")
#else
#define COHORT_MAY_CALL_HOST
#endif

// CUDA's trap would lose a message that printf has only buffered.
#if defined(__CUDACC__)
#define COHORT_DEVICE_ABORT(message) \
  for (;; __trap()) __assert_fail(message, "cohort::abort", 0, "")
#else
#define COHORT_DEVICE_ABORT(message) (::printf("%s\n", message), __builtin_trap())
#endif
#define COHORT_UNWRAP(...) __VA_ARGS__

#define COHORT_ALWAYS_INLINE inline __attribute__((always_inline))
#define COHORT_INLINE_FUNCTION COHORT_FUNCTION inline
#define COHORT_FORCEINLINE_FUNCTION COHORT_FUNCTION COHORT_ALWAYS_INLINE
#define COHORT_DEFAULTED_FUNCTION
#define COHORT_LAMBDA [=] COHORT_FUNCTION
#define COHORT_CLASS_LAMBDA [ =, *this ] COHORT_FUNCTION
#define COHORT_RESTRICT __restrict__

/// Inlines a kernel of any size into its loop, which compilers otherwise leave calling it for each
/// point. g++ heeds this on the function with the loop, and clang on the one that makes the call.
/// Device compilers inline by themselves, and clang 19 crashes on this in unoptimised HIP code.
#ifndef COHORT_INLINE_KERNEL
#if COHORT_DEVICE_PASS
#define COHORT_INLINE_KERNEL
#else
#define COHORT_INLINE_KERNEL __attribute__((flatten))
#endif
#endif

/// Lets g++ vectorise a function's loops at -O2 as it does at -O3. As a flag, this would stop tools
/// that are built on clang. A function takes one such attribute, so COHORT_OPTIMIZE adds options.
#if defined(COHORT_ENABLE_VECTORIZER_FLAGS) && defined(COHORT_ENABLE_VECTOR_MATH) && \
    defined(__OPTIMIZE__) && !defined(__clang__) && !defined(__CUDACC__) && !defined(__NVCOMPILER)
#define COHORT_OPTIMIZE(...) __attribute__((optimize("vect-cost-model=dynamic", __VA_ARGS__)))
#define COHORT_VECTORIZE_AT_O2 __attribute__((optimize("vect-cost-model=dynamic")))
#else
#define COHORT_OPTIMIZE(...) __attribute__((optimize(__VA_ARGS__)))
#define COHORT_VECTORIZE_AT_O2
#endif

/// Has g++ unroll the next loop four times, and only once its vectoriser has seen it. The loop's
/// condition may not call a function. Other compilers unroll unasked.
#if defined(__clang__) || defined(__CUDACC__)
#define COHORT_UNROLL_BY_4
#define COHORT_UNROLL_BY_8
#define COHORT_KEEP_LOOP_ON_HOST
#else
#define COHORT_UNROLL_BY_4 _Pragma("GCC unroll 4")
#define COHORT_UNROLL_BY_8 _Pragma("GCC unroll 8")
/// Keeps g++ from unrolling the next loop at all.
#define COHORT_KEEP_LOOP_ON_HOST _Pragma("GCC unroll 1")
#endif

/// Tells g++ that no iteration of the next loop touches what another writes. clang's pragma for
/// that would also let it reorder sums. COHORT_MAY_COLLIDE() takes the promise back, from inside.
#if defined(COHORT_ENABLE_VECTOR_MATH) && !defined(__clang__) && !defined(__CUDACC__)
#define COHORT_INDEPENDENT_ITERATIONS _Pragma("GCC ivdep")
#define COHORT_MAY_COLLIDE() asm volatile("")
#else
#define COHORT_INDEPENDENT_ITERATIONS
#define COHORT_MAY_COLLIDE() static_cast<void>(0)
#endif

/// Keeps a device compiler from unrolling the next loop, whose trips are too few to repay that.
#if COHORT_DEVICE_PASS
#define COHORT_KEEP_LOOP_ON_DEVICE _Pragma("unroll 1")
#else
#define COHORT_KEEP_LOOP_ON_DEVICE
#endif
