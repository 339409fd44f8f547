// Kokkos's macros, and the one that makes namespace Kokkos another name for namespace cohort.
#pragma once

#include <KokkosCore_config.h>
#include <cohort/core/macros.hpp>

// A namespace alias would not let programs reopen the namespace to specialise its templates.
#ifndef Kokkos
#define Kokkos cohort
#endif

#define COHORT_KOKKOS_VERSION(major, minor, patch) ((major) * 10000 + (minor) * 100 + (patch))
#define KOKKOS_VERSION_LESS(...) (KOKKOS_VERSION < COHORT_KOKKOS_VERSION(__VA_ARGS__))
#define KOKKOS_VERSION_LESS_EQUAL(...) (KOKKOS_VERSION <= COHORT_KOKKOS_VERSION(__VA_ARGS__))
#define KOKKOS_VERSION_GREATER(...) (KOKKOS_VERSION > COHORT_KOKKOS_VERSION(__VA_ARGS__))
#define KOKKOS_VERSION_GREATER_EQUAL(...) (KOKKOS_VERSION >= COHORT_KOKKOS_VERSION(__VA_ARGS__))
#define KOKKOS_VERSION_EQUAL(...) (KOKKOS_VERSION == COHORT_KOKKOS_VERSION(__VA_ARGS__))

#define KOKKOS_FUNCTION COHORT_FUNCTION
#define KOKKOS_INLINE_FUNCTION COHORT_INLINE_FUNCTION
#define KOKKOS_FORCEINLINE_FUNCTION COHORT_FORCEINLINE_FUNCTION
#define KOKKOS_RELOCATABLE_FUNCTION COHORT_FUNCTION
#define KOKKOS_DEFAULTED_FUNCTION COHORT_DEFAULTED_FUNCTION
#define KOKKOS_INLINE_FUNCTION_DELETED inline
#define KOKKOS_ENABLE_CXX11_DISPATCH_LAMBDA
#define KOKKOS_LAMBDA COHORT_LAMBDA
#define KOKKOS_CLASS_LAMBDA COHORT_CLASS_LAMBDA
#define KOKKOS_FORCEINLINE_LAMBDA COHORT_LAMBDA
#define KOKKOS_FORCEINLINE_CLASS_LAMBDA COHORT_CLASS_LAMBDA
#define KOKKOS_RESTRICT COHORT_RESTRICT
#define KOKKOS_DEPRECATED [[deprecated]]
#define KOKKOS_DEPRECATED_WITH_COMMENT(comment) [[deprecated(comment)]]
#define KOKKOS_ATTRIBUTE_NODISCARD [[nodiscard]]
#define KOKKOS_INVALID_INDEX (~std::size_t(0))
#define KOKKOS_IMPL_CTOR_DEFAULT_ARG KOKKOS_INVALID_INDEX

// The code may come with or without parentheses of its own.
#define KOKKOS_IF_ON_HOST(...) COHORT_IF_ON_HOST((COHORT_KOKKOS_BARE(__VA_ARGS__)))
#define KOKKOS_IF_ON_DEVICE(...) COHORT_IF_ON_DEVICE((COHORT_KOKKOS_BARE(__VA_ARGS__)))

// A marker is put in front, where it takes any parentheses for its own call and leaves itself.
// Pasted into the name of an empty macro, it then vanishes.
#define COHORT_KOKKOS_BARE(...) COHORT_KOKKOS_UNMARK(COHORT_KOKKOS_MARKER __VA_ARGS__)
#define COHORT_KOKKOS_MARKER(...) COHORT_KOKKOS_MARKER __VA_ARGS__
#define COHORT_KOKKOS_UNMARK(...) COHORT_KOKKOS_PASTE(__VA_ARGS__)
#define COHORT_KOKKOS_PASTE(...) COHORT_WITHOUT_##__VA_ARGS__
#define COHORT_WITHOUT_COHORT_KOKKOS_MARKER

#if defined(__CUDACC__) || defined(__HIP__)
#define KOKKOS_IMPL_HOST_FUNCTION __host__
#else
#define KOKKOS_IMPL_HOST_FUNCTION
#endif

// Each makes a call to the vendor's runtime, and throws if it fails.
#define COHORT_KOKKOS_SAFE_CALL(vendor, call)                                    \
  [](vendor##Error_t cohort_status) {                                            \
    if (cohort_status == vendor##Success) return;                                \
    ::cohort::detail::fail("%s failed at %s:%d: %s.", #call, __FILE__, __LINE__, \
                           vendor##GetErrorString(cohort_status));               \
  }(call)
#if defined(KOKKOS_ENABLE_CUDA)
#define KOKKOS_IMPL_CUDA_SAFE_CALL(call) COHORT_KOKKOS_SAFE_CALL(cuda, call)
#elif defined(KOKKOS_ENABLE_HIP)
#define KOKKOS_IMPL_HIP_SAFE_CALL(call) COHORT_KOKKOS_SAFE_CALL(hip, call)
#endif

#define KOKKOS_HALF_T_IS_FLOAT false
#define KOKKOS_BHALF_T_IS_FLOAT false

// Cohort marks nothing as deprecated or unreachable, so there are no such warnings to turn off.
#define KOKKOS_IMPL_DISABLE_DEPRECATED_WARNINGS_PUSH()
#define KOKKOS_IMPL_DISABLE_DEPRECATED_WARNINGS_POP()
#define KOKKOS_IMPL_DISABLE_UNREACHABLE_WARNINGS_PUSH()
#define KOKKOS_IMPL_DISABLE_UNREACHABLE_WARNINGS_POP()

#ifdef __HIP__
#define KOKKOS_DEDUCTION_GUIDE COHORT_FUNCTION
#else
#define KOKKOS_DEDUCTION_GUIDE
#endif

#ifdef __NVCC__
#define KOKKOS_COMPILER_NVCC (__CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ * 10)
#endif
#if defined(__INTEL_LLVM_COMPILER)
#define KOKKOS_COMPILER_INTEL_LLVM __INTEL_LLVM_COMPILER
#elif defined(__NVCOMPILER)
#define KOKKOS_COMPILER_NVHPC (__NVCOMPILER_MAJOR__ * 10000 + __NVCOMPILER_MINOR__ * 100)
#elif defined(__clang__)
#define KOKKOS_COMPILER_CLANG (__clang_major__ * 100 + __clang_minor__ * 10 + __clang_patchlevel__)
#elif defined(__GNUC__)
#define KOKKOS_COMPILER_GNU (__GNUC__ * 100 + __GNUC_MINOR__ * 10 + __GNUC_PATCHLEVEL__)
#endif
