// Runs a suite with Cohort initialized. A suite that manages the lifecycle has its own main().
#include <cohort/cohort.hpp>

#include <gtest/gtest.h>

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  const cohort::ScopeGuard guard(argc, argv);
  return RUN_ALL_TESTS();
}
