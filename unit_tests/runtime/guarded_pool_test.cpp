// Built with AddressSanitizer, whether or not the library is.
#include <cohort/core/runtime/lifecycle.hpp>
#include <cohort/memory_spaces/host_space.hpp>

#include <gtest/gtest.h>

namespace {

TEST(GuardedPool, CatchesOverrunsAndUseAfterFree) {
  testing::GTEST_FLAG(death_test_style) = "threadsafe";
  const cohort::HostSpace space;
  for (const std::size_t bytes : {100, 128}) {
    void* block = space.allocate(bytes);
    void* neighbour = space.allocate(bytes);
    volatile char* data = static_cast<char*>(block);
    data[0] = 1;
    data[bytes - 1] = 1;
    EXPECT_DEATH(data[bytes] = 1, "use-after-poison");
    EXPECT_DEATH(data[-1] = 1, "use-after-poison");
    space.deallocate(block, bytes);
    EXPECT_DEATH(data[0] = 1, "use-after-poison");
    space.deallocate(neighbour, bytes);
  }
}

}  // namespace
