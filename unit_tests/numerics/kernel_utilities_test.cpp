// Atomics, maths and local_deep_copy as kernels use them.
#include <cohort/cohort.hpp>

#include "../algorithms/support.hpp"

#include <algorithm>

namespace {

using namespace cohort_test;

COHORT_SUITE_FOR_SPACE_KINDS(InKernels);

/// One target of each width: within a word, a word, and behind a lock.
struct Targets {
  unsigned char bytes[4];
  short halves[2];
  int count;
  int least;
  unsigned long mask;
  double sum;
  double product;
  cohort::complex<double> z;
};

template <class Space>
Targets contend(const cohort::View<int*, Space>& tickets) {
  const cohort::View<Targets, Space> targets("targets");
  const cohort::View<int, Space, cohort::MemoryTraits<cohort::Atomic>> down(&targets.data()->count);
  cohort::deep_copy(targets, Targets{{}, {}, 0, 0, 0, 0, 1, {}});
  const cohort::View<int, Space> next("next");
  cohort::parallel_for(
      cohort::RangePolicy<Space>(0, tickets.size()), COHORT_LAMBDA(int i) {
        Targets& t = targets();
        cohort::atomic_inc(&t.bytes[i % 4]);
        cohort::atomic_sub(&t.halves[i % 2], 1);
        down() -= 2;
        cohort::atomic_min(&t.least, -i);
        cohort::atomic_or(&t.mask, 1UL << i % 50);
        cohort::atomic_add(&t.sum, 0.5);
        if (i % 1000 == 0) cohort::atomic_mul(&t.product, 2);
        cohort::atomic_add(&t.z, {1, -1});

        int seen = cohort::atomic_load(&next());
        for (int found = 0;
             (found = cohort::atomic_compare_exchange(&next(), seen, seen + 1)) != seen;)
          seen = found;
        tickets(i) = seen;
      });
  Targets result{};
  cohort::deep_copy(result, targets);
  return result;
}

TYPED_TEST(InKernels, AtomicsLoseNoUpdate) {
  const cohort::View<int*, TypeParam> tickets("tickets", 20'000);
  const Targets t = contend(tickets);
  for (const int byte : t.bytes) EXPECT_EQ(byte, 5'000 % 256);
  for (const int half : t.halves) EXPECT_EQ(half, -10'000);
  EXPECT_EQ(t.count, -40'000);
  EXPECT_EQ(t.least, -19'999);
  EXPECT_EQ(t.mask, (1UL << 50) - 1);
  EXPECT_EQ(t.sum, 10'000);
  EXPECT_EQ(t.product, 1 << 20);
  EXPECT_EQ(t.z, cohort::complex<double>(20'000, -20'000));

  auto drawn = download(tickets);
  std::sort(drawn.begin(), drawn.end());
  for (int i = 0; i < 20'000; ++i) ASSERT_EQ(drawn[i], i);
}

TEST(Atomics, TakeVolatileAndNarrowTargets) {
  volatile signed char small = -128;
  cohort::atomic_decrement(&small);
  EXPECT_EQ(cohort::atomic_fetch_xor(&small, 1), 127);
  EXPECT_EQ(cohort::atomic_exchange(&small, 5), 126);
  volatile float real = 1;
  EXPECT_EQ(cohort::atomic_sub_fetch(&real, 3), -2);
  const cohort::complex<double> fixed(1, 2);
  EXPECT_EQ(cohort::atomic_load(&fixed), fixed);
}

TEST(Atomics, ReturnTheOldOrTheNewValue) {
  int x = 12;
  EXPECT_EQ(cohort::atomic_fetch_add(&x, 3), 12);
  EXPECT_EQ(cohort::atomic_div_fetch(&x, 2), 7);
  EXPECT_EQ(cohort::atomic_lshift_fetch(&x, 2), 28);
  EXPECT_EQ(cohort::atomic_fetch_mod(&x, 5), 28);
  EXPECT_EQ(cohort::atomic_xor_fetch(&x, 6), 5);
  EXPECT_EQ(cohort::atomic_nand_fetch(&x, 4), ~4);
  EXPECT_EQ(cohort::atomic_max_fetch(&x, 9), 9);
  EXPECT_EQ(cohort::atomic_exchange(&x, 1), 9);
  EXPECT_FALSE(cohort::atomic_compare_exchange_strong(&x, 2, 3));
  EXPECT_EQ(cohort::atomic_dec_fetch(&x), 0);

  cohort::complex<double> z(1, 2);
  EXPECT_EQ(cohort::atomic_compare_exchange(&z, {1, 3}, {0, 0}), cohort::complex<double>(1, 2));
  EXPECT_TRUE(cohort::atomic_compare_exchange_strong(&z, {1, 2}, {5, 6}));
  EXPECT_EQ(cohort::atomic_load(&z).imag(), 6);
}

/// The roots of unity add up to zero, and the bits of 0..n-1 to n log2(n) / 2.
template <class Space>
cohort::complex<double> sum_roots_and_bits(int n) {
  cohort::complex<double> sum;
  cohort::parallel_reduce(
      cohort::RangePolicy<Space>(0, n),
      COHORT_LAMBDA(int k, cohort::complex<double>& partial) {
        partial += cohort::exp(cohort::complex<double>(0, 2 * cohort::numbers::pi * k / n));
        partial += cohort::fmax(0, cohort::popcount(static_cast<unsigned>(k)));
      },
      cohort::Sum<cohort::complex<double>>(sum));
  return sum;
}

TYPED_TEST(InKernels, ComplexNumbersReduce) {
  EXPECT_LT(cohort::abs(sum_roots_and_bits<TypeParam>(256) - 1024), 1e-10);
}

template <class Space, class Cube>
void copy_slices(const Cube& cube) {
  using Policy = cohort::TeamPolicy<Space>;
  cohort::parallel_for(
      Policy(1, team_size_up_to<Space>(2), 2),
      COHORT_LAMBDA(const typename Policy::member_type& team) {
        const cohort::ALL_t all;
        const cohort::pair<int, int> inner(1, 3);
        cohort::local_deep_copy(team, cube, 1);
        cohort::local_deep_copy(team, cohort::subview(cube, 0, inner, inner), 2);
        cohort::local_deep_copy(team, cohort::subview(cube, 1, all, all),
                                cohort::subview(cube, 0, all, all));
        cohort::single(cohort::PerTeam(team), [&] {
          cohort::local_deep_copy(cohort::subview(cube, 2, all, 0),
                                  cohort::subview(cube, 1, 1, all));
        });
      });
}

TYPED_TEST(InKernels, LocalDeepCopyFollowsStrides) {
  const cohort::View<int***, cohort::LayoutRight, TypeParam> cube("cube", 3, 3, 3);
  copy_slices<TypeParam>(cube);
  EXPECT_EQ(download(cohort::View<int*, TypeParam>(cube.data(), 27)),
            (std::vector{1, 1, 1, 1, 2, 2, 1, 2, 2, 1, 1, 1, 1, 2,
                         2, 1, 2, 2, 1, 1, 1, 2, 1, 1, 2, 1, 1}));
}

TEST(LocalDeepCopy, RefusesOtherExtents) {
  using Row = cohort::View<int*, cohort::HostSpace>;
  EXPECT_THROW(cohort::local_deep_copy(Row("a", 2), Row("b", 3)), std::runtime_error);
}

}  // namespace
