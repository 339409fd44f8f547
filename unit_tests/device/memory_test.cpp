// Device memory on the emulator: the pool on a mock of a large GPU, and Views on several GPUs.
#include <device/device.hpp>

#include <cohort/algorithms/bin_sort.hpp>
#include <cohort/algorithms/dual_view.hpp>
#include <cohort/algorithms/random.hpp>
#include <cohort/algorithms/sort.hpp>
#include <cohort/algorithms/unordered_map.hpp>

#include <map>
#include <random>

namespace cohort_test {
namespace {

namespace vendor = cohort::detail::vendor;
using cohort::ALL;
using cohort::view_alloc;
using cohort::WithoutInitializing;
using testing::ElementsAre;

constexpr std::size_t mib = std::size_t{1} << 20;
constexpr std::size_t gib = std::size_t{1} << 30;

/// Runs Cohort on 80 GiB of addresses that must never be touched.
class LargeGpu : public testing::Test {
 protected:
  static constexpr std::size_t capacity = 80 * gib;

  /// What cudaMalloc takes for a request.
  static std::size_t cost(std::size_t bytes) {
    const std::size_t page = bytes > mib ? 2 * mib : 512;
    return (bytes + page - 1) / page * page;
  }
  static Vector<char> allocate(std::size_t bytes) {
    return Vector<char>(view_alloc("field", Gpu(), WithoutInitializing), bytes);
  }

  void SetUp() override {
    const auto take = [this](std::size_t bytes) -> void* {
      if (used + cost(bytes) > capacity) return nullptr;
      ++calls;
      used += costs[next] = cost(bytes);
      return reinterpret_cast<void*>(std::exchange(next, next + cost(bytes)));
    };
    const auto give = [this](void* block) {
      used -= costs.extract(reinterpret_cast<std::uintptr_t>(block)).mapped();
    };
    cohort::finalize();
    cohort::initialize(cohort::InitializationSettings()
                           .set_pool_enabled(true)
                           .set_device_allocator(take)
                           .set_device_deallocator(give));
  }
  void TearDown() override {
    cohort::finalize();
    EXPECT_EQ(used, 0U);
    cohort::initialize();
  }

  std::map<std::uintptr_t, std::size_t> costs;
  std::uintptr_t next = std::uintptr_t{1} << 60;
  std::size_t used = 0;
  int calls = 0;
};

TEST_F(LargeGpu, ThePoolTakesLittleUntilAskedAndGivesALargeViewBackAtOnce) {
  const auto small = allocate(1024);
  EXPECT_LE(used, 2 * mib);
  EXPECT_TRUE(allocate(79 * gib).is_allocated());
  EXPECT_LE(used, 2 * mib);
  std::vector<Vector<char>> fields;
  while (fields.size() != 15) fields.push_back(allocate(5 * gib));
  EXPECT_LE(used, 75 * gib + 2 * mib);
}

TEST_F(LargeGpu, ThePoolHoldsWhatTheDriverWouldWithinTwoPercent) {
  // Each pair is the least and the most bits of a size.
  for (const auto& [least, most] : {std::pair(4, 35), {30, 34}, {24, 28}, {17, 31}}) {
    std::mt19937_64 random(least);
    std::vector<Vector<char>> live;
    std::size_t plain = 0;
    for (int step = 0; step != 6000; ++step) {
      const std::size_t scale = std::size_t{1} << (least + random() % (most - least + 1));
      const std::size_t bytes = scale + random() % scale;
      while (!live.empty() && (plain + cost(bytes) > capacity / 50 * 49 || random() % 4 == 0)) {
        std::swap(live[random() % live.size()], live.back());
        plain -= cost(live.back().size());
        live.pop_back();
      }
      ASSERT_NO_THROW(live.push_back(allocate(bytes))) << "step " << step << " from " << least;
      plain += cost(bytes);
      if (step % 50 == 0) cohort::fence();
    }
  }
}

TEST_F(LargeGpu, TemporariesSeldomReachTheDriverWithOrWithoutFences) {
  std::mt19937 random(1);
  for (const bool fences : {false, true}) {
    for (const std::size_t bytes : {std::size_t{800}, 3 * mib, 200 * mib}) {
      calls = 0;
      for (int step = 0; step != 2000; ++step) {
        const auto fixed = allocate(bytes);
        const auto varying = allocate(bytes / 2 + random() % (bytes / 8));
        if (fences) cohort::fence();
      }
      EXPECT_LT(calls, 50) << bytes;
      EXPECT_LT(used, 2 * gib);
    }
  }
}

template <class Memory>
void expect_no_reuse_under_a_foreign_stream(std::size_t count) {
  const vendor::Stream mine = vendor::create_stream(cohort::device_id());
  for (int round = 0; round != 40; ++round) {
    const cohort::View<char*, Memory> view(view_alloc("x", Gpu(), WithoutInitializing), count);
    const auto first = cohort::subview(view, 0);
    cohort::deep_copy(Gpu(), first, 1);
    Gpu().fence();
    vendor::synchronize(mine);
    char seen = 0;
    cohort::deep_copy(Gpu(), seen, first);
    Gpu().fence();
    ASSERT_EQ(seen, 1);
    vendor::zero(mine, view.data(), 1);
  }
  vendor::destroy(mine);
}

TEST(DevicePool, HandsOutNothingThatAStreamUnknownToItMayStillUse) {
  expect_no_reuse_under_a_foreign_stream<Gpu::memory_space>(100);
  expect_no_reuse_under_a_foreign_stream<Gpu::memory_space>(mib);
  expect_no_reuse_under_a_foreign_stream<cohort::SharedSpace>(100);
  expect_no_reuse_under_a_foreign_stream<cohort::SharedHostPinnedSpace>(100);
}

/// The emulator stops a kernel that touches another GPU's memory, unless the two are peers.
class SecondGpu : public testing::Test {
 protected:
  static int gpu_of(const auto& view) { return vendor::device_of(view.data()); }

  Vector<int> far_vector(const std::vector<int>& values) const {
    return cohort::create_mirror_view_and_copy(far, to_view<Gpu>(values));
  }

  const Gpu far = Gpu::on_device(1);
};

TEST_F(SecondGpu, ViewsStayThereThroughResizeAndRealloc) {
  cohort::View<int**, Gpu> table(view_alloc("table", Gpu::memory_space(far)), 2, 2);
  cohort::deep_copy(table, 3);
  cohort::resize(table, 3, 2);
  EXPECT_EQ(gpu_of(table), 1);
  EXPECT_THAT(to_vector(cohort::subview(table, ALL, 1)), ElementsAre(3, 3, 0));
  cohort::resize(Gpu(), table, 4, 2);
  EXPECT_EQ(gpu_of(table), 1);
  EXPECT_THAT(to_vector(cohort::subview(table, ALL, 0)), ElementsAre(3, 3, 0, 0));
  cohort::realloc(table, 0, 0);
  cohort::realloc(WithoutInitializing, table, 5, 5);
  EXPECT_EQ(gpu_of(table), 1);
}

struct Seven {
  int value = 7;
  ~Seven() { *static_cast<volatile int*>(&value) = 0; }
};

TEST_F(SecondGpu, ElementsAreMadeAndDestroyedThere) {
  const Vector<Seven> sevens(view_alloc("sevens", Gpu(), Gpu::memory_space(far)), 2);
  EXPECT_EQ(gpu_of(sevens), 1);
  EXPECT_EQ(on_host(sevens)(1).value, 7);
}

TEST_F(SecondGpu, FillsAndCopiesRunThereWhicheverInstanceOrdersThem) {
  const cohort::View<int**, Gpu> there(view_alloc("there", far), 2, 3);
  const cohort::View<long**, cohort::LayoutRight, Gpu> here("here", 2, 3);
  cohort::deep_copy(Gpu(), there, 4);
  const cohort::View<int**, Gpu> wrapped(there.data(), 2, 3);
  cohort::deep_copy(cohort::subview(wrapped, 0, ALL), 5);
  cohort::deep_copy(here, there);
  EXPECT_THAT(to_vector(cohort::subview(here, ALL, 2)), ElementsAre(5, 4));
  cohort::deep_copy(Gpu(), cohort::subview(there, 1, ALL), cohort::subview(here, 0, ALL));
  EXPECT_THAT(to_vector(cohort::subview(there, 1, ALL)), ElementsAre(5, 5, 5));
}

TEST_F(SecondGpu, MirrorsGoWhereTheyAreAskedToOrElseStay) {
  const Vector<int> there = far_vector({1, 2});
  EXPECT_EQ(gpu_of(there), 1);
  EXPECT_EQ(gpu_of(cohort::create_mirror(far, on_host(there))), 1);
  EXPECT_EQ(gpu_of(cohort::create_mirror(Gpu::memory_space(), there)), 1);
  EXPECT_EQ(gpu_of(cohort::create_mirror_view(Gpu::on_device(2), there)), 2);
  EXPECT_EQ(cohort::create_mirror_view(far, there), there);
}

TEST_F(SecondGpu, AlgorithmsWithoutAnInstanceRunThere) {
  const Vector<int> keys = far_vector({3, 1, 2});
  cohort::sort(keys);
  EXPECT_THAT(to_vector(keys), ElementsAre(1, 2, 3));
  cohort::fill_random(keys, cohort::Random_XorShift64_Pool<Gpu>(1), 7, 8);
  EXPECT_THAT(to_vector(keys), ElementsAre(7, 7, 7));

  const Vector<int> binned = far_vector({2, 0, 1});
  cohort::BinSort<Vector<int>, cohort::BinOp1D<Vector<int>>> sorter(binned, {3, 0, 3});
  sorter.create_permute_vector();
  sorter.sort(binned);
  EXPECT_THAT(to_vector(binned), ElementsAre(0, 1, 2));
}

TEST_F(SecondGpu, ContainersStayThere) {
  cohort::DualView<int*, Gpu> dual(view_alloc("dual", far), 2);
  dual.view_host()(1) = 6;
  dual.modify_host();
  dual.resize(3);
  EXPECT_EQ(gpu_of(dual.view_device()), 1);
  EXPECT_THAT(to_vector(dual.view_device()), ElementsAre(0, 6, 0));

  const cohort::Bitset<Gpu> bits(view_alloc("bits", far), 40);
  bits.set();
  EXPECT_EQ(bits.count(), 40U);

  cohort::UnorderedMap<int, int, Gpu> map(view_alloc("map", far), 10);
  cohort::parallel_for(Range(far, 0, 5), [=](int i) { map.insert(i, i); });
  map.rehash(500);
  map.begin_erase();
  cohort::parallel_for(Range(far, 0, 2), [=](int i) { map.erase(i); });
  map.end_erase();
  EXPECT_EQ(map.size(), 3U);
}

TEST_F(SecondGpu, PeersReachEachOthersMemory) {
  const Gpu left = Gpu::on_device(2), right = Gpu::on_device(3);
  const Vector<int> a(view_alloc("a", left), 1), b(view_alloc("b", right), 1);
  cohort::fence();
  cohort::parallel_for(Range(left, 0, 1), [=](int) { b(0) = 1; });
  cohort::parallel_for(Range(right, 0, 1), [=](int) { a(0) = 2; });
  EXPECT_EQ(to_vector(a)[0] + to_vector(b)[0], 3);
}

}  // namespace
}  // namespace cohort_test
