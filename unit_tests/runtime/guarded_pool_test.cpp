// Built with AddressSanitizer, whether or not the library is.
#include <cohort/core/runtime/lifecycle.hpp>
#include <cohort/memory_spaces/host_space.hpp>

#include <gtest/gtest.h>

namespace {

void expect_guards(const char* overrun, const char* use_after_free) {
  testing::GTEST_FLAG(death_test_style) = "threadsafe";
  const cohort::HostSpace space;
  for (const std::size_t bytes : {100, 128}) {
    void* block = space.allocate(bytes);
    void* neighbour = space.allocate(bytes);
    volatile char* data = static_cast<char*>(block);
    data[0] = 1;
    data[bytes - 1] = 1;
    EXPECT_DEATH(data[bytes] = 1, overrun);
    EXPECT_DEATH(data[-1] = 1, overrun);
    space.deallocate(block, bytes);
    EXPECT_DEATH(data[0] = 1, use_after_free);
    space.deallocate(neighbour, bytes);
  }
}

TEST(GuardedPool, GivesWayToHeapBlocksByDefault) {
  expect_guards("heap-buffer-overflow", "heap-use-after-free");
}

TEST(GuardedPool, CatchesOverrunsAndUseAfterFreeWhenItIsAskedFor) {
  cohort::finalize();
  cohort::initialize(cohort::InitializationSettings().set_pool_enabled(true));
  expect_guards("use-after-poison", "use-after-poison");
}

}  // namespace
