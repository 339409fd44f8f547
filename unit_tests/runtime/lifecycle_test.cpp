#include <cohort/cohort.hpp>

#include <support/process.hpp>

#include <dlfcn.h>
#include <malloc.h>

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <memory>
#include <optional>
#include <thread>
#include <vector>

namespace {

using cohort::InitializationSettings;
using cohort::detail::Transition;
using cohort_test::FailsWith;
using cohort_test::process_status;
using cohort_test::stderr_of;
using testing::ElementsAre;
using testing::HasSubstr;
using Host = cohort::DefaultHostExecutionSpace;
using Numbers = cohort::View<long*, cohort::HostSpace>;

template <class Space>
long sum_below(long count, const Space& space) {
  const cohort::View<long*, Space> numbers("numbers", count);
  const cohort::RangePolicy<Space> all(space, 0, count);
  cohort::parallel_for(all, COHORT_LAMBDA(long i) { numbers(i) = i; });
  long total = 0;
  cohort::parallel_reduce(all, COHORT_LAMBDA(long i, long& sum) { sum += numbers(i); }, total);
  return total;
}

bool kernels_work() { return sum_below(100000, Host()) == 4999950000; }

/// Uses everything that starts on first use.
void use_every_subsystem() {
  EXPECT_EQ(sum_below(100, cohort::partition_space(Host(), 1, 1)[1]), 4950);
#ifdef COHORT_ENABLE_EMULATOR
  EXPECT_EQ(sum_below(100, cohort::Emulator()), 4950);
#endif
}

std::size_t host_bytes() { return cohort::pool_stats(cohort::HostSpace()).bytes_in_use; }

long descriptors() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
}

/// For checks made after the test's own end.
void insist(bool condition) {
  if (!condition) _exit(1);
}

TEST(Lifecycle, TeardownIsTheExactReverseOfStartUp) {
  std::vector<std::string> started, stopped;
  cohort::detail::watch_lifecycle([&](Transition transition, const char* name) {
    (transition == Transition::started ? started : stopped).emplace_back(name);
  });
  cohort::initialize();
  use_every_subsystem();
  cohort::finalize();

  ASSERT_GT(started.size(), 4U);
  EXPECT_THAT(std::vector(started.begin(), started.begin() + 4),
              ElementsAre("tool libraries", "timers", "profiler", "Host pool"));
  std::ranges::reverse(stopped);
  EXPECT_EQ(stopped, started);
}

TEST(Lifecycle, AFailureAtAnyStepIsRolledBack) {
  int failing = 0;
  for (bool has_failed = true; has_failed; ++failing) {
    int open = 0;
    cohort::detail::watch_lifecycle([&, step = 0](Transition transition, const char*) mutable {
      open += transition == Transition::started ? 1 : -1;
      if (transition == Transition::started && step++ == failing) throw std::runtime_error("fault");
    });
    try {
      cohort::initialize();
      has_failed = false;
    } catch (const std::runtime_error& error) {
      EXPECT_STREQ(error.what(), "fault");
      EXPECT_EQ(open, 0);
      EXPECT_FALSE(cohort::is_initialized());
    }
    cohort::detail::watch_lifecycle({});
    if (has_failed) cohort::initialize();
    EXPECT_TRUE(kernels_work());
    cohort::finalize();
  }
  EXPECT_GT(failing, 5);
}

TEST(Lifecycle, AThousandCyclesLeakNothing) {
  const auto cycle = [](int i) {
    const cohort::ScopeGuard guard(InitializationSettings()
                                       .set_num_threads(1 + i % 2)
                                       .set_pool_enabled(i % 3 != 0)
                                       .set_trace(i % 5 == 0 ? "/dev/null" : ""));
    EXPECT_EQ(cohort::num_threads(), 1 + i % 2);
    EXPECT_EQ(sum_below(100, Host()), 4950);
    if (i % 10 == 0) use_every_subsystem();
  };
  for (int i = 0; i < 120; ++i) cycle(i);  // Bounded caches, malloc's among them, fill up.
  const long threads = process_status("Threads");
  const long files = descriptors();
  const long mapped_kib = process_status("VmSize");
  const std::size_t heap = mallinfo2().uordblks;
  for (int i = 0; i < 1000; ++i) cycle(i);

  // A joined thread may linger in the kernel's count for a moment.
  for (int i = 0; i < 200 && process_status("Threads") > threads; ++i) usleep(10000);
  EXPECT_LE(process_status("Threads"), threads);
  EXPECT_EQ(descriptors(), files);
  if (cohort_test::is_sanitized) return;
  EXPECT_LT(mallinfo2().uordblks, heap + 24000);
  EXPECT_LT(process_status("VmSize"), mapped_kib + 400000);  // malloc may add arenas.
}

TEST(Lifecycle, ComponentsShareOneRun) {
  EXPECT_FALSE(cohort::is_initialized() || cohort::is_finalized());
  cohort::initialize(InitializationSettings().set_num_threads(2));
  EXPECT_THAT(stderr_of([] { cohort::initialize(InitializationSettings().set_num_threads(3)); }),
              HasSubstr("set_num_threads is ignored"));
  cohort::finalize();
  EXPECT_EQ(cohort::num_threads(), 2);
  EXPECT_TRUE(kernels_work());
  std::thread(cohort::finalize).join();
  EXPECT_TRUE(cohort::is_finalized());
  EXPECT_THAT(stderr_of(cohort::finalize), HasSubstr("more often than initialize"));
  const cohort::ScopeGuard again;
  EXPECT_TRUE(cohort::is_initialized() && !cohort::is_finalized());
}

TEST(Lifecycle, ThreadsStartAndStopItAtOnce) {
  std::vector<std::thread> components(4);
  for (std::thread& component : components) {
    component = std::thread([] {
      for (int i = 0; i < 20; ++i) {
        const cohort::ScopeGuard guard(InitializationSettings().set_num_threads(2));
        EXPECT_TRUE(kernels_work());
        use_every_subsystem();
      }
    });
  }
  for (std::thread& component : components) component.join();
  EXPECT_TRUE(cohort::is_finalized());
}

TEST(Lifecycle, HooksRunLastFirstAndSurviveEachOther) {
  std::vector<std::string> order;
  cohort::push_finalize_hook([&] { order.emplace_back("pushed before initialize"); });
  cohort::initialize();
  Numbers numbers("numbers", 10);
  cohort::keep_until_finalize(std::shared_ptr<void>(
      nullptr, [&](void*) { order.emplace_back(kernels_work() ? "kept object" : ""); }));
  cohort::push_finalize_hook("checkpoint", [] { throw std::logic_error("disk full"); });
  cohort::push_finalize_hook([&] {
    const cohort::ScopeGuard component;
    numbers = {};
    order.emplace_back(kernels_work() ? "pushed last" : "");
    cohort::push_finalize_hook([&] { order.emplace_back("pushed by a hook"); });
  });
  EXPECT_THAT(cohort::finalize, FailsWith("\"checkpoint\"", "disk full"));
  EXPECT_THAT(order, ElementsAre("pushed last", "pushed by a hook", "pushed before initialize",
                                 "kept object"));
  EXPECT_TRUE(cohort::is_finalized());
  EXPECT_EQ(cohort::pool_stats(cohort::HostSpace()).bytes_reserved, 0U);
}

TEST(Lifecycle, ViewsAndInstancesOutliveIt) {
  static Numbers forever;
  static std::optional<Host> partition;
  cohort::initialize();
  forever = Numbers("static", 1000);
  partition = cohort::partition_space(Host(), 1, 1)[0];
  cohort::deep_copy(forever, 7);
  cohort::View<Numbers*, cohort::HostSpace> nested("nested", 2);
  nested(1) = Numbers("inner", 1000);
  nested(1)(999) = 8;
#ifdef COHORT_ENABLE_EMULATOR
  static const cohort::View<long*, cohort::Emulator> on_device("on device", 10);
#endif
  cohort::finalize();
  EXPECT_EQ(nested(1)(999), 8);
  nested = {};
  EXPECT_NEAR(host_bytes(), 8000, 127);  // A pool rounds it up.

  const cohort::ScopeGuard second_run;
  EXPECT_TRUE(kernels_work());
  EXPECT_EQ(forever(999), 7);
}

TEST(Lifecycle, ExitWithoutFinalizeLetsQueuedWorkEnd) {
  static std::atomic<bool> has_run = false;
  std::atexit([] { insist(has_run && kernels_work()); });
  cohort::initialize();
  use_every_subsystem();
  const auto* parts = new auto(cohort::partition_space(Host(), 1, 1));
  cohort::keep_until_finalize(std::shared_ptr<const void>(parts));
  cohort::host_task((*parts)[0], [] {
    usleep(50000);
    has_run = true;
  });
  EXPECT_TRUE(cohort::is_initialized());
}

TEST(Lifecycle, FinalizeFromAtexit) {
  static bool hook_has_run = false;
  std::atexit([] { insist(hook_has_run && cohort::is_finalized()); });
  std::atexit(cohort::finalize);
  cohort::initialize();
  cohort::push_finalize_hook([] { hook_has_run = kernels_work(); });
  use_every_subsystem();
}

TEST(Lifecycle, APluginCanBeClosed) {
  for (const bool finalizes : {true, false, true}) {
    void* plugin = dlopen(COHORT_TEST_PLUGIN, RTLD_NOW);
    ASSERT_NE(plugin, nullptr) << dlerror();
    EXPECT_EQ(reinterpret_cast<long (*)(bool)>(dlsym(plugin, "use_cohort"))(finalizes), 4999950000);
    EXPECT_EQ(dlclose(plugin), 0);
    usleep(20000);
  }
}

TEST(Lifecycle, AForkedChildRunsKernelsAndLeavesItsParentAlone) {
  if (cohort_test::is_sanitized) GTEST_SKIP() << "Sanitizers lose track of threads at a fork";
  int hook_runs = 0;
  cohort::initialize(InitializationSettings().set_num_threads(2));
  cohort::push_finalize_hook([&] { ++hook_runs; });
  use_every_subsystem();
  EXPECT_TRUE(kernels_work());
  EXPECT_TRUE(cohort_test::passes_in_child([] { EXPECT_TRUE(kernels_work()); }));
  EXPECT_TRUE(cohort_test::passes_in_child([&] {
    EXPECT_TRUE(kernels_work());
    cohort::finalize();
    EXPECT_EQ(hook_runs, 0);
    const cohort::ScopeGuard own_run;
    EXPECT_TRUE(kernels_work());
  }));
  use_every_subsystem();
  cohort::finalize();
  EXPECT_EQ(hook_runs, 1);
}

void launch_nothing() {
  cohort::parallel_for("idle", cohort::RangePolicy<Host>(0, 1), [](int) {});
}

TEST(Lifecycle, UseOutsideARunSaysSo) {
  for (const char* when : {"before initialize", "after finalize"}) {
    EXPECT_THAT(launch_nothing, FailsWith(when));
    EXPECT_THAT([] { Numbers("stray", 1); }, FailsWith("stray", when));
    EXPECT_THAT([] { cohort::kokkos_malloc<cohort::HostSpace>("raw", 1); }, FailsWith("raw", when));
    EXPECT_THAT([] { cohort::timer_start("step"); }, FailsWith("step", when));
    const cohort::ScopeGuard guard;
  }
}

TEST(Lifecycle, FinalizeInsideAKernelThrowsAndChangesNothing) {
  const cohort::ScopeGuard guard;
  const auto finalize_in_kernel = [] {
    cohort::parallel_for(cohort::RangePolicy<Host>(0, 4), [](int) { cohort::finalize(); });
    cohort::fence();
  };
  EXPECT_THAT(finalize_in_kernel, FailsWith("inside a parallel region"));
  EXPECT_TRUE(cohort::is_initialized());
  EXPECT_TRUE(kernels_work());
}

}  // namespace

int main(int argc, char** argv) { return cohort_test::run_each_test_alone(argc, argv); }
