// Runs a suite with Cohort initialized. A suite that manages the lifecycle has its own main().
#include <cohort/cohort.hpp>

#include <gtest/gtest.h>

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  const cohort::ScopeGuard guard(argc, argv);
#ifdef COHORT_DEVICE_SPACE
  if (cohort::COHORT_DEVICE_SPACE::device_count() == 0) {
    std::puts("Skipped: there is no GPU.");
    return 77;
  }
#endif
  return RUN_ALL_TESTS();
}
