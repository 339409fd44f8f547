// The host scheduler on a known number of threads, with the cost model's decisions forced.
#include <cohort/exec_spaces/host/schedule/launch.hpp>
#include <cohort/exec_spaces/host/schedule/single_run.hpp>
#include <cohort/exec_spaces/host/threads/thread_pool.hpp>

#include <support/spaces.hpp>

#include <chrono>
#include <cmath>
#include <thread>
#include <utility>

namespace {

using namespace cohort;
using namespace cohort::detail;
using namespace cohort::detail::host;

struct Harmonic {
  bool stalls;

  double at(int i) const {
    if (stalls && i == 0) std::this_thread::sleep_for(std::chrono::microseconds(100));
    return std::sin(i) * 1e6 / (i + 1);
  }
  void operator()(int i, double& sum) const { sum += at(i); }
  void operator()(int i, double& sum, bool /*is_final*/) const { sum += at(i); }
};

using Adapter = Reduction<void, Absent, double, HostSpace>;
using Walker = BoxWalker<int, 1, true>;

/// Runs a job that starts on the calling thread and, if it stalls there, ends on five threads. A
/// single run must agree.
double total_of(const Code& code, int points, bool stalls) {
  double total = 0;
  const Harmonic functor{stalls};
  const Adapter reduction({}, &total, true);
  Site site;
  const Job job{.code = &code,
                .site = &site,
                .functor = &functor,
                .reduction = &reduction,
                .points = static_cast<std::uint64_t>(points),
                .value_bytes = sizeof(double),
                .axes = {{0, points}}};

  const Placement placement({.usable = usable_cpus(), .requested_threads = 5});
  Workplace workplace(placement.threads(), placement.processors());
  const Plan plan(job, placement.threads());
  workplace.scratch.grow(plan.scratch, nullptr);
  Launch launch(workplace, job, plan, 1 << rank_bits);
  EXPECT_EQ(launch.run_alone(stalls), !stalls);
  if (stalls) launch.run_on(*make_thread_pool(placement));
  launch.deliver();

  const double scheduled = std::exchange(total, 0);
  const bool is_single = SingleRun::attempt(job, workplace.scratch, 1 << rank_bits);
  // Of the sizes below, only one has more leaves than fit in a batch.
  EXPECT_EQ(is_single, code.pattern == Pattern::scan || points != 1025) << points;
  EXPECT_EQ(total, is_single ? scheduled : 0) << points;
  return scheduled;
}

TEST(Schedule, HandingOverToThreadsChangesNoBit) {
  for (const Code* code : {&ReduceDriver<Walker, Harmonic, Adapter, true>::code,
                           &ScanDriver<Walker, Harmonic, Adapter>::code}) {
    for (const int points : {3, 8, 17, 100, 1000, 1024, 1025, 33333}) {
      EXPECT_EQ(total_of(*code, points, true), total_of(*code, points, false)) << points;
    }
  }
}

TEST(CostModel, RunsInlineOnlyWhatWasCheap) {
  Site site;
  Job job;
  job.site = &site;
  job.points = 8;
  CostModel model(4, 4);
  EXPECT_FALSE(model.predicts_cheap(job));
  model.ran_on_threads(job, 2'000'000, 0.25, 2'001'000);
  EXPECT_FALSE(model.predicts_cheap(job));
  model.ran_on_threads(job, 60, 0.25, 900);
  EXPECT_TRUE(model.predicts_cheap(job));
  job.points = 100'000;
  EXPECT_FALSE(model.predicts_cheap(job));
}

TEST(CostModel, KeepsOnThreadsAKernelWhoseOtherSharesAreCostly) {
  Site site;
  const Job job{.site = &site, .points = 8};
  CostModel model(4, 4);
  for (int launch = 0; launch != 3; ++launch) {
    ASSERT_FALSE(model.predicts_cheap(job));
    ASSERT_GT(model.watch_ns(job), 0);
    CostModel::found_costly_share(job);
    model.ran_on_threads(job, 60, 0.25, 2'000'000);
  }
}

TEST(CostModel, PaysForAWrongGuessBeforeGuessingAgain) {
  Site site;
  Job job;
  job.site = &site;
  job.points = 8;
  CostModel model(2, 2);
  EXPECT_TRUE(model.is_overdue(1'000'000, 0.125));
  model.ran_inline(job, 0, 1'000'000, 0.125);
  int on_threads = 0;
  for (; !model.predicts_cheap(job); ++on_threads) model.ran_on_threads(job, 60, 0.5, 860);
  EXPECT_THAT(on_threads, testing::AllOf(testing::Gt(500), testing::Lt(5000)));
}

TEST(CostModel, GivesThreadsAFairTrial) {
  Site site;
  Job job;
  job.site = &site;
  job.points = 1000;
  CostModel model(2, 2);
  for (int launch = 0; launch != 100; ++launch) model.ran_on_threads(job, 1000, 0.5, 50'000);
  while (model.predicts_cheap(job)) model.ran_inline(job, 0, 6000, 1);
  model.ran_on_threads(job, 3000, 0.5, 12'000);
  for (int launch = 0; launch != 100; ++launch) {
    ASSERT_FALSE(model.predicts_cheap(job)) << launch;
    model.ran_on_threads(job, 3000, 0.5, 3700);
  }
}

TEST(CostModel, ForgivesOneInlineLaunchThatMovedTheData) {
  Site site;
  const Job job{.site = &site, .points = 1000};
  CostModel model(2, 2);
  model.ran_on_threads(job, 500, 0.5, 1300);
  model.ran_inline(job, 0, 6000, 1);
  EXPECT_TRUE(model.predicts_cheap(job));
  model.ran_inline(job, 0, 6000, 1);
  EXPECT_FALSE(model.predicts_cheap(job));
}

TEST(CostModel, AvoidsThreadsOnlyWhileCongested) {
  Site site;
  Job job;
  job.site = &site;
  job.points = 1000;
  CostModel model(2, 2);
  model.ran_on_threads(job, 50'000, 0.5, 3'000'000);
  EXPECT_FALSE(model.predicts_cheap(job));
  model.found_congestion(1'000'000'000);
  EXPECT_TRUE(model.predicts_cheap(job));
  model.ran_inline(job, 3'000'000'000, 3'000'100'000, 1);
  EXPECT_FALSE(model.predicts_cheap(job));
}

}  // namespace
