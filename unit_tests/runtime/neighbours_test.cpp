// Cohort beside a program's own use of hwloc and OpenMP.
#include <cohort/cohort.hpp>
#include <cohort/exec_spaces/host/threads/placement.hpp>

#include <support/process.hpp>

#include <hwloc.h>
#include <sched.h>
#ifdef COHORT_ENABLE_OPENMP
#include <omp.h>
#endif

#include <atomic>
#include <filesystem>
#include <sstream>
#include <thread>

namespace {

using cohort::InitializationSettings;
using testing::HasSubstr;

class Neighbours : public testing::Test {
  void SetUp() override {
    clearenv();
    setenv("LANG", "C", 1);  // LLVM's OpenMP cannot start with no environment at all.
  }
};

std::string configuration(const InitializationSettings& settings = {}) {
  const cohort::ScopeGuard guard(settings);
  std::ostringstream out;
  cohort::print_configuration(out);
  return out.str();
}

int processors_of_this_thread() {
  cpu_set_t mask;
  sched_getaffinity(0, sizeof mask, &mask);
  return CPU_COUNT(&mask);
}

void confine_to_one_processor() {
  cpu_set_t mask = {};
  CPU_SET(sched_getcpu(), &mask);
  sched_setaffinity(0, sizeof mask, &mask);
}

int default_threads() {
  const cohort::ScopeGuard guard;
  return cohort::DefaultHostExecutionSpace().concurrency();
}

/// Calls `function(rank)` on every thread of `space`.
template <class Space, class Function>
void on_each_thread(const Space& space, const Function& function) {
  using Teams = cohort::TeamPolicy<Space>;
  cohort::parallel_for(
      Teams(space, 1, space.concurrency()),
      [&](const typename Teams::member_type& team) { function(team.team_rank()); });
  space.fence();
}

TEST_F(Neighbours, TheAffinityMaskHoldsBesideHwlocsFile) {
  const std::string file =
      std::filesystem::temp_directory_path() / ("cohort-" + std::to_string(getpid()) + ".xml");
  hwloc_topology_t topology = nullptr;
  hwloc_topology_init(&topology);
  hwloc_topology_load(topology);
  ASSERT_EQ(hwloc_topology_export_xml(topology, file.c_str(), 0), 0);
  hwloc_topology_destroy(topology);
  setenv("HWLOC_XMLFILE", file.c_str(), 1);
  confine_to_one_processor();
  EXPECT_EQ(default_threads(), 1);
  std::filesystem::remove(file);
}

TEST_F(Neighbours, TheProcessorsAreTheSameWithoutTheirLayout) {
  using namespace cohort::detail::host;
  for (int round = 0; round != 2; ++round, confine_to_one_processor()) {
    for (const Layout layout : {Layout::unneeded, Layout::for_placing}) {
      const Cpus cpus = usable_cpus(layout);
      EXPECT_EQ(std::ssize(cpus), processors_of_this_thread());
      EXPECT_EQ(describe_ids(cpus), describe_ids(usable_cpus()));
    }
  }
}

TEST_F(Neighbours, FindsTheThreadsOfACoreWithoutTheirLayout) {
  setenv("HWLOC_SYNTHETIC", "core:2 pu:2", 1);
  const auto sharers = [](int a, int b) {
    return cohort::detail::host::threads_on_first_core(
        {{.id = a, .core = a}, {.id = b, .core = b}});
  };
  EXPECT_EQ(sharers(2, 3), 2);
  EXPECT_EQ(sharers(1, 2), 1);
}

TEST_F(Neighbours, SeesTheProcessorsOfMpirunThroughAWrapper) {
  using cohort::detail::host::processors_of_parent;
  const int all = processors_of_this_thread();
  EXPECT_TRUE(cohort_test::passes_in_child([&] {
    setpgid(0, 0);
    confine_to_one_processor();
    EXPECT_TRUE(cohort_test::passes_in_child([&] { EXPECT_EQ(processors_of_parent(), all); }));
  }));
}

TEST_F(Neighbours, RanksOfUnknownNumberTakeNoSlices) {
  setenv("HWLOC_SYNTHETIC", "core:4 pu:1", 1);
  setenv("PALS_LOCAL_RANKID", "1", 1);
  std::string shown;
  EXPECT_THAT(cohort_test::stderr_of([&] { shown = configuration(); }),
              HasSubstr("set COHORT_NUM_THREADS"));
  EXPECT_THAT(shown, HasSubstr("free to move among processors 0-3"));
  EXPECT_THAT(shown, testing::Not(HasSubstr("kept on")));
}

TEST_F(Neighbours, ByDefaultNoThreadIsConfined) {
  const int all = processors_of_this_thread();
  const cohort::ScopeGuard guard;
  const auto check = [&](const auto& space) {
    on_each_thread(space, [&](int) { EXPECT_EQ(processors_of_this_thread(), all); });
  };
  const cohort::DefaultHostExecutionSpace whole;
  check(whole);
  for (const auto& part : cohort::partition_space(whole, 1, 1)) check(part);
#ifdef COHORT_ENABLE_THREADS
  check(cohort::Threads());
#endif
}

TEST_F(Neighbours, AThreadThatStraysGoesHome) {
  using namespace cohort::detail::host;
  const Placement placement({.usable = usable_cpus()});
  for (int rank = 0; rank != placement.threads(); ++rank) {
    const auto goes_home = [&] {
      move_thread(placement.homes()[(rank + 1) % placement.threads()]);
      placement.keep_in_place(rank);
      return sched_getcpu() == placement.homes()[rank].id;
    };
    // The system may move the thread again at any time, so it has several tries.
    bool is_home = false;
    for (int tries = 0; tries != 5 && !is_home; ++tries) {
      std::thread([&] { is_home = goes_home(); }).join();
    }
    EXPECT_TRUE(is_home) << rank;
  }
}

TEST_F(Neighbours, HwlocsVariablesHold) {
  setenv("HWLOC_SYNTHETIC", "pack:2 core:3 pu:2", 1);
  EXPECT_THAT(configuration(), HasSubstr("6 cores, 12 hardware threads"));
}

TEST_F(Neighbours, OmpProcBindFalseLeavesThreadsFree) {
  setenv("OMP_PROC_BIND", "FALSE", 1);
  EXPECT_THAT(configuration(), testing::Not(HasSubstr("kept on")));
}

#ifdef COHORT_ENABLE_OPENMP

TEST_F(Neighbours, OpenMPAndCohortAgreeOnTheNumberOfThreads) {
  omp_set_num_threads(1);
  cohort::initialize();
  EXPECT_EQ(cohort::OpenMP().concurrency(), 1);
  cohort::finalize();

  cohort::initialize(InitializationSettings().set_num_threads(5));
  EXPECT_EQ(omp_get_max_threads(), 5);
  std::thread(cohort::finalize).join();
  cohort::initialize(InitializationSettings().set_num_threads(3));
  cohort::finalize();
  EXPECT_EQ(omp_get_max_threads(), 1);
}

TEST_F(Neighbours, PinningEndsWithTheLaunch) {
  const int all = processors_of_this_thread();
  const cohort::ScopeGuard guard(InitializationSettings().set_num_threads(3).set_bind(true));
  for (const int threads : {3, 2, 4}) {
    on_each_thread(cohort::OpenMP(),
                   [&](int rank) { EXPECT_EQ(processors_of_this_thread(), rank == 0 ? all : 1); });
#pragma omp parallel num_threads(threads)
    std::thread([&] { EXPECT_EQ(processors_of_this_thread(), all); }).join();
  }
}

// OpenMP reads OMP_PROC_BIND as the program loads, so the test starts the program again.
TEST_F(Neighbours, CohortsBindOverridesOpenMPsDuringALaunch) {
  testing::GTEST_FLAG(death_test_style) = "threadsafe";
  setenv("OMP_PROC_BIND", "true", 1);
  setenv("OMP_PLACES", "threads", 1);
  const auto run = [] {
    const cohort::ScopeGuard guard(InitializationSettings().set_num_threads(2).set_bind(false));
    std::atomic<int> wrong = 0;
    on_each_thread(cohort::OpenMP(),
                   [&](int) { wrong += processors_of_this_thread() != omp_get_num_places(); });
#pragma omp parallel num_threads(2)
    wrong += processors_of_this_thread() != 1;
    return wrong.load();
  };
  EXPECT_EXIT(std::exit(run()), testing::ExitedWithCode(0), "");
}

TEST_F(Neighbours, ThreadNumbersAreRanksAfterAFork) {
  const cohort::ScopeGuard guard(InitializationSettings().set_num_threads(3));
  const auto check = [] {
    for (int again = 0; again != 2; ++again) {
      on_each_thread(cohort::OpenMP(), [](int rank) { EXPECT_EQ(omp_get_thread_num(), rank); });
    }
  };
  check();
  if (cohort_test::is_sanitized) return;  // ThreadSanitizer lets a child start no threads.
  EXPECT_TRUE(cohort_test::passes_in_child([&] {
    check();
    EXPECT_TRUE(cohort_test::passes_in_child(check));
    cohort::finalize();
  }));
}

#endif

}  // namespace

int main(int argc, char** argv) { return cohort_test::run_each_test_alone(argc, argv); }
