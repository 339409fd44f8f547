// What the library's own files need in order to define the vector variants.
#pragma once

// Otherwise g++ would make variants of its own from the scalar definitions.
#define COHORT_DEFINES_ELEMENTARY_FUNCTIONS
#include <cohort/core/numerics/elementary/compiled.hpp>
#include <cohort/core/numerics/elementary/exponential.hpp>
#include <cohort/core/numerics/elementary/trigonometric.hpp>

namespace cohort::detail::elementary {

template <std::size_t Lanes>
using double_pack = Pack<double, Lanes>;
template <std::size_t Lanes>
using float_pack = Pack<float, Lanes>;

}  // namespace cohort::detail::elementary

/// A variant's name in the vector function ABI: its instruction set (b for SSE2, c for AVX, d for
/// AVX2, e for AVX-512), N or M for unmasked or masked, its lanes, a v for each argument, and the
/// scalar function.
#define COHORT_VARIANT(isa, mask, lanes, symbol, arity) \
  COHORT_VARIANT_##arity(isa, mask, lanes, symbol)
#define COHORT_VARIANT_1(isa, mask, lanes, symbol) _ZGV##isa##mask##lanes##v_##symbol
#define COHORT_VARIANT_2(isa, mask, lanes, symbol) _ZGV##isa##mask##lanes##vv_##symbol

// An alias is only a second symbol, so its type and attributes do not matter.
#if !defined(__clang__)
#pragma GCC diagnostic ignored "-Wattribute-alias"
#pragma GCC diagnostic ignored "-Wmissing-attributes"
#endif
#if COHORT_DEVICE_PASS  // hipcc compiles every file for the device too.
#define COHORT_ALIAS(name, target)
#else
#define COHORT_ALIAS(name, target) \
  void name() noexcept __attribute__((alias(COHORT_QUOTE(target))));
#endif

/// Makes `target` a variant of `symbol`. A masked variant takes its mask last and may compute every
/// lane, so one function serves as both.
#define COHORT_EXPORT_VARIANTS(isa, lanes, symbol, arity, target)    \
  COHORT_ALIAS(COHORT_VARIANT(isa, N, lanes, symbol, arity), target) \
  COHORT_ALIAS(COHORT_VARIANT(isa, M, lanes, symbol, arity), target)

/// Makes `symbol_<lanes>` the variants of `symbol` up to 256 bits. AVX and AVX2 pass packs alike.
#define COHORT_EXPORT_NARROW_VARIANTS(symbol, narrow, wide, arity)    \
  COHORT_EXPORT_VARIANTS(b, narrow, symbol, arity, symbol##_##narrow) \
  COHORT_EXPORT_VARIANTS(c, wide, symbol, arity, symbol##_##wide)     \
  COHORT_EXPORT_VARIANTS(d, wide, symbol, arity, symbol##_##wide)

#define COHORT_HEAD(V, symbol, arity) V symbol(COHORT_PARAMETERS_##arity(V)) noexcept

/// Defines `symbol` as the function `name` on a V.
#define COHORT_INSTANTIATE(V, symbol, name, arity)                     \
  COHORT_HEAD(V, symbol, arity) {                                      \
    return cohort::detail::elementary::name(COHORT_ARGUMENTS_##arity); \
  }
