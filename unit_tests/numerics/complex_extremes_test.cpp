// Complex functions from the least number to the largest, and at infinities and NaNs, against the
// standard library in a wider type.
#include <cohort/cohort.hpp>

#include <gtest/gtest.h>

#include <complex>
#include <limits>
#include <random>
#include <vector>

namespace {

using Wide = std::complex<long double>;

template <class T>
class ComplexExtremes : public testing::Test {
 protected:
  using Number = cohort::complex<T>;
  using Limits = std::numeric_limits<T>;

  /// Every pair of the parts at which some formula breaks, and pairs of any magnitude.
  static std::vector<Number> points() {
    const T overflows_exp = std::log(Limits::max());
    std::vector<T> parts = {0, T(0.3), 1, T(1.5707963), 3, 19, 30, Limits::infinity()};
    parts.insert(parts.end(),
                 {Limits::denorm_min(), 7 * Limits::denorm_min(), Limits::min(),
                  std::sqrt(Limits::min()) / 64, Limits::epsilon() / 4, 1 - Limits::epsilon(),
                  1 + Limits::epsilon(), overflows_exp + T(0.3), overflows_exp + 1,
                  2 * overflows_exp, 2 / Limits::epsilon(), std::sqrt(Limits::max()) * 64,
                  Limits::max() / T(1.9), Limits::max()});
    for (std::size_t k = parts.size(); k-- != 0;) parts.push_back(-parts[k]);
    parts.push_back(Limits::quiet_NaN());
    std::vector<Number> all;
    for (const T re : parts) {
      for (const T im : parts) all.emplace_back(re, im);
    }
    std::mt19937 random(5);
    const auto any = [&](int least, int most) {
      return std::ldexp(std::uniform_real_distribution<T>(-1, 1)(random),
                        std::uniform_int_distribution(least, most)(random));
    };
    for (int k = 0; k != 1000; ++k) {
      const int least = Limits::min_exponent - Limits::digits;
      all.push_back({any(least, Limits::max_exponent), any(least, Limits::max_exponent)});
      all.push_back({any(-8, 8), any(-8, 8)});
    }
    return all;
  }

  static Wide wide(Number z) { return {z.real(), z.imag()}; }

  /// Within `ulps` of `size`, or infinite or NaN where the right value is.
  static bool is_close(T ours, long double right, long double size, long double ulps) {
    if (std::isnan(right) || std::isnan(ours)) return std::isnan(right) && std::isnan(ours);
    if (std::isinf(right)) return ours == right;
    const long double slack = ulps * (Limits::epsilon() * size + Limits::denorm_min());
    if (std::isinf(ours)) return (ours < 0 ? -right : right) + slack >= Limits::max();
    return std::abs(ours - right) <= slack;
  }

  static bool is_close_as_a_whole(Number ours, Wide right, long double ulps) {
    return is_close(ours.real(), right.real(), std::abs(right), ulps) &&
           is_close(ours.imag(), right.imag(), std::abs(right), ulps);
  }

  /// Each part is close by its own size, or by `floor`, and has the right sign, even on a zero.
  static void check(const char* name, Number (*ours)(Number), Wide (*standard)(Wide),
                    bool is_log = false) {
    for (const Number z : points()) {
      const Wide right = standard(wide(z));
      const bool is_sign_free =
          std::isnan(z.real()) || !std::isfinite(z.imag()) || std::isinf(z.real());
      const auto agrees = [&](T part, long double wanted, long double floor) {
        if (is_sign_free && std::isnan(std::abs(right.real() + right.imag()))) {
          return is_close(std::abs(part), std::abs(wanted), std::abs(wanted), 8);
        }
        return is_close(part, wanted, std::max(std::abs(wanted), floor), 8) &&
               (std::signbit(part) == std::signbit(wanted) || (is_sign_free && wanted == 0) ||
                floor != 0);
      };
      // Near the unit circle, the real part of a logarithm cancels.
      const long double floor = is_log ? std::min(std::abs(z.real()), std::abs(z.imag())) : 0;
      const Number got = ours(z);
      ASSERT_TRUE(agrees(got.real(), right.real(), floor < 1 ? floor : 0) &&
                  agrees(got.imag(), right.imag(), 0))
          << name << z << " is " << got << ", not " << right;
    }
  }
};

using Reals = testing::Types<float, double>;
TYPED_TEST_SUITE(ComplexExtremes, Reals, );

TYPED_TEST(ComplexExtremes, FunctionsAgreeInEachPart) {
  using Z = cohort::complex<TypeParam>;
#define CHECK(name, is_log)                                                                     \
  this->check(                                                                                  \
      #name, [](Z z) { return Z(cohort::name(z)); }, [](Wide z) { return Wide(std::name(z)); }, \
      is_log)
  CHECK(abs, false);
  CHECK(arg, false);
  CHECK(sqrt, false);
  CHECK(exp, false);
  CHECK(log, true);
  CHECK(log10, true);
  CHECK(sin, false);
  CHECK(cos, false);
  CHECK(tan, false);
  CHECK(sinh, false);
  CHECK(cosh, false);
  CHECK(tanh, false);
  CHECK(asin, false);
  CHECK(acos, false);
  CHECK(atan, false);
  CHECK(asinh, false);
  CHECK(acosh, false);
  CHECK(atanh, false);
}

TYPED_TEST(ComplexExtremes, QuotientsAgree) {
  const auto points = this->points();
  const auto is_infinite = [](Wide z) { return std::isinf(z.real()) || std::isinf(z.imag()); };
  for (std::size_t i = 0; i != points.size(); ++i) {
    for (std::size_t j = i % 53; j < points.size(); j += 53) {
      const auto got = points[i] / points[j];
      const Wide right = this->wide(points[i]) / this->wide(points[j]);
      // Annex G counts any number with an infinite part as the one infinity.
      ASSERT_TRUE(is_infinite(right)            ? is_infinite(this->wide(got))
                  : std::isnan(std::abs(right)) ? std::isnan(got.real()) || std::isnan(got.imag())
                                                : this->is_close_as_a_whole(got, right, 4))
          << points[i] << " / " << points[j] << " is " << got << ", not " << right;
    }
  }
  static_assert(cohort::complex<TypeParam>(-2, 4) / cohort::complex<TypeParam>(1, 1) ==
                cohort::complex<TypeParam>(1, 3));
}

TYPED_TEST(ComplexExtremes, PowersAgree) {
  using Z = cohort::complex<TypeParam>;
  for (const Z z : this->points()) {
    const Wide logarithm = std::log(this->wide(z));
    if (!std::isfinite(logarithm.real())) continue;
    for (const Z power : {Z(0.5), Z(-1), Z(1), Z(2), Z(0.25, -0.5)}) {
      const Wide right = std::exp(logarithm * this->wide(power));
      // The rounding of the logarithm is magnified by its size.
      const long double ulps = 8 + 4 * std::abs(logarithm);
      ASSERT_TRUE(this->is_close_as_a_whole(cohort::pow(z, power), right, ulps)) << z << power;
      if (power.imag() != 0) continue;
      ASSERT_TRUE(this->is_close_as_a_whole(cohort::pow(z, power.real()), right, ulps))
          << z << power;
    }
  }
  EXPECT_EQ(cohort::pow(Z(), 2), 0);
  EXPECT_EQ(cohort::pow(Z(), 0), 1);
  EXPECT_EQ(cohort::pow(Z(), -1), cohort::infinity_v<TypeParam>);
}

}  // namespace
