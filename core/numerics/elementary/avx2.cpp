// The vector variants on 128 and 256 bits, compiled for AVX2 and FMA.
#include <cohort/core/numerics/elementary/variants.hpp>

using cohort::detail::elementary::double_pack, cohort::detail::elementary::float_pack;

#define COHORT_DEFINE_FOR(T, symbol, narrow, wide, name, arity)        \
  COHORT_INSTANTIATE(T##_pack<narrow>, symbol##_##narrow, name, arity) \
  COHORT_INSTANTIATE(T##_pack<wide>, symbol##_##wide, name, arity)     \
  COHORT_EXPORT_NARROW_VARIANTS(symbol, narrow, wide, arity)

#define COHORT_DEFINE(name, arity)                                 \
  COHORT_DEFINE_FOR(double, cohort_avx2_##name, 2, 4, name, arity) \
  COHORT_DEFINE_FOR(float, cohort_avx2_##name##f, 4, 8, name, arity)

extern "C" {
COHORT_ELEMENTARY_FUNCTIONS(COHORT_DEFINE)
}
