#include <cohort/cohort.hpp>

#include <support/process.hpp>

#include <atomic>
#include <filesystem>
#include <iterator>
#include <sstream>
#include <thread>
#include <vector>

namespace {

namespace Tools = cohort::Tools;
using cohort::InitializationSettings;
using cohort::Profiling::ScopedRegion;
using cohort_test::FailsWith;
using cohort_test::stderr_of;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using Host = cohort::DefaultHostExecutionSpace;
using Bytes = cohort::View<char*, cohort::HostSpace>;

std::vector<std::string> calls;

/// A kernel of one iteration that calls a function.
struct Errand {
  void operator()(int) const { function(); }
  std::function<void()> function;
};

void launch(const std::string& label, const Host& space = {}, std::function<void()> body = [] {}) {
  cohort::parallel_for(label, cohort::RangePolicy<Host>(space, 0, 1), Errand{std::move(body)});
}

Bytes allocate(const char* label, std::size_t bytes) {
  return Bytes(cohort::view_alloc(label, cohort::WithoutInitializing), bytes);
}

std::string contents(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

/// The number after "key": in the trace's record for `name`.
double field(const std::string& trace, const std::string& name, const std::string& key) {
  const std::size_t record = trace.find(R"("name":")" + name + '"');
  return std::stod(trace.substr(trace.find('"' + key + "\":", record) + key.size() + 3, 32));
}

TEST(Callbacks, SeeKernelsRegionsSectionsCopiesAndMemory) {
  const cohort::ScopeGuard guard;
  Tools::set_begin_parallel_for_callback(
      [](const char* name, std::uint32_t device, std::uint64_t* id) {
        EXPECT_EQ(device, Tools::device_id(Host()));
        calls.push_back(std::string("for ") + name);
        *id = 7;
      });
  Tools::set_end_parallel_for_callback(
      [](std::uint64_t id) { calls.push_back(std::to_string(id)); });
  Tools::set_push_region_callback([](const char* name) { calls.emplace_back(name); });
  Tools::set_pop_region_callback([] { calls.emplace_back("pop"); });
  Tools::set_create_profile_section_callback([](const char*, std::uint32_t* id) { *id = 9; });
  Tools::set_stop_profile_section_callback(
      [](std::uint32_t id) { calls.push_back(std::to_string(id)); });
  Tools::set_deallocate_data_callback(
      [](Tools::SpaceHandle space, const char* label, const void*, std::uint64_t bytes) {
        calls.push_back(std::string(space.name) + ' ' + label + ' ' + std::to_string(bytes));
      });
  Tools::set_begin_deep_copy_callback(
      [](Tools::SpaceHandle, const char* to, const void*, Tools::SpaceHandle, const char* from,
         const void*, std::uint64_t) { calls.push_back(std::string(to) + from); });
  {
    const ScopedRegion region("step");
    const cohort::Profiling::ProfilingSection section("io");
    section.start();
    EXPECT_THROW(launch("bad", {}, [] { throw std::logic_error(""); }), std::logic_error);
    launch("");
    section.stop();
    const Bytes a = allocate("a", 10);
    cohort::deep_copy(allocate("b", 10), a);
  }
  Tools::pause_tools();
  launch("unseen");
  EXPECT_FALSE(cohort::detail::tools_attached());
  Tools::resume_tools();
  EXPECT_TRUE(Tools::profileLibraryLoaded());
  EXPECT_THAT(calls, ElementsAre("step", "for bad", "7", testing::EndsWith("::Errand"), "7", "9",
                                 "ba", "Host b 10", "Host a 10", "pop"));
}

TEST(Callbacks, AQueuedKernelHasRunWhenItsEndIsReported) {
  static std::atomic<bool> has_run = false;
  const cohort::ScopeGuard guard;
  Tools::set_end_parallel_for_callback(
      [](std::uint64_t) { calls.emplace_back(has_run ? "after" : "before"); });
  const auto parts = cohort::partition_space(Host(), 1, 1);
  launch("slow", parts[0], [] {
    usleep(20000);
    has_run = true;
  });
  EXPECT_THAT(calls, ElementsAre("after"));
}

TEST(Callbacks, AGlobalFenceIsOnInstanceZeroOfTheDefaultSpace) {
  const cohort::ScopeGuard guard;
  static std::uint32_t seen = 1;
  Tools::set_begin_fence_callback([](auto, std::uint32_t device, auto) { seen = device; });
  cohort::fence();
  EXPECT_EQ(seen, Tools::device_id_root<cohort::DefaultExecutionSpace>());
}

TEST(Callbacks, NameTheViewThatIsInitialized) {
  const cohort::ScopeGuard guard;
  Tools::set_begin_parallel_for_callback([](auto name, auto, auto) { calls.emplace_back(name); });
  const Bytes zeroed("zeroed", 10);
  const cohort::View<std::string*, cohort::HostSpace> constructed("constructed", 10);
  EXPECT_THAT(calls, ElementsAre("Kokkos::View::initialization [zeroed]",
                                 "Kokkos::View::initialization [constructed]"));
}

struct Pack {};
struct Halo {
  void operator()(int) const {}
  void operator()(Pack, int) const {}
};

TEST(Callbacks, KnowAKernelWithoutALabelByItsTypeAndTag) {
  const cohort::ScopeGuard guard;
  Tools::set_begin_parallel_for_callback([](auto name, auto, auto) { calls.emplace_back(name); });
  cohort::parallel_for(cohort::RangePolicy<Host>(0, 1), Halo());
  cohort::parallel_for(cohort::RangePolicy<Host, Pack>(0, 1), Halo());
  EXPECT_THAT(calls, ElementsAre(testing::MatchesRegex("[^=/]*::Halo"),
                                 testing::MatchesRegex("[^=]*::Halo/[^=]*::Pack")));
}

TEST(Callbacks, FreeingNoBytesIsStillFreeing) {
  Tools::set_allocate_data_callback([](auto, auto, auto, auto) { calls.emplace_back("allocate"); });
  Tools::set_deallocate_data_callback([](auto, auto, auto, auto) { calls.emplace_back("free"); });
  Tools::allocateData(Tools::make_space_handle("Mine"), "empty", nullptr, 0);
  Tools::deallocateData(Tools::make_space_handle("Mine"), "empty", nullptr, 0);
  EXPECT_THAT(calls, ElementsAre("allocate", "free"));
}

TEST(ToolLibrary, IsCalledByOneThreadAtATimeAndFinalizedEvenIfPaused) {
  static std::atomic<int> inside = 0;
  static constexpr auto linger = [](auto...) {
    EXPECT_EQ(++inside, 1);
    usleep(1000);
    --inside;
  };
  const std::string log = stderr_of([] {
    const cohort::ScopeGuard guard(InitializationSettings().set_tools_libs(COHORT_TEST_TOOL));
    Tools::set_create_profile_section_callback([](const char*, std::uint32_t*) { linger(); });
    Tools::set_destroy_profile_section_callback([](std::uint32_t) { linger(); });
    const auto make_sections = [] {
      for (int i = 0; i < 10; ++i) const cohort::Profiling::ProfilingSection section("brief");
    };
    std::thread other(make_sections);
    make_sections();
    other.join();
    Tools::pause_tools();
  });
  EXPECT_THAT(log, testing::EndsWith("finalize;"));
}

TEST(ToolLibrary, LoadsFromTheEnvironmentForOneRun) {
  setenv("KOKKOS_TOOLS_LIBS", "/no/such/tool.so", 1);
  EXPECT_THAT([] { cohort::initialize(); }, FailsWith("/no/such/tool.so"));
  setenv("KOKKOS_TOOLS_LIBS", COHORT_TEST_TOOL, 1);
  EXPECT_EQ(
      stderr_of([] {
        const cohort::ScopeGuard guard(InitializationSettings().set_tools_args("-c  input"));
        allocate("field", 24);
        launch("step");
      }),
      "init 20211015;3 arguments, last input;allocate Host field 24;begin step;end 42;finalize;");
  EXPECT_FALSE(cohort::detail::tools_attached());
}

TEST(Timers, MustNest) {
  const cohort::ScopeGuard guard;
  cohort::timer_start("outer");
  cohort::timer_start("inner");
  EXPECT_THAT([] { cohort::timer_stop("outer"); }, FailsWith("\"outer\"", "\"inner\""));
  cohort::timer_stop("inner");
  cohort::timer_stop("outer");
  EXPECT_THAT([] { cohort::timer_stop("outer"); }, FailsWith("no timer_start"));
}

TEST(Timers, TheUsersReplaceTheBuiltInOnes) {
  cohort::initialize(
      InitializationSettings()
          .set_profile(true)
          .set_timer_init([] { calls.emplace_back("init"); })
          .set_timer_finalize([] { calls.emplace_back("finalize"); })
          .set_timer_start([](const char* name) { calls.push_back('+' + std::string(name)); })
          .set_timer_stop([](const char* name) { calls.push_back('-' + std::string(name)); }));
  cohort::timer_start("step");
  cohort::timer_stop("step");
  EXPECT_THAT(stderr_of(cohort::finalize), Not(HasSubstr("step")));
  EXPECT_THAT(calls, ElementsAre("init", "+step", "-step", "finalize"));
}

/// Long enough for a line in the profile of a short run.
void nap() { usleep(30'000); }

std::string profile_of(const std::function<void()>& body) {
  cohort::initialize(
      InitializationSettings().set_profile(true).set_num_threads(4).set_inline_launches(false));
  body();
  return stderr_of(cohort::finalize);
}

/// The words on the first line of `report` that ends with `name`.
std::vector<std::string> row(const std::string& report, const std::string& name) {
  const std::size_t end = report.find("  " + name + '\n');
  if (end == std::string::npos) throw std::runtime_error(name + " is not in " + report);
  const std::size_t start = report.rfind('\n', end);
  std::istringstream line(report.substr(start, end - start));
  return {std::istream_iterator<std::string>(line), {}};
}
enum Column { share, total, launches = 3, points = 6, threads = 9, imbalance };

TEST(Profile, LeadsWithEachKernelOnceAndThenShowsRegions) {
  const std::string report = profile_of([] {
    for (int step = 0; step < 3; ++step) {
      const ScopedRegion region("step");
      cohort::timer_start("solve");
      launch("sweep\n\xff\xc2\x9b温", {}, nap);
      launch("sweep\n\xff\xc2\x9b温", {}, nap);
      cohort::timer_stop("solve");
    }
    launch("sweep\n\xff\xc2\x9b温", {}, nap);
  });
  EXPECT_EQ(row(report, R"(sweep\x0a\xff\xc2\x9b温 [for])")[launches], "7");
  EXPECT_THAT(report, ContainsRegex("region or timer\n[^\n]* 3 [^\n]*s  step .region.\n"
                                    "[^\n]* 3 [^\n]*s    solve .timer.\n"
                                    "[^\n]* 6 [^\n]*s      sweep[^\n]*\n$"));
}

TEST(Profile, CountsPointsThreadsAndWaiting) {
  const int count = std::same_as<Host, cohort::Serial> ? 1 : 4;
  const std::string report = profile_of([] {
    const auto nap_below = [](const char* label, const Host& space, int sleepers, int points) {
      cohort::parallel_for(label, cohort::RangePolicy<Host>(space, 0, points),
                           [=](int i) { i < sleepers ? nap() : void(); });
    };
    nap_below("lopsided", {}, 1, 12);
    nap_below("even", {}, 12, 12);
    nap_below("few", {}, 2, 2);
    nap_below("queued", cohort::partition_space(Host(), 1, 1)[0], 6, 6);
  });
  EXPECT_EQ(row(report, "lopsided [for]")[points], "12");
  EXPECT_EQ(std::stod(row(report, "lopsided [for]")[threads]), count);
  EXPECT_NEAR(std::stod(row(report, "lopsided [for]")[imbalance]), 100 - 100.0 / count, 10);
  EXPECT_LT(std::stod(row(report, "even [for]")[imbalance]),
            count == 1 ? 1 : std::stod(row(report, "lopsided [for]")[imbalance]));
  EXPECT_EQ(std::stod(row(report, "few [for]")[threads]), std::min(count, 2));
  EXPECT_EQ(row(report, "queued [for]")[points], "6");
  EXPECT_EQ(std::stod(row(report, "queued [for]")[threads]), std::min(count, 2));
  EXPECT_THAT(report, Not(HasSubstr("region")));
}

TEST(Profile, FoldsBriefEntriesAndItsOwnFences) {
  const std::string report = profile_of([] {
    const ScopedRegion region("step");
    const Host part = cohort::partition_space(Host(), 1, 1)[0];
    launch("long", part, [] { usleep(400'000); });
    cohort::deep_copy(allocate("to", 8), allocate("from", 8));
    launch("long", part, nap);
    cohort::fence();
    for (int i = 0; i != 100; ++i) {
      const ScopedRegion brief(std::to_string(i));
      usleep(50);
    }
  });
  EXPECT_THAT(report, HasSubstr("cohort::fence [fence]"));
  EXPECT_THAT(report, Not(HasSubstr("deep_copy")));
  EXPECT_THAT(report, ContainsRegex("    \\([0-9]+ more\\)\n"));
  EXPECT_THAT(report, Not(ContainsRegex("\n +0\\.[0-4]%")));
}

TEST(Profile, ShowsCopiesAndThePeakOfMemory) {
  const std::string report = profile_of([] {
    allocate("gone before the peak", 5000);
    cohort::deep_copy(allocate("to", 4096), allocate("from", 4096));
    allocate("after the peak", 100);
  });
  EXPECT_THAT(report, HasSubstr("Host -> Host: 4.0 KiB (4096 bytes) in 1 copy"));
  EXPECT_THAT(report, ContainsRegex("Host: 8.0 KiB\n +4.0 KiB  to\n +4.0 KiB  from\n$"));
}

TEST(Profile, IsPrintedOnceAtExitWithoutFinalize) {
  const std::string report = stderr_of([] {
    EXPECT_TRUE(cohort_test::passes_in_child([] {
      cohort::initialize(InitializationSettings().set_profile(true).set_num_threads(1));
      Tools::pushRegion("never popped");
      for (int i = 0; i < 60000; ++i) launch(std::to_string(i));
      launch("one too many", {}, [] { usleep(200'000); });
      EXPECT_TRUE(cohort_test::passes_in_child([] {}));
    }));
  });
  EXPECT_EQ(report.find("Cohort profile"), report.rfind("Cohort profile"));
  EXPECT_THAT(report, HasSubstr("never popped [region]"));
  EXPECT_THAT(report, ContainsRegex(" 10002 [^\n]*other labels"));
  EXPECT_LT(report.size(), 10000U);
}

TEST(Trace, KeepsLabelsAsTextAndShowsOverlap) {
  cohort::initialize(InitializationSettings().set_trace("trace.json"));
  {
    const ScopedRegion region("step");
    const auto parts = cohort::partition_space(Host(), 1, 1);
    std::atomic<int> arrived = 0;
    const auto meet = [&] {
      for (++arrived; arrived != 2;) std::this_thread::yield();
    };
    launch("left", parts[0], meet);
    launch("right", parts[1], meet);
    cohort::deep_copy(allocate("to", 100), allocate("from", 100));
    launch("\"a\"\\\n温度🔥\xff\xed\xa0\x80\xe6");
  }
  cohort::finalize();
  cohort::initialize(InitializationSettings().set_trace("trace.json"));
  launch("second run");
  cohort::finalize();

  const std::string trace = contents("trace.json");
  EXPECT_NE(field(trace, "left", "tid"), field(trace, "right", "tid"));
  EXPECT_LE(field(trace, "left", "ts"), field(trace, "right", "ts") + field(trace, "right", "dur"));
  EXPECT_LE(field(trace, "right", "ts"), field(trace, "left", "ts") + field(trace, "left", "dur"));
  EXPECT_GT(field(trace, "second run", "ts"), field(trace, "step", "ts"));
  EXPECT_EQ(field(trace, "to <- from", "bytes"), 100);
  EXPECT_THAT(trace, ContainsRegex("\"C\",\"name\":\"Host memory\"[^\n]*\"bytes\":200"));
  EXPECT_THAT(
      trace,
      HasSubstr("\"\\u0022a\\u0022\\u005c\\u000a温度🔥\\ufffd\\ufffd\\ufffd\\ufffd\\ufffd\""));
  EXPECT_EQ(trace.find("]}"), trace.size() - 3);
}

#ifdef COHORT_ENABLE_EMULATOR
TEST(Trace, ShowsADevicesKernelWhenItRuns) {
  cohort::initialize(InitializationSettings().set_trace("device.json"));
  {
    const cohort::Emulator device;
    std::atomic<bool> is_open = false;
    cohort::host_task(device, [&] {
      while (!is_open) std::this_thread::yield();
    });
    cohort::parallel_for("held up", cohort::RangePolicy(device, 0, 1), [](int) {});
    const ScopedRegion region("opening");
    is_open = true;
    device.fence();
  }
  cohort::finalize();
  const std::string trace = contents("device.json");
  EXPECT_GE(field(trace, "held up", "ts"), field(trace, "opening", "ts"));
  EXPECT_THAT(trace, HasSubstr("Emulator instance 1"));
}
#endif

TEST(Trace, EachRankHasItsOwnFileAndAForkedChildNone) {
  setenv("OMPI_COMM_WORLD_RANK", "3", 1);
  setenv("OMPI_COMM_WORLD_SIZE", "4", 1);
  cohort::initialize(InitializationSettings().set_trace("ranks.json").set_num_threads(1));
  launch("parent");
  EXPECT_TRUE(cohort_test::passes_in_child([] { launch("child"); }));
  cohort::finalize();
  const std::string trace = contents("ranks.rank3.json");
  EXPECT_THAT(trace, HasSubstr("parent"));
  EXPECT_EQ(trace.find("parent"), trace.rfind("parent"));
  EXPECT_THAT(trace, Not(HasSubstr("child")));
  EXPECT_TRUE(std::filesystem::remove("ranks.rank3.json"));
}

TEST(Trace, APathThatCannotBeWrittenFailsAtInitialize) {
  for (const char* path : {"/no/such/folder/trace.json", ".", "/dev/full"}) {
    EXPECT_THAT([=] { cohort::initialize(InitializationSettings().set_trace(path)); },
                FailsWith(path, "cannot be written"));
    EXPECT_FALSE(cohort::is_initialized() || cohort::detail::tools_attached());
  }
}

}  // namespace

int main(int argc, char** argv) { return cohort_test::run_each_test_alone(argc, argv); }
