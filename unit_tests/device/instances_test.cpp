// Streams, devices, memory spaces and the lifecycle of a device space.
#include <device/device.hpp>

#include <atomic>
#include <chrono>
#include <optional>
#include <sstream>
#include <string>
#include <thread>

namespace cohort_test {

/// x = 10 * x + digit, which shows the order of kernels.
template <class View>
void append(const Gpu& space, const View& x, int digit) {
  cohort::parallel_for(
      "append", Range(space, 0, x.size()), COHORT_LAMBDA(int i) { x(i) = 10 * x(i) + digit; });
}

int count_to(const Gpu& space, int count) {
  int total = 0;
  cohort::parallel_reduce(Range(space, 0, count), COHORT_LAMBDA(int, int& sum) { ++sum; }, total);
  return total;
}

void restart(const cohort::InitializationSettings& settings = {}) {
  cohort::finalize();
  cohort::initialize(settings);
}

TEST(DeviceInstance, OrdersKernelsTasksAndOtherInstances) {
  const Pinned<int> x("x", 1);
  const auto [left, right] = cohort::partition_space(Gpu(), 1, 3);
  EXPECT_FALSE(left == right);
  EXPECT_NE(left.impl_instance_id(), right.impl_instance_id());
  append(left, x, 1);
  cohort::host_task(left, [x] { x(0) = 10 * x(0) + 2; });
  right.wait_for(left);
  append(right, x, 3);
  left.wait_for(right);
  append(left, x, 4);
  left.fence();
  EXPECT_EQ(x(0), 1234);
}

TEST(DeviceInstance, APartitionStartsAfterItsParentsQueuedWork) {
  const Pinned<int> x("x", 1);
  const Gpu parent = cohort::partition_space(Gpu(), 1)[0];
  append(parent, x, 1);
  const Gpu child = cohort::partition_space(parent, 1)[0];
  append(child, x, 2);
  child.fence();
  EXPECT_EQ(x(0), 12);
}

TEST(DeviceInstance, RefusesWorkInAForkedChild) {
  const Gpu part = cohort::partition_space(Gpu(), 1)[0];
  EXPECT_TRUE(passes_in_child([&] {
    EXPECT_THAT([&] { count_to(part, 1); }, FailsWith("forked"));
    EXPECT_THAT([] { count_to(Gpu(), 1); }, FailsWith("forked"));
    _exit(testing::Test::HasFailure() ? 1 : 0);  // The driver's exit handlers are the parent's.
  }));
  EXPECT_EQ(count_to(part, 10), 10);
}

TEST(DeviceInstance, DrainsWithItsLastHandle) {
  const Pinned<int> x("x", 1);
  append(cohort::partition_space(Gpu(), 1)[0], x, 7);
  EXPECT_EQ(x(0), 7);
}

TEST(DeviceInstance, ATaskMayHoldTheLastHandleAndTheLastView) {
  const std::size_t before = cohort::pool_stats(Gpu::memory_space()).bytes_in_use;
  std::atomic<bool> ran = false;
  {
    const Gpu part = cohort::partition_space(Gpu(), 1)[0];
    cohort::host_task(part, [part, x = Vector<int>("x", 9), &ran] { ran = x.size() == 9; });
  }
  cohort::fence();
  EXPECT_TRUE(ran);
  EXPECT_EQ(cohort::pool_stats(Gpu::memory_space()).bytes_in_use, before);
}

TEST(DeviceInstance, ATaskThatUsesTheDeviceFailsAtTheFence) {
  cohort::host_task(Gpu(), [] { count_to(Gpu(), 1); });
  EXPECT_THAT([] { Gpu().fence(); }, FailsWith("host task"));
  EXPECT_EQ(count_to(Gpu(), 1000), 1000);
}

/// Waits for `turn` to be `mine`, for ten seconds at most, and then passes it on.
void take_turn(std::atomic<int>& turn, int mine) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(10);
  while (turn != mine && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
  turn.compare_exchange_strong(mine, mine + 1);
}

TEST(DeviceInstance, TasksOfTwoInstancesCanWaitForEachOther) {
  if (!Gpu().impl_handle().facts().has_gates) GTEST_SKIP() << "the driver runs the tasks";
  const Pinned<int> x("x", 1);
  const auto [left, right] = cohort::partition_space(Gpu(), 1, 1);
  append(left, x, 1);  // A kernel's first launch may wait for the whole device.
  left.fence();
  std::atomic<int> turn = 0;
  for (const int mine : {1, 3}) cohort::host_task(left, [&turn, mine] { take_turn(turn, mine); });
  append(left, x, 3);
  cohort::host_task(right, [&turn] { take_turn(turn, 0); });
  append(right, x, 2);
  cohort::host_task(right, [&turn] { take_turn(turn, 2); });
  left.fence();
  right.fence();
  EXPECT_EQ(turn, 4);
  EXPECT_EQ(x(0), 123);
}

TEST(DeviceInstance, WrapsAStreamAndLeavesItAlive) {
  const Pinned<int> x("x", 1);
  const Gpu owner = Gpu::on_device(Gpu().device_id());
  {
    const Gpu wrapper(owner.stream());
    EXPECT_EQ(wrapper.stream(), owner.stream());
    append(owner, x, 1);
    append(wrapper, x, 2);
    owner.fence();
    EXPECT_EQ(x(0), 12);
  }
  EXPECT_EQ(count_to(owner, 5000), 5000);
}

TEST(DeviceInstance, IsSharedBetweenHostThreads) {
  std::atomic<int> wrong = 0;
  std::vector<std::jthread> threads;
  for (int t = 1; t <= 4; ++t) {
    threads.emplace_back([&wrong, t] {
      for (int round = 0; round < 10; ++round) wrong += count_to(Gpu(), 300 * t) != 300 * t;
    });
  }
  threads.clear();
  EXPECT_EQ(wrong, 0);
}

TEST(DeviceInstance, KeepsItsViewsOnItsOwnDevice) {
  EXPECT_THAT([] { Gpu::on_device(Gpu::device_count()); }, FailsWith("no device"));
  if (Gpu::device_count() < 2) GTEST_SKIP() << "needs two devices";
  const Gpu other = Gpu::on_device(Gpu().device_id() == 0 ? 1 : 0);
  const Vector<int> near("near", 3);
  const Vector<int> far(cohort::view_alloc("far", other), 3);
  append(other, far, 4);
  cohort::deep_copy(near, far);
  append(Gpu(), near, 2);
  EXPECT_THAT(to_vector(near), testing::Each(42));
  const auto only_far = testing::ElementsAre(testing::Field(&cohort::LabelUsage::label, "far"));
  EXPECT_THAT(cohort::live_allocations(other), only_far);
  EXPECT_THAT(cohort::live_allocations(Gpu::memory_space(other)), only_far);
}

void fill_under_tokens(const Gpu& space, const Vector<int>& x) {
  const cohort::UniqueToken<Gpu> token(space);
  cohort::parallel_for(
      Range(space, 0, x.size()), COHORT_LAMBDA(int i) {
        const cohort::AcquireUniqueToken<Gpu> mine(token);
        x(i) = i;
      });
}

TEST(DeviceInstance, HasTheLibrarysOwnBuffersOnItsDevice) {
  if (Gpu::device_count() < 2) GTEST_SKIP() << "needs two devices";
  const Gpu other = Gpu::on_device(Gpu().device_id() == 0 ? 1 : 0);
  const Vector<int> far(cohort::view_alloc("far", other), 4);
  fill_under_tokens(other, far);
  const cohort::View<int*, cohort::LayoutStride, Gpu> odd(far.data() + 1,
                                                          cohort::LayoutStride(2, 2));
  const cohort::View<int*, cohort::HostSpace> host("host", 2);
  cohort::deep_copy(other, host, odd);
  other.fence();
  EXPECT_THAT(to_vector(host), testing::ElementsAre(1, 3));
}

TEST(DeviceMemory, ManagedMemoryServesBothSides) {
  const cohort::View<int*, cohort::SharedSpace> x("x", 2);
  x(1) = 5;
  append(Gpu(), x, 6);
  cohort::fence();
  EXPECT_EQ(x(0), 6);
  EXPECT_EQ(x(1), 56);
}

void fill_through_an_outer_view(const Vector<int>& inner) {
  const Vector<Vector<int>> outer("outer", 2);
  const auto mirror = cohort::create_mirror_view(outer);
  mirror(0) = inner;
  cohort::deep_copy(outer, mirror);
  cohort::parallel_for(
      Range(0, 1), COHORT_LAMBDA(int) {
        outer(1) = outer(0);
        outer(1)(0) = 8;
      });
}

TEST(DeviceMemory, ViewsInDeviceMemoryKeepNoCounts) {
  const Vector<int> inner("inner", 1);
  fill_through_an_outer_view(inner);
  EXPECT_EQ(inner.use_count(), 1);
  EXPECT_EQ(to_vector(inner)[0], 8);
}

TEST(DeviceMemory, ADroppedViewIsNotReusedUnderARunningKernel) {
  const auto [left, right] = cohort::partition_space(Gpu(), 1, 1);
  append(left, Vector<int>("dropped", 1000), 9);
  const Vector<int> fresh(cohort::view_alloc("fresh", right), 1000);
  right.fence();
  EXPECT_THAT(to_vector(fresh), testing::Each(0));
}

TEST(DeviceMemory, ADroppedViewIsNotReusedUnderTheUsersOwnWork) {
  const Gpu space = Gpu::on_device(cohort::device_id());
  const auto options = cohort::view_alloc("x", cohort::WithoutInitializing);
  cohort::detail::vendor::zero({space.stream(), space.device_id()}, Pinned<int>(options, 1).data(),
                               sizeof(int));
  const Pinned<int> fresh(options, 1);
  fresh(0) = 1;
  space.fence();
  EXPECT_EQ(fresh(0), 1);
}

TEST(DeviceMemory, ExhaustionNamesTheViewAndLeavesTheDeviceUsable) {
  EXPECT_THAT([] { Vector<char>("vast", std::size_t{1} << 46); }, FailsWith("vast"));
  EXPECT_EQ(count_to(Gpu(), 10), 10);
}

TEST(DeviceLifecycle, InstancesAndViewsMayOutliveARun) {
  std::optional<Gpu> old = Gpu::on_device(Gpu().device_id());
  std::optional<Vector<int>> view(std::in_place, "old", 10);
  append(*old, *view, 1);
  restart();
  EXPECT_THAT([&] { count_to(*old, 1); }, FailsWith("finalize"));
  EXPECT_THAT([&] { cohort::partition_space(*old, 1); }, FailsWith("finalize"));
  EXPECT_FALSE(*old == Gpu());
  old.reset();
  view.reset();
  EXPECT_EQ(count_to(Gpu(), 700), 700);
}

TEST(DeviceLifecycle, AGlobalFenceWaitsForTheUsersStreamBeforeAnyInstanceStarts) {
  namespace vendor = cohort::detail::vendor;
  restart();
  const Pinned<int> x(cohort::view_alloc("x", cohort::WithoutInitializing), 1);
  x(0) = 1;
  const vendor::Stream mine = vendor::create_stream(cohort::device_id());
  vendor::zero(mine, x.data(), sizeof(int));
  cohort::fence();
  EXPECT_EQ(x(0), 0);
  vendor::destroy(mine);
}

TEST(DeviceLifecycle, StartsOnFirstUseAndStopsInReverse) {
  cohort::finalize();
  std::vector<std::string> started;
  std::vector<std::string> stopped;
  cohort::detail::watch_lifecycle([&](cohort::detail::Transition transition, const char* name) {
    (transition == cohort::detail::Transition::started ? started : stopped).emplace_back(name);
  });
  cohort::initialize();
  EXPECT_THAT(started, testing::Not(testing::Contains("device context")));
  append(Gpu(), Vector<int>("x", 1), 1);
  cohort::finalize();
  cohort::detail::watch_lifecycle({});
  cohort::initialize();
  stopped.resize(3);
  EXPECT_THAT(stopped, testing::ElementsAre("device instances", Gpu::name() + std::string(" pool"),
                                            "device context"));
}

TEST(DeviceLifecycleDeathTest, ExitDrainsWorkBeforeTheDriversHandlerRuns) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  static std::atomic<bool> has_run = false;
  const auto exit_with_work_queued = [] {
    // It stands for a driver, which starts after initialize() and before the first instance.
    std::atexit([] { _exit(has_run ? 0 : 1); });
    cohort::host_task(Gpu(), [] { usleep(50'000), has_run = true; });
    std::exit(2);
  };
  EXPECT_EXIT(exit_with_work_queued(), testing::ExitedWithCode(0), "");
}

TEST(DeviceLifecycle, FollowsTheDeviceSettings) {
  const int last = Gpu::device_count() - 1;
  restart(cohort::InitializationSettings().set_visible_devices({0, last}).set_device_id(1));
  EXPECT_EQ(cohort::device_id(), last);
  EXPECT_EQ(Gpu().device_id(), last);
  const Vector<int> x("x", 2);
  append(Gpu(), x, 3);
  EXPECT_THAT(to_vector(x), testing::Each(3));
  std::ostringstream text;
  cohort::print_configuration(text);
  EXPECT_THAT(text.str(), testing::HasSubstr("Device " + std::to_string(last) + " (default)"));
  restart();
}

TEST(DeviceLifecycle, TakesDeviceMemoryFromTheUsersAllocator) {
  namespace vendor = cohort::detail::vendor;
  std::vector<std::string> calls;
  restart(cohort::InitializationSettings()
              .set_device_id(0)
              .set_pool_enabled(false)
              .set_device_allocator([&](std::size_t bytes, const char* label) {
                calls.push_back("+" + std::string(label));
                return vendor::allocate(vendor::Memory::device, 0, bytes);
              })
              .set_device_deallocator([&](void* pointer, const char* label) {
                calls.push_back("-" + std::string(label));
                vendor::release(vendor::Memory::device, 0, pointer);
              }));
  append(Gpu(), Vector<int>("mine", 5), 1);
  restart();
  EXPECT_THAT(calls, testing::ElementsAre("+mine", "-mine"));
}

}  // namespace cohort_test
