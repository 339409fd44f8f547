// DualView, ScatterView, OffsetView and DynRankView.
#include <cohort/algorithms/dual_view.hpp>
#include <cohort/algorithms/dyn_rank_view.hpp>
#include <cohort/algorithms/offset_view.hpp>
#include <cohort/algorithms/random.hpp>
#include <cohort/algorithms/scatter_view.hpp>

#include "support.hpp"

#include <algorithm>
#include <random>

namespace {

using namespace cohort_test;
using Host = cohort::DefaultHostExecutionSpace;
using Ints = std::vector<int>;

COHORT_SUITE_FOR_SPACE_KINDS(Containers);

TYPED_TEST(Containers, DualViewCopiesTheNewerSide) {
  constexpr bool two_sides = !TypeParam::runs_on_host;
  const cohort::DualView<int*, TypeParam> dual("dual", 3);
  const cohort::DualView<const int*, TypeParam> reader = dual;
  dual.h_view(1) = 5;
  dual.template modify<cohort::HostSpace>();
  EXPECT_EQ(reader.need_sync_device(), two_sides);
  EXPECT_FALSE(dual.need_sync_host());
  dual.template sync<TypeParam>();
  EXPECT_FALSE(reader.need_sync_device());
  EXPECT_EQ(download(reader.template view<typename TypeParam::memory_space>()), (Ints{0, 5, 0}));

  cohort::deep_copy(dual.view_device(), 7);
  dual.modify_device();
  if (two_sides) {
    EXPECT_THROW(dual.modify_host(), std::runtime_error);
  }
  dual.sync_host(TypeParam());
  cohort::fence();
  EXPECT_EQ(download(dual.template view<Host>()), (Ints{7, 7, 7}));
}

TYPED_TEST(Containers, DualViewResizesAndCopies) {
  cohort::DualView<int*, TypeParam> dual;
  dual.resize(2);
  dual.view_host()(1) = 4;
  dual.modify_host();
  cohort::resize(dual, 3);
  EXPECT_EQ(download(dual.h_view), (Ints{0, 4, 0}));
  EXPECT_EQ(download(dual.d_view), (Ints{0, 4, 0}));

  dual.modify_device();
  dual.resize(3);
  EXPECT_FALSE(dual.need_sync_host());

  const cohort::DualView<int*, TypeParam> other(
      cohort::view_alloc("other", cohort::WithoutInitializing), 3);
  cohort::deep_copy(other, dual);
  other.sync_host();
  EXPECT_EQ(download(other.h_view), (Ints{0, 4, 0}));

  cohort::realloc(dual, 3);
  EXPECT_EQ(download(dual.h_view), Ints(3));
  EXPECT_EQ(download(dual.d_view), Ints(3));
}

TYPED_TEST(Containers, SyncingADualViewsSubviewLosesNothingOutsideIt) {
  const cohort::DualView<int*, TypeParam> dual("dual", 3);
  const auto tail = cohort::subview(dual, std::pair(1, 3));
  cohort::deep_copy(dual.h_view, 2);
  dual.modify_host();
  tail.sync_device();
  EXPECT_EQ(download(tail.d_view), (Ints{2, 2}));
  dual.sync_device();
  EXPECT_EQ(download(dual.d_view), (Ints{2, 2, 2}));
}

template <class Space, class Scatter>
void scatter_indices(const Space& space, const Scatter& scatter, int n) {
  cohort::parallel_for(
      cohort::RangePolicy<Space>(space, 0, n), COHORT_LAMBDA(int i) {
        const auto access = scatter.access();
        access(i % 3).update(i);
      });
}

TYPED_TEST(Containers, ScatterViewAddsToWhatTheViewHeld) {
  const cohort::View<int*, TypeParam> sums("sums", 3);
  cohort::deep_copy(sums, 1);
  auto scatter = cohort::create_scatter_view(sums);
  for (int round = 1; round <= 2; ++round) {
    scatter_indices(TypeParam(), scatter, 30'000);
    cohort::contribute(sums, scatter);
    scatter.reset_except(sums);
    EXPECT_EQ(download(sums),
              (Ints{1 + round * 149'985'000, 1 + round * 149'995'000, 1 + round * 150'005'000}));
  }
  EXPECT_THROW(cohort::contribute(cohort::View<int*, TypeParam>("short", 2), scatter),
               std::runtime_error);
}

TYPED_TEST(Containers, ScatterViewResizesWithOtherOperations) {
  cohort::ScatterView<int*, cohort::LayoutRight, TypeParam, cohort::ScatterMin> least("least", 3);
  scatter_indices(TypeParam(), least, 9'000);
  cohort::resize(least, 4);
  const auto result = upload<TypeParam>(Ints{9, 0, 9, 9}, 2);
  least.contribute_into(result);
  EXPECT_EQ(download(result), (Ints{0, 0, 2, 9}));
  least.reset();
  EXPECT_EQ(download(least.subview()), Ints(4, INT32_MAX));
}

template <class Scatter>
struct CountByParity {
  Scatter scatter;
  COHORT_FUNCTION void operator()(int i) const { scatter.access()(i % 2) += 1; }
};

TYPED_TEST(Containers, ADuplicatedScatterViewLeavesItsViewAloneUntilItContributes) {
  const cohort::View<int*, TypeParam> counts("counts", 2);
  cohort::deep_copy(counts, upload<TypeParam>(Ints{10, 20}));
  const auto scatter = cohort::create_scatter_view<cohort::ScatterSum, cohort::ScatterDuplicated,
                                                   cohort::ScatterNonAtomic>(counts);
  cohort::parallel_for(cohort::RangePolicy<TypeParam>(0, 1001),
                       CountByParity<decltype(scatter)>{scatter});
  EXPECT_EQ(download(counts), (Ints{10, 20}));
  cohort::contribute(counts, scatter);
  EXPECT_EQ(download(counts), (Ints{511, 520}));
}

TEST(HostContainers, AScatterViewResetsWhateverFewElementsWereUsed) {
  for (const int size : {1, 2047, 2048, 4097, 3 * 4097, 50'001}) {
    const cohort::View<double*, Host> least("least", size);
    const auto scatter = cohort::create_scatter_view<cohort::ScatterMin>(least);
    std::mt19937 random(size);
    for (int step = 0; step != 20; ++step) {
      const int used = step == 0 ? size - 1 : static_cast<int>(random() % size);
      cohort::deep_copy(least, 1e9);
      cohort::parallel_for(cohort::RangePolicy<Host>(0, 64),
                           [=](int i) { scatter.access()(used).update(step + i); });
      cohort::contribute(least, scatter);
      scatter.reset();
      ASSERT_EQ(least(used), step);
      ASSERT_EQ(std::count(least.data(), least.data() + size, 1e9), size - 1);
    }
  }
}

TEST(HostContainers, PartitionsShareAScatterView) {
  const cohort::View<int*, Host> sums("sums", 3);
  const auto scatter =
      cohort::create_scatter_view<cohort::ScatterSum, cohort::ScatterDuplicated>(sums);
  const int count = 2 * Host().concurrency() + 1;
  const auto parts = cohort::partition_space(Host(), Ints(count, 1));
  for (const Host& part : parts) scatter_indices(part, scatter, 3'000);
  cohort::fence();
  cohort::contribute(sums, scatter);
  EXPECT_EQ(sums(0), count * 1'498'500);
}

TEST(HostContainers, ScatterValuesHaveTheirOperators) {
  const cohort::View<double**, cohort::LayoutLeft, Host> grid("grid", 2, 3);
  const auto sum = cohort::create_scatter_view(grid);
  sum.access()(1, 2) += 7;
  sum.access()(1, 2) -= 2;
  sum.access<cohort::ScatterAtomic>()(1, 2)++;
  cohort::contribute(grid, sum);
  const auto product = cohort::create_scatter_view(cohort::ScatterProd(), grid);
  product.access()(1, 2) *= 3;
  product.access()(1, 2) /= 2;
  cohort::contribute(Host(), grid, product);
  EXPECT_EQ(grid(1, 2), 9);
}

template <class Space, class Grid>
void number_cells(const Grid& grid, int first0, int end0, int first1, int end1) {
  cohort::parallel_for(
      cohort::RangePolicy<Space>(first0, end0), COHORT_LAMBDA(int i) {
        for (int j = first1; j < end1; ++j) grid(i, j) = 100 * i + j;
      });
}

TYPED_TEST(Containers, OffsetViewIndexesFromItsBegins) {
  const cohort::OffsetView<int**, TypeParam> grid("grid", {-2, 2}, {10, 12});
  EXPECT_EQ(grid.size(), 15U);
  EXPECT_EQ(grid.begin(0), -2);
  EXPECT_EQ(grid.end(1), 13);
  number_cells<TypeParam>(grid, -2, 3, 10, 13);

  const auto host = cohort::create_mirror(grid);
  cohort::deep_copy(host, grid);
  EXPECT_EQ(host(-1, 12), -88);
  EXPECT_EQ(host.view()(0, 0), -190);
  EXPECT_EQ(cohort::create_mirror_view_and_copy(cohort::HostSpace(), grid)(2, 11), 211);

  const auto part = cohort::subview(host, cohort::ALL, std::pair(11, 13));
  EXPECT_EQ(part.begins(), (cohort::Array<std::int64_t, 2>{-2, 0}));
  EXPECT_EQ(part(1, 0), 111);
  cohort::deep_copy(cohort::subview(host, -2, cohort::ALL), 4);
  EXPECT_EQ(host(-2, 12), 4);
  EXPECT_EQ(host(-1, 10), -90);
}

TEST(HostContainers, OffsetViewWrapsAndCompares) {
  const cohort::View<int*, Host> view("view", 4);
  const cohort::OffsetView<int*, Host> shifted(view, {-1});
  const cohort::OffsetView<const int*, Host> reader = shifted;
  shifted[2] = 6;
  EXPECT_EQ(view(3), 6);
  EXPECT_TRUE(reader == shifted && view == shifted);
  EXPECT_FALSE(shifted == (cohort::OffsetView<int*, Host>(view)));
  EXPECT_EQ((cohort::OffsetView<int*, Host>(view.data(), {5}, {9})(8)), 6);
  EXPECT_THROW((cohort::OffsetView<int*, Host>("backwards", {3, 1})), std::runtime_error);
  EXPECT_THROW((cohort::OffsetView<int**, Host>("too few", {0, 1})), std::runtime_error);
}

TYPED_TEST(Containers, DynRankViewTakesItsRankFromItsExtents) {
  cohort::DynRankView<int, TypeParam> grid("grid", 3, 4);
  EXPECT_EQ(grid.rank(), 2U);
  EXPECT_EQ(grid.size(), 12U);
  number_cells<TypeParam>(grid, 0, 3, 0, 4);
  cohort::resize(grid, 4, 4, 2);

  const auto host = cohort::create_mirror_view(grid);
  cohort::deep_copy(host, grid);
  EXPECT_EQ(cohort::rank(host), 3U);
  EXPECT_EQ(host(2, 3, 0), 203);
  EXPECT_EQ(host(3, 3, 1), 0);

  const auto column = cohort::subview(host, std::pair(1, 3), 2, 0);
  EXPECT_EQ(column.rank(), 1U);
  EXPECT_EQ(column[1], 202);
  int value = 0;
  cohort::deep_copy(value, cohort::subdynrankview(grid, 1, 1, 0));
  EXPECT_EQ(value, 101);
}

TEST(HostContainers, DynRankViewConvertsFromAndToView) {
  const cohort::View<int**, Host> view("view", 2, 3);
  const cohort::DynRankView<int, Host> any = view;
  cohort::fill_random(any, cohort::Random_XorShift64_Pool<Host>(1), 1, 9);
  EXPECT_GT(*std::min_element(view.data(), view.data() + 6), 0);
  EXPECT_EQ(&any(1, 2), &view(1, 2));
  EXPECT_EQ(any.use_count(), 2);

  const cohort::View<const int**, Host> back = any;
  EXPECT_TRUE(back == view);
  EXPECT_THROW((cohort::View<int*, Host>(any).size()), std::runtime_error);

  EXPECT_THROW((cohort::DynRankView<int, Host>(cohort::subview(view, cohort::ALL, 1))),
               std::runtime_error);

  const cohort::DynRankView<int, Host> copy("copy", any.layout());
  cohort::deep_copy(copy, view);
  EXPECT_EQ(copy.rank(), 2U);
  EXPECT_EQ(copy(1, 1), view(1, 1));
  EXPECT_EQ((cohort::DynRankView<int, Host>(view.data(), 6)(4)), view(1, 1));
}

}  // namespace
