#include <cohort/core/runtime/lifecycle.hpp>
#include <cohort/core/runtime/mpi_environment.hpp>
#include <cohort/core/runtime/settings_parser.hpp>

#include <support/process.hpp>

#include <sstream>
#include <vector>

namespace {

using cohort::InitializationSettings;
using cohort::detail::Bind;
using cohort::detail::Settings;
using cohort_test::FailsWith;
using testing::ElementsAre;
using testing::HasSubstr;

void set(const char* variable, const char* value) { setenv(variable, value, 1); }

struct CommandLine {
  CommandLine(std::initializer_list<std::string> flags) : words(flags) {
    words.insert(words.begin(), "program");
    for (std::string& word : words) pointers.push_back(word.data());
    count = static_cast<int>(pointers.size());
    pointers.push_back(nullptr);
  }
  std::vector<std::string> left() const { return {pointers.begin(), pointers.begin() + count}; }

  std::vector<std::string> words;
  std::vector<char*> pointers;
  int count;
};

Settings parse(const CommandLine& line = {}, const InitializationSettings& builder = {}) {
  return cohort::detail::parse_settings(builder, {line.pointers.data(), line.words.size()}).values;
}

class SettingsTest : public testing::Test {
  void SetUp() override { clearenv(); }
};

TEST_F(SettingsTest, EachSourceOverridesTheOneBefore) {
  EXPECT_EQ(parse().num_threads, 0);
  set("OMP_NUM_THREADS", "4,2");
  EXPECT_EQ(parse().num_threads, 4);
  set("KOKKOS_NUM_THREADS", "5");
  EXPECT_EQ(parse().num_threads, 5);
  set("COHORT_NUM_THREADS", "  ");
  EXPECT_EQ(parse().num_threads, 5);
  set("COHORT_NUM_THREADS", " +6\r\n");
  EXPECT_EQ(parse().num_threads, 6);
  EXPECT_EQ(parse({"--cohort-num-threads=9", "--kokkos-threads=7"}).num_threads, 7);
  EXPECT_EQ(parse({"--Cohort-Num_Threads", "8"}).num_threads, 8);
  EXPECT_EQ(
      parse({"--cohort-num-threads=9"}, InitializationSettings().set_num_threads(3)).num_threads,
      3);
}

TEST_F(SettingsTest, APoolSizeMayNameItsUnit) {
  for (const char* size : {"4000MB", "4000mb", "4000 MiB", "'4000M'"}) {
    set("GATOR_INITIAL_MB", size);
    EXPECT_EQ(parse().pool_initial_mb, 4000U) << size;
  }
  EXPECT_EQ(parse({"--cohort-pool-grow-mb=16MB"}).pool_grow_mb, 16U);
  for (const char* flag : {"--cohort-pool-grow-mb=4GB", "--cohort-pool-grow-mb=MB",
                           "--cohort-pool-grow-mb=4MBs", "--cohort-pool-block-bytes=16MB"}) {
    EXPECT_THAT([=] { parse({flag}); }, FailsWith("but must be")) << flag;
  }
}

TEST_F(SettingsTest, ReadsValuesAsPeopleTypeThem) {
  for (const char* yes : {"1", "yes", " TRUE ", "On", "T"}) {
    set("COHORT_PROFILE", yes);
    set("GATOR_DISABLE", yes);
    EXPECT_TRUE(parse().profile) << yes;
    EXPECT_FALSE(parse().pool_enabled) << yes;
  }
  for (const char* no : {"0", "No", "false", "\tOFF", "f"}) {
    set("COHORT_BIND", no);
    set("GATOR_DISABLE", no);
    EXPECT_EQ(parse().bind, Bind::off) << no;
    EXPECT_TRUE(parse().pool_enabled) << no;
  }
  set("KOKKOS_VISIBLE_DEVICES", "3, 1");
  set("COHORT_ON_ERROR", " Throw");
  set("COHORT_TRACE", " My Trace.json ");
  set("GATOR_INITIAL_MB", "'4096'");
  const Settings settings = parse({"--cohort-bind", "--kokkos-tools-args=\"-c input\""});
  EXPECT_EQ(settings.tools_args, "-c input");
  EXPECT_EQ(settings.bind, Bind::on);
  EXPECT_THAT(settings.visible_devices, ElementsAre(3, 1));
  EXPECT_EQ(settings.on_error, "throw");
  EXPECT_EQ(settings.trace, "My Trace.json");
  EXPECT_EQ(settings.pool_initial_mb, 4096U);
}

std::vector<std::string> left_of(const CommandLine& line) {
  const auto left =
      cohort::detail::parse_settings({}, {line.pointers.data(), line.words.size()}).other_arguments;
  return {left.begin() + 1, left.end()};
}

TEST_F(SettingsTest, ASwitchTakesTheNextWordOnlyIfThatIsItsValue) {
  EXPECT_EQ(parse({"--cohort-bind", "off"}).bind, Bind::off);
  EXPECT_EQ(parse({"--cohort-bind", "auto"}).bind, Bind::automatic);
  EXPECT_FALSE(parse({"--cohort-pool", "0"}).pool_enabled);
  EXPECT_FALSE(parse({"--cohort-inline", "No"}).inline_launches);
  EXPECT_FALSE(parse({"--kokkos-disable-warnings", "false"}).disable_warnings);
  EXPECT_TRUE(parse({"--cohort-profile", "input.dat"}).profile);
  EXPECT_THAT(left_of({"--cohort-bind", "off", "on"}), ElementsAre("on"));
  EXPECT_THAT(left_of({"--cohort-profile", "10", "--cohort-pool", "auto"}),
              ElementsAre("10", "auto"));
  EXPECT_THAT(left_of({"--kokkos-disable-warnings", "1"}), ElementsAre("1"));
}

TEST_F(SettingsTest, OnAndOffAreNotFileNames) {
  set("KOKKOS_TOOLS_LIBS", "libtool.so");
  for (const char* no : {"off", "0", "False", "'no'"}) {
    set("COHORT_TRACE", no);
    set("COHORT_TOOLS_LIBS", no);
    set("COHORT_TOOLS_ARGS", no);
    EXPECT_EQ(parse().trace, "") << no;
    EXPECT_EQ(parse().tools_libs, "") << no;
    EXPECT_NE(parse().tools_args, "") << no;
  }
  EXPECT_EQ(parse({"--cohort-trace", "1"}).trace, "cohort-trace.json");
  EXPECT_EQ(parse({"--cohort-trace=./off"}).trace, "./off");
  EXPECT_THAT([] { parse({"--cohort-tools-libs=on"}); }, FailsWith("\"on\"", "libraries"));
}

TEST_F(SettingsTest, AnOverriddenVariableIsNotRead) {
  set("OMP_NUM_THREADS", "many");
  set("GATOR_DISABLE", "maybe");
  set("COHORT_POOL", "off");
  EXPECT_EQ(parse({"--kokkos-num-threads=2"}).num_threads, 2);
  const cohort::ScopeGuard first(InitializationSettings().set_num_threads(1));
  EXPECT_FALSE(cohort::detail::settings().pool_enabled);
  EXPECT_NO_THROW(const cohort::ScopeGuard guard);
}

TEST_F(SettingsTest, AMisspeltNameGetsTheNearestRightOne) {
  const auto warnings_of = [](const char* variable) {
    clearenv();
    set(variable, "1");
    return cohort::detail::parse_settings({}, {}).warnings;
  };
  const char* const cases[][2] = {
      {"COHORT_NUM_THREAD", "COHORT_NUM_THREADS?"},  {"COHORT_THREADS", "COHORT_NUM_THREADS?"},
      {"cohort_num_threads", "COHORT_NUM_THREADS?"}, {"COHORT_BNID", "COHORT_BIND?"},
      {"COHORT_TRACING", "COHORT_TRACE?"},           {"COHORT_POOL_ENABLED", "COHORT_POOL"},
      {"COHORT_TOOL_LIBS", "COHORT_TOOLS_LIBS?"},    {"COHORT_DEVICE", "COHORT_DEVICE_ID?"}};
  for (const auto& [typed, meant] : cases) {
    EXPECT_THAT(warnings_of(typed),
                ElementsAre(testing::AllOf(HasSubstr(typed), HasSubstr(meant))));
  }
  for (const char* fine : {"COHORT_NUM_THREADS", "COHORT_ENABLE_THREADS", "COHORT_BUILD_TESTS",
                           "COHORT_DEFAULT_SPACE", "COHORT_STATIC_CONCURRENCY", "COHORT_CCACHE",
                           "COHORT_ROOT", "cohort_DIR", "COHORT_HOME", "COHORT_INCLUDE_DIR",
                           "COHORT_BIN", "COHORT_LIB", "COHORT_VERSION", "COHORT_ID", "COHORT_"}) {
    EXPECT_THAT(warnings_of(fine), testing::IsEmpty());
  }
  EXPECT_THAT([] { parse({"--cohort-profil"}); }, FailsWith("--cohort-profile?"));
}

TEST_F(SettingsTest, NonsenseNamesTheSourceTheValueAndWhatIsAccepted) {
  const char* const cases[][3] = {{"COHORT_NUM_THREADS", "four", "an integer from 1 to"},
                                  {"OMP_NUM_THREADS", "0,2", "an integer from 1 to"},
                                  {"KOKKOS_DEVICE_ID", "1.5", "an integer from 0 to"},
                                  {"COHORT_POOL_GROW_MB", "99999999999999999999", "an integer"},
                                  {"GATOR_BLOCK_BYTES", "24", "a multiple of 16"},
                                  {"GATOR_DISABLE", "%s%n", "yes/no"},
                                  {"COHORT_VISIBLE_DEVICES", "0,,1", "commas"},
                                  {"COHORT_ON_ERROR", "ignore", "throw or abort"}};
  for (const auto& each : cases) {
    set(each[0], each[1]);
    EXPECT_THAT([] { cohort::initialize(); }, FailsWith(each[0], each[1], each[2]));
    unsetenv(each[0]);
  }
  EXPECT_THAT([] { parse({"--cohort-pool=maybe"}); }, FailsWith("--cohort-pool", "maybe"));
  EXPECT_THAT([] { parse({"--cohort-trace"}); }, FailsWith("--cohort-trace needs a value"));
  EXPECT_THAT([] { parse({"--cohort-thraeds=2"}); }, FailsWith("thraeds", "--cohort-help"));
  EXPECT_THAT([] { parse({}, InitializationSettings().set_pool_block_bytes(0)); },
              FailsWith("set_pool_block_bytes", "\"0\""));
  EXPECT_THAT([] { parse({}, InitializationSettings().set_device_deallocator([](void*) {})); },
              FailsWith("set_device_allocator", "both"));
  EXPECT_FALSE(cohort::is_initialized());
}

TEST_F(SettingsTest, RemovesOnlyOurFlagsAndShowsOrigins) {
  set("GATOR_GROW_MB", "32");
  set("COHORT_POOL", "1");  // It is off under AddressSanitizer.
  CommandLine line{"-n", "--kokkos-num-threads=1", "10", "--kokkos-mine", "--cohort-help"};
  testing::internal::CaptureStdout();
  const std::string warnings =
      cohort_test::stderr_of([&] { cohort::initialize(line.count, line.pointers.data()); });
  EXPECT_THAT(testing::internal::GetCapturedStdout(), HasSubstr("--cohort-pool-grow-mb=VALUE"));
  EXPECT_THAT(warnings, HasSubstr("--kokkos-mine"));
  EXPECT_THAT(line.left(), ElementsAre("program", "-n", "10", "--kokkos-mine"));
  EXPECT_EQ(line.pointers[4], nullptr);

  std::ostringstream out;
  cohort::print_configuration(out);
  EXPECT_THAT(out.str(), testing::ContainsRegex("num_threads +1 +.--kokkos-num-threads"));
  EXPECT_THAT(out.str(), testing::ContainsRegex("pool_grow_mb +32 +.GATOR_GROW_MB"));
  EXPECT_THAT(out.str(), HasSubstr("Host pool: starts at 64.0 MiB, grows by 32.0 MiB"));
  cohort::finalize();
}

TEST_F(SettingsTest, ErrorsCanAbort) {
  set("COHORT_ON_ERROR", "ABORT");
  EXPECT_DEATH(cohort::detail::require_running("launch kernel", "early"), "early");
}

TEST_F(SettingsTest, TheManualHasTheCurrentTable) {
  std::ostringstream table, manual;
  cohort::detail::print_settings_table(table);
  manual << std::ifstream(COHORT_SOURCE_DIR "/docs/lifecycle.md").rdbuf();
  EXPECT_THAT(manual.str(), HasSubstr(table.str())) << "Paste in `cohort-info --markdown`";
}

std::pair<int, int> local_rank() {
  const auto [rank, count] = cohort::detail::local_rank();
  return {rank, count};
}

TEST_F(SettingsTest, FindsTheLocalRankOfEachMpiEnvironment) {
  EXPECT_EQ(local_rank(), std::pair(0, 1));
  set("SLURM_LOCALID", "0");
  set("SLURM_TASKS_PER_NODE", "64");
  EXPECT_EQ(local_rank(), std::pair(0, 1)) << "a lone program in a batch script";
  EXPECT_TRUE(cohort::detail::is_local_count_known());
  set("SLURM_STEP_TASKS_PER_NODE", "4(x2),3");
  for (const auto& [node, count] : {std::pair{"0", 4}, {"1", 4}, {"2", 3}}) {
    set("SLURM_NODEID", node);
    EXPECT_EQ(local_rank(), std::pair(0, count));
  }
  set("FLUX_TASK_LOCAL_ID", "1");
  set("FLUX_TASK_RANK", "5");
  set("FLUX_JOB_SIZE", "11");
  set("FLUX_JOB_NNODES", "3");
  EXPECT_EQ(local_rank(), std::pair(1, 4));
  EXPECT_EQ(cohort::detail::world_rank().rank, 5);
  EXPECT_EQ(cohort::detail::world_rank().count, 11);
  set("PALS_LOCAL_RANKID", "2");
  EXPECT_FALSE(cohort::detail::is_local_count_known());
  set("PALS_LOCAL_SIZE", "12");
  set("PALS_RANKID", "14");
  EXPECT_EQ(local_rank(), std::pair(2, 12));
  EXPECT_EQ(cohort::detail::world_rank().rank, 14);
  set("MV2_COMM_WORLD_RANK", "26");
  EXPECT_EQ(cohort::detail::world_rank().rank, 26);
  set("MPI_LOCALRANKID", "1");
  set("MPI_LOCALNRANKS", "2");
  EXPECT_EQ(local_rank(), std::pair(1, 2));
  set("OMPI_COMM_WORLD_LOCAL_RANK", "5");
  set("OMPI_COMM_WORLD_LOCAL_SIZE", "8");
  EXPECT_EQ(local_rank(), std::pair(5, 8));
}

TEST_F(SettingsTest, RanksShareOutTheVisibleDevices) {
  const auto choice = [](const char* rank, InitializationSettings settings) {
    set("OMPI_COMM_WORLD_LOCAL_RANK", rank);
    set("OMPI_COMM_WORLD_LOCAL_SIZE", "5");
    const cohort::ScopeGuard guard(settings.set_num_threads(1));
    const auto [id, sharers] = cohort::detail::choose_device(4);
    EXPECT_EQ(cohort::device_id(), id);
    return std::pair(id, sharers);
  };
  EXPECT_EQ(choice("4", {}), std::pair(0, 2));
  EXPECT_EQ(choice("3", {}), std::pair(3, 1));
  EXPECT_EQ(choice("3", InitializationSettings().set_visible_devices({3, 1})), std::pair(1, 2));
  EXPECT_EQ(choice("3", InitializationSettings().set_device_id(0)).first, 0);
  EXPECT_THROW(choice("0", InitializationSettings().set_device_id(4)), std::runtime_error);
  EXPECT_EQ(cohort::device_id(), -1);
}

}  // namespace

int main(int argc, char** argv) { return cohort_test::run_each_test_alone(argc, argv); }
