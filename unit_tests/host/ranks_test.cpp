// Under the static schedule an index belongs to one rank, whichever thread runs it, and a launch
// that has work for the threads reaches them.
#include <cohort/algorithms/random.hpp>
#include <cohort/algorithms/scatter_view.hpp>
#include <cohort/cohort.hpp>

#include <support/process.hpp>

#include <latch>
#include <memory>
#include <mutex>
#include <set>
#include <thread>
#include <vector>

namespace {

using namespace cohort;
using Host = DefaultHostExecutionSpace;
using Range = RangePolicy<Host>;
using Teams = TeamPolicy<Host>;
using Numbers = View<double*, HostSpace>;
using Pool = Random_XorShift64_Pool<Host>;

InitializationSettings with(int threads, bool runs_inline) {
  return InitializationSettings().set_num_threads(threads).set_inline_launches(runs_inline);
}

/// Counts the threads that call mark().
class Census {
 public:
  void mark() {
    const std::lock_guard lock(mutex_);
    threads_.insert(std::this_thread::get_id());
  }
  int take() { return static_cast<int>(std::exchange(threads_, {}).size()); }

 private:
  std::mutex mutex_;
  std::set<std::thread::id> threads_;
};

template <int N>
struct Bins {
  double at[N] = {};
  void operator+=(const Bins& other) {
    for (int k = 0; k != N; ++k) at[k] += other.at[k];
  }
};

struct ArrayBins {
  using value_type = double[];
  int value_count;
  Census* census;

  void operator()(int i, double* sums) const {
    if (i % 64 == 0) census->mark();
    sums[i % value_count] += 1;
  }
};

/// A Monte Carlo run through each pattern. Now and then a point stalls, so that a launch which
/// began on the calling thread hands over to the others in the middle of a rank.
std::vector<double> random_walk(int n) {
  const Pool pool(7);
  const UniqueToken<Host> token;
  const Numbers x("x", n), bins("bins", 3);
  const auto scatter = create_scatter_view(bins);
  for (int step = 0; step != 60; ++step) {
    const auto visit = [=](int i) {
      if (step % 29 == 28 && i == n / 11) std::this_thread::sleep_for(std::chrono::milliseconds(1));
      auto generator = pool.get_state();
      const int mine = token.acquire();
      x(i) += generator.drand() + mine;
      scatter.access()(i % 3) += x(i);
      token.release(mine);
      pool.free_state(generator);
      return x(i);
    };
    double sum = 0;
    parallel_for(Range(0, n), visit);
    parallel_for(Teams(n, AUTO),
                 [=](const Teams::member_type& team) { visit(team.league_rank()); });
    parallel_reduce(Range(0, n), [=](int i, double& part) { part += visit(i); }, sum);
    parallel_scan(Range(0, n), [=](int i, int&, bool is_final) { is_final&& visit(i); });
    auto generator = pool.get_state();
    x(0) += sum * generator.drand() / n / (step + 1);
    pool.free_state(generator);
  }
  contribute(bins, scatter);
  std::vector<double> results(x.data(), x.data() + n);
  results.insert(results.end(), bins.data(), bins.data() + 3);
  return results;
}

TEST(Ranks, GeneratorsTokensAndScatterCopiesFollowTheIndex) {
  for (const int threads : {2, 5}) {
    for (const int n : {3, 30, 300, 5000}) {
      const auto run = [&](bool runs_inline) {
        const ScopeGuard guard(with(threads, runs_inline));
        return random_walk(n);
      };
      const std::vector<double> expected = run(false);
      EXPECT_EQ(run(true), expected) << threads << " threads, " << n << " points";
    }
  }
}

TEST(Ranks, ShareARangeInOrderAndEvenly) {
  const ScopeGuard guard(with(4, true));
  std::vector<int> ranks(10);
  for (int launch = 0; launch != 100; ++launch) {
    parallel_for(Range(0, 10), [&](int i) { ranks[i] = Host::impl_hardware_thread_id(); });
    ASSERT_THAT(ranks, testing::ElementsAre(0, 0, 0, 1, 1, 1, 2, 2, 3, 3));
  }
}

TEST(Ranks, PartitionsThatShareAPoolGetTheNumbersOfTheirRanks) {
  const ScopeGuard guard(with(4, true));
  const auto draw = [](const Host& space, const Pool& pool, const Numbers& x, int begin, int end) {
    parallel_for(Range(space, begin, end), [=](int i) {
      auto generator = pool.get_state();
      x(i) = generator.drand();
      pool.free_state(generator);
    });
  };
  const Numbers whole("whole", 4096), halves("halves", 4096);
  draw(Host(), Pool(3), whole, 0, 4096);
  const auto [left, right] = partition_space(Host(), 1, 1);
  const Pool shared(3);
  draw(left, shared, halves, 0, 2048);
  draw(right, shared, halves, 2048, 4096);
  fence();
  EXPECT_TRUE(std::equal(whole.data(), whole.data() + 4096, halves.data()));
}

TEST(Ranks, NobodyWaitsForAGeneratorOrAnAccessor) {
  const ScopeGuard guard(with(1, true));
  constexpr int holders = 6;
  const Pool pool(1);
  const Numbers draws("draws", 2 * holders), total("total", 1);
  auto scatter = create_scatter_view<ScatterSum, ScatterDuplicated>(total);
  for (int round = 1; round != 3; ++round) {
    std::latch all_hold_two(holders);
    const auto hold_two = [&](int k) {
      auto first = pool.get_state(), second = pool.get_state();
      const auto one = scatter.access(), other = scatter.access();
      all_hold_two.arrive_and_wait();
      draws(2 * k) = first.drand();
      draws(2 * k + 1) = second.drand();
      one(0) += 1;
      other(0) += 10;
      pool.free_state(second);
      pool.free_state(first);
    };
    // Kernels whose ranks are all the same one, and threads that are in no kernel.
    const auto parts = partition_space(Host(), 1, 1, 1);
    for (int k = 0; k != 3; ++k) parallel_for(Range(parts[k], k, k + 1), hold_two);
    {
      const std::jthread a(hold_two, 3), b(hold_two, 4), c(hold_two, 5);
    }
    fence();
    EXPECT_EQ(std::set(draws.data(), draws.data() + draws.size()).size(), draws.size());
    contribute(total, scatter);
    scatter.reset();
    EXPECT_EQ(total(0), 11 * holders * round);
  }
}

TEST(Ranks, OnePointForEachThreadUsesEveryThread) {
  constexpr int threads = 6;
  const ScopeGuard guard(with(threads, true));
  Census census;
  const auto expect_all = [&](const auto& launch) {
    for (int repeat = 0; repeat != 50; ++repeat) {
      launch();
      ASSERT_EQ(census.take(), threads);
    }
  };
  const auto mark = [&](auto&&...) { census.mark(); };
  const Range range(0, threads);
  double sum = 0;
  long count = 0;
  Bins<5000> bins;
  expect_all([&] { parallel_for(range, mark); });
  expect_all([&] { parallel_for(RangePolicy<Host, Schedule<Dynamic>>(0, threads), mark); });
  expect_all([&] { parallel_for(MDRangePolicy<Host, Rank<2>>({0, 0}, {2, 3}, {2, 2}), mark); });
  expect_all([&] { parallel_for(Teams(threads, AUTO), mark); });
  expect_all([&] { parallel_reduce(range, mark, sum); });
  expect_all([&] { parallel_reduce(range, mark, count); });
  expect_all([&] { parallel_reduce(range, mark, bins); });
  expect_all([&] { parallel_scan(range, mark, sum); });
}

TEST(Ranks, AKernelThatTurnsCostlyReachesItsThreads) {
  const ScopeGuard guard(with(16, true));
  Census census;
  for (const int first_costly : {0, 4, 30}) {
    for (int step = 1; step <= 3000; ++step) {
      const bool refines = step > 2997;
      parallel_for(Range(0, 64), [&](int block) {
        if (!refines || block < first_costly) return;
        census.mark();
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
      });
      if (refines) {
        EXPECT_GE(census.take(), 14 - first_costly / 4) << first_costly;
      }
    }
  }
}

TEST(Ranks, ReductionsAndScansUseALargeNode) {
  constexpr int threads = 128;
  constexpr int nine_tenths = 116;
  const ScopeGuard guard(with(threads, false));
  Census census;
  const auto threads_for = [&]<class Value>(int points, Value total) {
    parallel_reduce(
        Range(0, points),
        [&](int i, Value&) {
          if (i % 64 == 0 || points < 20'000) census.mark();
        },
        total);
    return census.take();
  };
  for (const int points : {130, 300, 5000, 60'000, 256'000}) {
    SCOPED_TRACE(points);
    EXPECT_GE(threads_for(points, 0.0), nine_tenths);
    EXPECT_GE(threads_for(points, Bins<4>()), nine_tenths);
    if (points == 300) continue;  // Too few to repay larger values.
    EXPECT_GE(threads_for(points, Bins<8>()), nine_tenths);
    EXPECT_GE(threads_for(points, Bins<36>()), nine_tenths);
  }
  std::vector<double> sums(1000);
  parallel_reduce(Range(0, 2'000'000), ArrayBins{1000, &census}, sums.data());
  EXPECT_GE(census.take(), nine_tenths);
  EXPECT_THAT(sums, testing::Each(2000));
  parallel_scan(Range(0, 100'000), [&](int i, double&, bool) {
    if (i % 64 == 0) census.mark();
  });
  EXPECT_GE(census.take(), nine_tenths);
}

TEST(Ranks, TheDynamicScheduleRunsEachPointOnceAndSharesOutOneRanksLoad) {
  // A template, so that each count has kernels with no cost on record, which are cut finely.
  const auto check = []<int threads>() {
    const ScopeGuard guard(with(threads, false));
    for (const int points : {threads + 1, 1000, 70'000}) {
      std::vector<int> visits(points);
      parallel_for(RangePolicy<Host, Schedule<Dynamic>>(0, points), [&](int i) { ++visits[i]; });
      EXPECT_THAT(visits, testing::Each(1));
    }
    // These points are all the first rank's, and end only once every thread holds one.
    std::latch thieves(threads);
    parallel_for(RangePolicy<Host, Schedule<Dynamic>>(0, 128 * threads), [&](int i) {
      if (i < threads) thieves.arrive_and_wait();
    });
  };
  check.operator()<5>();
  check.operator()<70>();
}

TEST(Ranks, LargeFunctorsAndValuesStayOffTheStack) {
  const ScopeGuard guard(with(2, false));
  using Large = Bins<1'100'000>;
  struct Table : Large {
    void operator()(int i, double& sum) const { sum += at[i]; }
  };
  const auto table = std::make_unique<Table>();
  table->at[999] = 5;
  for (const Host& space : {Host(), partition_space(Host(), 1)[0]}) {
    double sum = 0;
    parallel_reduce(Range(space, 0, 1000), *table, sum);
    EXPECT_EQ(sum, 5);

    const auto total = std::make_unique<Large>();
    parallel_reduce(Range(space, 0, 1000), [](int i, Large& part) { part.at[i] += 1; }, *total);
    EXPECT_EQ(total->at[999], 1);
    parallel_scan(Range(space, 0, 3), [](int i, Large& part, bool) { part.at[i] += 2; }, *total);
    EXPECT_EQ(total->at[2], 2);
  }
}

}  // namespace

int main(int argc, char** argv) { return cohort_test::run_each_test_alone(argc, argv); }
