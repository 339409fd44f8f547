// The order of work across partitions, and the ways of stopping that must not hang.
#include <cohort/cohort.hpp>

#include <support/process.hpp>

#include <atomic>
#include <csignal>
#include <latch>
#include <optional>
#include <thread>

namespace {

using namespace cohort;
using cohort_test::FailsWith;
using cohort_test::passes_in_child;
using Host = DefaultHostExecutionSpace;
using Range = RangePolicy<Host>;
using Cell = View<int, HostSpace>;

const auto two_threads = InitializationSettings().set_num_threads(2);

Host one_partition(const Host& parent = Host()) { return partition_space(parent, 1)[0]; }

/// Adds one to `cell` late enough that a reader who does not wait misses it.
void count_slowly(const Host& space, const Cell& cell, const Host& held = Host()) {
  parallel_for(Range(space, 0, 1), [cell, held](int) {
    usleep(30'000);
    atomic_inc(&cell());
  });
}

int read_by_copy(const Cell& cell) {
  int value = 0;
  deep_copy(value, cell);
  return value;
}

TEST(Order, AChildStartsAfterItsParentsQueue) {
  const ScopeGuard guard(two_threads);
  const Cell x("x");
  const Host parent = one_partition();
  count_slowly(parent, x);
  int seen = 0;
  parallel_reduce(
      Range(one_partition(one_partition(parent)), 0, 1), [=](int, int& sum) { sum += x(); }, seen);
  EXPECT_EQ(seen, 1);
}

TEST(Order, AFenceInPartitionMasterWaitsForOtherPartitions) {
  const ScopeGuard guard(two_threads);
  const Cell x("x"), y("y");
  const Host side = one_partition();
  count_slowly(side, x);
  host_task(side, [=] { usleep(30'000), atomic_inc(&x()); });
  std::latch both_have_fenced(2);
  partition_master(Host(), [&](int id, int) {
    EXPECT_EQ(read_by_copy(x), 2);
    both_have_fenced.arrive_and_wait();
    if (id != 0) return;
    side.wait_for(Host());
    count_slowly(side, y);
    fence();
    EXPECT_EQ(y(), 1);
    EXPECT_THAT(finalize, FailsWith("finalize() was called inside"));
  });
}

TEST(Order, AFenceInAHostTaskWaitsForEarlierKernelsAndItsOwn) {
  const ScopeGuard guard(two_threads);
  const Cell x("x");
  const Host side = one_partition(), tasks = one_partition();
  count_slowly(side, x);
  host_task(tasks, [&] {
    EXPECT_EQ(read_by_copy(x), 1);
    count_slowly(side, x);
    partition_master(Host(), [&](int, int) { EXPECT_EQ(read_by_copy(x), 2); }, 1);
    host_task(side, [] { throw std::runtime_error("sent by the task"); });
    EXPECT_THAT([] { fence(); }, FailsWith("sent by the task"));
  });
  tasks.fence();
}

TEST(Order, HostTasksThatFenceDoNotWaitForEachOther) {
  const ScopeGuard guard(two_threads);
  const Host a = one_partition(), b = one_partition();
  std::latch meeting(3);
  for (const Host& space : {a, b}) {
    host_task(space, [&] {
      meeting.arrive_and_wait();
      fence();
      // Nor does a task wait for the kernels that follow the task which sent it.
      host_task(one_partition(), [] { fence(); });
    });
  }
  for (const Host& space : {a, b}) parallel_for(Range(space, 0, 1), [](int) {});
  meeting.arrive_and_wait();
  fence();
}

TEST(Order, AFenceInAHostTaskThrowsIfItCouldNeverEnd) {
  const ScopeGuard guard(two_threads);
  const Cell x("x");
  const Host a = one_partition(), b = one_partition();
  std::atomic<int> refusals = 0;
  const auto send_and_wait = [&](const Host& other, const std::function<void()>& wait) {
    parallel_for(Range(other, 0, 1), [x](int) { atomic_inc(&x()); });
    try {
      wait();
    } catch (const std::runtime_error& error) {
      EXPECT_THAT(error.what(), testing::HasSubstr("until this task ends"));
      ++refusals;
    }
  };
  const std::function<void()> waits[] = {
      [] { fence(); }, [&] { b.fence(); },
      [] { partition_master(Host(), [](int, int) { fence(); }, 2); }};
  for (const auto& wait : waits) {
    for (const bool b_has_task : {false, true}) {
      std::latch all_is_sent(b_has_task ? 3 : 2);
      host_task(a, [&] { all_is_sent.arrive_and_wait(), send_and_wait(b, wait); });
      if (b_has_task) {
        host_task(b, [&] { all_is_sent.arrive_and_wait(), send_and_wait(a, waits[0]); });
      } else {
        b.wait_for(a);
      }
      all_is_sent.count_down();
      fence(), fence();  // The second is for what the tasks sent.
      EXPECT_GE(refusals.exchange(0), 1);
    }
  }
  EXPECT_EQ(x(), 9);
}

TEST(Order, PartitionsThatHoldEachOtherCanBeDropped) {
  const ScopeGuard guard(two_threads);
  const long threads = cohort_test::process_status("Threads");
  const Cell x("x");
  for (const bool first_waits : {false, true}) {
    const auto parts = partition_space(Serial(), 1, 1);
    const Serial a = parts[first_waits], b = parts[!first_waits];
    host_task(a, [x, b] { usleep(30'000), atomic_inc(&x()); });
    b.wait_for(a);
    host_task(b, [x, a] { atomic_inc(&x()); });
    a.wait_for(b);
  }
  {
    // The last handle goes in the program's own code, on the thread that the partition waits for.
    const Host a = one_partition();
    std::optional<Host> b = one_partition();
    std::latch is_waiting(1);
    host_task(a, [&] { is_waiting.wait(), b.reset(); });
    b->wait_for(a);
    count_slowly(*b, x);
    is_waiting.count_down();
    a.fence();
  }
  fence();
  EXPECT_EQ(x(), 5);
  for (int tries = 0; tries != 5000 && cohort_test::process_status("Threads") > threads + 1;
       ++tries) {
    usleep(1000);
  }
  EXPECT_LE(cohort_test::process_status("Threads"), threads + 1);  // A sanitizer may start one.
}

TEST(Order, APartitionMadeInATaskDrainsWhenItIsDroppedThere) {
  const ScopeGuard guard(two_threads);
  const Cell x("x");
  host_task(one_partition(), [=] {
    count_slowly(one_partition(), x);
    EXPECT_EQ(x(), 1);
  });
}

TEST(Order, AStaleHandleIsRefused) {
  initialize(two_threads);
  const Host stale = one_partition();
  const auto launch = [&] { parallel_for(Range(stale, 0, 1), [](int) {}); };
  if (!cohort_test::is_sanitized) {
    EXPECT_TRUE(
        passes_in_child([&] { EXPECT_THAT(launch, FailsWith("forked", "make a new one")); }));
  }
  finalize();
  const ScopeGuard second_run;
  EXPECT_THAT(launch, FailsWith("before the last finalize()", "make a new one"));
  EXPECT_THAT([&] { return stale.concurrency(); }, FailsWith("make a new one"));
  stale.fence();
}

TEST(Order, AFenceIsNotStarvedByAThreadThatKeepsLaunching) {
  const ScopeGuard guard(two_threads);
  std::atomic<int> started = 0, ended = 0;
  const std::jthread busy([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      parallel_for(Range(0, 1), [&](int) { ++started, usleep(2000), ++ended; });
    }
  });
  for (int round = 1; round != 10; ++round) {
    while (started < round) std::this_thread::yield();
    fence();
    EXPECT_GE(ended, round);
  }
}

enum class Exit { from_signal, from_signal_with_finalize, from_watchdog };

/// Runs a kernel that never ends, on the rank `stuck`, until something calls exit().
void exit_while_stuck(Exit how, bool is_queued, int stuck) {
  initialize(two_threads);
  alarm(20);
  static std::atomic<bool> has_started = false;
  if (how == Exit::from_signal_with_finalize) std::atexit(finalize);
  std::signal(SIGTERM, [](int) { std::exit(0); });
  std::thread([how, main_thread = pthread_self()] {
    while (!has_started) usleep(1000);
    usleep(10'000);
    if (how == Exit::from_watchdog) std::exit(0);
    pthread_kill(main_thread, SIGTERM);
  }).detach();
  const Host space = is_queued ? one_partition() : Host();
  parallel_for(Range(space, 0, 2), [=](int i) {
    has_started = true;
    while (i == stuck) usleep(1000);
  });
  fence();
  ADD_FAILURE() << "the kernel ended";
}

TEST(Order, ExitEndsAProgramWhoseKernelIsStuck) {
  if (cohort_test::is_sanitized) GTEST_SKIP() << "Sanitizers report exit() in a signal handler.";
  for (const int stuck : {0, 1}) {
    for (const Exit how :
         {Exit::from_signal, Exit::from_signal_with_finalize, Exit::from_watchdog}) {
      EXPECT_TRUE(passes_in_child([&] { exit_while_stuck(how, false, stuck); }));
    }
  }
  EXPECT_TRUE(passes_in_child([] { exit_while_stuck(Exit::from_signal, true, 1); }));
  EXPECT_TRUE(passes_in_child([] { exit_while_stuck(Exit::from_watchdog, true, 1); }));
}

}  // namespace

int main(int argc, char** argv) { return cohort_test::run_each_test_alone(argc, argv); }
