// Built with flags that let g++ rewrite the built-ins which calls.hpp borrows.
#include <cohort/core/numerics/math.hpp>

#include <gtest/gtest.h>

#include <cmath>

TEST(RelaxedMaths, NoIdentityOfAnotherFunctionIsApplied) {
  const volatile double two = 2;
  EXPECT_NEAR(std::log10(cohort::exp(two)), 2 * std::log10(std::exp(1.0)), 1e-15);
}
