// Makes each vendor call fail in turn. Every failure must be an error that names the call or the
// want of memory, leave nothing behind in the driver, and leave Cohort working.
#include <device/device.hpp>

#include <cohort/algorithms/sort.hpp>
#include <cohort/devices/emulator/faults.hpp>
#include <cohort/devices/emulator/memory.hpp>
#include <cohort/graph.hpp>

namespace cohort_test {
namespace {

namespace vendor = cohort::detail::vendor;
using cohort::InitializationSettings;

/// Uses every buffer of an instance. `count` makes them grow.
void compute(const Gpu& space, int count) {
  const Vector<int> x(cohort::view_alloc("x", space), count);
  int total = 0;
  cohort::parallel_scan(
      Range(space, 0, count), [=](int i, int& sum, bool) { x(i) = 1, ++sum; }, total);
  EXPECT_EQ(total, count);

  const cohort::Array<int, 2000> too_large_for_an_argument{2};
  cohort::parallel_reduce(
      Teams(space, 3, 2).set_scratch_size(1, cohort::PerTeam(count * 64)),
      [=](const Team& team, int& sum) {
        sum += too_large_for_an_argument[0] * x(team.team_rank());
      },
      total);
  EXPECT_EQ(total, 12);
}

/// Calls `action` in a run of its own for each of its calls that can fail.
void fail_each_call(const std::function<void()>& action,
                    const InitializationSettings& settings = {}) {
  cohort::finalize();
  long call = 1;
  int errors = 0;
  for (bool was_reached = true; was_reached; ++call) {
    SCOPED_TRACE("call " + std::to_string(call));
    testing::internal::CaptureStderr();  // A destructor can only warn.
    vendor::emulator::calls_until_failure = call;
    const std::string error = error_of([&] { cohort::initialize(settings), action(); });
    was_reached = vendor::emulator::calls_until_failure.exchange(-1) == 0;
    testing::internal::GetCapturedStderr();
    // Some failures cost only time: a refused event, or a large block where a small one will do.
    if (error != "nothing was thrown") {
      ++errors;
      EXPECT_TRUE(was_reached);
      EXPECT_THAT(error, testing::ContainsRegex("emulator's .* failed|out of .* memory|has free"));
    }

    if (!cohort::is_initialized()) cohort::initialize(settings);
    compute(Gpu(), 3000);
    action();
    cohort::fence();
    EXPECT_EQ(cohort::pool_stats(Gpu::memory_space()).bytes_in_use, 0U);
    cohort::finalize();
    ASSERT_EQ(vendor::emulator::live_objects, 0);
  }
  cohort::initialize();
  EXPECT_GT(errors, 0);
}

TEST(VendorFaults, InStartUp) {
  fail_each_call([] { cohort::fence(), Gpu().fence(); }, InitializationSettings().set_device_id(2));
}

TEST(VendorFaults, InFinalize) {
  fail_each_call([] {
    const Gpu outlives = Gpu::on_device(1);
    cohort::parallel_for(Range(outlives, 0, 1), [](int) {});
    cohort::finalize();
    cohort::initialize();
  });
}

TEST(VendorFaults, InLaunchesAndGrowingScratch) {
  fail_each_call([] { compute(Gpu(), 10), compute(Gpu(), 3000); });
}

TEST(VendorFaults, InMakingInstances) {
  fail_each_call([] {
    const Gpu other = Gpu::on_device(1);
    compute(Gpu(other.stream()), 10);
  });
}

TEST(VendorFaults, InPartitionsAndTasks) {
  fail_each_call([] {
    const Pinned<int> x("x", 1);
    const auto [left, right] = cohort::partition_space(Gpu(), 1, 1);
    cohort::host_task(left, [x] { x(0) = 3; });
    right.wait_for(left);
    cohort::parallel_for(Range(right, 0, 1), [=](int) { x(0) *= 2; });
    right.fence();
    EXPECT_EQ(x(0), 6);
  });
}

TEST(VendorFaults, InGraphs) {
  fail_each_call([] {
    const Gpu space = Gpu::on_device(cohort::device_id());
    const Vector<int> x("x", 2), y("y", 2);
    const cohort::Array<int, 2000> too_large_for_an_argument{2};
    const auto graph = cohort::create_graph(space, [&](const auto& root) {
      const auto scan = root.then_deep_copy(x, 0).then_parallel_scan(
          2, [=](int i, int& sum, bool) { x(i) = sum += too_large_for_an_argument[0]; });
      cohort::when_all(scan, root.then_host([] {})).then_capture(space, [&](const Gpu& on) {
        vendor::zero({on.stream(), on.device_id()}, x.data(), sizeof(int));
        cohort::deep_copy(on, y, x);
      });
    });
    graph.submit();
    graph.submit(Gpu());
    EXPECT_THAT(to_vector(y), testing::ElementsAre(0, 4));
  });
}

TEST(VendorFaults, InAllocationsCopiesAndSorts) {
  const auto action = [] {
    const auto x = to_view<Gpu>(std::vector{3U, 1U, 2U});
    cohort::sort(x);
    const cohort::View<unsigned*, cohort::SharedSpace> y("y", 3);
    cohort::deep_copy(y, x);
    EXPECT_THAT(to_vector(y), testing::ElementsAre(1, 2, 3));
  };
  fail_each_call(action);
  fail_each_call(action, InitializationSettings().set_pool_enabled(false));
}

TEST(VendorFaults, NeverFreeAViewUnderAKernel) {
  fail_each_call([] {
    const auto [left, right] = cohort::partition_space(Gpu(), 1, 1);
    {
      const Vector<int> dropped(cohort::view_alloc("dropped", left), 100);
      cohort::parallel_for(Range(left, 0, 100), [=](int i) { dropped(i) = 9; });
    }
    const Vector<int> fresh(cohort::view_alloc("fresh", right), 100);
    right.fence();
    EXPECT_THAT(to_vector(fresh), testing::Each(0));
  });
}

struct Mortal {
  int value = 1;
  ~Mortal() { *static_cast<volatile int*>(&value) = 0; }
};

TEST(VendorFaults, InDestroyingElementsThatAKernelStillUses) {
  for (const int device : {0, 1}) {
    fail_each_call([device] {
      const Gpu space = Gpu::on_device(device);
      const Pinned<int> seen("seen", 1);
      {
        const Vector<Mortal> mortals(cohort::view_alloc("mortals", space), 2);
        cohort::parallel_for(Range(space, 0, 1), [=](int) { seen(0) = mortals(1).value; });
      }
      space.fence();
      EXPECT_EQ(seen(0), 1);
    });
  }
}

// A pool asks under its lock, which a host task may need, and any vendor call may wait for a task.
TEST(VendorCalls, NoneIsMadeToAskAboutAMilestone) {
  cohort::parallel_for(Range(0, 1), [](int) {});
  const auto milestones = cohort::detail::pending_work();
  ASSERT_EQ(milestones.size(), 1U);
  vendor::emulator::calls_until_failure = 1;
  EXPECT_FALSE(milestones[0].reached());
  EXPECT_EQ(vendor::emulator::calls_until_failure.exchange(-1), 1);
}

// Such an allocator knows of no device but the current one.
TEST(VendorFaults, InTheUsersAllocatorOnASecondDevice) {
  constexpr auto kind = vendor::Memory::device;
  const auto settings =
      InitializationSettings()
          .set_device_allocator([=](std::size_t bytes) {
            return vendor::allocate(kind, vendor::emulator::current_device, bytes);
          })
          .set_device_deallocator([=](void* address) {
            vendor::release(kind, vendor::emulator::current_device, address);
          });
  fail_each_call([] { compute(Gpu::on_device(3), 10); }, settings);
}

}  // namespace
}  // namespace cohort_test
