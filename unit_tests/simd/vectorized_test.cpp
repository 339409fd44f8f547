// Kernels over packs, on a host and a device. The tests name a width, since a build for a device
// has one lane by default.
#include "support/spaces.hpp"

#include <cohort/algorithms/dyn_rank_view.hpp>
#include <cohort/algorithms/offset_view.hpp>
#include <cohort/simd.hpp>

#include <cstdint>
#include <limits>
#include <numeric>
#include <vector>

namespace {

using namespace cohort;
using cohort_test::on_host, cohort_test::to_vector, cohort_test::to_view;
using testing::ElementsAre;

constexpr int lanes = 4;
using Real = simd<double, lanes>;
using Int = rebind_simd_t<int, Real>;
using Index = simd_index<double, lanes>;

/// Empty, shorter than a pack, whole packs, and long enough to be shared out.
constexpr int lengths[] = {0, 1, 3, 4, 5, 8, 1030, 4099};

/// One space for each engine. GPU compilers are slow, so their builds leave the host's to others.
#ifdef COHORT_ENABLE_EMULATOR
using Engines = testing::Types<Emulator, DefaultHostExecutionSpace>;
#else
using Engines = testing::Types<DefaultExecutionSpace>;
#endif

template <class Space>
class Vectorized : public testing::Test {};
TYPED_TEST_SUITE(Vectorized, Engines, );

template <class T>
std::vector<T> counting(int count, T first) {
  std::vector<T> values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

template <class Space>
void check_stencil(int n) {
  const View<const double*, Space> u = to_view<Space>(counting(n + 2, 1.0));
  const View<double*, Space> out("out", n + 2);
  parallel_for(
      "stencil", vectorized<double, lanes>(RangePolicy<Space>(1, n + 1)),
      COHORT_LAMBDA(Index i) { out(i) += u(i - 1) * u(1 + i) + (i + 0.5); });

  std::vector<double> expected(n + 2);
  for (int i = 1; i <= n; ++i) expected[i] = i * (i + 2.0) + (i + 0.5);
  EXPECT_EQ(to_vector(out), expected) << n;
}

TYPED_TEST(Vectorized, VisitsEachPointOfARangeOnceAndNoOther) {
  for (const int n : lengths) check_stencil<TypeParam>(n);
}

/// Packs run along the second index, which is contiguous only in `right`.
template <class Space>
void check_layouts(int rows, int columns, int tile) {
  const View<double**, LayoutRight, Space> right("right", rows, columns + 1);
  const DynRankView<float, LayoutLeft, Space> left("left", rows, columns);
  const View<int**, LayoutStride, Space> strided =
      View<int**, LayoutRight, Space>("strided", rows, columns);
  const OffsetView<double**, LayoutRight, Space> shifted("shifted", {-1, rows - 2},
                                                         {-3, columns - 4});
  const View<char**, LayoutRight, Space> narrow("narrow", rows, columns);
  using Box = MDRangePolicy<Space, Rank<2, Iterate::Right, Iterate::Right>>;
  parallel_for(
      vectorized<double, lanes>(Box({0, 0}, {rows, columns}, {0, tile})),
      COHORT_LAMBDA(int j, Index i) {
        strided(j, i) += 1000 * j + i;
        left(j, i) = strided(j, i);
        shifted(j - 1, i - 3) = left(j, i) / 2;
        narrow(j, i) = i % 5;
        right(j, i) = shifted(j - 1, i - 3) + narrow(j, i);
      });

  const auto result = on_host(right);
  for (int j = 0; j != rows; ++j) {
    for (int i = 0; i != columns; ++i) ASSERT_EQ(result(j, i), (1000 * j + i) / 2.0 + i % 5);
    ASSERT_EQ(result(j, columns), 0);
  }
}

TYPED_TEST(Vectorized, IndexesViewsOfAnyLayoutAndType) {
  check_layouts<TypeParam>(3, 2, 0);
  check_layouts<TypeParam>(5, 8, 0);
  check_layouts<TypeParam>(37, 131, 10);
}

struct Fill {};

template <class Space>
struct TaggedKernel {
  View<std::int64_t**, LayoutLeft, Space> out;

  COHORT_FUNCTION void operator()(Fill, Index i, std::size_t j) const { out(i + 9, j) = i * 2; }
  COHORT_FUNCTION void operator()(Fill, Index i, std::size_t j, Real& product) const {
    product *= condition(out(i + 9, j) < -12, 2, 1);
  }
  COHORT_FUNCTION void init(Fill, double& product) const { product = 1; }
  COHORT_FUNCTION void join(Fill, double& into, const double& from) const { into *= from; }
  COHORT_FUNCTION void final(Fill, double& product) const { product += 0.5; }
};

TYPED_TEST(Vectorized, TakesTagsNegativeBoundsAndAFunctorsOwnRules) {
  const TaggedKernel<TypeParam> kernel{decltype(kernel.out)("out", 6, 2)};
  using Box =
      MDRangePolicy<TypeParam, Fill, Rank<2, Iterate::Left, Iterate::Left>, Schedule<Dynamic>>;
  const auto work = vectorized<double, lanes>(Box({-9, 0}, {-3, 2}));
  parallel_for(work, kernel);
  EXPECT_THAT(to_vector(subview(kernel.out, ALL, 1)), ElementsAre(-18, -16, -14, -12, -10, -8));
  double product = 0;
  parallel_reduce(work, kernel, product);
  EXPECT_EQ(product, 64.5);
}

template <class Space>
void check_indirection(int n) {
  std::vector<int> reversed = counting(n, 0);
  std::reverse(reversed.begin(), reversed.end());
  const auto from = to_view<Space>(reversed);
  const auto x = to_view<Space>(counting(n, 1.0));
  const View<double* [2], Space> out("out", n);
  const View<int*, Space> visits("visits", n), bins("bins", 3);
  const View<int*, Space, MemoryTraits<Atomic>> atomic_visits = visits, atomic_bins = bins;
  parallel_for(
      vectorized<double, lanes>(RangePolicy<Space>(0, n)), COHORT_LAMBDA(Index i) {
        const Int j = from(i);
        out(i, 0) = x(from(i));
        out(j, 1) += x(i);
        where(j % 2 != 0, out(j, 1)) /= j % 2 * 2;
        atomic_visits(i) += 2;
        where(i % 3 == 0, atomic_visits(i)) -= 1;
        where(i.mask(), atomic_bins(j % 3)) += 1;
      });

  const auto result = on_host(out);
  const auto visited = to_vector(visits);
  for (int i = 0; i != n; ++i) {
    ASSERT_EQ(result(i, 0), n - i);
    ASSERT_EQ(result(i, 1), (n - i) / (1.0 + i % 2));
    ASSERT_EQ(visited[i], i % 3 == 0 ? 1 : 2);
  }
  EXPECT_THAT(to_vector(bins), ElementsAre((n + 2) / 3, (n + 1) / 3, n / 3));
}

TYPED_TEST(Vectorized, GathersScattersAndUpdatesAtomically) {
  for (const int n : lengths) check_indirection<TypeParam>(n);
}

template <class Space>
void check_reductions(int n) {
  const auto x = to_view<Space>(counting(n, 1.0));
  const auto work = vectorized<double, lanes>(RangePolicy<Space>(0, n));
  double sum = -1, least = 0;
  int odd = -1;
  parallel_reduce(
      work,
      COHORT_LAMBDA(Index i, Real & s, Real & l, Int & o) {
        s += x(i);
        l = min(l, -x(i));
        where(i % 2 == 1, o) += 1;
      },
      sum, Min<double>(least), odd);
  EXPECT_EQ(sum, n * (n + 1) / 2);
  EXPECT_EQ(least, n == 0 ? std::numeric_limits<double>::infinity() : -n);
  EXPECT_EQ(odd, n / 2);

  const auto count = COHORT_LAMBDA(Index, Real & points) { points += 1; };
  const View<double, Space> in_view("in_view");
  parallel_reduce("count", work, count, in_view);
  EXPECT_EQ(on_host(in_view)(), n);
  Real by_lane;
  parallel_reduce(work, count, by_lane);
  for (int lane = 0; lane != lanes; ++lane)
    EXPECT_EQ(by_lane[lane], (n + lanes - 1 - lane) / lanes);
}

TYPED_TEST(Vectorized, IdleLanesAddNothingToAReduction) {
  for (const int n : lengths) check_reductions<TypeParam>(n);
}

template <class Space>
void check_teams(int n) {
  const View<double**, LayoutRight, Space> out("out", 3, n + 1);
  using Policy = TeamPolicy<Space>;
  const int team_size = min(2, Space().concurrency());
  parallel_for(
      Policy(3, team_size, 2), COHORT_LAMBDA(const typename Policy::member_type& team) {
        const int j = team.league_rank();
        parallel_for(vectorized<double, lanes>(TeamVectorRange(team, n)),
                     [&](Index i) { out(j, i) += i + j; });
        team.team_barrier();
        double all = 0, greatest = 0;
        parallel_reduce(
            vectorized<double, lanes>(TeamVectorRange(team, n)),
            [&](Index i, Real& sum) { sum += out(j, i); }, all);
        parallel_reduce(
            vectorized<double, lanes>(ThreadVectorRange(team, 1, n)),
            [&](Index i, Real& most) { most = max(most, out(j, i)); }, Max<double>(greatest));
        single(PerTeam(team), [&] { out(j, n) = all + greatest; });
      });
  const auto result = on_host(out);
  for (int j = 0; j != 3; ++j) EXPECT_EQ(result(j, n), n * (n - 1) / 2 + n * j + (n - 1 + j));
}

TYPED_TEST(Vectorized, RunsOverVectorRanges) {
  for (const int n : {2, 8, 9, 70}) check_teams<TypeParam>(n);
}

template <class Space>
void check_packs_as_values(int n) {
  const View<Real*, Space> packs("packs", n);
  parallel_for(
      RangePolicy<Space>(0, n),
      COHORT_LAMBDA(int i) { packs(i) += Real([=](int lane) { return (lane - 1) * (i + 1); }); });
  Real sum, greatest;
  parallel_reduce(
      RangePolicy<Space>(0, n),
      COHORT_LAMBDA(int i, Real& s, Real& g) {
        s += packs(i);
        g = max(g, packs(i));
      },
      Sum<Real>(sum), Max<Real>(greatest));
  for (int lane = 0; lane != lanes; ++lane) {
    EXPECT_EQ(sum[lane], (lane - 1) * n * (n + 1) / 2);
    EXPECT_EQ(greatest[lane], lane == 0 ? -1 : (lane - 1) * n);
  }
}

TYPED_TEST(Vectorized, PacksServeAsElementsAndInReducers) {
  check_packs_as_values<TypeParam>(1000);
}

double sum_at_the_default_width(int n) {
  const View<float*> x("x", n);
  parallel_for(vectorized<float>(n), COHORT_LAMBDA(simd_index<float> i) { x(i) = i; });
  double total = 0;
  parallel_reduce(
      vectorized<float>(n),
      COHORT_LAMBDA(simd_index<float> i, rebind_simd_t<double, simd<float>> & sum) { sum += x(i); },
      total);
  return total;
}

TEST(VectorizedByDefault, TakesANumberOfPoints) { EXPECT_EQ(sum_at_the_default_width(101), 5050); }

}  // namespace
