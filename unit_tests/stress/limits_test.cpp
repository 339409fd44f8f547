// Tries one past each limit in docs/limits.md, and absurd values. Each test has a process of its
// own, with caps on memory and time. The MPI suite has the limits of messages,
// and misuse.cpp the rank of a View.
#include <cohort/cohort.hpp>

#include <support/process.hpp>

#include <climits>
#include <cmath>
#include <cstdint>
#include <vector>

namespace {

using cohort::InitializationSettings;
using cohort_test::FailsWith;
using Host = cohort::DefaultHostExecutionSpace;
using Teams = cohort::TeamPolicy<Host>;
template <class Data>
using HostView = cohort::View<Data, cohort::HostSpace>;

constexpr std::size_t two_to(int power) { return std::size_t{1} << power; }

/// More than there is, up to what a negative number becomes. Some wrap round when they are added.
constexpr std::size_t absurd_sizes[] = {two_to(45),     two_to(56) + 1, two_to(62), two_to(63),
                                        SIZE_MAX - 100, SIZE_MAX - 1,   SIZE_MAX};

struct Idle {
  void operator()(const auto&...) const {}
};

/// Asks for scratch as a functor can, on top of its policy's.
struct Hungry : Idle {
  std::size_t team_shmem_size(int) const { return bytes; }
  std::size_t bytes;
};

void launch(const auto& policy) { cohort::parallel_for(policy, Idle()); }

long sum_below_1000(const Host& space) {
  const cohort::View<long*, Host> numbers("numbers", 1000);
  long total = 0;
  cohort::parallel_reduce(
      cohort::RangePolicy<Host>(space, 0, 1000), [=](int i, long& sum) { sum += numbers(i) = i; },
      total);
  return total;
}

class Limits : public testing::Test {
 protected:
  static void start() { cohort::initialize(InitializationSettings().set_num_threads(2)); }

  void TearDown() override {
    if (!cohort::is_initialized()) start();
    EXPECT_EQ(sum_below_1000(Host()), 499500);
    EXPECT_EQ(sum_below_1000(cohort::partition_space(Host(), 1, 1)[1]), 499500);
    launch(Teams(4, cohort::AUTO).set_scratch_size(1, cohort::PerTeam(4096)));
    cohort::finalize();
  }

 private:
  cohort_test::Caps caps_;
};

TEST_F(Limits, Threads) {
  for (const int threads : {4097, 0, -1, INT_MAX, INT_MIN}) {
    EXPECT_THAT([=] { cohort::initialize(InitializationSettings().set_num_threads(threads)); },
                FailsWith("from 1 to 4096"));
  }
  for (const char* threads : {"4097", "-1", "4294967297", "18446744073709551615"}) {
    setenv("COHORT_NUM_THREADS", threads, 1);
    EXPECT_THAT([] { cohort::initialize(); }, FailsWith(threads, "from 1 to 4096"));
  }
  unsetenv("COHORT_NUM_THREADS");
}

TEST_F(Limits, ThreadsThatTheSystemWillNotStart) {
  if (cohort_test::is_sanitized) GTEST_SKIP() << "Memory is not capped";
  const cohort::ScopeGuard guard(InitializationSettings().set_num_threads(4096));
#ifdef COHORT_ENABLE_THREADS
  EXPECT_THAT([] { launch(cohort::TeamPolicy<cohort::Threads>(1, 2)); },
              FailsWith("of 4096 threads", "COHORT_NUM_THREADS"));
#endif
}

TEST_F(Limits, Teams) {
  start();
  for (const long size : {Host().concurrency() + 1L, long{INT_MAX}}) {
    EXPECT_THAT([=] { launch(Teams(1, size)); }, FailsWith("team_size_max"));
  }
  for (const long number : {INT_MAX + 1L, -1L, LONG_MAX, LONG_MIN}) {
    EXPECT_THAT([=] { Teams(number, 1); }, FailsWith("league size"));
    EXPECT_THAT([=] { Teams(1, number); }, FailsWith("team size"));
    EXPECT_THAT([=] { Teams(1, 1, number); }, FailsWith("vector length"));
  }
}

TEST_F(Limits, Partitions) {
  start();
  const auto split = [](const std::vector<double>& weights) {
    return [=] { cohort::partition_space(Host(), weights); };
  };
  for (const int count : {0, cohort::max_partitions + 1, 1'000'000}) {
    EXPECT_THAT(split(std::vector<double>(count, 1)), FailsWith("from 1 to 1024"));
  }
  for (const double weight : {-1.0, double{NAN}, double{INFINITY}, 1.7e308}) {
    EXPECT_THAT(split({weight, 1.7e308}), FailsWith("weight"));
  }
  EXPECT_THAT(split({0, 0}), FailsWith("weights"));

  int calls = 0;
  const auto count_calls = [&](int, int) { cohort::atomic_inc(&calls); };
  EXPECT_THAT([&] { cohort::partition_master(Host(), count_calls, -1); }, FailsWith("0 or more"));
  cohort::partition_master(Host(), count_calls, INT_MAX, INT_MAX);
  EXPECT_EQ(calls, Host().concurrency());
}

TEST_F(Limits, PartitionsThatTheSystemWillNotStart) {
  if (cohort_test::is_sanitized) GTEST_SKIP() << "Memory is not capped";
  start();
  const auto hoard = [] {
    for (std::vector<std::vector<Host>> kept;;) {
      kept.push_back(cohort::partition_space(Host(), std::vector<int>(1024, 1)));
    }
  };
  EXPECT_THAT(hoard, FailsWith("Cohort", "partitions"));
}

TEST_F(Limits, Scratch) {
  start();
  for (const int level : {2, -1}) {
    EXPECT_THAT([=] { Teams(1, 1).set_scratch_size(level, cohort::PerTeam(1)); },
                FailsWith("0 or 1"));
  }
  for (const std::size_t bytes : absurd_sizes) {
    SCOPED_TRACE(bytes);
    const auto with = [](int level, auto... sizes) {
      return Teams(1, Host().concurrency()).set_scratch_size(level, sizes...);
    };
    const auto refused = FailsWith("scratch", "Ask for less");
    const auto team = cohort::PerTeam(bytes);
    const auto thread = cohort::PerThread(bytes);
    EXPECT_THAT([=] { launch(with(0, team)); }, refused);
    EXPECT_THAT([=] { launch(with(1, thread)); }, refused);
    EXPECT_THAT([=] { launch(with(0, team, thread).set_scratch_size(1, team, thread)); }, refused);
    EXPECT_THAT([=] { cohort::parallel_for(with(0, team), Hungry{{}, 128 - bytes}); }, refused);
    EXPECT_THAT([=] { Host().resize_scratch({bytes, bytes, bytes, bytes}); }, refused);
  }
}

TEST_F(Limits, ViewsAndAllocations) {
  start();
  using cohort::HostSpace;
  using Rank8 = HostView<char********>;
  for (const std::size_t size : absurd_sizes) {
    SCOPED_TRACE(size);
    EXPECT_THAT([=] { HostView<char*>("vast", size); }, FailsWith("\"vast\""));
    EXPECT_THAT([=] { HostView<double*>("vast", size); }, FailsWith("\"vast\""));
    EXPECT_THAT([=] { cohort::kokkos_malloc<HostSpace>("vast", size); }, FailsWith("\"vast\""));
  }
  EXPECT_THAT([] { HostView<int**>("v", -2, -2); }, FailsWith("negative"));
  EXPECT_THAT([] { HostView<int**>("v", two_to(32), two_to(32)); }, FailsWith("more bytes"));
  EXPECT_THAT([] { Rank8("v", 256, 256, 256, 256, 256, 256, 256, 256); }, FailsWith("more bytes"));
  EXPECT_EQ(Rank8("v", 2, 2, 2, 2, 2, 2, 2, 2).size(), 256U);
}

TEST_F(Limits, Ranges) {
  start();
  using Box = cohort::MDRangePolicy<Host, cohort::Rank<2>>;
  EXPECT_THAT([] { launch(cohort::RangePolicy<Host>(0, two_to(63))); }, FailsWith("2^63 - 1"));
  EXPECT_THAT([] { launch(cohort::RangePolicy<Host>(-1, LONG_MAX)); }, FailsWith("2^63 - 1"));
  EXPECT_THAT([] { cohort::parallel_for(Box({0, 0}, {1L << 32, 1L << 31}), [](long, long) {}); },
              FailsWith("2^63 - 1"));
}

TEST_F(Limits, AbsurdMpiRanksCostNothing) {
  for (const char* count : {"1073741823", "18446744073709551615", "-4"}) {
    setenv("OMPI_COMM_WORLD_LOCAL_RANK", "1073741822", 1);
    setenv("OMPI_COMM_WORLD_LOCAL_SIZE", count, 1);
    const cohort::ScopeGuard guard;
    EXPECT_EQ(sum_below_1000(Host()), 499500);
  }
}

}  // namespace

int main(int argc, char** argv) { return cohort_test::run_each_test_alone(argc, argv); }
