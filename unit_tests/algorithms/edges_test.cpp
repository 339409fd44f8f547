// Algorithms on the inputs that real programs reach by accident: neighbouring seeds, and keys that
// are missing or all alike.
#include <cohort/algorithms/bin_sort.hpp>
#include <cohort/algorithms/random.hpp>

#include <support/spaces.hpp>

#include <algorithm>
#include <cmath>

namespace {

using Host = cohort::Serial;

/// Expects the first draws from seeds `stride` apart to be uniform, and unrelated to each other.
template <class MakeGenerator>
void expect_unrelated_streams(int seeds, const MakeGenerator& generator_for) {
  const double six_sigma = 6 / std::sqrt(seeds);
  for (const std::uint64_t stride : {1UL, 1UL << 32, 0x9e3779b97f4a7c15UL}) {
    constexpr int draws = 3;
    double before[draws] = {}, means[draws] = {}, products[draws][draws] = {};
    for (int k = 0; k != seeds; ++k) {
      auto generator = generator_for(k * stride);
      double now[draws];
      for (int a = 0; a != draws; ++a) {
        now[a] = (generator.drand() - 0.5) * std::sqrt(12);
        means[a] += now[a] / seeds;
        for (int b = 0; b != draws; ++b) products[a][b] += now[a] * before[b] / seeds;
      }
      std::ranges::copy(now, before);
    }
    for (int a = 0; a != draws; ++a) {
      EXPECT_NEAR(means[a], 0, six_sigma) << stride;
      for (const double product : products[a]) EXPECT_NEAR(product, 0, six_sigma) << stride;
    }
  }
}

template <class Pool>
class NeighbouringSeeds : public testing::Test {};
using Pools =
    testing::Types<cohort::Random_XorShift64_Pool<Host>, cohort::Random_XorShift1024_Pool<Host>,
                   cohort::Random_SFC64_Pool<Host>>;
TYPED_TEST_SUITE(NeighbouringSeeds, Pools, );

TYPED_TEST(NeighbouringSeeds, GiveUnrelatedGenerators) {
  expect_unrelated_streams(
      100'000, [](std::uint64_t seed) { return typename TypeParam::generator_type(seed); });
}

TYPED_TEST(NeighbouringSeeds, GiveUnrelatedPools) {
  expect_unrelated_streams(1000, [](std::uint64_t seed) { return TypeParam(seed).get_state(0); });
}

COHORT_TYPED_SUITE(FewKeys, Spaces);

template <class Space, class Key>
std::vector<Key> bin_sorted(const std::vector<Key>& values, int bins) {
  using Keys = cohort::View<Key*, Space>;
  cohort::MinMaxScalar<Key> range{};
  const cohort::MinMax<Key> reducer(range);
  reducer.init(range);
  for (const Key value : values) reducer.join(range, {value, value});
  const Keys keys = cohort_test::to_view<Space>(values);
  cohort::BinSort<Keys, cohort::BinOp1D<Keys>> sorter(keys, {bins, range.min_val, range.max_val},
                                                      true);
  sorter.create_permute_vector();
  sorter.sort(keys);
  int counted = 0;
  for (const int count : cohort_test::to_vector(sorter.get_bin_count())) counted += count;
  EXPECT_EQ(counted, std::ssize(values));
  return cohort_test::to_vector(keys);
}

TYPED_TEST(FewKeys, NoneOrAllAlikeOrAlmostAlike) {
  for (const int bins : {0, 10}) {
    for (const std::vector<double>& keys : {std::vector<double>(), {7}, std::vector(3000, -2.5)}) {
      EXPECT_EQ(bin_sorted<TypeParam>(keys, bins), keys);
    }
    EXPECT_THAT(bin_sorted<TypeParam>(std::vector{4e-320, 0.0, 2e-320}, bins),
                testing::ElementsAre(0.0, 2e-320, 4e-320));
  }
}

TEST(FewKeys3D, NoPointsNeedNoCells) {
  using Points = cohort::View<int* [3], Host>;
  const Points points("points", 0);
  const int bins[] = {0, 0, 0}, low[] = {INT_MAX, INT_MAX, 0}, high[] = {INT_MIN, INT_MIN, 0};
  cohort::BinSort<Points, cohort::BinOp3D<Points>> sorter(points, {bins, low, high});
  sorter.create_permute_vector();
  sorter.sort(points);
  EXPECT_EQ(sorter.get_permute_vector().size(), 0U);
  EXPECT_ERROR("from 1 to 0", cohort::BinOp1D<cohort::View<int*, Host>>(4, 1, 0));
}

}  // namespace
