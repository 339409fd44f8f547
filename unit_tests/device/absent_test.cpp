// A GPU build on a machine without one. The build hides any that are there.
#include <device/device.hpp>

namespace cohort_test {

template <class Space>
int count_to_ten() {
  int total = 0;
  cohort::parallel_reduce(
      cohort::RangePolicy<Space>(0, 10), COHORT_LAMBDA(int, int& sum) { ++sum; }, total);
  return total;
}

TEST(AbsentDevice, FirstUseSaysWhatIsMissingAndTheHostStillWorks) {
  if (Gpu::device_count() != 0) GTEST_SKIP() << "there is a device";
  const auto says_so = FailsWith(Gpu::name(), "needs a GPU");
  EXPECT_THAT(count_to_ten<Gpu>, says_so);
  EXPECT_THAT([] { Vector<int>("x", 1); }, says_so);
  EXPECT_THAT([] { Pinned<int>("x", 1); }, says_so);
  EXPECT_THAT([] { cohort::partition_space(Gpu(), 1, 1); }, says_so);
  EXPECT_EQ(cohort::device_id(), -1);
  EXPECT_EQ(count_to_ten<cohort::DefaultHostExecutionSpace>(), 10);
  cohort::fence();
}

}  // namespace cohort_test

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  const cohort::ScopeGuard guard(argc, argv);
  return RUN_ALL_TESTS();
}
