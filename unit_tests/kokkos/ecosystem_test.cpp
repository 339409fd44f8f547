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

[[maybe_unused]] KOKKOS_IMPL_HOST_FUNCTION int twice(int value) { return 2 * value; }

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

// The emulator runs these under CUDA's names.
#ifdef KOKKOS_ENABLE_CUDA

using Team = Kokkos::TeamPolicy<Kokkos::Cuda>::member_type;

struct CountMultiples {
  __device__ void count(const Team& team, int divisor) const {
    counts(team.league_rank(), team.team_rank()) +=
        __syncthreads_count(team.team_rank() % divisor == 0);
  }
  KOKKOS_FUNCTION void operator()(const Team& team) const {
#if defined(__CUDA_ARCH__) || !defined(__CUDACC__)
    count(team, 2);
    count(team, 3 + team.league_rank());
#endif
  }
  Kokkos::View<int**, Kokkos::CudaUVMSpace> counts;
};

TEST(KokkosCuda, ProgramsMakeTheirOwnStreamsAndBarriers) {
  cudaStream_t stream = nullptr;
  KOKKOS_IMPL_CUDA_SAFE_CALL(cudaStreamCreate(&stream));
  const Kokkos::View<int**, Kokkos::CudaUVMSpace> counts("counts", 2, 48);
  {
    const Kokkos::Cuda space(stream);
    Kokkos::parallel_for(Kokkos::TeamPolicy<Kokkos::Cuda>(space, 2, 48), CountMultiples{counts});
    KOKKOS_IMPL_CUDA_SAFE_CALL(cudaStreamSynchronize(space.cuda_stream()));
    for (int thread = 0; thread != 48; ++thread) {
      EXPECT_EQ(counts(0, thread), 24 + 16);
      EXPECT_EQ(counts(1, thread), 24 + 12);
    }
  }
  KOKKOS_IMPL_CUDA_SAFE_CALL(cudaStreamDestroy(stream));
}

TEST(KokkosCuda, FreeMemoryIsWhatViewsLeave) {
  const Kokkos::View<char*, Kokkos::CudaSpace> view("view", 1 << 20);
  std::size_t free = 0;
  std::size_t total = 0;
  KOKKOS_IMPL_CUDA_SAFE_CALL(cudaMemGetInfo(&free, &total));
  EXPECT_GT(free, 0U);
  EXPECT_LE(free + view.size(), total);
}

#endif

}  // namespace
