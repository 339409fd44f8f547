// Memory spaces that a program writes.
#include "support/spaces.hpp"

#include <cstdint>
#include <cstdlib>
#include <map>

namespace {

using namespace cohort;
using cohort_test::to_vector;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;

/// The blocks that are in use, and their sizes.
using Ledger = std::map<void*, std::size_t>;
Ledger default_ledger;

/// The least that a memory space has, and some state. It aligns no better than malloc must.
struct Tracked {
  using memory_space = Tracked;
  using execution_space = DefaultHostExecutionSpace;
  using device_type = Device<execution_space, Tracked>;
  using size_type = std::size_t;

  const char* name() const { return ledger == &default_ledger ? "Tracked" : "Tracked apart"; }
  void* allocate(std::size_t bytes) const {
    if (bytes > 4096) return nullptr;
    void* const block = static_cast<char*>(std::aligned_alloc(64, 8192)) + 16;
    (*ledger)[block] = bytes;
    return block;
  }
  void deallocate(void* block, std::size_t bytes) const {
    EXPECT_EQ(ledger->extract(block).mapped(), bytes);
    std::free(static_cast<char*>(block) - 16);
  }

  Ledger* ledger = &default_ledger;
};

TEST(OwnSpace, HoldsViews) {
  {
    View<int*, Tracked> view("view", 3);
    EXPECT_THAT(default_ledger, ElementsAre(testing::Pair(view.data(), 12)));
    deep_copy(view, cohort_test::to_view<DefaultExecutionSpace>(std::vector{1, 2, 3}));
    resize(view, 4);
    EXPECT_THAT(to_vector(view), ElementsAre(1, 2, 3, 0));
    EXPECT_EQ(create_mirror_view(view).data(), view.data());
    EXPECT_ERROR("\"large\": the memory space Tracked has no room for 8000 bytes",
                 View<int*, Tracked>("large", 2000));
    EXPECT_THROW((View<int*, Tracked>("large", 2000)), BadAlloc);
  }
  EXPECT_THAT(default_ledger, IsEmpty());
}

TEST(OwnSpace, AlignsStrictElements) {
  struct alignas(32) Wide {
    double lanes[4];
  };
  const View<Wide*, Tracked> view("view", 3);
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(view.data()) % 32, 0U);
}

TEST(OwnSpace, UsesTheInstanceThatIsGiven) {
  Ledger ledger;
  const Tracked apart{&ledger};
  const View<int*, HostSpace> source("source", 2);
  const View<int*, Tracked> view(view_alloc("view", apart), 2);
  const auto mirror = create_mirror(apart, source);
  const auto raw = create_mirror_view(WithoutInitializing, apart, source);
  const auto copy = create_mirror_view_and_copy(apart, source);
  EXPECT_THAT(ledger, SizeIs(4));
  EXPECT_THAT(default_ledger, IsEmpty());
}

TEST(OwnSpace, ServesMalloc) {
  auto* numbers = static_cast<int*>(kokkos_malloc<Tracked>(sizeof(int)));
  numbers[0] = 7;
  numbers = static_cast<int*>(kokkos_realloc<Tracked>(numbers, 64));
  EXPECT_EQ(numbers[0], 7);
  EXPECT_THAT(default_ledger, ElementsAre(testing::Pair(numbers, 64)));
  kokkos_free<Tracked>(numbers);
  EXPECT_THAT(default_ledger, IsEmpty());
}

#ifdef COHORT_DEVICE_SPACE
using Gpu = cohort::COHORT_DEVICE_SPACE;

/// Memory that only a device reaches.
struct OnGpu {
  using memory_space = OnGpu;
  using execution_space = Gpu;
  using device_type = Device<Gpu, OnGpu>;
  using size_type = std::size_t;

  static const char* name() { return "OnGpu"; }
  static void* allocate(std::size_t bytes) { return kokkos_malloc<Gpu>(bytes); }
  static void deallocate(void* block, std::size_t /*bytes*/) { kokkos_free<Gpu>(block); }
};

void add_indices(const View<int*, OnGpu>& view) {
  parallel_for(RangePolicy<Gpu>(0, view.size()), COHORT_LAMBDA(int i) { view(i) += i; });
}

TEST(OwnSpace, MayLieOnADevice) {
  static_assert(!SpaceAccessibility<HostSpace, OnGpu>::accessible);
  const View<int*, OnGpu> view("view", 3);
  deep_copy(view, 5);
  add_indices(view);
  EXPECT_THAT(to_vector(view), ElementsAre(5, 6, 7));
}
#endif

}  // namespace
