#include <cohort/algorithms/random.hpp>
#include <cohort/algorithms/sort.hpp>
#include <cohort/cohort.hpp>

#include <support/spaces.hpp>

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <random>
#include <sstream>
#include <vector>

namespace {

using cohort::bhalf_t;
using cohort::half_t;
using Space = cohort::DefaultExecutionSpace;

static_assert(sizeof(half_t) == 2 && sizeof(bhalf_t) == 2 && std::is_trivial_v<half_t>);
static_assert(std::is_same_v<decltype(half_t() * 2), half_t>);
static_assert(std::is_same_v<decltype(2L - bhalf_t()), bhalf_t>);
static_assert(std::is_same_v<decltype(half_t() + 1.0F), float>);
static_assert(std::is_same_v<decltype(1.0 / half_t()), double>);
static_assert(std::is_same_v<decltype(half_t() + bhalf_t()), float>);
static_assert(std::is_same_v<decltype(true ? half_t() : 0), half_t>);
static_assert(cohort::finite_max_v<half_t> == 65504.0 && cohort::epsilon_v<half_t> == 0x1p-10);
static_assert(cohort::finite_min_v<bhalf_t> == -0x1.fep127 && cohort::digits_v<bhalf_t> == 8);
static_assert(cohort::norm_min_v<half_t> == 0x1p-14 && cohort::denorm_min_v<bhalf_t> == 0x1p-133);
static_assert(cohort::max_exponent10_v<half_t> == 4 && cohort::min_exponent10_v<bhalf_t> == -37);
static_assert(cohort::digits10_v<half_t> == 3 && cohort::max_digits10_v<bhalf_t> == 4);

template <class H>
H from_bits(int bits) {
  return std::bit_cast<H>(static_cast<std::uint16_t>(bits));
}
template <class H>
int bits_of(H x) {
  return std::bit_cast<std::uint16_t>(x);
}
template <class H>
const int infinity_bits = std::is_same_v<H, half_t> ? 0x7c00 : 0x7f80;

/// What positive bits stand for, by IEEE 754. Infinity counts as the next power of two.
template <class H>
double value_of(int bits) {
  const int fraction_bits = std::is_same_v<H, half_t> ? 10 : 7;
  const int bias = std::is_same_v<H, half_t> ? 15 : 127;
  const int exponent = bits >> fraction_bits, fraction = bits % (1 << fraction_bits);
  return std::ldexp(exponent == 0 ? fraction : fraction + (1 << fraction_bits),
                    std::max(exponent, 1) - bias - fraction_bits);
}

/// Whether the tie above `bits`, and the numbers on either side of it, round as they should.
template <class H, class T>
bool rounds_around(int bits, T below, T tie, T above) {
  return bits_of<H>(below) == bits && bits_of<H>(tie) == bits + bits % 2 &&
         bits_of<H>(above) == bits + 1;
}

template <class H, class T>
bool rounds_real(int bits, T tie) {
  return rounds_around<H>(bits, std::nextafter(tie, T{0}), tie,
                          std::nextafter(tie, std::numeric_limits<T>::infinity())) &&
         rounds_around<H>(bits + 0x8000, -std::nextafter(tie, T{0}), -tie,
                          -std::nextafter(tie, std::numeric_limits<T>::infinity()));
}

template <class H, class T>
bool rounds_integer(int bits, double real_tie) {
  if (real_tie < 4096 || real_tie >= static_cast<double>(std::numeric_limits<T>::max()))
    return true;
  const auto tie = static_cast<T>(real_tie);
  return rounds_around<H, T>(bits, tie - 1, tie, tie + 1) &&
         (std::is_unsigned_v<T> || rounds_around<H, T>(bits + 0x8000, 1 - tie, -tie, -tie - 1));
}

template <class H>
class Halves : public testing::Test {};
using Formats = testing::Types<half_t, bhalf_t>;
TYPED_TEST_SUITE(Halves, Formats, );

TYPED_TEST(Halves, EveryValueAndEveryTieConverts) {
  using H = TypeParam;
  for (int bits = 0; bits != infinity_bits<H>; ++bits) {
    const double value = value_of<H>(bits), tie = (value + value_of<H>(bits + 1)) / 2;
    ASSERT_TRUE(from_bits<H>(bits) == value && from_bits<H>(bits + 0x8000) == -value) << bits;
    ASSERT_TRUE(bits_of<H>(value) == bits && rounds_real<H>(bits, static_cast<float>(tie)) &&
                rounds_real<H>(bits, tie) && rounds_real<H>(bits, static_cast<long double>(tie)))
        << bits;
    ASSERT_TRUE((rounds_integer<H, int>(bits, tie) && rounds_integer<H, std::int64_t>(bits, tie) &&
                 rounds_integer<H, std::uint64_t>(bits, tie)))
        << bits;
  }
}

TYPED_TEST(Halves, KeepInfinitiesAndNaNs) {
  using H = TypeParam;
  EXPECT_EQ(bits_of<H>(1e300), infinity_bits<H>);
  EXPECT_EQ(bits_of<H>(-HUGE_VALL), infinity_bits<H> + 0x8000);
  EXPECT_EQ(bits_of<H>(-1e-300), 0x8000);
  EXPECT_EQ(static_cast<float>(from_bits<H>(infinity_bits<H>)), HUGE_VALF);
  EXPECT_TRUE(cohort::isnan(H(std::bit_cast<float>(0x7f800001))));
  EXPECT_TRUE(cohort::isnan(H(std::bit_cast<double>(~0ULL))));
  EXPECT_TRUE(std::isnan(static_cast<float>(from_bits<H>(infinity_bits<H> + 1))));
  EXPECT_EQ(cohort::fpclassify(from_bits<H>(1)), FP_SUBNORMAL);
}

TYPED_TEST(Halves, ArithmeticRoundsOnce) {
  using H = TypeParam;
  std::mt19937 random(1);
  for (int trial = 0; trial != 50000; ++trial) {
    const H a = from_bits<H>(static_cast<int>(random() % infinity_bits<H>));
    const H b = -from_bits<H>(static_cast<int>(1 + random() % (infinity_bits<H> - 1)));
    const double x = a, y = b;
    ASSERT_TRUE(a + b == H(x + y) && a - b == H(x - y) && a * b == H(x * y) && a / b == H(x / y) &&
                cohort::sqrt(a) == H(std::sqrt(x)) && b < a)
        << a << ' ' << b;
  }
  // The product is a tie, which the least of numbers decides.
  const H a = 1 + cohort::epsilon_v<H>, b = 1.5, least = cohort::denorm_min_v<H>;
  EXPECT_EQ(cohort::fma(a, b, -least), b + cohort::epsilon_v<H>);
  EXPECT_EQ(cohort::fma(a, b, least), b + 2 * cohort::epsilon_v<H>);
  EXPECT_EQ(cohort::nextafter(H(0), H(-1)), -least);
  EXPECT_EQ(cohort::nextafter(cohort::infinity_v<H>, H(0)), cohort::finite_max_v<H>);
}

TYPED_TEST(Halves, GoThroughStreams) {
  std::stringstream text;
  TypeParam read = 0;
  text << TypeParam(-1.5);
  text >> read;
  EXPECT_EQ(text.str(), "-1.5");
  EXPECT_EQ(read, -1.5);
}

template <class H>
void check_kernels() {
  const int n = 30000;
  const cohort::View<H*> x("x", n), counts("counts", 3);
  cohort::parallel_for(
      n, COHORT_LAMBDA(int i) {
        x(i) = cohort::exp2(H(i % 3 - 1)) + cohort::epsilon_v<H> / 8;  // 0.5, 1 and 2
        if (i < 600) cohort::atomic_inc(&counts(i % 3));
      });
  EXPECT_THAT(cohort_test::to_vector(counts), testing::Each(200));

  H sum = 0, nested = 0, greatest = 0;
  cohort::parallel_reduce(n, COHORT_LAMBDA(int i, H& part) { part += x(i); }, sum);
  EXPECT_EQ(sum, H(35000));
  cohort::parallel_reduce(
      cohort::TeamPolicy<>(1, 1),
      COHORT_LAMBDA(const cohort::TeamPolicy<>::member_type& team, H& part) {
        H row;
        cohort::parallel_reduce(
            cohort::TeamThreadRange(team, n), [&](int i, H& term) { term += x(i); }, row);
        part += row;
      },
      cohort::Sum<H>(nested));
  EXPECT_EQ(nested, H(35000));
  cohort::parallel_reduce(
      n, COHORT_LAMBDA(int i, H& part) { part = cohort::fmax(part, -x(i)); },
      cohort::Max<H>(greatest));
  EXPECT_EQ(greatest, -0.5);
}
TYPED_TEST(Halves, WorkInKernels) { check_kernels<TypeParam>(); }

TYPED_TEST(Halves, SortWithNaNsLast) {
  using H = TypeParam;
  std::vector<H> all;
  for (int bits = 0; bits != 65536; ++bits) all.push_back(from_bits<H>(bits * 25173));
  const auto keys = cohort_test::to_view<Space>(all);
  cohort::sort(keys);
  const std::vector<H> sorted = cohort_test::to_vector(keys);
  const int each_sign = infinity_bits<H> + 1;
  for (int i = 0; i != 65536; ++i) {
    if (i >= 2 * each_sign) {
      ASSERT_TRUE(cohort::isnan(sorted[i])) << i;
    } else {
      ASSERT_EQ(bits_of(sorted[i]), i < each_sign ? 0x8000 + each_sign - 1 - i : i - each_sign);
    }
  }
}

TYPED_TEST(Halves, FillsStayBelowTheirEnd) {
  using H = TypeParam;
  const cohort::View<H*> x("x", 2000);
  const H step = cohort::epsilon_v<H>;
  cohort::fill_random(x, cohort::Random_XorShift64_Pool<>(1), 1, 1 + 2 * step);
  const std::vector<H> values = cohort_test::to_vector(x);
  EXPECT_EQ(*std::min_element(values.begin(), values.end()), 1);
  EXPECT_EQ(*std::max_element(values.begin(), values.end()), 1 + step);
}

}  // namespace
