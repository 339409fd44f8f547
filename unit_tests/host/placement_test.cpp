// Where threads go, planned for machines that hwloc makes up.
#include <cohort/exec_spaces/host/threads/placement.hpp>

#include <support/spaces.hpp>

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <numeric>
#include <random>
#include <set>

namespace {

using namespace cohort::detail;
using namespace cohort::detail::host;
using testing::ElementsAre;
using Hold = Placement::Hold;

const Cpus& two_sockets() {
  static const Cpus cpus = synthetic_cpus("pack:2 numa:2 l3:4 core:8 pu:2");
  return cpus;
}

std::size_t distinct(const Placement& placement, int Cpu::* part) {
  std::set<int> numbers;
  for (const Cpu& cpu : placement.homes()) numbers.insert(cpu.*part);
  return numbers.size();
}

std::vector<int> sizes_of(const std::vector<Placement>& parts) {
  std::vector<int> sizes;
  for (const Placement& part : parts) sizes.push_back(part.threads());
  return sizes;
}

TEST(Placement, FillsAndHoldsAWholeMachine) {
  EXPECT_EQ(describe_layout(two_sockets()),
            "2 packages, 4 NUMA nodes, 16 last-level caches, 128 cores, 256 hardware threads");
  const Placement placement({.usable = two_sockets()});
  EXPECT_EQ(placement.describe(), "256 threads, kept on processors 0-255");
  for (const Placement& team : placement.split(16, 16)) EXPECT_EQ(distinct(team, &Cpu::cache), 1U);
}

TEST(Placement, NumbersNumaNodesWhateverTheSystemCallsThem) {
  EXPECT_THAT(describe_layout(synthetic_cpus("pack:2 [numa(indexes=0,8)] core:2 pu:1")),
              testing::HasSubstr("2 NUMA nodes"));
  // Node 0 is memory that the whole machine shares.
  EXPECT_THAT(describe_layout(synthetic_cpus("[numa(indexes=5,3,0)] pack:2 [numa] core:2 pu:1")),
              testing::HasSubstr("2 NUMA nodes"));
}

TEST(Placement, HoldsFewerThreadsOnlyOnRequest) {
  EXPECT_EQ(Placement({.usable = two_sockets(), .requested_threads = 8}).hold(), Hold::loose);
  EXPECT_EQ(Placement({.usable = two_sockets(), .requested_threads = 300}).hold(), Hold::loose);
  EXPECT_EQ(Placement({.usable = two_sockets(), .bind = Bind::off}).hold(), Hold::loose);
  const Placement asked({.usable = two_sockets(), .requested_threads = 100, .bind = Bind::on});
  EXPECT_EQ(asked.hold(), Hold::pinned);
  EXPECT_EQ(distinct(asked, &Cpu::core), 100U);
  EXPECT_EQ(distinct(asked, &Cpu::numa), 4U);
}

TEST(Placement, KeepsWithinAQuota) {
  const Placement placement({.usable = two_sockets(), .quota = 6});
  EXPECT_EQ(placement.threads(), 6);
  EXPECT_EQ(placement.hold(), Hold::loose);
  EXPECT_EQ(Placement({.usable = two_sockets(), .process = {1, 2}, .quota = 6}).threads(), 3);
}

TEST(Placement, RanksShareOutAnUnboundMachine) {
  for (const int ranks : {2, 3, 7, 256}) {
    std::multiset<int> used;
    for (int rank = 0; rank != ranks; ++rank) {
      const Placement placement({.usable = two_sockets(), .process = {rank, ranks}});
      for (const Cpu& cpu : placement.homes()) used.insert(cpu.id);
    }
    EXPECT_EQ(used.size(), 256U);
    EXPECT_EQ(std::set(used.begin(), used.end()).size(), 256U);
  }
}

TEST(Placement, RanksBoundToOneSocketShareIt) {
  const Cpus socket(two_sockets().begin(), two_sockets().begin() + 128);
  for (const auto& [ranks, threads] : {std::pair{1, 128}, {2, 128}, {3, 64}, {64, 4}, {999, 1}}) {
    const Placement placement({.usable = socket, .node_size = 256, .process = {0, ranks}});
    EXPECT_EQ(placement.threads(), threads) << ranks;
    EXPECT_EQ(placement.hold(), threads == 128 ? Hold::returning : Hold::loose) << ranks;
  }
}

TEST(Placement, TellsACpusetOfItsOwnFromASharedOne) {
  const auto threads = [](int cpuset, std::optional<int> parent, std::optional<int> job) {
    const Cpus usable(two_sockets().begin(), two_sockets().begin() + 16);
    const auto node = static_cast<std::size_t>(node_size(16, cpuset, parent, job));
    return Placement({.usable = usable, .node_size = node, .process = {1, 4}}).threads();
  };
  EXPECT_EQ(threads(16, 256, {}), 16) << "a cpuset for each rank";
  EXPECT_EQ(threads(16, 256, 64), 16) << "the same under Slurm";
  EXPECT_EQ(threads(16, 16, {}), 4) << "mpirun inside the job's cpuset";
  EXPECT_EQ(threads(16, 256, 16), 4) << "a Slurm step's cpuset, and its daemon outside";
  EXPECT_EQ(threads(256, 16, {}), 4) << "one mask for the job, as under Flux or taskset";
  EXPECT_EQ(threads(256, 1, {}), 16) << "bound ranks of a bound mpirun";
  EXPECT_EQ(threads(16, {}, {}), 4) << "a parent that cannot be seen";
}

TEST(Placement, CutsAlongBoundaries) {
  const Placement whole({.usable = two_sockets()});
  EXPECT_THAT(sizes_of(whole.split(std::vector{1.0, 3.0})), ElementsAre(64, 192));
  EXPECT_THAT(sizes_of(whole.split(std::vector{48.0, 52.0})), ElementsAre(128, 128));
  EXPECT_THAT(sizes_of(whole.split(std::vector{1.0, 1.0, 1.0})), ElementsAre(80, 96, 80));
  EXPECT_THAT(sizes_of(whole.split(std::vector{0.0, 1.0})), ElementsAre(1, 255));
}

TEST(Placement, EverySplitUsesEachHomeOnce) {
  std::mt19937 random(3);
  for (int round = 0; round != 100; ++round) {
    const int threads = 1 + random() % 256;
    const Placement whole({.usable = two_sockets(), .requested_threads = threads});
    std::vector<double> weights(1 + random() % threads);
    for (double& weight : weights) weight = 1 + random() % 100;
    Cpus homes;
    for (const Placement& part : whole.split(weights)) {
      ASSERT_GT(part.threads(), 0);
      homes.insert(homes.end(), part.homes().begin(), part.homes().end());
    }
    ASSERT_EQ(homes, whole.homes());
  }
}

TEST(Quota, IsTheTightestOfAGroupAndItsAncestors) {
  namespace fs = std::filesystem;
  const fs::path root = fs::temp_directory_path() / ("cohort-quota-" + std::to_string(getpid()));
  const auto write = [&](const char* name, const char* text) {
    fs::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text;
  };
  const auto quota = [&](const char* membership) {
    write("membership", membership);
    return cpu_quota(root / "membership", root);
  };
  write("jobs/cpu.max", "250000 100000\n");
  write("jobs/mine/cpu.max", "max 100000\n");
  write("cpu/old/cpu.cfs_quota_us", "200000\n");
  write("cpu/old/cpu.cfs_period_us", "100000\n");
  write("cpu/cpu.cfs_quota_us", "-1\n");
  write("cpu/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(quota("0::/jobs/mine\n"), 3);
  EXPECT_EQ(quota("5:cpuset:/jobs\n4:cpu,cpuacct:/old\n"), 2);
  EXPECT_EQ(quota("0::/\n4:cpu:/\n"), std::nullopt);
  EXPECT_EQ(quota(""), std::nullopt);
  fs::remove_all(root);
}

}  // namespace
