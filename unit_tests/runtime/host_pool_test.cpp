// The host pool on real memory.
#include <cohort/cohort.hpp>

#include <support/process.hpp>

#include <sys/resource.h>

#include <atomic>
#include <cstring>
#include <random>
#include <set>
#include <vector>

namespace {

using cohort::HostSpace;
using cohort_test::FailsWith;

constexpr std::size_t mib = std::size_t{1} << 20;

std::size_t resident_bytes() {
  return static_cast<std::size_t>(cohort_test::process_status("VmRSS")) << 10;
}

class HostPool : public testing::Test {
  cohort::ScopeGuard guard_{cohort::InitializationSettings().set_num_threads(1)};

 protected:
  HostSpace space;
};

/// For tests of the process's memory, which a sanitizer's own would swamp.
class HostPages : public HostPool {
  void SetUp() override {
    if (cohort_test::is_sanitized) GTEST_SKIP();
  }
};

TEST_F(HostPages, OnlyWhatIsTouchedIsResidentAndIdleMemoryGoesBack) {
  const std::size_t before = resident_bytes();
  void* vast = space.allocate("vast", 1024 * mib);
  EXPECT_LT(resident_bytes(), before + 8 * mib);
  std::memset(vast, 1, 300 * mib);
  space.deallocate(vast, 1024 * mib);
  EXPECT_LT(resident_bytes(), before + 8 * mib);

  void* pin = space.allocate("keeps its chunk in use", 100);
  void* modest = space.allocate("modest", 40 * mib);
  std::memset(modest, 1, 40 * mib);
  space.deallocate(modest, 40 * mib);
  EXPECT_GT(resident_bytes(), before + 39 * mib);
  cohort::trim_pool(space);
  EXPECT_LT(resident_bytes(), before + 8 * mib);
  space.deallocate(pin, 100);
}

TEST_F(HostPages, WorksUnderALimitOnAddressSpace) {
  const auto mapped = static_cast<std::size_t>(cohort_test::process_status("VmSize")) << 10;
  const rlimit limit{mapped + 400 * mib, mapped + 400 * mib};
  ASSERT_EQ(setrlimit(RLIMIT_AS, &limit), 0);
  std::vector<void*> blocks(10);
  for (void*& block : blocks) block = space.allocate("field", 33 * mib);
  EXPECT_THAT([&] { space.allocate("too much", 200 * mib); },
              FailsWith("\"too much\"", "200.0 MiB", "\"field\" (10 allocations)"));
  for (void* block : blocks) space.deallocate(block, 33 * mib);
  space.deallocate(space.allocate("all of it", 380 * mib), 380 * mib);
}

TEST_F(HostPool, RandomUseKeepsEveryBlocksContents) {
  std::mt19937 random(11);
  std::vector<std::span<unsigned char>> blocks(64);
  for (int step = 0; step < 1500; ++step) {
    const auto slot = static_cast<unsigned char>(random() % blocks.size());
    auto& block = blocks[slot];
    for (std::size_t i = 0; i < block.size(); i += 509) ASSERT_EQ(block[i], slot + 1);
    ASSERT_TRUE(block.empty() || block.back() == slot + 1);
    space.deallocate(block.data(), block.size());
    const std::size_t limit = std::size_t{64} << random() % 17;
    const std::size_t bytes = 1 + random() % limit;
    block = {static_cast<unsigned char*>(space.allocate(bytes)), bytes};
    ASSERT_EQ(reinterpret_cast<std::uintptr_t>(block.data()) % 64, 0U);
    std::memset(block.data(), slot + 1, bytes);
    if (step % 100 == 0) cohort::trim_pool(space);
  }
  for (const auto& block : blocks) space.deallocate(block.data(), block.size());
}

TEST_F(HostPool, EqualArraysStartAtDifferentPlacesInAPage) {
  for (const std::size_t bytes : {mib / 32, mib, 64 * mib}) {
    std::vector<void*> arrays(8);
    std::set<std::uintptr_t> offsets;
    for (void*& array : arrays) {
      array = space.allocate(bytes);
      offsets.insert(reinterpret_cast<std::uintptr_t>(array) % 4096);
    }
    EXPECT_EQ(offsets.size(), 8U) << bytes;
    for (void* array : arrays) space.deallocate(array, bytes);
  }
}

TEST_F(HostPool, LongTasksReuseTheirTemporaries) {
  std::atomic<int> finished = 0;
  const auto parts = cohort::partition_space(cohort::DefaultHostExecutionSpace(), 1, 1);
  for (const auto& part : parts) {
    cohort::host_task(part, [&] {
      for (int i = 0; i < 200; ++i) space.deallocate(space.allocate(20 * mib), 20 * mib);
      for (++finished; finished != 2;) usleep(100);
    });
  }
  while (finished != 2) usleep(100);
  EXPECT_LE(cohort::pool_stats(space).bytes_reserved, 128 * mib);
  cohort::fence();
}

TEST_F(HostPool, ABlockWaitsForAQueuedKernelThatHasOnlyItsAddress) {
  std::atomic<bool> is_open = false;
  const auto parts = cohort::partition_space(cohort::DefaultHostExecutionSpace(), 1, 1);
  const auto free_under_a_kernel = [&] {
    auto* first = static_cast<char*>(space.allocate(mib));
    cohort::parallel_for(cohort::RangePolicy(parts[1], 0, 1), [&is_open, first](int) {
      while (!is_open) usleep(100);
      *first = 1;
    });
    space.deallocate(first, mib);
    void* second = space.allocate(mib);
    EXPECT_NE(second, first);
    space.deallocate(second, mib);
  };
  free_under_a_kernel();
  cohort::host_task(parts[0], free_under_a_kernel);
  parts[0].fence();
  is_open = true;
  cohort::fence();
}

TEST_F(HostPool, MallocReallocAndFree) {
  auto* text = static_cast<char*>(cohort::kokkos_malloc<HostSpace>("text", 6));
  std::memcpy(text, "hello", 6);
  text = static_cast<char*>(cohort::kokkos_realloc<HostSpace>(text, 1000));
  EXPECT_THAT([&] { cohort::kokkos_realloc<HostSpace>(text, SIZE_MAX); }, FailsWith("\"text\""));
  EXPECT_STREQ(text, "hello");
  const auto alive = cohort::live_allocations(space);
  ASSERT_EQ(alive.size(), 1U);
  EXPECT_EQ(alive[0].label, "text");
  EXPECT_EQ(alive[0].bytes, 1000U);

  cohort::kokkos_free<HostSpace>(text);
  cohort::kokkos_free<HostSpace>(nullptr);
  EXPECT_THAT([&] { cohort::kokkos_free<HostSpace>(text); }, FailsWith("already freed"));
  EXPECT_EQ(cohort::pool_stats(space).bytes_in_use, 0U);
}

}  // namespace

int main(int argc, char** argv) { return cohort_test::run_each_test_alone(argc, argv); }
