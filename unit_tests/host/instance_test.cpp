// Host instances: partitions, scratch, exceptions, and launches from anywhere.
#include <support/spaces.hpp>

#ifdef COHORT_ENABLE_OPENMP
#include <omp.h>
#endif

#include <atomic>
#include <latch>
#include <set>
#include <stdexcept>
#include <thread>

namespace {

using namespace cohort;
using namespace cohort_test;
using testing::ElementsAre;

COHORT_TYPED_SUITE(Partition, HostSpaces);
COHORT_TYPED_SUITE(Scratch, HostSpaces);
COHORT_TYPED_SUITE(Anywhere, HostSpaces);

constexpr long count = 100'000;
constexpr long triangle = count * (count - 1) / 2;

/// A reduction and a scan that are large enough for threads.
template <class Space>
bool computes_right(const Space& space = Space()) {
  double sum = 0;
  long total = 0;
  const RangePolicy<Space> range(space, 0, count);
  parallel_reduce(range, [](int i, double& part) { part += i; }, sum);
  parallel_scan(range, [](int i, long& part, bool) { part += i; }, total);
  return sum == triangle && total == triangle;
}

template <class Space>
void launch(const Space& space, const std::function<void()>& action) {
  parallel_for(RangePolicy<Space>(space, 0, 1), [action](int) { action(); });
}

TYPED_TEST(Partition, SharesOutThreadsAndRunsKernelsAtOnce) {
  const int threads = TypeParam().concurrency();
  const auto [left, right] = partition_space(TypeParam(), 1, 3);
  EXPECT_EQ(left.concurrency() + right.concurrency(), std::max(threads, 2));
  EXPECT_LE(left.concurrency(), right.concurrency());
  EXPECT_NE(left, right);
  EXPECT_NE(left, TypeParam());

  std::latch meeting(3);
  launch(left, [&] { meeting.arrive_and_wait(); });
  launch(right, [&] { meeting.arrive_and_wait(); });
  meeting.arrive_and_wait();
  EXPECT_TRUE(computes_right(left) && computes_right(right));
}

TYPED_TEST(Partition, KeepsItsOrderAndWaitsForOthers) {
  const auto [first, second] = partition_space(TypeParam(), 1, 1);
  std::vector<int> order;
  std::latch gate(1);
  host_task(first, [&] { gate.wait(); });
  launch(first, [&] { order.push_back(1); });
  second.wait_for(first);
  host_task(second, [&] { order.push_back(2); });
  first.wait_for(second);
  launch(first, [&] { order.push_back(3); });
  gate.count_down();
  TypeParam().wait_for(first);
  EXPECT_THAT(order, ElementsAre(1, 2, 3));
}

TYPED_TEST(Partition, TellsItsLargestTeamWhileBusy) {
  const auto [busy] = partition_space(TypeParam(), 1);
  std::latch asked(1);
  host_task(busy, [&] { asked.wait(); });
  const auto kernel = [](const auto& /*team*/) {};
  const int largest = TeamPolicy<TypeParam>(busy, 1, 1).team_size_max(kernel, ParallelForTag());
  asked.count_down();
  EXPECT_EQ(largest, busy.concurrency());
  busy.fence();
}

TYPED_TEST(Partition, NestsAndOutnumbersTheThreads) {
  const std::vector<TypeParam> halves = partition_space(TypeParam(), 1.0, 1.0);
  const auto many = partition_space(halves[1], std::vector(halves[1].concurrency() + 2, 1));
  for (const TypeParam& part : many) EXPECT_TRUE(computes_right(part));
  EXPECT_ERROR("weight is -1", partition_space(TypeParam(), 1, -1));
  EXPECT_ERROR("add up to 0", partition_space(TypeParam(), 0, 0));
  EXPECT_ERROR("from 1 to 1024", partition_space(TypeParam(), std::vector(1025, 1)));
}

TYPED_TEST(Partition, DrainsWhenItsLastHandleGoes) {
  const View<int, HostSpace> done("done");
  {
    const auto [part] = partition_space(TypeParam(), 1);
    for (int k = 0; k != 100; ++k) launch(part, [done] { ++done(); });
  }
  EXPECT_EQ(done(), 100);
  EXPECT_EQ(done.use_count(), 1);
}

TYPED_TEST(Partition, MayHoldItsOwnLastHandle) {
  std::latch gate(1);
  bool is_right = false;
  {
    const TypeParam part = partition_space(TypeParam(), 1)[0];
    host_task(part, [&, part] {
      gate.wait();
      is_right = computes_right(part);
    });
  }
  gate.count_down();
  fence();
  EXPECT_TRUE(is_right);
}

TYPED_TEST(Partition, MasterMakesEachTheDefault) {
  const int threads = TypeParam().concurrency();
  const auto shape = [&](int asked_count, int asked_size, int parts, int size) {
    std::latch meeting(parts);
    std::atomic<int> ids = 0;
    partition_master(
        TypeParam(),
        [&](int id, int total) {
          meeting.arrive_and_wait();
          ids += id + 1;
          EXPECT_EQ(total, parts);
          EXPECT_EQ(TypeParam().concurrency(), size);
          EXPECT_TRUE(computes_right<TypeParam>());
          fence();
          partition_master(
              TypeParam(), [](int, int) { EXPECT_TRUE(computes_right<TypeParam>()); }, 1);
        },
        asked_count, asked_size);
    EXPECT_EQ(ids, parts * (parts + 1) / 2);
    EXPECT_EQ(TypeParam().concurrency(), threads);
  };
  const int two = std::min(threads, 2);
  shape(2, 0, two, threads / two);
  shape(0, 2, threads / two, two);
  shape(1000, 1000, threads, 1);
  EXPECT_ERROR("inside",
               partition_master(TypeParam(), [](int, int) { throw std::runtime_error("inside"); }));
}

TYPED_TEST(Scratch, GrowsOnDemandAndSurvivesARefusal) {
  const TypeParam space = partition_space(TypeParam(), 1)[0];
  EXPECT_EQ(space.scratch_sizes(), ScratchSizes());
  space.resize_scratch({.pool_reduce = 1024, .team_shared = 4096});
  space.resize_scratch({.team_shared = 128, .thread_private = 256});
  const ScratchSizes grown = {.pool_reduce = 1024, .team_shared = 4096, .thread_private = 256};
  EXPECT_EQ(space.scratch_sizes(), grown);
  EXPECT_ERROR("no memory", space.resize_scratch({.team_shared = SIZE_MAX}));
  EXPECT_EQ(space.scratch_sizes(), grown);

  const auto take = [&](std::size_t asked, std::size_t taken) {
    using Teams = TeamPolicy<TypeParam>;
    using Bytes = View<char*, typename TypeParam::scratch_memory_space>;
    parallel_for(Teams(space, 2, 1).set_scratch_size(0, PerTeam(asked)),
                 [=](const typename Teams::member_type& team) {
                   Bytes(team.team_shmem(), taken)(taken - 1) = 1;
                 });
    space.fence();
  };
  take(3'000'000, 3'000'000);
  EXPECT_GE(space.scratch_sizes().team_shared, 3'000'000U);
  EXPECT_ERROR("set_scratch_size", take(100, 101));
  EXPECT_ERROR("no memory", take(SIZE_MAX, 1));
  space.release_scratch();
  EXPECT_EQ(space.scratch_sizes(), ScratchSizes());
  EXPECT_TRUE(computes_right(space));
}

/// The suites are repeated on many threads with COHORT_INLINE=off, which is worth nothing unless
/// those threads really run their kernels, however cheap and however often.
TYPED_TEST(Anywhere, EveryThreadRunsItsRankUnlessLaunchesMayRunInline) {
  if (detail::settings().inline_launches) GTEST_SKIP() << "COHORT_INLINE is on";
  const int threads = TypeParam().concurrency();
  const RangePolicy<TypeParam> range(0, 2 * threads);
  std::vector<std::thread::id> runners(2 * threads);
  const auto mark = [&](int i, auto&&...) { runners[i] = std::this_thread::get_id(); };
  for (int launch = 0; launch != 60; ++launch) {
    double total = 0;
    if (launch % 3 == 0) parallel_for(range, mark);
    if (launch % 3 == 1) parallel_reduce(range, mark, total);
    if (launch % 3 == 2) parallel_scan(range, mark, total);
    ASSERT_EQ(std::ssize(std::set(runners.begin(), runners.end())), threads) << launch;
  }
}

TYPED_TEST(Anywhere, AnExceptionReachesTheCallerOrTheFence) {
  const auto [part] = partition_space(TypeParam(), 1);
  for (const TypeParam& space : {TypeParam(), part}) {
    using Teams = TeamPolicy<TypeParam>;
    const auto in_team = [](const typename Teams::member_type& team) {
      if (team.team_rank() == team.team_size() - 1) throw std::range_error("in a team");
      team.team_barrier();
    };
    const auto in_scan = [](int i, long&, bool) {
      if (i == 10) throw std::range_error("in a scan");
    };
    const Teams team(space, 3, Teams(space, 1, 1).team_size_max(in_team, ParallelForTag()));
    EXPECT_THROW((parallel_for(team, in_team), space.fence()), std::range_error);
    EXPECT_ERROR("in a scan", parallel_scan(RangePolicy<TypeParam>(space, 0, count), in_scan),
                 fence());
    EXPECT_TRUE(computes_right(space));
  }
}

TYPED_TEST(Anywhere, SeveralThreadsShareAnInstance) {
  const TypeParam part = partition_space(TypeParam(), 1)[0];
  std::vector<std::jthread> threads;
  for (int k = 0; k != 3; ++k) {
    threads.emplace_back([&] {
      for (int round = 0; round != 3; ++round) {
        EXPECT_TRUE(computes_right<TypeParam>() && computes_right(part));
      }
    });
  }
}

TYPED_TEST(Anywhere, AKernelLaunchesKernels) {
  int right = 0;
  parallel_reduce(
      RangePolicy<TypeParam>(0, 5),
      [](int, int& sum) {
        sum += computes_right<TypeParam>() && computes_right<Serial>();
        fence();
      },
      right);
  EXPECT_EQ(right, 5);
}

#ifdef COHORT_ENABLE_OPENMP
TYPED_TEST(Anywhere, InsideAndAfterTheProgramsOwnOpenMP) {
  std::atomic<int> wrong = 0;
#pragma omp parallel num_threads(3)
  wrong += !computes_right<TypeParam>();
  EXPECT_EQ(wrong, 0);

  const int threads = omp_get_max_threads();
  omp_set_num_threads(1);
  omp_set_dynamic(1);
  EXPECT_TRUE(computes_right<TypeParam>());
  omp_set_dynamic(0);
  omp_set_num_threads(threads);
}
#endif

}  // namespace
