// Cohort's elementary functions. MATH_TEST_SAMPLES in the environment asks for a longer run.
#include "loops.hpp"

#include <cohort/core/numerics/math.hpp>

#include <gtest/gtest.h>
#include <mpfr.h>

#include <bit>
#include <cfenv>
#include <cstdio>
#include <random>
#include <string>
#include <vector>

namespace {

template <class T>
using Word = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;

using Reference = int (*)(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t);
template <auto Unary>
int ignoring_second(mpfr_ptr out, mpfr_srcptr x, mpfr_srcptr, mpfr_rnd_t rounding) {
  return Unary(out, x, rounding);
}

struct Case {
  Function function;
  const char* name;
  Reference reference;
};

const Case cases[] = {{Function::exp, "exp", ignoring_second<mpfr_exp>},
                      {Function::log, "log", ignoring_second<mpfr_log>},
                      {Function::sin, "sin", ignoring_second<mpfr_sin>},
                      {Function::cos, "cos", ignoring_second<mpfr_cos>},
                      {Function::tanh, "tanh", ignoring_second<mpfr_tanh>},
                      {Function::erf, "erf", ignoring_second<mpfr_erf>},
                      {Function::cbrt, "cbrt", ignoring_second<mpfr_cbrt>},
                      {Function::pow, "pow", mpfr_pow},
                      {Function::atan2, "atan2", mpfr_atan2}};

/// How far `result` is from the truth, in ulps. A wrong sign, NaN or infinity is infinitely far.
template <class T>
double error_in_ulps(Reference reference, T x, T y, T result) {
  using Limits = std::numeric_limits<T>;
  MPFR_DECL_INIT(first, 53);
  MPFR_DECL_INIT(second, 53);
  MPFR_DECL_INIT(truth, 80);
  mpfr_set_d(first, x, MPFR_RNDN);
  mpfr_set_d(second, y, MPFR_RNDN);
  const bool exact = reference(truth, first, second, MPFR_RNDN) == 0;
  const auto nearest = static_cast<T>(mpfr_get_d(truth, MPFR_RNDN));
  if (std::isnan(nearest)) return std::isnan(result) ? 0 : HUGE_VAL;
  if (std::isnan(result) || std::signbit(result) != std::signbit(nearest)) return HUGE_VAL;
  const bool representable = exact && mpfr_cmp_d(truth, nearest) == 0;
  if (representable || std::isinf(nearest) || mpfr_zero_p(truth))
    return result == nearest ? 0 : HUGE_VAL;
  const long unit = std::max<long>(mpfr_get_exp(truth), Limits::min_exponent) - Limits::digits;
  mpfr_sub_d(truth, truth, result, MPFR_RNDN);
  mpfr_mul_2si(truth, truth, -unit, MPFR_RNDN);
  return std::fabs(mpfr_get_d(truth, MPFR_RNDN));
}

/// Numbers at which some function changes its method or its kind of result, and their neighbours.
template <class T>
std::vector<T> edges() {
  using Limits = std::numeric_limits<T>;
  constexpr double infinity = HUGE_VAL, least = Limits::denorm_min(), most = Limits::max();
  std::vector<T> all = {Limits::quiet_NaN(), -Limits::quiet_NaN()};
  for (const double edge :
       {0.0,
        least,
        double{Limits::min()},
        0x1p-66,
        0x1p-30,
        0.5,
        0.5625,
        0.8125,
        1.0,
        M_PI_2,
        2.0,
        3.0,
        M_PI,
        10.0,
        27.0,
        0x1p23,
        0x1p24,
        0x1p52,
        0x1p53,
        0x1p64,
        std::log(most),
        -std::log(least),
        std::min(std::ldexp(6381956970095103.0, 797), most),  // The double nearest a zero of cos.
        most,
        infinity}) {
    const auto x = static_cast<T>(edge);
    for (const T near : {std::nextafter(x, T{0}), x, std::nextafter(x, Limits::infinity())}) {
      all.insert(all.end(), {near, -near});
    }
  }
  return all;
}

template <class T>
struct Arguments {
  std::vector<T> x, y;
};

template <class T>
Arguments<T> arguments(Function function) {
  Arguments<T> all;
  const auto add = [&](double x, double y) {
    all.x.push_back(static_cast<T>(x));
    all.y.push_back(static_cast<T>(y));
  };
  const std::vector<T> special = edges<T>();
  for (const T x : special) {
    for (const T y : function < Function::pow ? std::vector<T>{1} : special) add(x, y);
  }

  std::mt19937_64 random(16);
  const auto within = [&](double limit) {
    return std::uniform_real_distribution(-limit, limit)(random);
  };
  const auto any_bits = [&] { return std::bit_cast<T>(static_cast<Word<T>>(random())); };
  const double largest_log = -std::log(std::numeric_limits<T>::denorm_min());
  const char* const asked = std::getenv("MATH_TEST_SAMPLES");
  for (int left = asked ? std::stoi(asked) : 12'000; left > 0; left -= 6) {
    add(any_bits(), any_bits());
    add(within(2), within(2));
    add(within(7), std::round(within(30)));
    add(within(largest_log), within(7));
    add(std::exp2(within(40)), within(3));
    if (function == Function::sin || function == Function::cos) {
      add(std::round(std::exp2(15 + within(15))) * M_PI_2, 0);
    } else {  // For pow, results of every size, from bases near 1.
      const double base = static_cast<T>(1 + within(0.45) * std::exp2(-std::fabs(within(12))));
      add(base, within(largest_log) / std::log(base));
    }
  }
  return all;
}

template <class T>
Loop<T> loop_of(const Loops& loops, Function function) {
  if constexpr (std::is_same_v<T, double>) {
    return loops.doubles[static_cast<int>(function)];
  } else {
    return loops.floats[static_cast<int>(function)];
  }
}

/// The results one by one, which no vector loop computes.
template <class T>
std::vector<T> alone(Function function, const Arguments<T>& in) {
  std::vector<T> out(in.x.size());
  const T wanted = 1;
  for (std::size_t i = 0; i != out.size(); ++i)
    loop_of<T>(baseline_loops, function)(&wanted, &in.x[i], &in.y[i], &out[i], 1);
  return out;
}

std::vector<const Loops*> runnable_loops() {
  std::vector<const Loops*> all = {&baseline_loops};
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) all.push_back(&avx2_loops);
  if (__builtin_cpu_supports("avx512vl")) all.push_back(&avx512_loops);
#endif
  return all;
}

template <class T>
class Elementary : public testing::Test {};
using Reals = testing::Types<double, float>;
TYPED_TEST_SUITE(Elementary, Reals, );

TYPED_TEST(Elementary, IsWithinOneUlp) {
#if defined(__x86_64__)
  if (runnable_loops().size() == 1) GTEST_SKIP() << "Without FMA the results are the C library's";
#endif
  for (const auto& [function, name, reference] : cases) {
    const auto in = arguments<TypeParam>(function);
    const auto out = alone(function, in);
    double largest = 0;
    std::size_t worst = 0;
    for (std::size_t i = 0; i != out.size(); ++i) {
      const double error = error_in_ulps(reference, in.x[i], in.y[i], out[i]);
      if (error > largest) largest = error, worst = i;
    }
    std::printf("%-5s %.3f ulp at %a, %a: %a\n", name, largest, in.x[worst], in.y[worst],
                out[worst]);
    EXPECT_LT(largest, 1) << name;
  }
}

TYPED_TEST(Elementary, GivesTheSameBitsInEveryLaneAndRaisesNothing) {
  using T = TypeParam;
  for (const auto& [function, name, reference] : cases) {
    const auto in = arguments<T>(function);
    const int count = static_cast<int>(in.x.size());
    std::vector<T> wanted(count, 1);
    for (int i = 0; i < count; i += 37) wanted[i] = 0;

    std::feclearexcept(FE_ALL_EXCEPT);
    // A trap on underflow also fires for an exact subnormal, which sets no flag.
    feenableexcept(FE_ALL_EXCEPT & ~FE_INEXACT);
    const auto expected = alone(function, in);
    std::vector<std::vector<T>> results;
    for (const Loops* loops : runnable_loops()) {
      loop_of<T>(*loops, function)(wanted.data(), in.x.data(), in.y.data(),
                                   results.emplace_back(count).data(), count);
    }
    fedisableexcept(FE_ALL_EXCEPT);
    EXPECT_EQ(std::fetestexcept(FE_ALL_EXCEPT & ~FE_INEXACT), 0) << name;

    for (const auto& out : results) {
      for (int i = 0; i != count; ++i) {
        ASSERT_EQ(std::bit_cast<Word<T>>(out[i]),
                  std::bit_cast<Word<T>>(wanted[i] != 0 ? expected[i] : 0))
            << name << " of " << in.x[i] << ", " << in.y[i] << " in build "
            << &out - results.data();
      }
    }
  }
}

TYPED_TEST(Elementary, GivesTheSameForConstants) {
  using T = TypeParam;
#define CHECK_CONSTANT(name, arity)                                                             \
  {                                                                                             \
    constexpr T x = 0.75, y = 1.25;                                                             \
    EXPECT_EQ(cohort::name(COHORT_ARGUMENTS_##arity), alone<T>(Function::name, {{x}, {y}})[0]); \
  }
  COHORT_ELEMENTARY_FUNCTIONS(CHECK_CONSTANT)
  volatile T three = 3;
  EXPECT_EQ(cohort::pow(three, 2), 9);
  EXPECT_EQ(cohort::pow(three, 1), 3);
  EXPECT_EQ(cohort::pow(three, T{-1}), T{1} / 3);
}

#if !defined(__clang__)
__attribute__((optimize("O2", "fast-math"), noinline)) double with_fast_math(double x) {
  return std::log(cohort::exp(x)) + cohort::atan2(x, 2.0);
}

TEST(ElementaryNames, KeepTheirMeaningUnderFastMath) {
  volatile double x = 2;
  EXPECT_NEAR(with_fast_math(x), 2 + M_PI_4, 1e-14);
}
#endif

TEST(ElementaryNames, LeaveTheCLibraryAlone) {
  volatile double x = 2;
  EXPECT_NEAR(::j0(x), 0.2238907791412357, 1e-15);
  EXPECT_NEAR(::y1(x), -0.1070324315409375, 1e-15);
  EXPECT_EQ(::drem(7, x), -1);
}

TEST(ElementaryNames, TakeWhatTheStandardFunctionsTake) {
  static_assert(std::is_same_v<decltype(cohort::exp(1)), double>);
  static_assert(std::is_same_v<decltype(cohort::exp(1.0F)), float>);
  static_assert(std::is_same_v<decltype(cohort::expf(1.0)), float>);
  static_assert(std::is_same_v<decltype(cohort::pow(1.0F, 2)), double>);
  static_assert(std::is_same_v<decltype(cohort::atan2(1.0F, 2.0L)), long double>);
  EXPECT_EQ(cohort::log(2.0L), std::log(2.0L));
  const double eight = 8;
  EXPECT_EQ(cohort::cbrt(std::cref(eight)), 2);
  EXPECT_EQ(cohort::pow(std::cref(eight), 3.0), 512);
  double (*const pointer)(double) = cohort::cos;
  EXPECT_EQ(pointer(0), 1);

  using namespace cohort;
  using namespace std;
  EXPECT_EQ(exp(0) + exp(0.0) + exp(0.0F) + expf(0) + pow(2, 3) + pow(2.0, 3) + pow(2.0F, 3.0F),
            28);
}

}  // namespace
