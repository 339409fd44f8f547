// mdspan, its conversions to and from View, and Views with a program's own layout or accessor.
#include "policies.hpp"
#include "support/spaces.hpp"

#include <array>
#include <random>
#include <tuple>
#include <type_traits>

namespace {

using namespace cohort;
using namespace cohort_test;
using testing::ElementsAre;

// The device where there is one, so that copies cross memory spaces.
#ifdef COHORT_DEVICE_SPACE
using Space = cohort::COHORT_DEVICE_SPACE;
#else
using Space = DefaultExecutionSpace;
#endif
template <class Data, class Layout = LayoutRight>
using Host = View<Data, Layout, HostSpace>;
template <class Layout, class Index = std::size_t>
using Matrix = mdspan<int, dims<2, Index>, Layout>;

/// A matrix with 100 i + j at (i, j).
Host<int**> numbered(std::size_t rows, std::size_t columns) {
  const Host<int**> matrix("numbered", rows, columns);
  for (std::size_t k = 0; k != matrix.size(); ++k) {
    matrix.data()[k] = static_cast<int>(k / columns * 100 + k % columns);
  }
  return matrix;
}

/// The elements of a matrix, row after row.
template <class V>
std::vector<int> rows_of(const V& view) {
  const Host<int**> copy("copy", view.extent(0), view.extent(1));
  deep_copy(copy, view);
  return {copy.data(), copy.data() + copy.size()};
}

template <class V>
void number_in_kernel(const V& view) {
  parallel_for(
      MDRangePolicy<Space, Rank<2>>({0, 0}, {view.extent(0), view.extent(1)}),
      COHORT_LAMBDA(int i, int j) { view(i, j) = 100 * i + j; });
}

using Fixed = Host<int* [3], LayoutLeft>;
static_assert(std::is_same_v<Fixed::extents_type, extents<std::size_t, dynamic_extent, 3>>);
static_assert(std::is_same_v<decltype(Fixed().to_mdspan()),
                             mdspan<int, Fixed::extents_type, layout_left_padded<>>>);
static_assert(std::is_same_v<decltype(Fixed().mapping()), Fixed::mapping_type>);
static_assert(!std::is_convertible_v<Host<const int**>, Matrix<layout_right>>);
static_assert(!std::is_convertible_v<Host<int**>, Matrix<layout_left>>);
static_assert(!std::is_convertible_v<Host<int*>, Matrix<layout_stride>>);
static_assert(!std::is_constructible_v<Host<int**>, Matrix<layout_left>>);
static_assert(!std::is_constructible_v<Host<int**>, Matrix<Tiled>>);
static_assert(!std::is_constructible_v<Host<int**, LayoutStride>, Host<int**, Tiled>>);
static_assert(!std::is_constructible_v<Host<int**, Tiled>, Host<int**>>);
static_assert(!std::is_constructible_v<Host<int*>, View<int*, HostSpace, Biased>>);
static_assert(is_always_assignable_v<Host<const int**, Tiled>, Host<int**, Tiled>>);
static_assert(!is_always_assignable_v<Host<int**, Tiled>, Host<const int**, Tiled>>);

TEST(Padded, RoundsThePitchUp) {
  constexpr layout_left_padded<4>::mapping<dims<3, int>> left(dims<3, int>(5, 2, 3));
  static_assert(left(4, 1, 2) == 4 + 8 + 2 * 16 && left.required_span_size() == 45);
  EXPECT_THAT(left.strides(), ElementsAre(1, 8, 16));
  const layout_right_padded<>::mapping<dims<3>> right(dims<3>(3, 2, 5), 3);
  EXPECT_THAT(right.strides(), ElementsAre(12, 6, 1));
  EXPECT_FALSE(right.is_exhaustive());
  EXPECT_EQ(layout_stride::mapping<dims<3>>(right).stride(1), 6U);
  EXPECT_ERROR("do not fit", std::ignore = layout_right::mapping<dims<3>>(right));
  EXPECT_ERROR("do not fit", std::ignore = layout_right_padded<4>::mapping<dims<3>>(right));
  EXPECT_ERROR("another padding", layout_left_padded<4>::mapping<dims<1>>(dims<1>(3), 2));
}

TEST(Mdspan, ShowsAViewsElements) {
  const auto grid = numbered(4, 6);
  const auto block = subview(grid, pair(1, 3), pair(2, 5));
  EXPECT_EQ(block.extents(), dims<2>(2, 3));
  EXPECT_EQ(block.mapping()(1, 2), 8U);
  EXPECT_EQ(block.to_mdspan()(1, 2), 204);
  EXPECT_FALSE(block.is_exhaustive());
  const Matrix<layout_right, int> packed = grid;
  EXPECT_EQ(&packed(3, 5), &grid(3, 5));
  const Matrix<layout_stride> strided = block;
  EXPECT_EQ(strided(1, 0), 202);
  EXPECT_EQ(subview(grid, ALL, 2).to_mdspan()(3), 302);
  EXPECT_EQ(subview(grid, 3, 2).to_mdspan()(), 302);
  EXPECT_EQ(Host<int***>().to_mdspan().size(), 0U);
  EXPECT_EQ((View<int**, HostSpace, MemoryTraits<Atomic>>(grid).to_mdspan()(1, 1) += 2), 103);

  EXPECT_ERROR("strides do not fit", std::ignore = Matrix<layout_right>(block));
  EXPECT_ERROR("extents do not fit", std::ignore = mdspan<int, extents<int, 4, 5>>(grid));
  EXPECT_ERROR("index type", std::ignore = Matrix<layout_right, signed char>(numbered(20, 20)));
}

TEST(Mdspan, BecomesAView) {
  const auto grid = numbered(4, 6);
  const Matrix<layout_right, int> whole(grid.data(), 4, 6);
  EXPECT_EQ(Host<const int**>(whole), grid);
  const auto block = submdspan(whole, pair(1, 3), std::pair(2, 5));
  EXPECT_EQ(Host<int**>(block), subview(grid, pair(1, 3), pair(2, 5)));
  const Host<int*, LayoutStride> odd =
      submdspan(grid.to_mdspan(), 2, strided_slice<int, int, int>{1, 5, 2});
  EXPECT_THAT(to_vector(odd), ElementsAre(201, 203, 205));
  EXPECT_ERROR("do not fit", Host<int*>(submdspan(whole, ALL, 1)));
  EXPECT_ERROR("do not fit", std::ignore = Host<int* [5]>(whole));
}

TEST(Mdspan, GivesAViewItsShape) {
  const auto block = subview(numbered(4, 6), pair(1, 3), pair(2, 5));
  EXPECT_EQ(Host<int**>(block.data_handle(), block.mapping(), block.accessor()), block);
  Host<int**> owner("owner", block.mapping());
  EXPECT_EQ(owner.mapping(), block.mapping());
  resize(owner, dims<2>(5, 2));
  EXPECT_EQ(owner.span(), 10U);
  const Host<int**, LayoutStride> strided("strided", block.mapping());
  EXPECT_EQ(strided.mapping().strides(), (std::array<std::size_t, 2>{6, 1}));
  EXPECT_ERROR("do not fit", Host<int**, LayoutLeft>("left", strided.mapping()));
}

template <class Layout>
void expect_padding_to_stay(const Host<int***, Layout>& padded) {
  using Padded = Host<int***, Layout>;
  EXPECT_EQ(padded.layout().stride, 5U);
  const Host<int***, LayoutStride> strided = padded;
  const auto last = [](const auto& view) { return &view(2, view.extent(1) - 1, 2); };
  EXPECT_EQ(last(padded.to_mdspan()), last(strided));
  EXPECT_EQ(last(Padded(strided)), last(strided));
  EXPECT_EQ(last(Padded(padded.to_mdspan())), last(strided));
  EXPECT_EQ(last(Padded(padded.data(), padded.layout())), last(strided));
  *last(padded) = 7;
  const auto packed = create_mirror(padded);
  deep_copy(packed, padded);
  EXPECT_EQ(packed.span(), packed.size());
  EXPECT_EQ(*last(packed), 7);
}

TEST(Mdspan, KeepsPaddingAboveRankTwo) {
  for (const int middle : {1, 4}) {
    const Host<int***, LayoutLeft> left("left", 5, middle, 6);
    const auto block = subview(left, pair(1, 4), ALL, pair(2, 5));
    static_assert(std::is_same_v<decltype(block)::array_layout, LayoutLeft>);
    EXPECT_EQ(&block(2, middle - 1, 2), &left(3, middle - 1, 4));
    expect_padding_to_stay<LayoutLeft>(block);
    expect_padding_to_stay<LayoutRight>(
        subview(Host<int***>("right", 3, middle, 5), ALL, ALL, pair(1, 4)));
  }
  const Host<int***> whole("whole", 3, 4, 5);
  const layout_right_padded<>::mapping<dims<3>> padded(dims<3>(3, 4, 3), 5);
  EXPECT_ERROR("fixed extents", Host<int** [3]>(whole.data(), padded));
  EXPECT_ERROR("does not fit", std::ignore = Host<int** [3]>(subview(whole, ALL, ALL, pair(1, 4))));
}

void number_by_rows(const View<int**, Space>& view) {
  parallel_for(
      RangePolicy<Space>(0, view.extent(0)), COHORT_LAMBDA(int i) {
        const mdspan all(view.data(), view.mapping());
        const View<int*, LayoutStride, Space> row = submdspan(all, i, full_extent);
        const mdspan<int, dims<1, int>, layout_stride> again = row;
        for (int j = 0; j != again.extent(0); ++j) again(j) = 100 * i + j;
      });
}

TEST(Mdspan, WorksInKernels) {
  const View<int**, Space> view("view", 5, 7);
  number_by_rows(view);
  EXPECT_EQ(rows_of(view), rows_of(numbered(5, 7)));
}

using Tiles = View<int**, Tiled, Space>;

TEST(OwnLayout, PlacesTheElements) {
  const Tiles tiles("tiles", 6, 9);
  number_in_kernel(tiles);
  EXPECT_EQ(rows_of(tiles), rows_of(numbered(6, 9)));
  const auto mirror = on_host(tiles);
  EXPECT_EQ(mirror.span(), 96U);
  EXPECT_EQ(mirror.data()[4 * 16 + 4 + 2], 506);
  EXPECT_EQ(mirror.to_mdspan()(5, 6), 506);
  EXPECT_EQ((Host<int**, Tiled>(mirror.to_mdspan())), mirror);

  Tiles::const_type shared = tiles;
  EXPECT_EQ(shared, tiles);
  const auto moved = std::move(shared);
  EXPECT_EQ(moved.label(), "tiles");
  EXPECT_FALSE(shared.is_allocated());  // NOLINT(bugprone-use-after-move)

  EXPECT_ERROR("\"bad\": extent 1 is negative", Tiles("bad", 4, -1));
  EXPECT_ERROR("has extents (6, 9)", deep_copy(tiles, numbered(9, 6)));
}

TEST(OwnLayout, CopiesBetweenOverlappingSubviews) {
  std::mt19937 random(20);
  const auto expected = numbered(41, 37);
  const Tiles tiles("tiles", 41, 37);
  deep_copy(tiles, expected);
  for (int round = 0; round != 20; ++round) {
    const unsigned rows = random() % 41;
    const unsigned columns = random() % 37;
    const auto somewhere = [&](unsigned length, unsigned within) {
      const unsigned first = random() % (within - length + 1);
      return pair(first, first + length);
    };
    const auto to = pair(somewhere(rows, 41), somewhere(columns, 37));
    const auto from = pair(somewhere(rows, 41), somewhere(columns, 37));
    const auto change = [&](const auto& view) {
      const auto part = subview(view, to.first, to.second);
      if (round % 5 == 4) return deep_copy(part, -round);
      deep_copy(part, subview(view, from.first, from.second));
    };
    change(expected);
    change(tiles);
    ASSERT_EQ(rows_of(tiles), rows_of(expected)) << "round " << round;
  }
}

TEST(OwnLayout, SlicesAgainAndResizes) {
  Tiles tiles("tiles", 6, 9);
  deep_copy(tiles, numbered(6, 9));
  const auto column = subview(subview(tiles, pair(2, 6), pair(3, 9)), pair(1, 4), 2);
  EXPECT_THAT(to_vector(column), ElementsAre(305, 405, 505));
  EXPECT_EQ(create_mirror(column).span(), 3U);
  EXPECT_EQ(tiles.use_count(), 2);
  resize(tiles, 2, 10);
  EXPECT_THAT(rows_of(subview(tiles, pair(0, 2), pair(8, 10))), ElementsAre(8, 0, 108, 0));
  cohort::realloc(tiles, 1, 2);
  EXPECT_THAT(rows_of(tiles), ElementsAre(0, 0));
  EXPECT_EQ(tiles.label(), "tiles");
}

int sum_through_scratch() {
  using Tile = View<int**, Tiled, Space::scratch_memory_space, MemoryUnmanaged>;
  using Policy = TeamPolicy<Space>;
  int sum = 0;
  parallel_reduce(
      Policy(2, 1).set_scratch_size(0, PerTeam(2 * Tile::shmem_size(5, 5))),
      COHORT_LAMBDA(const Policy::member_type& team, int& total) {
        const Tile first(team.team_scratch(0), 5, 5);
        const Tile second(team.team_scratch(0), 5, 5);
        for (int k = 0; k != 25; ++k) first(k / 5, k % 5) = 1;
        for (int k = 0; k != 25; ++k) second(k / 5, k % 5) = 0;
        for (int k = 0; k != 25; ++k) total += first(k / 5, k % 5);
      },
      sum);
  return sum;
}

TEST(OwnLayout, TakesScratchMemory) { EXPECT_EQ(sum_through_scratch(), 50); }

TEST(OwnLayout, MayShareElementsOrRunBackwards) {
  const Host<int**, Symmetric> symmetric("symmetric", 60, 60);
  deep_copy(symmetric, numbered(60, 60));
  for (int i = 0; i != 60; ++i) ASSERT_EQ(symmetric(0, i), 100 * i);
  const auto copy = create_mirror(symmetric);
  deep_copy(copy, symmetric);
  EXPECT_EQ(copy(3, 59), 5903);

  const Host<int*> forwards = to_view<HostSpace>(std::vector{1, 2, 3, 4});
  const Host<int*, Reversed> backwards(forwards.data(), 4);
  deep_copy(forwards, backwards);
  EXPECT_THAT(to_vector(forwards), ElementsAre(4, 3, 2, 1));
  const Host<int*, Reversed> tail = subview(backwards, pair(1, 4));
  EXPECT_THAT(to_vector(tail), ElementsAre(2, 3, 4));
  EXPECT_EQ(subview(backwards, 3)(), 4);
  EXPECT_ERROR("do not fit", std::ignore = Host<int*, LayoutStride>(backwards));
}

TEST(OwnLayout, MayBeOneOfTheStandards) {
  const Host<int**, layout_left_padded<8>> padded("padded", 5, 3);
  deep_copy(padded, numbered(5, 3));
  EXPECT_EQ(padded.data()[2 * 8 + 4], 402);
  const auto row = subview(padded, 4, pair(1, 3));
  static_assert(std::is_same_v<decltype(row)::layout_type, layout_stride>);
  const Host<const int*, LayoutStride> plain = row;
  EXPECT_THAT(to_vector(plain), ElementsAre(401, 402));
  EXPECT_EQ(padded.use_count(), 3);
}

TEST(OwnAccessor, StandsBetweenValuesAndMemory) {
  using Compact = View<int**, LayoutRight, Space, Biased>;
  Compact compact("compact", dims<2>(3, 4), Biased{100});
  number_in_kernel(compact);
  const View<short**, LayoutRight, Space> stored(compact.data(), 3, 4);
  EXPECT_EQ(on_host(stored)(0, 3), -97);
  EXPECT_EQ(on_host(compact)(2, 3), 203);
  deep_copy(subview(compact, pair(0, 2), pair(1, 4)), 7);
  resize(compact, 3, 2);
  EXPECT_THAT(rows_of(compact), ElementsAre(0, 7, 100, 7, 200, 201));

  const View<short**, LayoutRight, Space> zeros("zeros", 1, 2);
  const Compact shifted(zeros, Biased{5});
  EXPECT_THAT(rows_of(shifted), ElementsAre(5, 5));
  EXPECT_EQ(zeros.use_count(), 2);
}

TEST(OwnAccessor, NeedsNoMemory) {
  const View<const int**, HostSpace, Counting> counted(10, 3, 4);
  EXPECT_THAT(rows_of(subview(counted, pair(1, 3), pair(2, 4))), ElementsAre(16, 17, 20, 21));
}

}  // namespace
