// The pool over a make-believe upstream, whose addresses would fault if the pool touched them.
#include <cohort/core/runtime/lifecycle.hpp>
#include <cohort/core/runtime/queue.hpp>
#include <cohort/memory_spaces/pool.hpp>

#include <support/process.hpp>

#include <cstdint>
#include <map>
#include <mutex>
#include <random>
#include <thread>

namespace {

using cohort::InitializationSettings;
using cohort::detail::Pool;
using cohort_test::FailsWith;
using testing::HasSubstr;

constexpr std::size_t mib = std::size_t{1} << 20;

std::uintptr_t number(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

/// Work that finishes when the test says so, or when it is waited for.
class ManualQueue : public cohort::detail::Queue {
 public:
  ManualQueue() { register_queue(*this); }
  ~ManualQueue() override { unregister_queue(*this); }

  void submit() {
    if (*done_) done_ = std::make_shared<bool>(false);
  }
  void join_global_fence() override { *done_ = true; }
  void add_pending(std::vector<cohort::detail::Milestone>& milestones) override {
    if (*done_) return;
    milestones.push_back({[done = done_] { return *done; }, [done = done_] { *done = true; }});
  }

 private:
  std::shared_ptr<bool> done_ = std::make_shared<bool>(true);
};

class PoolTest : public testing::Test {
 protected:
  void TearDown() override {
    latest = &pool;
    if (cohort::is_initialized()) cohort::finalize();
    EXPECT_EQ(chunks.size(), 0U);
  }

  static void start(InitializationSettings settings = {}) {
    if (!settings.has_pool_enabled()) settings.set_pool_enabled(true);
    cohort::initialize(settings.set_num_threads(1));
  }

  cohort::detail::Upstream connect() {
    cohort::detail::Upstream upstream;
    upstream.initial_bytes = 16 * mib;
    upstream.most_chosen_bytes = 32 * mib;
    upstream.allocate = [this](std::size_t bytes, const char* label) -> void* {
      const std::lock_guard lock(mutex);
      if (bytes > room) return nullptr;
      room -= bytes;
      last_label = label;
      // Only as well aligned as malloc's.
      const std::uintptr_t address = std::exchange(next, (next + bytes + 4096) / 64 * 64 + 16);
      chunks[address] = bytes;
      return reinterpret_cast<void*>(address);
    };
    upstream.release = [this](void* pointer, std::size_t bytes, const char* label) {
      const std::lock_guard lock(mutex);
      EXPECT_EQ(chunks.extract(number(pointer)).mapped(), bytes);
      room += bytes;
      last_label = label;
    };
    return upstream;
  }

  std::mutex mutex;
  std::map<std::uintptr_t, std::size_t> chunks;
  std::uintptr_t next = std::uintptr_t{1} << 60;
  std::size_t room = std::size_t{1} << 50;
  std::string last_label;
  Pool& pool = *new Pool("Fake", [this] { return connect(); });
  /// A pool is never destroyed. This shows LeakSanitizer that it is not lost.
  static inline Pool* volatile latest = nullptr;
};

TEST_F(PoolTest, StartsOnFirstUseAndGrowsAsTheSettingsSay) {
  start(InitializationSettings().set_pool_initial_mb(8).set_pool_grow_mb(4));
  EXPECT_EQ(pool.stats().bytes_reserved, 0U);
  void* first = pool.allocate("first", 7 * mib);
  EXPECT_EQ(pool.stats().bytes_reserved, 8 * mib);
  void* second = pool.allocate("second", 2 * mib);
  EXPECT_EQ(pool.stats().bytes_reserved, 12 * mib);
  void* huge = pool.allocate("huge", 100 * mib);
  EXPECT_NEAR(pool.stats().bytes_reserved, 112 * mib, 4096);
  for (void* each : {first, second, huge}) pool.deallocate(each);
  EXPECT_EQ(pool.stats().bytes_in_use, 0U);
  EXPECT_EQ(pool.stats().high_water_bytes, 109 * mib);
  pool.trim();
  EXPECT_EQ(pool.stats().bytes_reserved, 0U);
}

TEST_F(PoolTest, AnUpstreamCanCapTheChosenSizes) {
  start(InitializationSettings().set_pool_initial_mb(30000));
  pool.deallocate(pool.allocate("small", 1));
  EXPECT_EQ(pool.stats().bytes_reserved, 32 * mib);
}

TEST_F(PoolTest, RoundsToBlocksAndAligns) {
  for (const auto& [block, alignment] : {std::pair{16U, 64U}, {80U, 64U}, {1024U, 1024U}}) {
    start(InitializationSettings().set_pool_block_bytes(block));
    void* first = pool.allocate("first", 1);
    void* second = pool.allocate("second", block + 1);
    EXPECT_EQ(pool.stats().bytes_in_use, 3 * block);
    EXPECT_EQ(number(first) % alignment, 0U);
    EXPECT_EQ(number(second) % alignment, 0U);
    EXPECT_EQ(pool.allocate("nothing", 0), nullptr);
    pool.deallocate(first);
    pool.deallocate(second);
    cohort::finalize();
  }
}

TEST_F(PoolTest, MergesFreedNeighbours) {
  start();
  void* blocks[5];
  for (void*& block : blocks) block = pool.allocate("part", 3 * mib);
  for (const int i : {0, 2, 3, 1}) pool.deallocate(blocks[i]);
  EXPECT_EQ(pool.allocate("whole", 12 * mib), blocks[0]);
  pool.deallocate(blocks[0]);
  pool.deallocate(blocks[4]);
}

TEST_F(PoolTest, RandomUseNeverOverlapsAndEndsEmpty) {
  start();
  std::mt19937 random(7);
  std::map<std::uintptr_t, std::size_t> live;
  std::size_t in_use = 0;
  for (int step = 0; step < 40000; ++step) {
    if (random() % 2000 < live.size()) {
      const auto victim = std::next(live.begin(), static_cast<long>(random() % live.size()));
      pool.deallocate(reinterpret_cast<void*>(victim->first));
      in_use -= (victim->second + 127) / 128 * 128;
      live.erase(victim);
      continue;
    }
    const std::size_t limit = std::size_t{2} << random() % 25;
    const std::size_t bytes = 1 + random() % limit;
    const auto [block, is_new] = live.emplace(number(pool.allocate("random", bytes)), bytes);
    in_use += (bytes + 127) / 128 * 128;
    const auto ends_by = [](auto range, std::uintptr_t address) {
      return range->first + range->second <= address;
    };
    ASSERT_TRUE(is_new);
    ASSERT_TRUE(block == live.begin() || ends_by(std::prev(block), block->first));
    ASSERT_TRUE(std::next(block) == live.end() || ends_by(block, std::next(block)->first));
    const auto chunk = std::prev(chunks.upper_bound(block->first));
    ASSERT_TRUE(ends_by(block, chunk->first + chunk->second));
    ASSERT_EQ(pool.stats().bytes_in_use, in_use);
  }
  for (const auto& block : live) pool.deallocate(reinterpret_cast<void*>(block.first));
  EXPECT_LE(pool.stats().bytes_reserved, 256 * mib);
}

TEST_F(PoolTest, ThreadsShareIt) {
  start();
  std::vector<std::thread> threads;
  for (std::size_t t = 1; t <= 4; ++t) {
    threads.emplace_back([this, t] {
      std::vector<void*> mine(16);
      for (std::size_t i = 0; i < 5000; ++i) {
        pool.deallocate(std::exchange(mine[i % 16], pool.allocate("shared", t * i * 100 + 1)));
      }
      for (void* block : mine) pool.deallocate(block);
    });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(pool.stats().bytes_in_use, 0U);
}

TEST_F(PoolTest, ReleasesIdleMemoryBeforeGivingUp) {
  room = 40 * mib;
  start();
  void* first = pool.allocate("first", 15 * mib);
  pool.deallocate(pool.allocate("second", 15 * mib));
  pool.deallocate(first);
  void* large = pool.allocate("temperature", 35 * mib);
  void* small = pool.allocate("less than the growth size", 4 * mib);
  EXPECT_THAT([&] { pool.allocate("pressure", 6 * mib); },
              FailsWith("\"pressure\" needs 6291456 bytes", "35.0 MiB  \"temperature\""));
  EXPECT_THROW(pool.allocate("absurd", SIZE_MAX), std::runtime_error);
  pool.deallocate(large);
  pool.deallocate(pool.allocate("pressure", 6 * mib));
  pool.deallocate(small);
}

TEST_F(PoolTest, HoldsABlockBackWhileWorkIsPending) {
  start();
  ManualQueue queue;
  void* first = pool.allocate("first", mib);
  queue.submit();
  pool.deallocate(first);
  void* second = pool.allocate("second", mib);
  EXPECT_NE(second, first);
  cohort::fence();
  EXPECT_EQ(pool.allocate("later", mib), first);
  for (void* each : {first, second}) pool.deallocate(each);
}

TEST_F(PoolTest, WaitsForHeldBlocksRatherThanFailOrGrowWithoutEnd) {
  start();
  ManualQueue queue;
  for (const std::size_t capacity : {100 * mib, 1000000 * mib}) {
    pool.trim();
    room = capacity;
    for (int i = 0; i < 200; ++i) {
      void* temporary = pool.allocate("temporary", 60 * mib);
      queue.submit();
      pool.deallocate(temporary);
      ASSERT_LE(pool.stats().bytes_reserved, 1200 * mib);
    }
    cohort::fence();
  }
}

TEST_F(PoolTest, PassesStraightUpstreamWhenOff) {
  start(InitializationSettings().set_pool_enabled(false));
  void* block = pool.allocate("density", 1000);
  EXPECT_THAT(chunks, testing::ElementsAre(testing::Pair(number(block), 1000)));
  pool.deallocate(pool.allocate("other", 1));
  pool.deallocate(block);
  EXPECT_EQ(last_label, "density");
  EXPECT_EQ(chunks.size(), 0U);
}

TEST_F(PoolTest, ListsLiveAllocationsByLabel) {
  start(InitializationSettings().set_report_leaks(true));
  char* blocks[3];
  for (int i = 0; i < 3; ++i) {
    blocks[i] = static_cast<char*>(pool.allocate(std::string(40, i == 0 ? 'a' : 'b').c_str(), 100));
  }
  const auto usage = pool.live_allocations();
  ASSERT_EQ(usage.size(), 2U);
  EXPECT_EQ(usage[0].label, std::string(40, 'b'));
  EXPECT_EQ(usage[0].count, 2U);
  EXPECT_EQ(usage[0].bytes, 200U);
  EXPECT_EQ(pool.label_at(blocks[0] + 99), std::string(40, 'a'));
  EXPECT_EQ(pool.label_at(blocks[0] + 100), "");

  EXPECT_THAT(cohort_test::stderr_of(cohort::finalize), HasSubstr("bbb\" (2 allocations)"));
  start();
  pool.start();
  for (char* block : blocks) pool.deallocate(block);
}

TEST_F(PoolTest, CallsNoDriverBetweenRuns) {
  start();
  void* survivor = pool.allocate("survivor", 100);
  cohort::finalize();
  EXPECT_THAT([&] { pool.allocate("late", 1); }, FailsWith("\"late\" after finalize"));
  pool.deallocate(survivor);
  EXPECT_EQ(chunks.size(), 1U);
  start();
  pool.start();
  EXPECT_EQ(chunks.size(), 0U);
}

TEST_F(PoolTest, BlocksOutliveRunsWithOtherSettings) {
  std::mt19937 random(5);
  std::vector<std::pair<void*, std::size_t>> live(300);
  std::size_t in_use = 0;
  for (std::size_t run = 0; run != 12; ++run) {
    const bool is_pooling = run % 3 != 2;
    const std::size_t block = is_pooling ? 64 << run % 4 : 1;
    start(
        InitializationSettings().set_pool_enabled(is_pooling).set_pool_block_bytes(64 << run % 4));
    const std::uintptr_t first_of_run = next;
    for (int step = 0; step != 200; ++step) {
      auto& [pointer, counted] = live[random() % live.size()];
      pool.deallocate(pointer);
      in_use -= counted;
      const std::size_t bytes = 1 + random() % mib;
      pointer = pool.allocate("survivor", bytes);
      in_use += counted = (bytes + block - 1) / block * block;
      ASSERT_GE(number(pointer), first_of_run) << "a chunk of an earlier run was reused";
      ASSERT_EQ(pool.stats().bytes_in_use, in_use);
    }
    cohort::finalize();
  }
  for (const auto& each : live) pool.deallocate(each.first);
  start();
  pool.start();
  EXPECT_EQ(pool.stats().bytes_reserved, 0U);
}

TEST_F(PoolTest, RefusesToFreeWhatItDoesNotOwn) {
  start();
  void* block = pool.allocate("once", 100);
  pool.deallocate(block);
  EXPECT_THAT([&] { pool.deallocate(block); }, FailsWith("already freed"));
}

}  // namespace

int main(int argc, char** argv) { return cohort_test::run_each_test_alone(argc, argv); }
