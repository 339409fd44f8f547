#include <cohort/cohort.hpp>

#include <support/spaces.hpp>

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <random>
#include <vector>

namespace {

using cohort::ExactAccumulator;
using Limits = std::numeric_limits<double>;

double sum_of(const std::vector<double>& terms) {
  ExactAccumulator sum;
  for (const double term : terms) sum += term;
  return sum.value();
}

double any_finite_double(std::mt19937_64& random) {
  const auto number = std::bit_cast<double>(random());
  return std::isfinite(number) ? number : 1;
}

TEST(ExactAccumulator, RoundsOnceToNearestEven) {
  const double half = Limits::epsilon() / 2;
  const double least = Limits::denorm_min();
  EXPECT_EQ(sum_of({1e300, 1, -1e300}), 1);
  EXPECT_EQ(sum_of({1, half}), 1);
  EXPECT_EQ(sum_of({1, half, least}), 1 + 2 * half);
  EXPECT_EQ(sum_of({-1, -3 * half}), -1 - 4 * half);
  EXPECT_EQ(sum_of({-1, -3 * half, least}), -1 - 2 * half);
  EXPECT_EQ(sum_of({Limits::min(), -least}), Limits::min() - least);
  EXPECT_FALSE(std::signbit(sum_of({-0.0, 1, -1})));
}

TEST(ExactAccumulator, OverflowsOnlyIfTheTotalDoes) {
  const double most = Limits::max();
  const double infinity = Limits::infinity();
  std::vector<double> terms(100000, most);
  EXPECT_EQ(sum_of(terms), infinity);
  terms.resize(199999, -most);
  EXPECT_EQ(sum_of(terms), most);
  EXPECT_EQ(sum_of({-most, -0x1p970}), -infinity);
  EXPECT_EQ(sum_of({1, -infinity, most}), -infinity);
  EXPECT_TRUE(std::isnan(sum_of({infinity, -infinity})));
  EXPECT_TRUE(std::isnan(sum_of({1, Limits::quiet_NaN()})));
}

// The processor's own sum of two numbers is the exact one, rounded once.
TEST(ExactAccumulator, AgreesWithTheHardwareOnPairs) {
  std::mt19937_64 random(1);
  for (int i = 0; i < 50000; ++i) {
    const double a = any_finite_double(random);
    int exponent = 0;
    const double fraction = std::frexp(any_finite_double(random), &exponent);
    const double b = std::ldexp(fraction, std::ilogb(a) - static_cast<int>(random() % 70));
    ASSERT_EQ(sum_of({a, b}), a + b) << std::hexfloat << a << " + " << b;
  }
}

TEST(ExactAccumulator, BatchesWorkAtEveryScale) {
  std::mt19937_64 random(4);
  for (int exponent = -1100; exponent < 900; exponent += 7) {
    std::vector<double> terms{std::ldexp(1.25, exponent), 0.0, -0.0};
    const double expected = terms[0];
    for (int i = 0; i < 300; ++i) {
      const auto mantissa = static_cast<double>(random() >> 11);
      terms.push_back(std::ldexp(mantissa, exponent - 53 + static_cast<int>(random() % 120)));
      terms.push_back(-terms.back());
    }
    std::shuffle(terms.begin(), terms.end(), random);
    ASSERT_EQ(sum_of(terms), expected) << exponent;
    terms[100] = Limits::infinity();
    ASSERT_EQ(sum_of(terms), Limits::infinity());
  }
}

TEST(ExactAccumulator, AgreesWithWideIntegers) {
  __extension__ using Wide = __int128;
  std::mt19937_64 random(2);
  for (const bool has_one_sign : {false, true}) {
    ExactAccumulator sum;
    Wide expected = 0;
    for (int i = 0; i < 300000; ++i) {
      const std::int64_t mantissa =
          static_cast<std::int64_t>(random() >> (has_one_sign ? 1 : 0)) >> 11;
      const Wide term = Wide{mantissa} << random() % 50;
      sum -= static_cast<double>(term);
      expected -= term;
    }
    EXPECT_EQ(sum.value(), static_cast<double>(expected));
  }
}

template <class Space>
double reduce_exactly(std::vector<double>& terms) {
  const auto on_space = cohort::create_mirror_view_and_copy(
      Space(), cohort::View<double*, cohort::HostSpace>(terms.data(), terms.size()));
  ExactAccumulator total;
  cohort::parallel_reduce(
      cohort::RangePolicy<Space>(0, terms.size()),
      COHORT_LAMBDA(int i, ExactAccumulator& sum) { sum += on_space(i); }, cohort::ExactSum(total));
  return total.value();
}

template <class Space>
std::pair<double, double> reduce_beside_a_maximum(int count) {
  ExactAccumulator total;
  double most = 0;
  cohort::parallel_reduce(
      cohort::RangePolicy<Space>(0, count),
      COHORT_LAMBDA(int i, ExactAccumulator& sum, double& largest) {
        sum += i == 0 ? 1e100 : i == count - 1 ? -1e100 : 0.5;
        largest = i > largest ? i : largest;
      },
      cohort::ExactSum(total), cohort::Max<double>(most));
  return {total.value(), most};
}

template <class Space>
class ExactSum : public testing::Test {};
TYPED_TEST_SUITE(ExactSum, cohort_test::Spaces, );

TYPED_TEST(ExactSum, SharesAKernelWithOtherReducers) {
  EXPECT_EQ(reduce_beside_a_maximum<TypeParam>(10002), std::pair(5000.0, 10001.0));
}

TYPED_TEST(ExactSum, HasTheSameBitsInAnyOrder) {
  std::mt19937_64 random(3);
  std::vector<double> terms{0.1};
  for (int i = 0; i < 20000; ++i) {
    terms.push_back(any_finite_double(random));
    terms.push_back(-terms.back());
  }
  for (int round = 0; round < 3; ++round) {
    std::shuffle(terms.begin(), terms.end(), random);
    EXPECT_EQ(reduce_exactly<TypeParam>(terms), 0.1);
  }
}

}  // namespace
