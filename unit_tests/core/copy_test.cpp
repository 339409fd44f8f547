// deep_copy, mirrors, resize and realloc.
#include <support/spaces.hpp>

#include <cohort/core/utility/local_deep_copy.hpp>

#include <algorithm>
#include <numeric>
#include <random>

namespace {

using namespace cohort;
using namespace cohort_test;

COHORT_TYPED_SUITE(Copy, Spaces);

/// Three extents in a random order, with random gaps.
LayoutStride random_layout(const std::size_t (&extents)[3], std::mt19937& random) {
  int order[3] = {0, 1, 2};
  std::shuffle(order, order + 3, random);
  LayoutStride layout;
  std::size_t stride = 1 + random() % 5 / 4;
  for (const int r : order) {
    layout.dimension[r] = extents[r];
    layout.stride[r] = stride;
    stride *= extents[r] + random() % 4 / 3;
  }
  return layout;
}

/// Every element from a View's first to its last, gaps included.
template <class V>
auto whole(const V& view) {
  return View<int*, typename V::memory_space>(view.data(), view.span());
}

TYPED_TEST(Copy, GoesBetweenAnyLayoutsAndLeavesGapsAlone) {
  std::mt19937 random(1);
  for (int round = 0; round != 60; ++round) {
    const std::size_t extents[3] = {1 + random() % 3, 1 + random() % 70, 1 + random() % 40};
    const View<int***, LayoutStride, HostSpace> source("source", random_layout(extents, random));
    std::iota(source.data(), source.data() + source.span(), 1);
    const View<int***, LayoutStride, TypeParam> first("first", random_layout(extents, random));
    const View<int***, LayoutStride, TypeParam> second("second", random_layout(extents, random));
    deep_copy(first, source);
    deep_copy(second, first);

    std::vector<int> expected(second.span());
    const View<int***, LayoutStride, HostSpace> model(expected.data(), second.layout());
    for (std::size_t i = 0; i != extents[0]; ++i) {
      for (std::size_t j = 0; j != extents[1]; ++j) {
        for (std::size_t k = 0; k != extents[2]; ++k) model(i, j, k) = source(i, j, k);
      }
    }
    ASSERT_EQ(to_vector(whole(second)), expected) << "round " << round;
  }
}

TYPED_TEST(Copy, TransposesInEveryShapeOfBlock) {
  for (const int rows : {5, 17, 150, 301}) {
    for (const int columns : {3, 64, 150, 256}) {
      const View<int**, LayoutRight, HostSpace> source("source", rows, columns);
      std::iota(source.data(), source.data() + source.span(), 0);
      const View<int**, LayoutLeft, TypeParam> turned("turned", rows, columns);
      deep_copy(turned, create_mirror_view_and_copy(TypeParam(), source));

      std::vector<int> expected;
      for (int j = 0; j != columns; ++j) {
        for (int i = 0; i != rows; ++i) expected.push_back(source(i, j));
      }
      ASSERT_EQ(to_vector(whole(turned)), expected) << rows << " by " << columns;
    }
  }
}

/// Copies between random slices of one array, and compares with a copy through a temporary.
template <class Space, class T>
void expect_overlaps_right() {
  std::mt19937 random(2);
  std::vector<T> expected(400);
  for (int round = 0; round != 150; ++round) {
    for (std::size_t i = 0; i != expected.size(); ++i) expected[i].first = static_cast<int>(i);
    const auto all = to_view<Space>(expected);
    const std::size_t extents[3] = {1 + random() % 3, 1 + random() % 5, 1 + random() % 5};
    const LayoutStride to = random_layout(extents, random);
    const LayoutStride from = round % 2 == 0 ? to : random_layout(extents, random);
    const std::size_t to_start = random() % 20, from_start = random() % 20;
    using Slice = View<T***, LayoutStride, Space>;
    deep_copy(Slice(all.data() + to_start, to), Slice(all.data() + from_start, from));

    const std::vector<T> before = expected;
    using Model = View<T***, LayoutStride, HostSpace>;
    local_deep_copy(Model(&expected[to_start], to),
                    Model(const_cast<T*>(&before[from_start]), from));
    ASSERT_EQ(to_vector(all), expected) << "round " << round;
  }
}

struct Plain {
  int first;
  bool operator==(const Plain&) const = default;
};

TYPED_TEST(Copy, OverlappingViewsGetTheValuesFromBefore) {
  expect_overlaps_right<TypeParam, Plain>();
  if constexpr (TypeParam::runs_on_host) {
    expect_overlaps_right<TypeParam, std::pair<int, std::string>>();
  }
  const auto numbers = to_view<TypeParam>(std::vector{1, 2, 3, 4});
  deep_copy(subview(numbers, std::pair(1, 4)), subview(numbers, std::pair(0, 3)));
  EXPECT_THAT(to_vector(numbers), testing::ElementsAre(1, 1, 2, 3));
}

TEST(HostCopy, WidensInPlaceAndRefusesOnlyWhatItCannotSave) {
  const View<long*, HostSpace> wide("wide", 3);
  const View<char*, HostSpace> narrow(reinterpret_cast<char*>(wide.data()), 3);
  std::iota(narrow.data(), narrow.data() + 3, 1);
  deep_copy(wide, narrow);
  EXPECT_THAT(to_vector(wide), testing::ElementsAre(1, 2, 3));

  struct Name {
    explicit Name(const char* given) : text(given) {}
    std::string text;
  };
  std::vector names = {Name("a"), Name("b"), Name("c")};
  const auto part = [&](int first, int count) {
    return View<Name*, HostSpace>(&names[first], count);
  };
  EXPECT_ERROR("overlaps its source", deep_copy(part(1, 2), part(0, 2)));
  deep_copy(part(2, 1), part(0, 1));
  EXPECT_EQ(names[1].text + names[2].text, "ba");
}

TEST(HostCopy, TellsInterleavedSlicesFromOverlappingOnes) {
  std::mt19937 random(4);
  const View<int***, LayoutRight, HostSpace> cube("cube", 9, 7, 8);
  for (int round = 0; round != 3000; ++round) {
    std::pair<std::size_t, std::size_t> a[3], b[3];
    bool overlaps = true;
    for (int r = 0; r != 3; ++r) {
      for (auto* range : {a + r, b + r}) {
        range->first = random() % cube.extent(r);
        range->second = range->first + 1 + random() % (cube.extent(r) - range->first);
      }
      overlaps = overlaps && a[r].first < b[r].second && b[r].first < a[r].second;
    }
    const auto one = subview(cube, a[0], a[1], a[2]), other = subview(cube, b[0], b[1], b[2]);
    ASSERT_EQ(detail::may_overlap({one.data(), sizeof(int), one.impl_map().geometry()},
                                  {other.data(), sizeof(int), other.impl_map().geometry()}),
              overlaps);
  }
}

TEST(GridCopy, ReachesEachElementOnceAtAnyConcurrency) {
  std::mt19937 random(6);
  for (int round = 0; round != 200; ++round) {
    const std::size_t extents[3] = {1 + random() % 3, 1 + random() % (round % 8 == 0 ? 3000 : 40),
                                    1 + random() % 12};
    using Cube = View<int***, LayoutStride, HostSpace>;
    const Cube from("from", random_layout(extents, random));
    const Cube to("to", round % 3 == 0 ? from.layout() : random_layout(extents, random));
    const Cube expected("expected", to.layout());
    std::iota(from.data(), from.data() + from.span(), 1);
    local_deep_copy(expected, from);
    for (const auto& plan : detail::plan_grids(to.impl_map().geometry(), from.impl_map().geometry(),
                                               1 << random() % 10)) {
      const detail::GridCopy<int, const int*, 1> line(to.data(), from.data(), plan);
      const detail::GridCopy<int, const int*, 3> box(to.data(), from.data(), plan);
      for (unsigned t = 0; t != plan.threads; ++t) plan.rank == 1 ? line(t) : box(t);
    }
    ASSERT_EQ(to_vector(whole(to)), to_vector(whole(expected))) << "round " << round;
  }
}

TEST(GridCopy, SplitsWhatOneLaunchCannotCountAndDividesExactly) {
  const detail::Geometry rows{2, {1001, 5'000'000}, {1, 1024}};
  std::size_t next = 0;
  for (const auto& plan : detail::plan_grids(rows, rows, 1000)) {
    EXPECT_EQ(plan.to_offset, next * 1024);
    next += plan.walk.extent;
    for (const unsigned n : {0U, 1000U, 1001U, 2'147'483'337U, 2'147'483'338U, 2'147'483'647U}) {
      EXPECT_EQ(plan.axes[0].quotient(n), n / 1001);
    }
  }
  EXPECT_EQ(next, 5'000'000U);
}

TYPED_TEST(Copy, FillsAndReadsValues) {
  const View<int**, LayoutRight, TypeParam> view("view", 3, 2);
  deep_copy(view, 4);
  deep_copy(subview(view, ALL, 1), 0);
  deep_copy(TypeParam(), subview(view, 2, ALL), 9);
  EXPECT_THAT(to_vector(whole(view)), testing::ElementsAre(4, 0, 4, 0, 9, 9));
  int value = 0;
  deep_copy(value, subview(view, 1, 0));
  EXPECT_EQ(value, 4);
}

template <class Space>
int sum_through_random_access(const View<int*, Space>& numbers) {
  const View<const int*, Space, MemoryRandomAccess> table = numbers;
  int sum = 0;
  parallel_reduce(
      RangePolicy<Space>(0, table.size()), COHORT_LAMBDA(int i, int& part) { part += table(i); },
      sum);
  return sum;
}

TYPED_TEST(Copy, RandomAccessViewsReadTheSameElements) {
  EXPECT_EQ(sum_through_random_access(to_view<TypeParam>(std::vector{1, 2, 4})), 7);
}

TYPED_TEST(Copy, ConvertsElements) {
  const View<int*, TypeParam> rounded("rounded", 2);
  deep_copy(rounded, to_view<TypeParam>(std::vector{1.5, -2.5}));
  EXPECT_THAT(to_vector(rounded), testing::ElementsAre(1, -2));
}

TYPED_TEST(Copy, RefusesUnlikeExtents) {
  const View<int**, TypeParam> wide("wide", 2, 3);
  const View<int**, TypeParam> tall("tall", 3, 2);
  EXPECT_ERROR("\"wide\" has extents (2, 3), but its source \"tall\" has (3, 2)",
               deep_copy(wide, tall));
}

TYPED_TEST(Copy, MirrorsAllocateOnlyWhenTheyMust) {
  const View<int**, TypeParam> view("view", 2, 3);
  constexpr bool on_host =
      SpaceAccessibility<HostSpace, typename TypeParam::memory_space>::accessible;
  EXPECT_EQ(create_mirror_view(view).data() == view.data(), on_host);
  EXPECT_EQ(create_mirror_view(WithoutInitializing, TypeParam(), view).data(), view.data());
  const typename decltype(view)::host_mirror_type mirror = create_mirror(view);
  EXPECT_NE(mirror.data(), view.data());
  EXPECT_EQ(mirror.label(), "view_mirror");
  EXPECT_EQ(mirror.layout(), view.layout());
}

TYPED_TEST(Copy, ResizeKeepsElementsAndReallocDropsThem) {
  View<int**, LayoutRight, TypeParam> view("view", 2, 3);
  deep_copy(whole(view), to_view<TypeParam>(std::vector{1, 2, 3, 4, 5, 6}));
  resize(view, 3, 2);
  EXPECT_THAT(to_vector(whole(view)), testing::ElementsAre(1, 2, 4, 5, 0, 0));
  EXPECT_EQ(view.label(), "view");
  EXPECT_ERROR("negative", realloc(view, -1, 2));
  EXPECT_EQ(view.size(), 6U);
  realloc(view, 3, 2);
  EXPECT_THAT(to_vector(whole(view)), testing::Each(0));
  realloc(WithoutInitializing, view, 1, 1);
  EXPECT_EQ(view.size(), 1U);
}

TEST(HostCopy, FillsAnyLengthFromAnyAlignment) {
  using Pair = Array<int, 2>;
  for (const std::size_t size : {1, 9, 255, 256, 257, 513, 5001, 3'000'001}) {
    const View<int*, HostSpace> numbers("numbers", 2 * size + 2);
    deep_copy(View<Pair*, HostSpace>(reinterpret_cast<Pair*>(&numbers(1)), size), Pair{1, 2});
    std::size_t right = 0;
    for (std::size_t i = 0; i != size; ++i)
      right += numbers(2 * i + 1) == 1 && numbers(2 * i + 2) == 2;
    EXPECT_EQ(right, size);
    EXPECT_EQ(numbers(0) + numbers(2 * size + 1), 0);
  }
}

TEST(HostCopy, MovesLargeAndOverlappingRanges) {
  const std::size_t size = (20 << 20) + 77;
  const View<unsigned char*, HostSpace> source("source", size + 3);
  const View<unsigned char*, HostSpace> copy("copy", size + 6);
  for (std::size_t i = 0; i != source.size(); ++i) source(i) = i % 251;
  const auto from = [&](const auto& view, std::size_t start) {
    return subview(view, std::pair(start, start + size));
  };
  deep_copy(from(copy, 5), from(source, 3));
  EXPECT_TRUE(std::equal(&source(3), &source(3) + size, &copy(5)));
  EXPECT_EQ(copy(4) + copy(size + 5), 0);
  deep_copy(from(copy, 6), from(copy, 5));
  EXPECT_TRUE(std::equal(&source(3), &source(3) + size, &copy(6)));
  deep_copy(from(source, 2), 0);
  EXPECT_EQ(std::count(source.data(), source.data() + source.size(), 0), size + 1);
}

}  // namespace
