// The host pool on real memory.
#include <cohort/cohort.hpp>
#include <cohort/memory_spaces/pool/pages.hpp>

#include <support/process.hpp>

#include <sys/mman.h>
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

/// A size from /proc/self/smaps_rollup, such as "AnonHugePages:".
std::size_t mapped_bytes(std::string_view field) {
  std::ifstream sizes("/proc/self/smaps_rollup");
  std::size_t kib = 0;
  for (std::string word; sizes >> word;) {
    if (word == field) sizes >> kib;
  }
  return kib << 10;
}

long page_faults() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_minflt;
}

void limit_address_space(std::size_t more_bytes) {
  const auto mapped = static_cast<std::size_t>(cohort_test::process_status("VmSize")) << 10;
  const rlimit limit{mapped + more_bytes, mapped + more_bytes};
  ASSERT_EQ(setrlimit(RLIMIT_AS, &limit), 0);
}

using Bytes = cohort::View<char*, HostSpace>;

Bytes untouched(std::size_t count) {
  return Bytes(cohort::view_alloc("untouched", cohort::WithoutInitializing), count);
}

class HostPool : public testing::Test {
  cohort::ScopeGuard guard_{
      cohort::InitializationSettings().set_num_threads(1).set_pool_enabled(true)};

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

TEST_F(HostPages, AGrowingProgramKeepsLittleOfWhatItHasFreed) {
  const std::size_t before = resident_bytes();
  Bytes outgrown("outgrown", 6 * mib);
  const Bytes pin("lies after it", 1);
  outgrown = Bytes();
  const Bytes grown("grown", 60 * mib);
  EXPECT_LT(resident_bytes(), before + 64 * mib);
}

TEST_F(HostPages, WorksUnderALimitOnAddressSpace) {
  limit_address_space(400 * mib);
  std::vector<void*> blocks(10);
  for (void*& block : blocks) block = space.allocate("field", 33 * mib);
  EXPECT_THAT([&] { space.allocate("too much", 200 * mib); },
              FailsWith("\"too much\"", "200.0 MiB", "\"field\" (10 allocations)"));
  for (void* block : blocks) space.deallocate(block, 33 * mib);
  space.deallocate(space.allocate("all of it", 380 * mib), 380 * mib);
}

TEST_F(HostPages, ASmallViewPinsNoLargeChunk) {
  limit_address_space(1500 * mib);
  Bytes small;
  {
    const Bytes first = untouched(700 * mib);
    untouched(650 * mib);
    small = Bytes("small", 8);
  }
  EXPECT_TRUE(untouched(1400 * mib).is_allocated());
}

TEST_F(HostPages, WhatViewsHaveFreedIsThereForMalloc) {
  constexpr std::size_t room = 1000 * mib;
  limit_address_space(room);
  std::mt19937 random(3);
  std::vector<Bytes> views(12);
  for (int step = 0; step != 2000; ++step) {
    Bytes& view = views[random() % views.size()];
    view = {};
    view = untouched(1 + random() % (random() % 2 == 0 ? 100 : 60 * mib));
    const std::size_t rest = room - cohort::pool_stats(space).bytes_in_use - 80 * mib;
    void* const volatile block = std::malloc(rest);
    ASSERT_NE(block, nullptr) << "step " << step;
    std::free(block);
  }
}

TEST_F(HostPages, AViewDroppedUnderAKernelGoesBackAtItsPartitionsFence) {
  const auto side = cohort::partition_space(cohort::DefaultHostExecutionSpace(), 1)[0];
  cohort::parallel_for(cohort::RangePolicy(side, 0, 1), [large = untouched(900 * mib)](int) {
    usleep(10'000);
    large(0) = 1;
  });
  side.fence();
  EXPECT_LT(cohort::pool_stats(space).bytes_reserved, 100 * mib);
}

TEST_F(HostPages, ALargeViewGoesBackAtOnceUnlessItIsATemporary) {
  const Bytes lasting = untouched(1000 * mib);
  const std::size_t before = resident_bytes();
  const auto use_temporary = [] { std::memset(untouched(400 * mib).data(), 1, 8 * mib); };
  use_temporary();
  EXPECT_LT(resident_bytes(), before + 4 * mib);
  use_temporary();
  EXPECT_GT(mapped_bytes("LazyFree:"), 4 * mib) << "the system may take what the pool keeps";
  const long faults = page_faults();
  use_temporary();
  EXPECT_LT(page_faults(), faults + 20);
}

/// For systems that give huge pages only when asked, and can do so after the fact.
class HugePages : public HostPool {
  void SetUp() override {
    std::string modes;
    std::getline(std::ifstream("/sys/kernel/mm/transparent_hugepage/enabled"), modes);
    if (cohort_test::is_sanitized || modes.find("[madvise]") == std::string::npos) GTEST_SKIP();
    const std::vector<char> probe(4 * mib, 1);
    const auto aligned = (reinterpret_cast<std::uintptr_t>(probe.data()) + 2 * mib) & -(2 * mib);
    constexpr int collapse = 25;
    if (madvise(reinterpret_cast<void*>(aligned), 2 * mib, collapse) != 0) GTEST_SKIP();
  }

 protected:
  static std::size_t huge_bytes() { return mapped_bytes("AnonHugePages:"); }
};

TEST_F(HugePages, HoldWhatCohortFills) {
  const std::size_t before = huge_bytes();
  const Bytes zeroed("zeroed", 20 * mib);
  EXPECT_GE(huge_bytes(), before + 18 * mib);
  const Bytes copied = untouched(20 * mib);
  cohort::deep_copy(copied, zeroed);
  EXPECT_GE(huge_bytes(), before + 36 * mib);
}

TEST_F(HugePages, ComeToWhatTheProgramFillsButNeverToASparseView) {
  const Bytes pin("keeps the chunk", 1);
  static_cast<void>(Bytes("leaves its advice behind", 50 * mib));
  cohort::trim_pool(space);
  const std::size_t before = resident_bytes();
  const Bytes sparse = untouched(50 * mib);
  const Bytes dense = untouched(20 * mib);
  for (std::size_t at = 0; at < sparse.size(); at += mib) sparse(at) = 1;
  EXPECT_EQ(std::count(sparse.data(), sparse.data() + sparse.size(), 1), 50);
  std::memset(dense.data(), 1, dense.size());
  // The process's alarm ends this if they never come.
  for (const std::size_t goal = huge_bytes() + 6 * mib; huge_bytes() < goal; usleep(10'000)) {
    cohort::fence();
  }
  EXPECT_LT(resident_bytes(), before + 28 * mib);
}

TEST_F(HugePages, ComeToTheEndsOfAViewOnlyOnceItsNeighboursAreWritten) {
  const std::size_t resident = resident_bytes();
  const std::size_t huge = huge_bytes();
  std::vector<Bytes> neighbours, zeroed;
  for (int k = 0; k != 8; ++k) {
    neighbours.push_back(untouched(3 * mib / 2));
    zeroed.emplace_back("zeroed", 2 * mib + 100'000);
  }
  EXPECT_LT(resident_bytes(), resident + 19 * mib);
  for (const Bytes& each : neighbours) std::memset(each.data(), 1, each.size());
  // The process's alarm ends this if they never come.
  for (; huge_bytes() < huge + 6 * mib; usleep(10'000)) cohort::fence();
}

TEST(NumaNodes, AreCountedWhateverTheirNumbers) {
  for (const char* one : {"", "0", "8", "252"}) EXPECT_FALSE(cohort::detail::lists_several(one));
  for (const char* more : {"0-1", "0,8", "2-3,6"}) EXPECT_TRUE(cohort::detail::lists_several(more));
}

TEST_F(HostPages, WithSeveralNumaNodesOnlyLastingArraysArePlacedAnew) {
  static auto* const pages = new cohort::detail::Pages(true);
  static auto* const pool = new cohort::detail::Pool("Numa", [] { return pages->upstream(); });
  const auto use = [](const std::string& label, std::size_t bytes) {
    pool->deallocate(std::memset(pool->allocate(label.c_str(), bytes), 1, bytes));
  };
  long faults = 0;
  for (std::size_t step = 0; step != 30; ++step) {
    if (step == 3) faults = page_faults();
    use("flux " + std::to_string(step), 12 * mib);
    use("work " + std::to_string(step), 8 * mib);
    use("particles", 4 * mib + step * 4096);
  }
  EXPECT_LT(page_faults(), faults + 20);

  auto* const lasting = static_cast<char*>(pool->allocate("density", 6 * mib));
  EXPECT_EQ(lasting[3 * mib], 0) << "its own first touch should place this page";
  pool->deallocate(lasting);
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
