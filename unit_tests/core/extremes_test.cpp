// Reductions and ranges at the edges of their types: NaNs, and rows longer than an int can count.
#include <support/spaces.hpp>

#include <bit>
#include <cmath>
#include <cstdint>

namespace {

using cohort::MinMaxLocScalar;
using cohort::MinMaxScalar;
using cohort::ValLocScalar;

COHORT_TYPED_SUITE(KeptNan, Spaces);

/// The functor that keeps NaNs for every kind of extreme at once, or for one kind.
struct KeepNans {
  int first_nan;
  int last_nan;

  COHORT_FUNCTION double at(int i) const {
    return i == first_nan || i == last_nan ? cohort::quiet_NaN_v<double> : i % 17;
  }
  COHORT_FUNCTION void operator()(int i, double& most) const {
    if (std::isnan(at(i)) || at(i) > most) most = at(i);
  }
  COHORT_FUNCTION void operator()(int i, ValLocScalar<double, int>& least) const {
    if (!std::isnan(least.val) && (std::isnan(at(i)) || at(i) < least.val)) least = {at(i), i};
  }
  COHORT_FUNCTION void operator()(int i, float& least, MinMaxScalar<double>& range,
                                  MinMaxLocScalar<double, int>& places) const {
    if (std::isnan(at(i)) || at(i) < least) least = static_cast<float>(at(i));
    if (std::isnan(at(i)) || at(i) < range.min_val) range.min_val = at(i);
    (*this)(i, range.max_val);
    ValLocScalar<double, int> lowest = {places.min_val, places.min_loc};
    (*this)(i, lowest);
    if (std::isnan(at(i)) || at(i) > places.max_val) places = {0, at(i), 0, i};
    places = {lowest.val, places.max_val, lowest.loc, places.max_loc};
  }
};

struct SkipNans {
  KeepNans data;
  COHORT_FUNCTION void operator()(int i, double& most) const {
    if (data.at(i) > most) most = data.at(i);
  }
};

TYPED_TEST(KeptNan, IsTheResultWhereverItLies) {
  for (const int n : {1, 20, 100, 5000}) {
    for (const int first : {0, n / 3, n * 7 / 10, n - 1}) {
      SCOPED_TRACE(testing::Message() << first << " of " << n);
      const cohort::RangePolicy<TypeParam> all(0, n);
      const KeepNans kernel{first, (first + n) / 2};
      double most = 0;
      cohort::parallel_reduce(all, kernel, cohort::Max<double>(most));
      EXPECT_EQ(std::bit_cast<std::uint64_t>(most), std::bit_cast<std::uint64_t>(kernel.at(first)));

      ValLocScalar<double, int> place{};
      cohort::parallel_reduce(all, kernel, cohort::MinLoc<double, int>(place));
      EXPECT_TRUE(std::isnan(place.val));
      EXPECT_EQ(place.loc, first);

      float least = 0;
      MinMaxScalar<double> range{};
      MinMaxLocScalar<double, int> places{};
      cohort::parallel_reduce(all, kernel, cohort::Min<float>(least), cohort::MinMax<double>(range),
                              cohort::MinMaxFirstLastLoc<double, int>(places));
      EXPECT_TRUE(std::isnan(least) && std::isnan(range.min_val) && std::isnan(range.max_val));
      EXPECT_EQ(places.min_loc, first);
      EXPECT_EQ(places.max_loc, kernel.last_nan);
    }
  }
}

TYPED_TEST(KeptNan, IsNotOneThatTheKernelSkips) {
  double most = 0;
  cohort::parallel_reduce(cohort::RangePolicy<TypeParam>(0, 100), SkipNans{{0, 99}},
                          cohort::Max<double>(most));
  EXPECT_EQ(most, 16);
}

template <class Member>
struct CountNestedNans {
  COHORT_FUNCTION void operator()(const Member& team, int& found) const {
    const KeepNans kernel{team.league_rank(), team.league_rank()};
    double most = 0;
    ValLocScalar<double, int> place{};
    cohort::parallel_reduce(cohort::TeamVectorRange(team, 70), kernel, cohort::Max<double>(most));
    cohort::parallel_reduce(cohort::TeamThreadRange(team, 70), kernel,
                            cohort::MinLoc<double, int>(place));
    if (team.team_rank() == 0 && std::isnan(most) && place.loc == team.league_rank()) ++found;
  }
};

TYPED_TEST(KeptNan, SurvivesInATeam) {
  using Teams = cohort::TeamPolicy<TypeParam>;
  int found = 0;
  cohort::parallel_reduce(Teams(70, cohort::AUTO, 2),
                          CountNestedNans<typename Teams::member_type>(), found);
  EXPECT_EQ(found, 70);
}

/// Ends a walk of billions of points once it has gone well into its first row.
struct StopsInFirstRow {
  std::int64_t* next;

  void step(std::int64_t row, std::int64_t i) const {
    if (row != 0 || i != (*next)++) throw std::runtime_error("left the row");
    if (*next % 1000 == 0) throw std::runtime_error("stayed in the row");
  }
  void operator()(int row, int i) const { step(row, i); }
  void operator()(int row, int i, long& /*sum*/) const { step(row, i); }
};

TEST(WideRow, IsNotTakenForAShortOne) {
  using Box = cohort::MDRangePolicy<cohort::Serial, cohort::Rank<2>, cohort::IndexType<long>>;
  constexpr long half = 1'100'000'000;
  const Box box({0, -half}, {2, half});
  std::int64_t next = -half;
  long sum = 0;
  EXPECT_ERROR("stayed", cohort::parallel_for(box, StopsInFirstRow{&next}));
  next = -half;
  EXPECT_ERROR("stayed", cohort::parallel_reduce(box, StopsInFirstRow{&next}, sum));
}

TEST(WideRow, AKernelOfSizeTCountsPast32Bits) {
  using Teams = cohort::TeamPolicy<cohort::Serial>;
  constexpr long begin = (1L << 32) - 2;
  std::size_t sum = 0;
  const auto add = [&](std::size_t i) { sum += i - begin; };
  cohort::parallel_for(
      cohort::RangePolicy<cohort::Serial, cohort::IndexType<long>>(begin, begin + 5), add);
  EXPECT_EQ(sum, 10U);
  const auto run = [](const auto& kernel) { cohort::parallel_for(Teams(1, 1), kernel); };
  run([&](const Teams::member_type& team) {
    cohort::parallel_for(cohort::TeamThreadRange(team, begin, begin + 5), add);
  });
  EXPECT_EQ(sum, 20U);
  EXPECT_ERROR("2^31 - 1", run([](const Teams::member_type& team) {
                 cohort::parallel_for(cohort::TeamThreadMDRange(team, 1, 1L << 32),
                                      [](long, long) {});
               }));
}

}  // namespace
