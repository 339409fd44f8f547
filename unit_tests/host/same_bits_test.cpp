// Reductions and scans round the same way on every host space, thread count and schedule, whether
// or not the calling thread starts alone.
#include <support/spaces.hpp>

#include <chrono>
#include <cmath>
#include <cstdint>
#include <random>
#include <thread>

namespace {

using namespace cohort;
using namespace cohort_test;

COHORT_TYPED_SUITE(SameBits, HostSpaces);

/// Terms of many magnitudes, so that any change of grouping shows.
std::vector<double> rough_numbers(int count) {
  std::mt19937 random(count);
  std::vector<double> numbers(count);
  for (double& number : numbers) {
    number = std::ldexp(std::uniform_real_distribution(-1.0, 1.0)(random), random() % 30);
  }
  return numbers;
}

struct Terms {
  const double* x;
  double* prefix;
  /// Makes a kernel that was cheap a moment ago hand over to the threads part of the way through.
  bool stalls;

  double at(int i) const {
    if (stalls && i == 0) std::this_thread::sleep_for(std::chrono::microseconds(30));
    return x[i] * x[i / 2];
  }
  void operator()(int i, double& sum) const { sum += at(i); }
  void operator()(int i, int j, double& sum) const { sum += at(21 * i + j); }
  void operator()(int i, double& sum, bool is_final) const {
    sum += at(i);
    if (is_final) prefix[i] = sum;
  }
  template <TeamHandle Member>
  void operator()(const Member& team, double& sum) const {
    sum += at(team.league_rank());
  }
};

struct TwoColumns : Terms {
  using value_type = double[];
  int value_count = 2;
  void operator()(int i, double* sums) const { sums[i % 2] += at(i); }
};

template <class Kind, class Space>
std::vector<double> results(const Space& space, const std::vector<double>& x, bool stalls) {
  const int n = static_cast<int>(x.size());
  std::vector<double> out(n + 7);
  const Terms terms{x.data(), &out[7], stalls};
  const RangePolicy<Space, Schedule<Kind>> range(space, 0, n);
  parallel_reduce(range, terms, out[0]);
  parallel_reduce(MDRangePolicy<Space, Schedule<Kind>, Rank<2>>(space, {0, 0}, {n / 21, 21}), terms,
                  out[1]);
  parallel_reduce(TeamPolicy<Space, Schedule<Kind>>(space, n, AUTO), terms, out[2]);
  parallel_reduce(range, TwoColumns{terms}, &out[3]);
  parallel_scan(range, terms, out[5]);
  parallel_reduce(MDRangePolicy<Space, Schedule<Kind>, Rank<2>>(space, {0, 0}, {n / 21, 3}), terms,
                  out[6]);
  return out;
}

TYPED_TEST(SameBits, OnEveryInstanceAndSchedule) {
  const auto [small, large] = partition_space(TypeParam(), 1, 2);
  std::mt19937 random(7);
  for (int round = 0; round != 30; ++round) {
    const auto x = rough_numbers(1 + random() % (2 << round % 18));
    SCOPED_TRACE(x.size());
    const auto expected = results<Static>(Serial(), x, false);
    for (const bool stalls : {false, false, true}) {
      ASSERT_EQ(results<Static>(TypeParam(), x, stalls), expected);
    }
    ASSERT_EQ(results<Dynamic>(TypeParam(), x, false), expected);
    ASSERT_EQ(results<Static>(small, x, false), expected);
    ASSERT_EQ(results<Dynamic>(large, x, false), expected);
  }
}

/// A product that the final call also stores tempts a compiler to fuse it only in the other call.
TYPED_TEST(SameBits, InAScanThatKeepsItsTerms) {
  for (const int n : {100, 5000, 100'000}) {
    const auto rho = rough_numbers(n), dx = rough_numbers(n + 1);
    const auto scan_on = [&]<class Space>(const Space& space) {
      std::vector<double> out(2 * n + 1);
      parallel_scan(
          RangePolicy<Space>(space, 0, n),
          [rho = rho.data(), dx = dx.data(), to = out.data()](int i, double& sum, bool is_final) {
            const double mass = rho[i] * dx[i];
            sum += mass;
            if (is_final) to[2 * i] = mass, to[2 * i + 1] = sum;
          },
          out.back());
      return out;
    };
    const auto expected = scan_on(Serial());
    for (int launch = 0; launch != 3; ++launch) ASSERT_EQ(scan_on(TypeParam()), expected) << n;
  }
}

template <int N>
struct Columns {
  double at[N] = {};
  void operator+=(const Columns& other) {
    for (int k = 0; k != N; ++k) at[k] += other.at[k];
  }
};

/// Programs store results and compare them bit for bit, so the tree may change only with a line in
/// the changelog. These terms are the same on every machine, and only additions round them.
TYPED_TEST(SameBits, AsInEveryBuild) {
  using Range = RangePolicy<TypeParam>;
  const auto term = [](int i) { return std::ldexp((i * 2654435761U >> 8) - 8e6, i % 61 - 30) / 3; };
  const auto sum_of = [&]<int N>(int n, Columns<N> sums) {
    parallel_reduce(Range(0, n), [=](int i, Columns<N>& part) { part.at[i % 2] += term(i); }, sums);
    return sums.at[1];
  };
  std::uint64_t digest = 0;
  for (const int n : {77, 3000, 5003, 70'001, 1'000'003}) {
    double sum = 0, box = 0, scan = 0, nested = 0;
    parallel_reduce(
        TeamPolicy<TypeParam>(n / 37, AUTO),
        [=](const auto& team, double& part) {
          double row = 0;
          parallel_reduce(
              TeamVectorRange(team, 37),
              [&](int j, double& terms) { terms += term(37 * team.league_rank() + j); }, row);
          part += row;
        },
        nested);
    parallel_reduce(Range(0, n), [=](int i, double& part) { part += term(i); }, sum);
    parallel_reduce(
        MDRangePolicy<TypeParam, Rank<2>>({0, 0}, {n / 37, 37}),
        [=](int i, int j, double& part) { part += term(37 * i + j); }, box);
    parallel_scan(Range(0, n), [=](int i, double& part, bool) { part += term(i); }, scan);
    for (const double result : {sum, box, scan, nested, sum_of(n, Columns<4>()),
                                sum_of(n, Columns<9>()), sum_of(n, Columns<3000>())}) {
      digest = digest * 1000003 + bit_cast<std::uint64_t>(result);
    }
  }
  EXPECT_EQ(digest, 9427983625074085760U);
}

TEST(LargeRange, VisitsMoreThanTwoToThe31Points) {
  constexpr std::int64_t count = (std::int64_t{1} << 31) + 5;
  std::uint64_t sum = 0;
  parallel_reduce(
      RangePolicy<DefaultHostExecutionSpace>(0, count),
      [](std::int64_t i, std::uint64_t& part) { part += i; }, sum);
  EXPECT_EQ(sum, std::uint64_t{count} * (count - 1) / 2);
}

}  // namespace
