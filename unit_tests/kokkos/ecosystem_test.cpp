// What libraries and tools that are built on Kokkos rely on.

// Programs define such macros before they include anything.
#define world_rank (0)
#define local_rank (0)
#define True 1
#define False 0

#include <Kokkos_Core.hpp>
#include <Kokkos_StdAlgorithms.hpp>
#include <impl/Kokkos_QuadPrecisionMath.hpp>

#undef True
#undef False

#include <gmock/gmock.h>

namespace {

using Host = Kokkos::DefaultHostExecutionSpace;
namespace Tools = Kokkos::Tools::Experimental;
using testing::ElementsAre;

KOKKOS_IMPL_HOST_FUNCTION int twice(int value) { return 2 * value; }

TEST(KokkosMacros, CodeForTheHostNeedsNoParenthesesOfItsOwn) {
  int value = 1;
  KOKKOS_IF_ON_HOST(value = twice(value);)
  KOKKOS_IF_ON_HOST(value += std::max(1, 3);)
  KOKKOS_IF_ON_HOST((const int one = 1, ten = 10; value = value * ten + one;))
  KOKKOS_IF_ON_HOST((KOKKOS_IF_ON_HOST((++value;))))
  KOKKOS_IF_ON_DEVICE(value = 0;)
  KOKKOS_IF_ON_DEVICE((value = 0;))
  EXPECT_EQ(value, 52);
}

std::vector<std::string> seen;

class KokkosTools : public testing::Test {
  void TearDown() override {
    Tools::set_callbacks({});
    seen.clear();
  }
};

TEST_F(KokkosTools, TakeCallbacksDeclaredWithTheCNames) {
  const Kokkos_Profiling_allocateDataFunction callback =
      [](const struct Kokkos_Profiling_SpaceHandle space, const char*, const void*, uint64_t) {
        seen.emplace_back(space.name);
      };
  Tools::set_allocate_data_callback(callback);
  const Kokkos::View<int*, Host> view("view", 4);
  EXPECT_THAT(seen, ElementsAre("Host"));
}

TEST_F(KokkosTools, SeeInternalKernelsUnderKokkosLabels) {
  Tools::set_begin_parallel_for_callback([](auto name, auto, auto) { seen.emplace_back(name); });
  const Kokkos::View<int*, Host> zeroed("zeroed", 4);
  const Kokkos::View<std::string*, Host> constructed("constructed", 4);
  Kokkos::Experimental::fill(Host(), zeroed, 1);
  Kokkos::Experimental::fill("my cohort::fill", Host(), zeroed, 2);
  EXPECT_THAT(seen, ElementsAre("Kokkos::View::initialization [zeroed]",
                                "Kokkos::View::initialization [constructed]", "Kokkos::fill",
                                "my cohort::fill"));
}

}  // namespace
