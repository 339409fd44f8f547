// The corners of the device kernels: partial warps, deep scan trees, large values and functors.
#include <device/device.hpp>

#include <array>
#include <cstdint>
#include <numeric>
#include <random>

namespace cohort_test {

/// A hash of a sequence. Joining is associative but does not commute, so it shows any reordering.
template <int Padding>
struct Hash {
  std::uint32_t value = 0;
  std::uint32_t scale = 1;
  std::uint32_t copies[Padding] = {};  ///< Makes the type as large as a case needs.

  COHORT_FUNCTION static Hash of(std::int64_t term) {
    return {static_cast<std::uint32_t>(term + 1), 31};
  }
  COHORT_FUNCTION Hash& operator+=(const Hash& later) {
    value = value * later.scale + later.value;
    scale *= later.scale;
    copies[Padding - 1] = value;
    return *this;
  }
};

/// Element i is the hash of the terms before i.
std::vector<std::uint32_t> prefix_hashes(int count) {
  std::vector<std::uint32_t> hashes{0};
  Hash<1> hash;
  for (int i = 0; i < count; ++i) hashes.push_back((hash += Hash<1>::of(i)).value);
  return hashes;
}

template <class Value, unsigned Threads>
void check_scan(int count) {
  const Vector<std::uint32_t> prefixes("prefixes", count);
  Value total;
  cohort::parallel_scan(
      cohort::RangePolicy<Gpu, cohort::LaunchBounds<Threads>>(0, count),
      COHORT_LAMBDA(int i, Value& hash, bool is_final) {
        if (is_final) prefixes(i) = hash.value;
        hash += Value::of(i);
      },
      total);
  std::vector<std::uint32_t> found = to_vector(prefixes);
  found.push_back(total.value);
  EXPECT_TRUE(found == prefix_hashes(count)) << count << " terms";
}

TEST(DeviceScan, KeepsOrderAtEveryLevelOfTheTree) {
  constexpr int tile = 32 * 5;
  for (const int count : {0, 1, tile, tile + 1, 32 * tile, 33 * tile - 1, 1060 * tile + 7}) {
    check_scan<Hash<1>, 32>(count);
  }
}

template <class T, class Index>
void check_sums(Index begin, int count, std::mt19937& random) {
  std::vector<T> terms(count);
  for (T& term : terms) term = static_cast<T>(random() % 100);
  const auto x = to_view<Gpu>(terms);
  T total = 1;
  cohort::parallel_scan(
      cohort::RangePolicy<Gpu, cohort::IndexType<Index>>(begin, begin + count),
      COHORT_LAMBDA(Index i, T & sum, bool is_final) {
        sum += x(i - begin);
        if (is_final) x(i - begin) = sum;
      },
      total);
  std::partial_sum(terms.begin(), terms.end(), terms.begin());
  EXPECT_TRUE(to_vector(x) == terms) << count << " terms from " << begin;
  EXPECT_EQ(total, count == 0 ? 0 : terms.back());
}

TEST(DeviceScan, AgreesWithASerialSumInPlace) {
  std::mt19937 random(7);
  for (const int count : {0, 1, 2816, 2817, 3840, 3841, static_cast<int>(random() % 20'000)}) {
    check_sums<unsigned char>(INT_MAX - count, count, random);
    check_sums<double>(std::int64_t{-5}, count, random);
  }
  check_sums<double>(std::int64_t{1} << 40, 34 * 2816, random);
}

TEST(DeviceScan, KeepsOrderAcrossWarpsAndForLargeValues) {
  for (const int count : {0, 1, 700, 9001}) {
    check_scan<Hash<8>, 0>(count);
    check_scan<Hash<40>, 0>(count);
  }
}

template <class Value>
void check_team_collectives(int team_size, int lanes) {
  const int count = team_size * lanes;
  const Vector<std::uint32_t> prefixes("prefixes", count);
  int wrong = -1;
  const std::vector<std::uint32_t> expected = prefix_hashes(count);
  const std::uint32_t whole = expected.back();
  cohort::parallel_reduce(
      Teams(2, team_size, lanes),
      COHORT_LAMBDA(const Team& team, int& errors) {
        const auto range = cohort::TeamVectorRange(team, count);
        cohort::parallel_scan(range, [&](int i, Value& hash, bool is_final) {
          if (is_final && team.league_rank() == 1) prefixes(i) = hash.value;
          hash += Value::of(i);
        });
        Value total;
        cohort::parallel_reduce(range, [&](int i, Value& hash) { hash += Value::of(i); }, total);
        Value last = Value::of(team.team_rank());
        last += Value();
        team.team_broadcast(last, team.team_size() - 1);
        const std::uint32_t* const end = last.copies + sizeof last.copies / sizeof *last.copies;
        errors += total.value != whole || end[-1] != static_cast<std::uint32_t>(team.team_size());
      },
      wrong);
  std::vector<std::uint32_t> found = to_vector(prefixes);
  found.push_back(whole);
  EXPECT_EQ(wrong, 0) << team_size << " x " << lanes;
  EXPECT_EQ(found, expected) << team_size << " x " << lanes;
}

TEST(DeviceTeams, CollectivesWorkInPartialWarps) {
  for (const int lanes : {1, 2, 8, Teams::vector_length_max()}) {
    for (const int team_size : {1, 3, 5, 33, 67, 256}) {
      if (team_size * lanes <= 256) check_team_collectives<Hash<1>>(team_size, lanes);
    }
  }
  check_team_collectives<Hash<8>>(35, 2);
}

void broadcast_more_than_the_staging_holds(const Vector<int>& last) {
  cohort::parallel_for(
      Teams(1, 3), COHORT_LAMBDA(const Team& team) {
        cohort::Array<int, 601> values;
        for (int k = 0; k < 601; ++k) values[k] = k * team.team_rank();
        team.team_broadcast(values, 2);
        last(team.team_rank()) = values[1] + values[300] + values[600];
      });
}

TEST(DeviceTeams, BroadcastsValuesOfAnySize) {
  const Vector<int> last("last", 3);
  broadcast_more_than_the_staging_holds(last);
  EXPECT_THAT(to_vector(last), testing::Each(2 * 901));
}

struct FillScratch {
  Vector<int> done;
  int level;
  std::size_t bytes;

  COHORT_FUNCTION void operator()(const Team& team) const {
    auto* const scratch = static_cast<char*>(team.team_scratch(level).get_shmem(bytes));
    const auto mark = static_cast<char>(team.league_rank());
    if (team.team_rank() == 0) scratch[0] = scratch[bytes - 1] = mark;
    team.team_barrier();
    if (scratch[0] == mark && scratch[bytes - 1] == mark) cohort::atomic_inc(&done(0));
  }

  Teams policy(int league, int team_size) const {
    return Teams(league, team_size).set_scratch_size(level, cohort::PerTeam(bytes));
  }
  void run(int league, int team_size) const {
    cohort::parallel_for("greedy", policy(league, team_size), *this);
  }
};

TEST(DeviceTeams, ServesUpToItsLimitsAndRefusesMore) {
  const Vector<int> done("done", 1);
  const auto most = static_cast<std::size_t>(Teams::scratch_size_max(0));
  const FillScratch near{done, 0, most};
  const int largest = near.policy(1, 1).team_size_max(near, cohort::ParallelForTag());
  ASSERT_GE(largest, 256);

  EXPECT_THAT([&] { near.run(1, largest + 1); }, FailsWith("greedy", "team_size_max"));
  EXPECT_THAT([&] { near.run(1, INT_MAX); }, FailsWith("greedy", "team_size_max"));
  for (const std::size_t bytes : {most + 1, SIZE_MAX}) {
    EXPECT_THAT(([&] { FillScratch{done, 0, bytes}.run(1, 1); }), FailsWith("greedy", "level 1"));
  }
  for (const std::size_t bytes : {Gpu().impl_handle().facts().memory_bytes + 1, SIZE_MAX}) {
    EXPECT_THAT(([&] { FillScratch{done, 1, bytes}.run(1, 1); }), FailsWith("greedy", "scratch"));
  }
  EXPECT_THAT([] { Teams(std::int64_t{INT_MAX} + 1, 1); }, FailsWith("league size"));

  near.run(2, largest);
  FillScratch{done, 1, 1000}.run(200, 3);
  FillScratch{done, 1, 3 << 20}.run(200, 3);
  FillScratch{done, 1, Teams::scratch_size_max(1) + std::size_t{1}}.run(2, 1);
  EXPECT_EQ(to_vector(done)[0], 2 * largest + 1202);
}

int lanes_given(int wanted) {
  const Vector<int> lanes("lanes", 1);
  cohort::parallel_for(
      Teams(1, 1, wanted), COHORT_LAMBDA(const Team&) { cohort::atomic_inc(&lanes(0)); });
  return to_vector(lanes)[0];
}

TEST(DeviceTeams, RoundsTheVectorLengthDown) {
  const int most = Teams::vector_length_max();
  for (const int wanted : {most, most + 1, INT_MAX}) EXPECT_EQ(lanes_given(wanted), most);
  EXPECT_EQ(lanes_given(most - 1), most / 2);
}

TEST(DeviceTeams, LaunchBoundsCannotRaiseTheTeamSize) {
  const cohort::TeamPolicy<Gpu, cohort::LaunchBounds<1025>> policy(1, 1);
  EXPECT_EQ(policy.team_size_max(FillScratch{}, cohort::ParallelReduceTag()), 1024);
}

int teams_with_tokens(int tokens) {
  const cohort::UniqueToken<Gpu> token(tokens);
  const Vector<int> counts("counts", tokens);
  cohort::parallel_for(
      Teams(30, 2), COHORT_LAMBDA(const Team& team) {
        const cohort::AcquireTeamUniqueToken<Teams> mine(token, team);
        cohort::single(cohort::PerTeam(team), [&] { ++counts(mine.value()); });
      });
  return to_vector(counts)[0];
}

TEST(DeviceTeams, ATeamCanWaitForAnother) { EXPECT_EQ(teams_with_tokens(1), 30); }

void print_and_abort(bool aborts) {
  cohort::parallel_for(
      Range(0, 9), COHORT_LAMBDA(int i) {
        if (i == 7) cohort::printf("index %d\n", i);
        if (i == 8 && aborts) cohort::abort("out of balance");
      });
  cohort::fence();
}

TEST(DeviceLaunch, KernelsPrint) {
  testing::internal::CaptureStdout();
  print_and_abort(false);
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "index 7\n");
}

TEST(DeviceLaunchDeathTest, KernelsAbort) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto die = [] {
    dup2(STDERR_FILENO, STDOUT_FILENO);  // HIP prints the message on stdout.
    // On CUDA the fence throws instead of stopping the process.
    cohort::abort(error_of([] { print_and_abort(true); }).c_str());
  };
  EXPECT_DEATH(die(), "out of balance");
}

template <std::size_t Bytes>
struct LargeFunctor {
  int* out;
  char table[Bytes - sizeof(int*)];
  COHORT_FUNCTION void operator()(int i) const { out[i] += table[sizeof table - 1 - i]; }
};

template <std::size_t Bytes>
void check_functor_of_size() {
  const Vector<int> out("out", 2);
  LargeFunctor<Bytes> functor{out.data(), {}};
  for (const char value : {1, 10, 100}) {
    functor.table[sizeof functor.table - 1] = value;
    cohort::parallel_for(Range(0, 2), functor);
  }
  EXPECT_THAT(to_vector(out), testing::ElementsAre(111, 0)) << Bytes << " bytes";
}

TEST(DeviceLaunch, TakesFunctorsUpToAnArgumentsSizeAndLarger) {
  constexpr std::size_t range_bytes = 16;
  constexpr std::size_t most = cohort::detail::vendor::max_argument_bytes / 8 * 8 - range_bytes;
  check_functor_of_size<most>();
  check_functor_of_size<most + 8>();
  check_functor_of_size<100'000>();
}

std::vector<int> visits(const cohort::Array<int, 3>& extents, const cohort::Array<int, 3>& tile) {
  const int across = extents[0];
  const int down = extents[1];
  const Vector<int> counts("counts", across * down * extents[2]);
  const cohort::Array<int, 3> lower{-2, INT_MAX - down, 0};
  const cohort::Array<int, 3> upper{across - 2, INT_MAX, extents[2]};
  cohort::parallel_for(
      cohort::MDRangePolicy<Gpu, cohort::Rank<3>>(lower, upper, tile),
      COHORT_LAMBDA(int i, int j, int k) {
        cohort::atomic_inc(&counts(i + 2 + across * (INT_MAX - 1 - j + down * k)));
      });
  return to_vector(counts);
}

TEST(DeviceTiles, VisitEachPointOnceWhateverTheHint) {
  std::mt19937 random(5);
  const auto below = [&](unsigned limit) { return static_cast<int>(random() % limit); };
  for (int round = 0; round < 40; ++round) {
    const cohort::Array<int, 3> extents{1 + below(70), 1 + below(20), 1 + below(20)};
    const cohort::Array<int, 3> tile{below(3) * below(600), below(9), below(9)};
    ASSERT_THAT(visits(extents, tile), testing::Each(1)) << "round " << round;
  }
  // So many tiles that a block takes a stack of them, which may be cut short.
  for (const int depth : {64, 67, 70}) EXPECT_THAT(visits({33, 130, depth}, {}), testing::Each(1));
}

TEST(DeviceTiles, DivisionByMultiplicationIsExact) {
  std::mt19937_64 random(5);
  constexpr std::uint64_t most = INT64_MAX;
  const auto any_size = [&] { return random() >> (1 + random() % 63); };
  for (int round = 0; round < 100'000; ++round) {
    const std::uint64_t divisor = any_size() + 1;
    for (const std::uint64_t dividend : {any_size(), divisor - 1, divisor, most}) {
      std::uint64_t quotient = dividend;
      ASSERT_EQ(cohort::detail::device::Divisor(divisor).divide(quotient), dividend % divisor);
      ASSERT_EQ(quotient, dividend / divisor);
    }
  }
}

std::uint64_t sum_of_indices(std::uint64_t count) {
  std::uint64_t total = 0;
  cohort::parallel_reduce(
      Range(0, count), COHORT_LAMBDA(std::uint64_t i, std::uint64_t& sum) { sum += i; }, total);
  return total;
}

TEST(DeviceReduce, CountsPastTwoToThe32) {
  constexpr std::uint64_t count = (std::uint64_t{1} << 32) + 1002;
  EXPECT_EQ(sum_of_indices(count), count / 2 * (count - 1));
}

int largest_below(int count) {
  int largest = 0;
  cohort::parallel_reduce(
      Range(0, count), COHORT_LAMBDA(int i, int& most) { most = i > most ? i : most; },
      cohort::Max<int, Gpu>(largest));
  return largest;
}

TEST(DeviceReduce, AVariableIsOnTheHostWhateverSpaceItsReducerNames) {
  EXPECT_EQ(largest_below(1000), 999);
}

struct Histogram {
  using value_type = int[];
  std::size_t value_count;
  COHORT_FUNCTION void operator()(int i, int* bins) const { ++bins[i % value_count]; }
};

// In shared memory with blocks of each size, then in scratch, and then with fewer threads.
TEST(DeviceReduce, TakesArraysTooLargeForACopyOnEveryThread) {
  for (const std::size_t size : {1, 3, 16, 60, 200, 3000, 300'000}) {
    std::vector<int> bins(size);
    cohort::parallel_reduce(Range(0, 600'000), Histogram{size}, bins.data());
    EXPECT_TRUE(bins == std::vector<int>(size, static_cast<int>(600'000 / size))) << size;
  }
}

template <int Size>
struct Counts {
  int bins[Size] = {};

  COHORT_FUNCTION Counts& operator+=(const Counts& other) {
    for (int k = 0; k != Size; ++k) bins[k] += other.bins[k];
    return *this;
  }
};

/// Each thread counts the first word of its team's scratch, which the values must not overwrite.
template <int Size>
void check_large_value_in_teams(int league, int team_size, int lanes, std::size_t scratch) {
  Counts<Size> counts;
  cohort::parallel_reduce(
      Teams(league, team_size, lanes).set_scratch_size(0, cohort::PerTeam(scratch)),
      COHORT_LAMBDA(const Team& team, Counts<Size>& mine) {
        auto* const word = static_cast<int*>(team.team_shmem().get_shmem(sizeof(int)));
        cohort::single(cohort::PerTeam(team), [&] { *word = Size - 1; });
        team.team_barrier();
        ++mine.bins[*word];
        mine.bins[0] += team.team_rank();
      },
      counts);
  EXPECT_EQ(counts.bins[Size - 1], league * team_size) << team_size << " x " << lanes;
  EXPECT_EQ(counts.bins[0], league * team_size * (team_size - 1) / 2);
}

TEST(DeviceReduce, TakesLargeValuesInTeamsOfAnyShape) {
  for (const int scratch : {4, Teams::scratch_size_max(0)}) {
    for (const auto& [league, team_size, lanes] : {std::array{1, 1, 1}, {9, 37, 1}, {70, 19, 4}}) {
      check_large_value_in_teams<40>(league, team_size, lanes, scratch);
      check_large_value_in_teams<260>(league, team_size, lanes, scratch);
    }
  }
}

int visits_near_the_top(unsigned begin) {
  int visits = 0;
  cohort::parallel_reduce(
      Teams(1, 8),
      COHORT_LAMBDA(const Team& team, int& count) {
        cohort::parallel_for(cohort::TeamThreadRange(team, begin, UINT_MAX),
                             [&](unsigned i) { count += i >= begin && i != UINT_MAX ? 1 : 1000; });
      },
      visits);
  return visits;
}

TEST(DeviceTeams, ARangeMayEndAtTheTopOfItsType) {
  for (const int count : {0, 3, 8, 9, 21}) EXPECT_EQ(visits_near_the_top(UINT_MAX - count), count);
}

std::vector<float> rounded_sums(const Gpu& space) {
  constexpr int count = 100'000;
  const Vector<float> sums("sums", count + 1);
  const auto term = COHORT_LAMBDA(int i, float& sum) { sum += 1.0F / static_cast<float>(i + 1); };
  cohort::parallel_reduce(Range(space, 0, count), term, cohort::subview(sums, count));
  cohort::parallel_scan(
      Range(space, 0, count), COHORT_LAMBDA(int i, float& sum, bool is_final) {
        term(i, sum);
        if (is_final) sums(i) = sum;
      });
  return to_vector(sums);
}

TEST(DeviceReduce, GivesTheSameBitsInEveryRun) {
  const std::vector<float> first = rounded_sums(Gpu());
  EXPECT_NEAR(first.back(), 12.0901, 1e-3);
  EXPECT_NEAR(first.rbegin()[1], 12.0901, 1e-3);
  EXPECT_TRUE(rounded_sums(Gpu()) == first);
  EXPECT_TRUE(rounded_sums(cohort::partition_space(Gpu(), 1)[0]) == first);
}

}  // namespace cohort_test
