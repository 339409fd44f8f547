// The elementary functions on scalars. On x86 this is compiled for AVX2 and FMA.
#include <cohort/core/numerics/elementary/variants.hpp>

#define COHORT_DEFINE(name, arity)                             \
  COHORT_INSTANTIATE(double, COHORT_SYMBOL(name), name, arity) \
  COHORT_INSTANTIATE(float, COHORT_SYMBOL(name##f), name, arity)

extern "C" {
COHORT_ELEMENTARY_FUNCTIONS(COHORT_DEFINE)
const char cohort_opaque = 0;
}
