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
#define KOKKOS_LAMBDA COHORT_LAMBDA
#define KOKKOS_CLASS_LAMBDA COHORT_CLASS_LAMBDA
#define KOKKOS_FORCEINLINE_LAMBDA COHORT_LAMBDA
#define KOKKOS_FORCEINLINE_CLASS_LAMBDA COHORT_CLASS_LAMBDA
#define KOKKOS_IF_ON_HOST(code) COHORT_IF_ON_HOST(code)
#define KOKKOS_IF_ON_DEVICE(code) COHORT_IF_ON_DEVICE(code)
#define KOKKOS_RESTRICT COHORT_RESTRICT
#define KOKKOS_DEPRECATED [[deprecated]]
#define KOKKOS_DEPRECATED_WITH_COMMENT(comment) [[deprecated(comment)]]
#define KOKKOS_ATTRIBUTE_NODISCARD [[nodiscard]]
#define KOKKOS_INVALID_INDEX (~std::size_t(0))
#define KOKKOS_IMPL_CTOR_DEFAULT_ARG KOKKOS_INVALID_INDEX

#define KOKKOS_HALF_T_IS_FLOAT true
#define KOKKOS_BHALF_T_IS_FLOAT true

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
