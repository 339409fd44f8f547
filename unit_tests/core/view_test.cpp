// Views on the host: shapes, sharing, conversion, subviews and refusals.
#define COHORT_ENABLE_BOUNDS_CHECK
#include <support/spaces.hpp>

#include <cstdint>
#include <type_traits>
#include <utility>

namespace {

using namespace cohort;

template <class Data, class... Properties>
using HostView = View<Data, Properties..., HostSpace>;

TEST(View, DescribesItsShape) {
  const HostView<double** [3], LayoutRight> right("right", 4, 5);
  static_assert(decltype(right)::rank() == 3 && decltype(right)::rank_dynamic == 2);
  static_assert(decltype(right)::static_extent(0) == 0 && decltype(right)::static_extent(2) == 3);
  EXPECT_EQ(right.label(), "right");
  EXPECT_EQ(right.size(), 60U);
  EXPECT_EQ(right.extent(3), 1U);
  std::size_t strides[4];
  right.stride(strides);
  EXPECT_THAT(strides, testing::ElementsAre(15, 3, 1, 60));

  const HostView<double** [3], LayoutLeft> left("left", 4, 5, 3);
  left.stride(strides);
  EXPECT_THAT(strides, testing::ElementsAre(1, 4, 20, 60));
  EXPECT_EQ(left.layout(), LayoutLeft(4, 5, 3));

  const HostView<int**, LayoutStride> strided("strided", LayoutStride(3, 10, 2, 2));
  EXPECT_EQ(strided.span(), 23U);
  EXPECT_FALSE(strided.span_is_contiguous());
  EXPECT_EQ(&strided(2, 1) - strided.data(), 22);
}

TEST(View, RanksZeroAndEight) {
  const HostView<int> scalar("scalar");
  EXPECT_EQ(scalar(), 0);
  EXPECT_EQ(scalar.size(), 1U);
  const HostView<char**** [2][2][2][3], LayoutRight> right("right", 2, 3, 2, 2);
  EXPECT_EQ(&right(1, 2, 1, 1, 1, 1, 1, 2) - right.data(), 575);
  const HostView<char********, LayoutLeft> left("left", 2, 2, 2, 2, 2, 2, 2, 2);
  EXPECT_EQ(&left(1, 0, 1, 0, 0, 0, 0, 1) - left.data(), 133);
  EXPECT_EQ(&scalar.access(0, 0, 0), scalar.data());
}

TEST(View, CountsReferences) {
  HostView<int*> first("first", 3);
  {
    const HostView<const int*> second = first;
    const HostView<int*, MemoryUnmanaged> unmanaged = first;
    const auto part = subview(first, std::pair(1, 2));
    EXPECT_EQ(first.use_count(), 3);
    EXPECT_EQ(second, unmanaged);
    EXPECT_NE(second, part);
  }
  const HostView<int*> moved = std::move(first);
  EXPECT_EQ(moved.use_count(), 1);
  EXPECT_FALSE(HostView<int*>().is_allocated());
}

TEST(View, KernelsBorrowRatherThanCount) {
  const HostView<int*> view("view", 100);
  int most = 0;
  const auto kernel = [=](int, int& value) { value = HostView<int*>(view).use_count(); };
  parallel_reduce(RangePolicy<DefaultHostExecutionSpace>(0, 100), kernel, Max<int>(most));
  EXPECT_EQ(most, 2);
}

struct alignas(256) Counted {
  static inline int alive = 0;
  int value = 7;
  Counted() { atomic_inc(&alive); }
  Counted(const Counted&) = delete;
  ~Counted() { atomic_dec(&alive); }
};

TEST(View, ConstructsAlignsAndDestroysElements) {
  {
    const HostView<Counted*> parallel("parallel", 50);
    const HostView<Counted*> sequential(view_alloc("sequential", SequentialHostInit), 5);
    const HostView<Counted*> raw(view_alloc("raw", WithoutInitializing), 5);
    EXPECT_EQ(Counted::alive, 55);
    EXPECT_EQ(parallel(49).value, 7);
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(parallel.data()) % 256, 0U);
  }
  EXPECT_EQ(Counted::alive, 0);
}

TEST(View, OfViewsOwnsItsContentsThroughAResize) {
  const HostView<int*> inner("inner", 1);
  {
    HostView<HostView<int*>*> outer(view_alloc("outer", SequentialHostInit), 2);
    outer(1) = inner;
    resize(view_alloc(SequentialHostInit), outer, 3);
    EXPECT_EQ(outer(1), inner);
    EXPECT_EQ(inner.use_count(), 2);
  }
  EXPECT_EQ(inner.use_count(), 1);
}

TEST(View, ConvertsOnlyWhenItFits) {
  const HostView<int**, LayoutRight> matrix("matrix", 4, 3);
  const HostView<int**, LayoutStride> strided = matrix;
  const HostView<const int* [3], LayoutRight> back = strided;
  EXPECT_EQ(&back(3, 2), &matrix(3, 2));
  static_assert(!std::is_constructible_v<HostView<int**, LayoutLeft>, decltype(matrix)>);
  static_assert(!std::is_constructible_v<HostView<int* [3], LayoutRight>, decltype(back)>);

  using Wider = HostView<int* [4], LayoutRight>;
  EXPECT_FALSE(is_assignable(Wider(), matrix));
  EXPECT_ERROR("\"matrix\"", Wider wider = matrix);
  EXPECT_ERROR("LayoutStride", HostView<int**, LayoutLeft> left = strided);
  EXPECT_ERROR("strides (3)", HostView<int*> column = subview(matrix, ALL, 1));
}

TEST(View, ChecksItsExtentsAgainstItsType) {
  using Table = HostView<int** [5]>;
  EXPECT_EQ(Table("table", 3, 4, 5).size(), Table("table", 3, 4).size());
  EXPECT_EQ(Table("table").size(), 0U);
  int elements[60];
  EXPECT_ERROR("too few", Table("table", 3));
  EXPECT_ERROR("too many", Table(&elements[0], 3, 4, 5, 1));
  EXPECT_ERROR("fixes it at 5", Table(&elements[0], 3, 4, 6));
}

TEST(View, SubviewsKeepTheLayoutWhereTheyCan) {
  const HostView<int** [5], LayoutRight> view("view", 3, 4);
  const auto plane = subview(view, 1, ALL, ALL);
  static_assert(std::is_same_v<decltype(plane)::data_type, int* [5]>);
  static_assert(std::is_same_v<decltype(plane)::array_layout, LayoutRight>);
  EXPECT_EQ(&plane(2, 3), &view(1, 2, 3));

  const auto pitched = subview(view, ALL, 2, pair<int, int>(1, 4));
  static_assert(std::is_same_v<decltype(pitched)::array_layout, LayoutRight>);
  EXPECT_EQ(&pitched(2, 1), &view(2, 2, 2));
  EXPECT_FALSE(pitched.span_is_contiguous());

  const auto strided = subview(view, std::pair(1, 3), ALL(), 4);
  static_assert(std::is_same_v<decltype(strided)::array_layout, LayoutStride>);
  EXPECT_EQ(&strided(1, 3), &view(2, 3, 4));
  EXPECT_EQ(&subview(view, 2, 3, 4)(), &view(2, 3, 4));
  EXPECT_EQ(HostView<int*>(view, 1, 1, ALL).data(), &view(1, 1, 0));

  const HostView<int[3][4][5], LayoutLeft> fixed("fixed");
  EXPECT_EQ(&subview(fixed, ALL, 1, ALL)(2, 4), &fixed(2, 1, 4));
}

TEST(View, ChecksIndicesAndSlices) {
  const HostView<int**> view("grid", 3, 4);
  EXPECT_ERROR("\"grid\": index (1, 4) is outside its extents (3, 4)", view(1, 4));
  EXPECT_ERROR("index (-1, 0)", view(-1, 0));
  EXPECT_ERROR("[2, 5) in dimension 1", subview(view, 0, std::pair(2, 5)));
}

TEST(View, RefusesImpossibleExtentsAndStillWorks) {
  EXPECT_ERROR("\"a\": extent 0 is negative", HostView<int*>("a", -1));
  EXPECT_ERROR("\"b\": extent 1 is negative", HostView<int**>("b", 0, -7));
  EXPECT_ERROR("\"c\": the extents", HostView<int**>("c", 1LL << 32, 1LL << 32));
  EXPECT_ERROR("\"d\": the extents", HostView<double*>("d", 1LL << 61));
  EXPECT_ERROR("\"e\"", HostView<char*>("e", 1LL << 55));
  EXPECT_ERROR("fixes it at 3", HostView<int* [3]>("f", 2, 4));
  EXPECT_ERROR("has rank 1", HostView<int*>("g", 2, 4));
  EXPECT_EQ(HostView<int*>("fine", 5)(4), 0);
  EXPECT_EQ((HostView<int**>("empty", 0, 1LL << 62).size()), 0U);
}

TEST(Unmanaged, CountsNoUses) {
  const HostView<int*> owner("owner", 2);
  const cohort::View<int*, cohort::HostSpace, cohort::MemoryUnmanaged> guest = owner;
  EXPECT_EQ(guest.use_count(), 0);
  EXPECT_EQ(owner.use_count(), 1);
}

}  // namespace
