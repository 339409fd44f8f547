// The vector variants on 512 bits. Only code that runs on AVX-512 calls them.
#include <cohort/core/numerics/elementary/variants.hpp>

using cohort::detail::elementary::double_pack, cohort::detail::elementary::float_pack;

#define COHORT_DEFINE_FOR(T, function, lanes, name, arity)                             \
  COHORT_INSTANTIATE(T##_pack<lanes>, cohort_avx512_##function, name, arity)           \
  COHORT_EXPORT_VARIANTS(e, lanes, cohort_##function, arity, cohort_avx512_##function) \
  COHORT_EXPORT_VARIANTS(e, lanes, cohort_avx2_##function, arity, cohort_avx512_##function)

#define COHORT_DEFINE(name, arity)                \
  COHORT_DEFINE_FOR(double, name, 8, name, arity) \
  COHORT_DEFINE_FOR(float, name##f, 16, name, arity)

extern "C" {
COHORT_ELEMENTARY_FUNCTIONS(COHORT_DEFINE)
}
