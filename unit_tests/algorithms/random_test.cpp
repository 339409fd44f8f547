// Every seed is fixed and every bound is at least five standard deviations wide.
#include <cohort/algorithms/random.hpp>

#include "support.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace {

using namespace cohort_test;
using Host = cohort::DefaultHostExecutionSpace;

void expect_even(const std::vector<double>& counts, double total) {
  const auto cells = static_cast<double>(counts.size());
  double chi_squared = 0;
  for (const double count : counts)
    chi_squared += std::pow(count - total / cells, 2) * cells / total;
  EXPECT_NEAR(chi_squared, cells - 1, 6 * std::sqrt(2 * cells));
}

/// Checks the range, and chi-squared over single values and over successive pairs.
template <class T>
void expect_uniform(const std::vector<T>& values, double start, double end) {
  std::vector<double> singles(100);
  std::vector<double> pairs(100);
  const auto cell = [&](T value, int cells) {
    return static_cast<int>((static_cast<double>(value) - start) * cells / (end - start));
  };
  for (std::size_t i = 0; i < values.size(); ++i) {
    ASSERT_TRUE(start <= static_cast<double>(values[i]) && static_cast<double>(values[i]) < end);
    ++singles.at(cell(values[i], 100));
    if (i % 2 == 1) ++pairs.at(cell(values[i - 1], 10) * 10 + cell(values[i], 10));
  }
  expect_even(singles, static_cast<double>(values.size()));
  expect_even(pairs, static_cast<double>(values.size()) / 2);
}

template <class Draw>
auto sample(const Draw& draw_one) {
  std::vector<decltype(draw_one())> values(100'000);
  std::generate(values.begin(), values.end(), draw_one);
  return values;
}

template <class Generator>
void expect_good_distributions() {
  Generator generator(0);
  expect_uniform(sample([&] { return generator.drand(); }), 0, 1);
  expect_uniform(sample([&] { return generator.drand(-3, 5); }), -3, 5);
  expect_uniform(sample([&] { return generator.frand(2); }), 0, 2);
  expect_uniform(sample([&] { return generator.rand(-50, 50); }), -50, 50);
  expect_uniform(sample([&] { return generator.rand(INT32_MIN, INT32_MAX); }), INT32_MIN,
                 INT32_MAX);
  expect_uniform(sample([&] { return generator.urand(); }), 0, 0x1p32);
  expect_uniform(sample([&] { return generator.urand(3'000'000'000U); }), 0, 3e9);
  expect_uniform(sample([&] { return generator.urand64() % 100; }), 0, 100);
  expect_uniform(sample([&] { return generator.urand64(12'000'000'000'000'000'000U); }), 0, 12e18);
  expect_uniform(sample([&] { return generator.rand64(-500, 500); }), -500, 500);
  expect_uniform(
      sample([&] { return cohort::rand<Generator, signed char>::draw(generator, -100, 100); }),
      -100, 100);
  // A normal deviate is uniform after its own distribution function.
  expect_uniform(sample([&] { return std::erf((generator.normal(3, 2) - 3) / std::sqrt(8.0)); }),
                 -1, 1);

  EXPECT_EQ(generator.rand(4, 4), 4);
  EXPECT_EQ(generator.urand64(0), 0U);
  EXPECT_EQ(generator.drand(2, 2), 2);
  EXPECT_TRUE(std::isfinite(generator.drand(-1.7e308, 1.7e308)));
  for (const float x : sample([&] { return generator.frand(1, std::nextafter(1.0F, 2.0F)); }))
    ASSERT_EQ(x, 1);
}

TEST(Generators, XorShift64) { expect_good_distributions<cohort::Random_XorShift64<Host>>(); }
TEST(Generators, XorShift1024) { expect_good_distributions<cohort::Random_XorShift1024<Host>>(); }
TEST(Generators, SFC64) { expect_good_distributions<cohort::Random_SFC64<Host>>(); }

template <class Space, class Pool>
cohort::View<double*, Space> draw_in_kernel(const Space& space, const Pool& pool, int n) {
  const cohort::View<double*, Space> values(cohort::view_alloc(space, "values"), n);
  cohort::parallel_for(
      cohort::RangePolicy<Space>(space, 0, n / 2), COHORT_LAMBDA(int i) {
        auto generator = pool.get_state();
        values(2 * i) = generator.drand();
        values(2 * i + 1) = generator.drand();
        pool.free_state(generator);
      });
  return values;
}

template <class Pool>
void expect_fresh_numbers() {
  using Space = typename Pool::execution_space;
  const Pool pool(12345);
  std::set<double> seen;
  for (int launch = 0; launch < 2; ++launch) {
    const auto values = download(draw_in_kernel(Space(), pool, 20'000));
    expect_uniform(values, 0, 1);
    seen.insert(values.begin(), values.end());
  }
  EXPECT_EQ(seen.size(), 40'000U);
}

COHORT_SUITE_FOR_SPACE_KINDS(Random);

TYPED_TEST(Random, PoolsNeverRepeatANumber) {
  expect_fresh_numbers<cohort::Random_XorShift64_Pool<TypeParam>>();
  expect_fresh_numbers<cohort::Random_XorShift1024_Pool<TypeParam>>();
}

TEST(HostRandom, PartitionsShareAPool) {
  const cohort::Random_XorShift64_Pool<Host> pool(7);
  std::vector<cohort::View<double*, Host>> results;
  const auto parts =
      cohort::partition_space(Host(), std::vector<int>(2 * Host().concurrency() + 1, 1));
  for (const Host& part : parts) results.push_back(draw_in_kernel(part, pool, 10'000));
  cohort::fence();
  std::set<double> seen;
  for (const auto& values : results) seen.insert(values.data(), values.data() + values.size());
  EXPECT_EQ(seen.size(), 10'000 * parts.size());
}

TEST(HostRandom, PoolsSplitTheStreamsOfOneSeed) {
  using Pool = cohort::Random_SFC64_Pool<Host>;
  expect_fresh_numbers<Pool>();
  const Pool whole(7, 4);
  const Pool low(7, 0, 1);
  const Pool high(7, 1, 3);
  const auto first_draw = [](const Pool& pool, int state) {
    return pool.get_state(state).urand64();
  };
  EXPECT_EQ(first_draw(low, 0), first_draw(whole, 0));
  EXPECT_EQ(first_draw(high, 2), first_draw(whole, 3));
  if (Host().concurrency() > 1) {  // A pool has a state for each thread.
    EXPECT_NE(first_draw(low, 1), first_draw(high, 0));
  }
  // A second generator that is held at once has a spare state, which is no other part's either.
  const auto second_draw = [](const Pool& pool) {
    const auto held = pool.get_state();
    const auto draw = pool.get_state().urand64();
    pool.free_state(held);
    return draw;
  };
  const auto spare = second_draw(low);
  EXPECT_NE(spare, first_draw(high, 0));
  EXPECT_NE(spare, second_draw(high));
  EXPECT_NE(low.take_key(), high.take_key());
}

TEST(HostRandom, TwoGeneratorsOfOneThreadDiffer) {
  const cohort::Random_XorShift64_Pool<Host> pool(7);
  auto first = pool.get_state();
  auto second = pool.get_state();
  EXPECT_NE(first.urand64(), second.urand64());
  EXPECT_THROW(pool.get_state(1 << 20), std::runtime_error);
  EXPECT_THROW(cohort::Random_XorShift64_Pool<Host>().get_state(), std::runtime_error);
}

template <class T, class Space>
std::vector<T> filled(const Space& space, std::uint64_t seed, std::size_t stride, T start, T end) {
  const auto view = upload<Space>(std::vector<T>(50'000), stride);
  cohort::fill_random(space, view, cohort::Random_XorShift64_Pool<Space>(seed), start, end);
  return download(view);
}

TYPED_TEST(Random, FillDependsOnlyOnTheSeed) {
  const auto values = filled<long>(TypeParam(), 5, 1, -300, 700);
  expect_uniform(values, -300, 700);
  EXPECT_EQ(values, filled<long>(TypeParam(), 5, 3, -300, 700));
  EXPECT_EQ(values, filled<long>(cohort::Serial(), 5, 1, -300, 700));
  EXPECT_NE(values, filled<long>(TypeParam(), 6, 1, -300, 700));
  EXPECT_THROW(filled<long>(TypeParam(), 5, 1, 1, 0), std::runtime_error);
}

TYPED_TEST(Random, FillCoversExactlyItsViewAndMovesOn) {
  const cohort::Random_XorShift1024_Pool<TypeParam> pool(1);
  const cohort::View<double***, TypeParam> cube("cube", 30, 31, 32);
  const cohort::View<double*, TypeParam> flat(cube.data(), cube.size());
  cohort::fill_random(cube, pool, 1.0);
  const auto before = download(flat);
  expect_uniform(before, 0, 1);

  cohort::fill_random(cohort::subview(cube, std::pair(1, 4), std::pair(2, 7), std::pair(0, 7)),
                      pool, 1.0);
  const auto after = download(flat);
  int changed = 0;
  for (std::size_t i = 0; i < after.size(); ++i) changed += after[i] != before[i] ? 1 : 0;
  EXPECT_EQ(changed, 3 * 5 * 7);
}

/// Long enough for threads to share, and with a range that makes draws skip many steps.
template <template <class> class Pool, class Space, class T>
void expect_fill_to_continue_first_generator(int n, T start, T end) {
  const Pool<Space> pool(3);
  const cohort::View<T*, Space> view("view", n);
  auto generator = Pool<Host>(3).get_state(0);
  for (int round = 0; round != 2; ++round) {
    cohort::fill_random(view, pool, start, end);
    for (const T value : download(view))
      ASSERT_EQ(value, (cohort::rand<decltype(generator), T>::draw(generator, start, end)));
  }
}

TYPED_TEST(Random, FillsContinueTheFirstGenerator) {
  expect_fill_to_continue_first_generator<cohort::Random_XorShift64_Pool, TypeParam>(30'001, -1.1F,
                                                                                     3.3F);
  expect_fill_to_continue_first_generator<cohort::Random_XorShift64_Pool, TypeParam>(40'001, 5,
                                                                                     1'200'000'000);
  // A range that needs the sign bit too, and one whose draws skip nothing.
  expect_fill_to_continue_first_generator<cohort::Random_XorShift64_Pool, TypeParam>(
      20'011, -1'200'000'000, 1'300'000'000);
  expect_fill_to_continue_first_generator<cohort::Random_XorShift64_Pool, TypeParam>(16'384, 7, 8);
  expect_fill_to_continue_first_generator<cohort::Random_XorShift64_Pool, TypeParam>(20'011, -5L,
                                                                                     5L << 60);
  expect_fill_to_continue_first_generator<cohort::Random_XorShift1024_Pool, TypeParam>(140'001,
                                                                                       -1.0, 2.0);
}

TEST(HostRandom, XorShiftPoolsGiveKokkosNumbers) {
  auto generator = cohort::Random_XorShift64_Pool<Host>(12345).get_state(0);
  EXPECT_EQ(generator.urand(), 187543759U);
  EXPECT_EQ(generator.urand64(), 1503290412936721775U);
  EXPECT_EQ(generator.rand(-5, 1200000000), 892835080);
  EXPECT_EQ(generator.rand64(1000), 579);
  EXPECT_EQ(generator.frand(-1, 3), 1.6238219738006592F);
  EXPECT_EQ(generator.drand(-1.1, 3.3), -0.22374117727484999);
  EXPECT_DOUBLE_EQ(generator.normal(1, 2), 4.965916471975623);

  const cohort::Random_XorShift1024_Pool<Host> pool(0);
  const cohort::View<int**, cohort::LayoutLeft, Host> view("view", 2, 2);
  cohort::fill_random(view, pool, 1000);
  EXPECT_EQ(std::vector(view.data(), view.data() + 4), (std::vector{549, 191, 505, 733}));
  EXPECT_EQ(pool.get_state().urand(), 222123526U);
}

TEST(HostRandom, XorShiftPoolsSplitTheStreamsOfOneSeed) {
  using Pool = cohort::Random_XorShift1024_Pool<Host>;
  EXPECT_EQ(Pool(7, 299, 2).get_state(1).urand64(), Pool(7, 301).get_state(300).urand64());
}

TEST(HostRandom, FillsComplexNumbers) {
  std::vector<double> parts;
  for (const auto z : filled<cohort::complex<double>>(Host(), 2, 1, {0, 10}, {1, 11})) {
    parts.insert(parts.end(), {z.real(), z.imag() - 10});
  }
  expect_uniform(parts, 0, 1);
}

}  // namespace
