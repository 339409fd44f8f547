// What kernels over packs promise once they are optimised, with fused multiply-adds if the
// processor has them. This file is built for each instruction set, and with bounds checks.
#include "support/spaces.hpp"

#include <cohort/simd.hpp>

#include <cfenv>
#include <cmath>
#include <vector>

namespace {

using namespace cohort;
using Space = DefaultHostExecutionSpace;
using Numbers = View<double*, Space>;

constexpr int lanes = COHORT_REGISTER_BYTES / sizeof(double);
using Real = simd<double, lanes>;
using Index = simd_index<double, lanes>;

auto over(const Space& space, int begin, int end) {
  return vectorized<double, lanes>(RangePolicy<Space>(space, begin, end));
}

Numbers irregular(int n) {
  const Numbers x("x", n);
  for (int i = 0; i != n; ++i) x(i) = 2 + std::sin(i * 0.7);
  return x;
}

/// Its sums of products could be fused in several ways.
struct Fusable {
  Numbers x, out;
  Real weight = 0.3;

  Real term(Index i) const {
    const Real a = x(i - 1), b = x(i), c = x(i + 1);
    Real value = weight * weight + a * b - b * c + x(i) * x(i + 1) / a;
    where(a > b, value) += a * a * c;
    return value * c + exp(a * 0.1) * b;
  }
  void operator()(Index i) const { out(i) = term(i); }
  void operator()(Index i, Real& sum) const { sum += term(i) * x(i); }
};

TEST(PackLoops, APointHasTheSameBitsInAFullPackAndAtTheEndOfARow) {
  constexpr int n = 400;
  const Fusable in_full{irregular(n + 2), Numbers("in_full", n + 2)};
  const Fusable alone{in_full.x, Numbers("alone", n + 2)};
  parallel_for(over(Space(), 1, n + 1), in_full);
  for (int i = 1; i <= n; ++i) parallel_for(over(Space(), i, i + 1), alone);
  EXPECT_EQ(cohort_test::to_vector(alone.out), cohort_test::to_vector(in_full.out));

  const Fusable in_team{in_full.x, Numbers("in_team", n + 2)};
  parallel_for(TeamPolicy<Space>(n, 1), [=](const TeamPolicy<Space>::member_type& team) {
    const int i = team.league_rank() + 1;
    parallel_for(vectorized<double, lanes>(ThreadVectorRange(team, i, i + 1)), in_team);
  });
  EXPECT_EQ(cohort_test::to_vector(in_team.out), cohort_test::to_vector(in_full.out));
}

TEST(PackLoops, ASumHasTheSameBitsOnAnyNumberOfThreads) {
  const Fusable kernel{irregular(100'003), {}};
  for (const int end : {50, 1001, 100'002}) {
    double on_all = 0;
    parallel_reduce(over(Space(), 1, end), kernel, on_all);
    for (const Space& part : partition_space(Space(), 1, 2, 4)) {
      double on_part = 0;
      parallel_reduce(over(part, 1, end), kernel, on_part);
      EXPECT_EQ(on_part, on_all) << end << " points on " << part.concurrency() << " threads";
    }
  }
}

TEST(PackLoops, IdleLanesRaiseNoException) {
  const Numbers x = irregular(lanes + 1), out("out", lanes + 1);
  const View<int*, Space> divisor("divisor", lanes + 1);
  deep_copy(divisor, 3);
  double product = 0;
  // Serial runs on this thread, whose flags can be read.
  std::feclearexcept(FE_ALL_EXCEPT);
  parallel_reduce(
      vectorized<double, lanes>(RangePolicy<Serial>(0, lanes + 1)),
      [=](Index i, Real& p) {
        out(i) = sqrt(x(i) - 1) / x(i) + 7 / divisor(i) + 1.0 / (lanes + 1 - i);
        // Lane 1 would overflow, if it multiplied its own product again while idle.
        p *= condition(i == 0, 1e-200, condition(i == 1 || i == lanes, 1e200, 1.0));
      },
      Prod<double>(product));
  EXPECT_EQ(std::fetestexcept(FE_DIVBYZERO | FE_INVALID | FE_OVERFLOW), 0);
  EXPECT_DOUBLE_EQ(product, 1e200);
}

#ifdef COHORT_ENABLE_BOUNDS_CHECK
TEST(PackLoops, BoundsChecksSeeEachLaneThatIsNotIdle) {
  const Numbers x("short", 2 * lanes + 1);
  const auto touch = [&](int end, int offset, int stride) {
    parallel_for(over(Space(), 0, end), [=](Index i) { x(i + offset) = x(i * stride); });
  };
  touch(2 * lanes + 1, 0, 1);
  EXPECT_ERROR("short", touch(2 * lanes + 1, 1, 0));
  EXPECT_ERROR("short", touch(2 * lanes, 2, 0));
  EXPECT_ERROR("short", touch(lanes, -1, 0));
  EXPECT_ERROR("short", touch(lanes + 2, 0, 2));
}
#endif

}  // namespace
