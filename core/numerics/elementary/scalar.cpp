// The elementary functions on scalars. On x86 this is compiled for AVX2 and FMA.
#include <cohort/core/numerics/elementary/variants.hpp>

#define COHORT_DEFINE(name, arity)                             \
  COHORT_INSTANTIATE(double, COHORT_SYMBOL(name), name, arity) \
  COHORT_INSTANTIATE(float, COHORT_SYMBOL(name##f), name, arity)

extern "C" {
COHORT_ELEMENTARY_FUNCTIONS(COHORT_DEFINE)
const char cohort_opaque = 0;
}

// Packs (core/simd/math.hpp) call these. On x86, dispatch.cpp has them.
#ifndef __x86_64__
using cohort::detail::elementary::double_pack, cohort::detail::elementary::float_pack;

#define COHORT_DEFINE_FOR_PACKS(name, arity)                         \
  COHORT_INSTANTIATE(double_pack<2>, cohort_##name##_2, name, arity) \
  COHORT_INSTANTIATE(float_pack<4>, cohort_##name##f_4, name, arity)

extern "C" {
COHORT_ELEMENTARY_FUNCTIONS(COHORT_DEFINE_FOR_PACKS)
}
#endif
