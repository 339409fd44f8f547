#include "loops.hpp"

#include <cohort/core/numerics/math.hpp>

#define LOOP(name, arity)                                                  \
  [](auto wanted, auto xs, auto ys, auto out, int count) {                 \
    for (int i = 0; i < count; ++i) {                                      \
      [[maybe_unused]] const auto x = xs[i], y = ys[i];                    \
      if (wanted[i] != 0) out[i] = cohort::name(COHORT_ARGUMENTS_##arity); \
    }                                                                      \
  },

constinit const Loops LOOPS = {{COHORT_ELEMENTARY_FUNCTIONS(LOOP)},
                               {COHORT_ELEMENTARY_FUNCTIONS(LOOP)}};
