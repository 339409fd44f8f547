// Who keeps a View's memory alive: after a move, in a filled element, and under queued work.
#include <Kokkos_Bitset.hpp>
#include <Kokkos_Core.hpp>
#include <Kokkos_Crs.hpp>
#include <Kokkos_DynRankView.hpp>
#include <Kokkos_DynamicView.hpp>
#include <Kokkos_OffsetView.hpp>
#include <Kokkos_Random.hpp>
#include <Kokkos_UnorderedMap.hpp>
#include <Kokkos_Vector.hpp>

#include <support/spaces.hpp>

#include <atomic>
#include <cstdlib>
#include <thread>

namespace {

using namespace cohort;
using namespace cohort_test;
using Host = DefaultHostExecutionSpace;
using Numbers = View<int*, Host>;

/// What is left of `object` once what it was moved to has gone.
template <class T>
T& moved_from(T& object) {
  const T gone = std::move(object);
  return object;  // NOLINT(bugprone-use-after-move)
}

TEST(Moved, AViewIsEmptyAndCanBeUsedAgain) {
  Numbers view("view", 100);
  EXPECT_EQ(moved_from(view), Numbers());
  const Numbers other("other", 100);
  resize(view, 100);
  deep_copy(view, 7);
  EXPECT_EQ(other(0), 0);

  Numbers assigned;
  assigned = std::move(view);
  EXPECT_EQ(view, Numbers());  // NOLINT(bugprone-use-after-move)
  Numbers& same = assigned;
  assigned = std::move(same);
  EXPECT_EQ(assigned(99), 7);
  EXPECT_EQ(assigned.use_count(), 1);
}

struct Holder {
  Numbers numbers;
};

struct Node {
  View<Node*, Host> next;
};

TEST(Moved, AViewMayBeAssignedFromInsideItself) {
  View<Node*, Host> list("first", 1);
  list(0).next = View<Node*, Host>("second", 2);
  list = list(0).next;
  EXPECT_EQ(list.label(), "second");
  EXPECT_EQ(list.size(), 2U);
}

TEST(Moved, ContainersAreEmpty) {
  DualView<int*, Host> dual("dual", 4);
  EXPECT_FALSE(moved_from(dual).is_allocated());
  dual.resize(3);
  EXPECT_EQ(dual.view_host().size(), 3U);

  DynRankView<int, Host> any("any", 2, 3);
  EXPECT_EQ(moved_from(any), (DynRankView<int, Host>()));
  OffsetView<int*, Host> offset("offset", {-1, 5});
  EXPECT_EQ(moved_from(offset).size(), 0U);
  Experimental::DynamicView<int*, Host> dynamic("dynamic", 4, 16);
  dynamic.resize_serial(9);
  EXPECT_EQ(moved_from(dynamic).size(), 0U);
  Crs<int, Host> graph(View<std::size_t*, Host>("rows", 3), Numbers("entries", 0));
  EXPECT_EQ(moved_from(graph).numRows(), 0U);
  MemoryPool<Host> pool(HostSpace(), 1 << 16);
  EXPECT_EQ(moved_from(pool).allocate(64), nullptr);

  Bitset<Host> bits(40);
  EXPECT_FALSE(moved_from(bits).set(3));
  EXPECT_EQ(bits.size() + bits.count(), 0U);

  vector<int, Host> list(5, 1);
  EXPECT_TRUE(moved_from(list).empty());
  list.push_back(2);
  EXPECT_THAT(std::vector(list.begin(), list.end()), testing::ElementsAre(2));
}

TEST(Moved, AMapHasNoRoomUntilItIsRehashed) {
  UnorderedMap<int, int, Host> map(10);
  map.insert(1, 2);
  const auto kept = std::move(map);
  map.clear();  // NOLINT(bugprone-use-after-move)
  EXPECT_EQ(map.size(), 0U);
  EXPECT_FALSE(map.exists(1) || map.erase(1));
  EXPECT_TRUE(map.insert(3, 4).failed() && map.failed_insert());
  map.rehash(10);
  EXPECT_TRUE(map.insert(3, 4).success());
  EXPECT_TRUE(kept.exists(1) && !kept.exists(3));
}

template <class Memory>
void expect_fills_to_count() {
  const Holder one{Numbers("inner", 1)};
  {
    using Holders = View<Holder**, Memory>;
    const Holders all(view_alloc("all", SequentialHostInit), 50, 100);
    deep_copy(all, one);
    EXPECT_EQ(one.numbers.use_count(), 5001);
    deep_copy(subview(all, ALL, 3), Holder());
    EXPECT_EQ(one.numbers.use_count(), 4951);
    const Holders copy(view_alloc("copy", SequentialHostInit), 50, 100);
    deep_copy(copy, all);
    EXPECT_EQ(one.numbers.use_count(), 9901);
  }
  EXPECT_EQ(one.numbers.use_count(), 1);
}

TEST(Filled, ElementsCountTheViewsInThem) {
  expect_fills_to_count<HostSpace>();
  expect_fills_to_count<SharedSpace>();
}

/// Copies into `raw`, after filling it with bytes that no assignment could release.
template <class Raw>
void expect_a_copy_that_owns_nothing(const Raw& raw) {
  using Bytes = View<unsigned char*, typename Raw::memory_space>;
  deep_copy(Bytes(reinterpret_cast<unsigned char*>(raw.data()), 2 * sizeof(Holder)), 0x10);
  const View<Holder*, SharedSpace> source(view_alloc("source", SequentialHostInit), 2);
  source(1).numbers = Numbers("inner", 3);
  deep_copy(raw, source);
  EXPECT_EQ(source(1).numbers.use_count(), 1);
  if constexpr (SpaceAccessibility<Host, typename Raw::memory_space>::accessible) {
    EXPECT_EQ(raw(1).numbers, source(1).numbers);
  }
}

template <class Memory>
void expect_raw_memory_to_take_bytes() {
  using Holders = View<Holder*, Memory>;
  expect_a_copy_that_owns_nothing(Holders(view_alloc("raw", WithoutInitializing), 2));
  auto* const block = static_cast<Holder*>(kokkos_malloc<Memory>(4 * sizeof(Holder)));
  expect_a_copy_that_owns_nothing(Holders(block, 2));
  expect_a_copy_that_owns_nothing(Holders(block + 2, 2));
  kokkos_free<Memory>(block);
}

TEST(Filled, RawMemoryTakesTheBytesOfElements) {
  expect_raw_memory_to_take_bytes<HostSpace>();
  expect_raw_memory_to_take_bytes<SharedSpace>();
}

TEST(Filled, AProgramsOwnObjectsAreAssigned) {
  const Numbers old("old", 1);
  Holder from{Numbers("new", 1)};
  Holder to{old};
  deep_copy(View<Holder, HostSpace>(&to), View<Holder, HostSpace>(&from));
  EXPECT_EQ(old.use_count(), 1);
  EXPECT_EQ(from.numbers.use_count(), 2);
}

TEST(Filled, ElementsKeepTheirViewsThroughAResizeWithoutInitializing) {
  const Numbers inner("inner", 1);
  View<Holder*, HostSpace> all(view_alloc("all", SequentialHostInit), 2);
  all(1).numbers = inner;
  resize(WithoutInitializing, all, 5);
  EXPECT_EQ(all(1).numbers, inner);
  EXPECT_EQ(inner.use_count(), 2);
}

TEST(Filled, AValueMayBeLargerThanAStack) {
  using Large = Array<double, 1'500'000>;
  const View<Large*, Host> all(view_alloc("all", WithoutInitializing), 2);
  const auto value = std::make_unique<Large>();
  (*value)[1'499'999] = 3;
  deep_copy(all, *value);
  EXPECT_EQ(all(1)[1'499'999], 3);
}

std::atomic<int> own_blocks = 0;

/// A memory space that a program might write, which frees at once.
struct OwnSpace {
  using memory_space = OwnSpace;
  using execution_space = Host;
  using device_type = Device<Host, OwnSpace>;
  using size_type = std::size_t;
  static constexpr const char* name() { return "Own"; }

  static void* allocate(const char* /*label*/, std::size_t bytes) {
    ++own_blocks;
    return std::aligned_alloc(64, (bytes + 63) / 64 * 64);
  }
  static void deallocate(const char* /*label*/, void* block, std::size_t /*bytes*/) {
    --own_blocks;
    std::free(block);
  }
};

using Own = View<int**, LayoutRight, OwnSpace>;

/// Holds a partition up while `enqueue` gives it work on a View that is then dropped.
void expect_to_outlive(const std::function<void(const Host&, Own&)>& enqueue) {
  const Host side = cohort::partition_space(Host(), 1)[0];
  std::atomic<bool> is_open = false;
  {
    Own view("view", 30, 40);
    host_task(side, [&] {
      while (!is_open) std::this_thread::yield();
    });
    enqueue(side, view);
  }
  EXPECT_GT(own_blocks, 0);
  is_open = true;
  side.fence();
  EXPECT_EQ(own_blocks, 0);
}

TEST(Queued, WorkOnAPartitionOwnsWhatItTouches) {
  const View<int**, LayoutRight, Host> flat("flat", 30, 40);
  const View<int**, LayoutLeft, Host> turned("turned", 30, 40);
  const Random_XorShift64_Pool<Host> pool(1);
  expect_to_outlive([&](const Host& side, Own& own) { deep_copy(side, flat, own); });
  expect_to_outlive([&](const Host& side, Own& own) { deep_copy(side, own, turned); });
  expect_to_outlive([](const Host& side, Own& own) { deep_copy(side, own, 3); });
  expect_to_outlive([](const Host& side, Own& own) { deep_copy(side, subview(own, ALL, 1), 0); });
  expect_to_outlive([](const Host& side, Own& own) { own = Own(view_alloc("new", side), 9, 9); });
  expect_to_outlive([&](const Host& side, Own& own) { fill_random(side, own, pool, 9); });
  expect_to_outlive([](const Host& side, Own& own) {
    resize(side, own, 20, 20);
    EXPECT_EQ(own_blocks, 2);
  });
}

#ifdef COHORT_ENABLE_EMULATOR
TEST(Queued, ADevicesWorkEndsBeforeAnOwnSpaceFrees) {
  const View<int**, LayoutRight, Emulator> field("field", 1, 1);
  const View<int**, LayoutRight, SharedHostPinnedSpace> result("result", 1, 1);
  const auto send = [&](const Own& own, int value) {
    own(0, 0) = value;
    deep_copy(Emulator(), field, own);
    deep_copy(Emulator(), result, field);
  };
  send(Own("own", 1, 1), 5);
  EXPECT_EQ(result(0, 0), 5);
  EXPECT_EQ(own_blocks, 0);

  // A task cannot wait for the copy behind it, so the next allocation does.
  {
    const Own own("own", 1, 1);
    host_task(Emulator(), [own] {});
    send(own, 6);
  }
  cohort::fence();
  EXPECT_EQ(result(0, 0), 6);
  const Numbers next("next", 1);
  EXPECT_EQ(own_blocks, 0);
}
#endif

}  // namespace
