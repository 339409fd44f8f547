// What Kokkos programs ask of the runtime: instances, devices, threads' places and tools.
#include <Kokkos_Core.hpp>
#include <Kokkos_InitializeFinalize.hpp>
#include <Kokkos_ScopeGuard.hpp>

#include <support/spaces.hpp>

#include <sched.h>

#include <set>
#include <thread>

#if !defined(KOKKOS_HAS_SHARED_SPACE) || !defined(KOKKOS_HAS_SHARED_HOST_PINNED_SPACE)
#error "Every build has both shared spaces"
#endif

namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Settings = Kokkos::InitializationSettings;

COHORT_TYPED_SUITE(OutOfMemory, Spaces);

template <class Space>
std::set<int> ranks_used_by(const Space& space) {
  std::vector<int> ranks(100);
  Kokkos::parallel_for(Kokkos::RangePolicy(space, 0, 100),
                       [&](int i) { ranks[i] = Space::impl_hardware_thread_id(); });
  return {ranks.begin(), ranks.end()};
}

TEST(NewInstance, OfSerialRunsWhileTheDefaultOneIsBusy) {
  const Kokkos::ScopeGuard guard;
  const Kokkos::Serial own(Kokkos::NewInstance{});
  EXPECT_NE(own, Kokkos::Serial());
  std::set<int> ranks;
  Kokkos::parallel_for(Kokkos::RangePolicy<Kokkos::Serial>(0, 1),
                       [&](int /*i*/) { std::thread([&] { ranks = ranks_used_by(own); }).join(); });
  EXPECT_THAT(ranks, ElementsAre(0));
}

#ifdef KOKKOS_ENABLE_OPENMP
TEST(NewInstance, OfOpenMPHasTheThreadsThatItAsksFor) {
  EXPECT_ERROR("initialize()", Kokkos::OpenMP(2));
  const Kokkos::ScopeGuard guard(Settings().set_num_threads(5));
  const Kokkos::OpenMP three(3);
  EXPECT_NE(three, Kokkos::OpenMP(3));
  EXPECT_THAT(ranks_used_by(three), ElementsAre(0, 1, 2));
  EXPECT_EQ(three.impl_thread_pool_size(), 3);
  EXPECT_EQ(Kokkos::OpenMP::impl_max_hardware_threads(), 5);
  EXPECT_EQ(Kokkos::OpenMP(8).impl_thread_pool_size(), 5);
  EXPECT_ERROR("cannot have 0 threads", Kokkos::OpenMP(0));
}
#endif

TEST(Settings, CanBeReadBack) {
#ifdef KOKKOS_ENABLE_EMULATOR
  EXPECT_EQ(Kokkos::num_devices(), 4);
  setenv("KOKKOS_VISIBLE_DEVICES", "3,1", 1);
  EXPECT_EQ(Kokkos::num_devices(), 2);
  unsetenv("KOKKOS_VISIBLE_DEVICES");
#elif !defined(COHORT_DEVICE_SPACE)
  EXPECT_EQ(Kokkos::num_devices(), -1);
#endif
  for (const bool on : {true, false}) {
    const Kokkos::ScopeGuard guard(Settings().set_disable_warnings(on).set_tune_internals(on));
    EXPECT_EQ(Kokkos::show_warnings(), !on);
    EXPECT_EQ(Kokkos::tune_internals(), on);
  }
}

/// Bindings for other languages make up a command line that has no program's name.
void initialize_with_only(std::string flag) {
  int count = 1;
  char* arguments[] = {flag.data(), nullptr};
  Kokkos::initialize(count, arguments);
}

TEST(Settings, MayComeFirstOnTheCommandLine) {
  initialize_with_only("--kokkos-tune-internals");
  EXPECT_TRUE(Kokkos::tune_internals());
  Kokkos::finalize();
}

TEST(SettingsDeathTest, AskingForHelpEndsTheProgram) {
  EXPECT_EXIT((std::cout.rdbuf(std::cerr.rdbuf()), initialize_with_only("--kokkos-help")),
              testing::ExitedWithCode(0), "num-threads");
  Kokkos::Tools::set_print_help_callback([](char* /*program*/) { std::cerr << "the tool's help"; });
  EXPECT_EXIT(initialize_with_only("--kokkos-tools-help"), testing::ExitedWithCode(0),
              "tool's help");
  Kokkos::Tools::set_callbacks({});
}

TYPED_TEST(OutOfMemory, SaysWhatWasAskedFor) {
  const Kokkos::ScopeGuard guard;
  using Memory = typename TypeParam::memory_space;
  constexpr std::size_t bytes = std::size_t{1} << 62;
  try {
    const Kokkos::View<char*, Memory> view("vast", bytes);
    FAIL() << "It was allocated";
  } catch (const Kokkos::Experimental::BadAlloc& error) {
    EXPECT_EQ(error.memory_space_name(), Memory::name());
    EXPECT_EQ(error.allocation_size(), bytes);
    EXPECT_EQ(error.label(), "vast");
  }
  EXPECT_THROW(Kokkos::kokkos_malloc<Memory>(SIZE_MAX), Kokkos::Experimental::BadAlloc);
}

int allowed_processors() {
  cpu_set_t mask;
  sched_getaffinity(0, sizeof mask, &mask);
  return CPU_COUNT(&mask);
}

TEST(Hwloc, BindsAThreadToEachCoreOfAMappingAndFreesItAgain) {
  namespace hwloc = Kokkos::hwloc;
  const int all = allowed_processors();
  unsigned nodes = 0;
  unsigned per_node = 0;
  unsigned threads = hwloc::get_available_numa_count() * hwloc::get_available_cores_per_numa();
  std::vector<hwloc::Coordinate> cores(threads);
  hwloc::thread_mapping("test", false, threads, nodes, per_node, cores.data());
  EXPECT_EQ(nodes * per_node, threads);

  const std::vector<hwloc::Coordinate> mapping = cores;
  std::set<int> processors;
  for (unsigned turn = 0; turn != threads; ++turn) {
    const unsigned claimed = hwloc::bind_this_thread(threads, cores.data());
    ASSERT_LT(claimed, threads);
    EXPECT_EQ(hwloc::get_this_thread_coordinate(), mapping[claimed]);
    EXPECT_EQ(hwloc::get_available_cores_per_numa(), per_node);
    processors.insert(sched_getcpu());
  }
  EXPECT_EQ(processors.size(), threads);
  EXPECT_EQ(hwloc::bind_this_thread(threads, cores.data()), ~0U);
  EXPECT_FALSE(hwloc::bind_this_thread({nodes, 0}));
  EXPECT_TRUE(hwloc::unbind_this_thread());
  EXPECT_GE(allowed_processors(), all);

  ++nodes;
  EXPECT_ERROR("ask for fewer",
               hwloc::thread_mapping("test", false, threads, nodes, per_node, cores.data()));
}

namespace Tools = Kokkos::Tools::Experimental;

std::vector<std::string> heard;

// Written as a tool in C would be.
void on_start(int /*sequence*/, uint64_t version, uint32_t /*devices*/,
              struct Kokkos_Profiling_KokkosPDeviceInfo* /*info*/) {
  heard.emplace_back(version == KOKKOSP_INTERFACE_VERSION ? "start" : "another version");
}
void on_allocation(struct Kokkos_Profiling_SpaceHandle space, const char* label,
                   const void* /*pointer*/, uint64_t /*bytes*/) {
  heard.push_back(label + std::string(" in ") + space.name);
}

TEST(ToolsAlone, StartOnceAndEndOnceAroundARun) {
  heard.clear();
  const Kokkos_Profiling_initFunction start = on_start;
  Tools::set_init_callback(start);
  Tools::set_allocate_data_callback(on_allocation);
  Tools::set_finalize_callback([] { heard.emplace_back("end"); });
  Tools::set_parse_args_callback(
      [](int argc, char** argv) { heard.insert(heard.end(), argv + 1, argv + argc); });
  Tools::set_begin_fence_callback([](const char* name, uint32_t /*device*/, uint64_t* id) {
    heard.emplace_back(name);
    *id = 7;
  });
  Tools::set_end_fence_callback([](uint64_t id) { heard.push_back(std::to_string(id)); });

  Kokkos::Tools::initialize(Kokkos::Tools::InitArguments{.lib = {}, .args = "-a  b"});
  EXPECT_FALSE(Kokkos::is_initialized());
  Kokkos::Tools::parseArgs("program c");
  EXPECT_FALSE(Kokkos::Tools::printHelp("program"));
  std::uint64_t id = 0;
  Kokkos::Tools::beginFence("mine", 0, &id);
  Kokkos::Tools::endFence(id);
  Kokkos::initialize();
  Kokkos::kokkos_free<Kokkos::HostSpace>(Kokkos::kokkos_malloc<Kokkos::HostSpace>("block", 8));
  Kokkos::Tools::finalize();
  EXPECT_TRUE(Kokkos::is_initialized());
  Kokkos::finalize();
  Tools::set_callbacks({});
  EXPECT_THAT(heard, ElementsAre("start", "-a", "b", "c", "mine", "7", "block in Host", "end"));
}

TEST(Sections, ShowCallbacksEveryStartAndStop) {
  const Kokkos::ScopeGuard guard;
  heard.clear();
  Tools::set_start_profile_section_callback([](uint32_t /*id*/) { heard.emplace_back("start"); });
  Tools::set_stop_profile_section_callback([](uint32_t /*id*/) { heard.emplace_back("stop"); });
  const Kokkos::Profiling::ProfilingSection section("section");
  section.stop();
  section.start();
  section.start();
  section.stop();
  Tools::set_callbacks({});
  EXPECT_THAT(heard, ElementsAre("stop", "start", "start", "stop"));
}

TEST(Fences, WithoutALabelHaveKokkossNames) {
  const Kokkos::ScopeGuard guard;
  heard.clear();
  Tools::set_begin_fence_callback(
      [](const char* name, uint32_t /*device*/, uint64_t* /*id*/) { heard.emplace_back(name); });
  Kokkos::fence();
  Kokkos::Serial().fence();
  Kokkos::DefaultExecutionSpace().fence();
  Tools::set_callbacks({});
  EXPECT_THAT(heard, ElementsAre(HasSubstr("Unnamed Global"), HasSubstr("Unnamed Instance"),
                                 HasSubstr("Unnamed Instance")));
}

TEST(Fences, ShowCallbacksWhetherTheyAreGlobal) {
  const Kokkos::ScopeGuard guard;
  heard.clear();
  Tools::set_begin_fence_callback([](const char* /*name*/, uint32_t device, uint64_t* /*id*/) {
    const uint32_t instance = Tools::identifier_from_devid(device).instance_id;
    if (instance == Tools::int_for_synchronization_reason(Tools::GlobalDeviceSynchronization)) {
      heard.emplace_back("global");
    }
    if (instance >= Tools::NumReservedDeviceIDs) heard.emplace_back("instance");
  });
  Kokkos::fence();
  Kokkos::Serial().fence();
  Kokkos::DefaultHostExecutionSpace().fence();
  Kokkos::DefaultExecutionSpace().fence();
  Tools::set_callbacks({});
  EXPECT_THAT(heard, ElementsAre("global", "instance", "instance", "instance"));
}

TEST(Tuning, KeepsTheProposedValueAndSaysSo) {
  const Kokkos::ScopeGuard guard;
  testing::internal::CaptureStderr();
  Tools::set_request_output_values_callback(
      [](size_t, size_t, const Tools::VariableValue*, size_t, Tools::VariableValue* values) {
        values->value.int_value = 0;
      });
  EXPECT_THAT(testing::internal::GetCapturedStderr(), HasSubstr("Cohort ignores tuning"));

  const Tools::VariableInfo info = {
      Tools::ValueType::kokkos_value_int64, Tools::StatisticalCategory::kokkos_value_ratio,
      Tools::CandidateValueType::kokkos_value_range,
      Tools::make_candidate_range(int64_t{8}, int64_t{64}, int64_t{8}, false, false), nullptr};
  auto tile = Tools::make_variable_value(Tools::declare_output_type("tile", info), int64_t{16});
  Tools::request_output_values(Tools::get_new_context_id(), 1, &tile);
  EXPECT_EQ(tile.value.int_value, 16);
  EXPECT_EQ(Tools::make_categorical_tuner("solver", std::vector{3, 4}).begin(), 3);
  EXPECT_EQ(Tools::make_variable_value(0, std::string(100, 'x')).value.string_value,
            std::string(63, 'x'));
}

}  // namespace

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
