#include <cohort/cohort.hpp>

#include <support/spaces.hpp>

#include <gtest/gtest.h>

#include <cmath>
#include <vector>

namespace {

using Complex = cohort::complex<double>;
constexpr int function_count = 14;

std::vector<Complex> all_in_a_kernel(Complex z) {
  const cohort::View<Complex*> values("values", function_count);
  cohort::parallel_for(
      1, COHORT_LAMBDA(int) {
        const Complex all[function_count] = {cohort::cyl_bessel_j0(z),
                                             cohort::cyl_bessel_j1(z),
                                             cohort::cyl_bessel_y0(z),
                                             cohort::cyl_bessel_y1(z),
                                             cohort::cyl_bessel_i0(z),
                                             cohort::cyl_bessel_i1(z),
                                             cohort::cyl_bessel_k0(z),
                                             cohort::cyl_bessel_k1(z),
                                             cohort::cyl_bessel_h10(z),
                                             cohort::cyl_bessel_h11(z),
                                             cohort::cyl_bessel_h20(z),
                                             cohort::cyl_bessel_h21(z),
                                             cohort::erf(z),
                                             cohort::erfcx(z)};
        for (int k = 0; k != function_count; ++k) values(k) = all[k];
      });
  return cohort_test::to_vector(values);
}

// From mpmath at 40 digits, with a point for each of the three methods.
TEST(SpecialFunctions, MatchReferenceValuesOffTheAxes) {
  const struct {
    Complex z;
    Complex wanted[function_count];
  } cases[] = {{{0.5, -0.75},
                {{1.0706461775001248, 0.19473351598993616},
                 {0.29521021177954443, -0.3646781033967285},
                 {-0.07049150262976236, -0.8233636284630059},
                 {-0.7768589749525259, -0.6105912470523995},
                 {0.9148274060428002, -0.18009098909468121},
                 {0.205409866543337, -0.38228568941339874},
                 {0.2894021683940048, 0.683152467760322},
                 {0.12513080168318028, 1.0011942111693162},
                 {1.8940098059631307, 0.12424201336017379},
                 {0.905801458831944, -1.1415370783492544},
                 {0.24728254903711896, 0.2652250186196985},
                 {-0.3153810352728551, 0.4121808715557973},
                 {0.8355922696635633, -0.7217067126348818},
                 {0.4479233100737359, 0.3043507019013792}}},
               {{-3, 2},
                {{-1.2492348796074222, 0.9479837920577348},
                 {-0.7801488485792538, -1.2609820602388484},
                 {-0.8951643875605794, -1.2670281499114169},
                 {1.2361147790140974, -0.8352164439165685},
                 {-0.46951719204407016, -4.3137884094689225},
                 {0.812780941073578, 3.7806829613713},
                 {-13.572953201915796, 1.4993444248269268},
                 {-11.852556296926029, 2.5278558843981997},
                 {0.017793270303994597, 0.05281940449715538},
                 {0.055067595337314715, -0.024867281224750938},
                 {-2.516263029518839, 1.8431481796183142},
                 {-1.6153652924958224, -2.497096839252946},
                 {-0.9989632788568172, -1.1546724379290603e-05},
                 {250.34730620373907, 159.18785104818724}}},
               {{24, -7},
                {{-18.289387816675962, -85.68332047085252},
                 {-85.57158366491558, 16.536245280064268},
                 {-85.68344840032884, 18.289318924562675},
                 {16.53631212729016, 85.57145368326232},
                 {1784120354.9597418, -1152294857.3036704},
                 {1742970323.6740916, -1140164678.5541382},
                 {6.163665218928013e-12, 7.121368928695438e-12},
                 {6.241845516485095e-12, 7.290822684115799e-12},
                 {-36.57870674123864, -171.36676887118136},
                 {-171.1430373481779, 33.072557407354424},
                 {-6.889211328903541e-05, 0.00012792947632000353},
                 {-0.0001299816532502828, -6.684722589181959e-05},
                 {1.0, -1.017338617594064e-45},
                 {0.021652990011854074, 0.006305385884519553}}}};
  for (const auto& [z, wanted] : cases) {
    const std::vector<Complex> values = all_in_a_kernel(z);
    for (int k = 0; k != function_count; ++k)
      EXPECT_LT(cohort::abs(values[k] / wanted[k] - 1.0), 3e-15) << "function " << k << " at " << z;
  }
}

TEST(SpecialFunctions, MatchLongDoubleOnTheRealAxis) {
  for (double x = 1e-3; x < 100; x *= 1.02) {
    const long double wide = x;
    // An error is measured against the swing of a function that oscillates.
    const auto expect = [&](Complex value, long double wanted, double swing = 0) {
      const auto rounded = static_cast<double>(wanted);
      EXPECT_NEAR(value.real(), rounded, 3e-15 * std::fmax(std::fabs(rounded), swing)) << x;
      EXPECT_EQ(value.imag(), 0) << x;
    };
    const Complex z = x;
    const double swing = 1 / std::sqrt(1 + x);
    expect(cohort::cyl_bessel_j0(z), ::j0l(wide), swing);
    expect(cohort::cyl_bessel_j1(-z), -::j1l(wide), swing);
    expect(cohort::cyl_bessel_y0(z), ::y0l(wide), swing);
    expect(cohort::cyl_bessel_y1(z), ::y1l(wide), swing);
    expect(cohort::cyl_bessel_i1(z), std::cyl_bessel_il(1, wide));
    expect(cohort::cyl_bessel_k0(z), std::cyl_bessel_kl(0, wide));
    expect(cohort::erfcx(x), ::expl(wide * wide) * ::erfcl(wide));
    expect(cohort::expint1(x / 2), -std::expintl(-wide / 2));
  }
}

TEST(SpecialFunctions, HaveTheirLimitsAndCuts) {
  EXPECT_EQ(cohort::cyl_bessel_y1(Complex()), -HUGE_VAL);
  EXPECT_EQ(cohort::cyl_bessel_h20(Complex()), Complex(1, HUGE_VAL));
  EXPECT_EQ(cohort::cyl_bessel_j0(Complex(HUGE_VAL)), 0.0);
  EXPECT_TRUE(std::isfinite(cohort::cyl_bessel_i0(Complex(713)).real()));
  EXPECT_TRUE(std::isnan(cohort::cyl_bessel_k0(Complex(NAN)).real()));
  EXPECT_LT(cohort::cyl_bessel_k0(Complex(-3, 0.0)).imag(), 0);
  EXPECT_GT(cohort::cyl_bessel_k0(Complex(-3, -0.0)).imag(), 0);
  EXPECT_EQ(cohort::erfcx(-30), HUGE_VAL);
  EXPECT_EQ(cohort::erfcx(HUGE_VAL), 0);
  EXPECT_EQ(cohort::expint1(0), HUGE_VAL);
  EXPECT_FLOAT_EQ(cohort::cyl_bessel_j0(cohort::complex<float>(1)).real(), 0.7651977F);
}

}  // namespace
