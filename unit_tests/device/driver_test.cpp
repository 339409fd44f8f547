// What the table for CUDA and HIP makes of the runtime's answers. The linker sends its calls to the
// functions here, so this needs no GPU.
#include <support/process.hpp>

#include <cohort/config.hpp>
#include <cohort/devices/driver.hpp>

#include <thread>
#include <utility>
#include <vector>

#if defined(COHORT_ENABLE_CUDA)
#include <cuda_runtime_api.h>
#define GPU(name) cuda##name
#define PLAYED(name) extern "C" cudaError_t __wrap_cuda##name
constexpr auto unloading = cudaErrorCudartUnloading;
#else
#include <hip/hip_runtime_api.h>
#define GPU(name) hip##name
#define PLAYED(name) extern "C" hipError_t __wrap_hip##name
constexpr auto unloading = hipErrorDeinitialized;
#endif

namespace {

thread_local int current = 0;
std::vector<int> selected;
GPU(Error_t) answer = GPU(Success);
GPU(Error_t) last_error = GPU(Success);

GPU(Error_t) reply() { return answer == GPU(Success) ? answer : last_error = answer; }

}  // namespace

PLAYED(GetDevice)(int* device) { return *device = current, GPU(Success); }
PLAYED(SetDevice)(int device) { return selected.push_back(current = device), GPU(Success); }
PLAYED(GetLastError)() { return std::exchange(last_error, GPU(Success)); }
PLAYED(PeekAtLastError)() { return last_error; }
PLAYED(DeviceSynchronize)() { return reply(); }
PLAYED(StreamSynchronize)(GPU(Stream_t)) { return reply(); }
PLAYED(StreamQuery)(GPU(Stream_t)) { return reply(); }
PLAYED(LaunchKernel)(const void*, dim3, dim3, void**, std::size_t, GPU(Stream_t)) {
  return reply();
}

#if defined(COHORT_ENABLE_HIP)
unsigned host_flags = 0;
std::vector<hipMemoryAdvise> advice;
PLAYED(HostMalloc)(void**, std::size_t, unsigned flags) { return host_flags = flags, hipSuccess; }
PLAYED(HostFree)(void*) { return hipSuccess; }
PLAYED(MallocManaged)(void**, std::size_t, unsigned) { return hipSuccess; }
PLAYED(MemAdvise)(const void*, std::size_t, hipMemoryAdvise given, int) {
  return advice.push_back(given), reply();
}
#endif

namespace cohort_test {
namespace {

namespace vendor = cohort::detail::vendor;
using testing::ElementsAre;

void launch_on(int device, const char* label) {
  vendor::launch({nullptr, device}, nullptr, {}, nullptr, 0, label);
}

TEST(Driver, SelectsADeviceOnlyIfAnotherIsCurrent) {
  for (const int device : {0, 2, 2, 0}) vendor::select_device(device);
  EXPECT_THAT(selected, ElementsAre(2, 0));
}

TEST(Driver, LeavesTheUsersDeviceCurrent) {
  vendor::select_device(3);
  current = 0;
  launch_on(3, "main");
  std::jthread([] { current = 1, launch_on(3, "worker"); }).join();
  EXPECT_THAT(selected, ElementsAre(3, 3, 0, 3, 1));
}

TEST(Driver, StartsNoContextOnDeviceZeroFromANewThread) {
  vendor::select_device(3);
  std::jthread([] { launch_on(3, "first"), launch_on(3, "second"); }).join();
  std::jthread([] { launch_on(2, "elsewhere"); }).join();
  EXPECT_THAT(selected, ElementsAre(3, 3, 2, 3));
}

TEST(Driver, LeavesTheLastErrorToTheUser) {
  answer = GPU(ErrorNotReady);
  EXPECT_FALSE(vendor::poll({}));
  EXPECT_EQ(last_error, GPU(Success));

  answer = GPU(Success);
  last_error = GPU(ErrorInvalidValue);
  launch_on(0, "fine");
  EXPECT_EQ(last_error, GPU(ErrorInvalidValue));
}

TEST(Driver, NamesTheKernelBehindAFault) {
  launch_on(0, "culprit");
  launch_on(1, "bystander");
  answer = GPU(ErrorIllegalAddress);
  EXPECT_THAT([] { vendor::synchronize({}); }, FailsWith("StreamSynchronize", "\"culprit\""));
  EXPECT_THAT([] { launch_on(0, "next"); }, FailsWith("\"next\"", "\"culprit\""));
  answer = GPU(ErrorInvalidDeviceFunction);
  EXPECT_THAT([] { launch_on(0, "foreign"); }, FailsWith("\"foreign\"", "rebuild"));
}

TEST(Driver, HasNothingToWaitForOnceTheRuntimeHasUnloaded) {
  answer = unloading;
  EXPECT_NO_THROW(vendor::synchronize({}));
  EXPECT_NO_THROW(vendor::synchronize_device(0));
  EXPECT_THAT([] { launch_on(0, "late"); }, FailsWith("\"late\""));
}

#if defined(COHORT_ENABLE_HIP)
TEST(Driver, AsksForFineGrainedMemoryOnlyWhereTheHostPolls) {
  vendor::allocate(vendor::Memory::coherent, 0, 8);
  EXPECT_NE(host_flags & hipHostMallocCoherent, 0U);
  EXPECT_FALSE(vendor::hides_writes_until_fence());

  vendor::allocate(vendor::Memory::pinned, 0, 8);
  EXPECT_EQ(host_flags & (hipHostMallocCoherent | hipHostMallocNonCoherent),
            hipHostMallocNonCoherent);
  EXPECT_TRUE(vendor::hides_writes_until_fence());
  vendor::release(vendor::Memory::pinned, 0, nullptr);
  EXPECT_FALSE(vendor::hides_writes_until_fence());

  answer = hipErrorInvalidValue;  // Advice may be refused.
  vendor::allocate(vendor::Memory::managed, 0, 8);
  EXPECT_THAT(advice, ElementsAre(hipMemAdviseSetCoarseGrain));
  EXPECT_EQ(last_error, hipSuccess);
}
#endif

}  // namespace
}  // namespace cohort_test

int main(int argc, char** argv) { return cohort_test::run_each_test_alone(argc, argv); }
