// The containers that only Kokkos programs have.
#include <KokkosExp_InterOp.hpp>
#include <Kokkos_Bitset.hpp>
#include <Kokkos_DualView.hpp>
#include <Kokkos_DynRankView.hpp>
#include <Kokkos_DynamicView.hpp>
#include <Kokkos_ErrorReporter.hpp>
#include <Kokkos_OffsetView.hpp>
#include <Kokkos_ScatterView.hpp>
#include <Kokkos_Sort.hpp>
#include <Kokkos_StaticCrsGraph.hpp>
#include <Kokkos_UnorderedMap.hpp>
#include <Kokkos_Vector.hpp>

#include <gmock/gmock.h>
#include <random>

namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

// The one space that is furthest from the host: its memory needs every copy to be right.
#ifdef KOKKOS_ENABLE_EMULATOR
using Space = Kokkos::Emulator;
#else
using Space = Kokkos::DefaultExecutionSpace;
#endif
using Range = Kokkos::RangePolicy<Space>;
using Graph = Kokkos::StaticCrsGraph<int, Space>;

template <class V>
std::vector<int> contents(const V& view) {
  const auto on_host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), view);
  std::vector<int> values(on_host.size());
  for (std::size_t i = 0; i != values.size(); ++i) values[i] = static_cast<int>(on_host(i));
  return values;
}

template <class V>
void write_indices(const V& view) {
  Kokkos::parallel_for(Range(0, view.size()), KOKKOS_LAMBDA(int i) { view(i) = i; });
}

template <class Reporter>
void report_multiples_of_ten(const Reporter& errors, int count) {
  Kokkos::parallel_for(
      Range(0, count), KOKKOS_LAMBDA(int i) {
        if (i % 10 == 0) errors.add_report(i, -i);
      });
}

TEST(StaticCrsGraph, HoldsItsRows) {
  const auto graph =
      Kokkos::create_staticcrsgraph<Graph>("g", std::vector<std::vector<int>>{{4, 9}, {}, {1}});
  EXPECT_EQ(graph.numRows(), 3);
  EXPECT_THAT(contents(graph.row_map), ElementsAre(0, 2, 2, 3));
  EXPECT_EQ(Kokkos::maximum_entry(graph), 9);
  const auto mirror = Kokkos::create_mirror_view(graph);
  EXPECT_EQ(mirror.rowConst(0).length, 2);
  EXPECT_EQ(mirror.rowConst(2)(0), 1);
  EXPECT_EQ(Graph().numRows(), 0);
}

TEST(StaticCrsGraph, GivesALongRowItsOwnBlock) {
  auto graph = Kokkos::create_staticcrsgraph<Graph>("g", std::vector{5, 5, 10, 5, 5});
  graph.create_block_partitioning(3, 0);
  EXPECT_THAT(contents(graph.row_block_offsets), ElementsAre(0, 2, 3, 5));
}

TEST(StaticCrsGraph, RefusesMoreEntriesThanItCanCount) {
  using Narrow = Kokkos::StaticCrsGraph<int, Space, void, void, std::uint8_t>;
  EXPECT_THAT([] { Kokkos::create_staticcrsgraph<Narrow>("g", std::vector{200, 200}); },
              ThrowsMessage<std::exception>(HasSubstr("size_type")));
}

/// Row r has the entries below r.
struct LowerTriangle {
  KOKKOS_FUNCTION int operator()(int row, int* entries) const {
    for (int k = 0; entries != nullptr && k < row; ++k) entries[k] = k;
    return row;
  }
};

TEST(Crs, IsCountedFilledAndTransposed) {
  Kokkos::Crs<int, Space, void, int> graph;
  Kokkos::count_and_fill_crs(graph, 3, LowerTriangle());
  EXPECT_THAT(contents(graph.row_map), ElementsAre(0, 0, 1, 3));
  EXPECT_THAT(contents(graph.entries), ElementsAre(0, 0, 1));
  Kokkos::transpose_crs(graph, graph);
  EXPECT_THAT(contents(graph.row_map), ElementsAre(0, 2, 3, 3));
  EXPECT_THAT(contents(graph.entries), testing::AnyOf(ElementsAre(1, 2, 2), ElementsAre(2, 1, 2)));

  const Kokkos::View<int*, Space> counts("counts", 2);
  Kokkos::deep_copy(counts, INT_MAX);
  EXPECT_THAT([&] { Kokkos::get_crs_row_map_from_counts(graph.row_map, counts); },
              ThrowsMessage<std::exception>(HasSubstr("size_type")));
}

TEST(CommonViewAllocProp, NamesATypeForTheElementsOfAll) {
  const auto common = Kokkos::common_view_alloc_prop(Kokkos::View<const float*, Space>(),
                                                     Kokkos::View<double**, Space>());
  using Value = decltype(common)::value_type;
  static_assert(std::is_same_v<Value, double>);
  EXPECT_EQ((Kokkos::View<Value*, Space>(Kokkos::view_alloc("sum", common), 3).label()), "sum");
}

TEST(Vector, FollowsStdVector) {
  std::mt19937 random(7);
  Kokkos::vector<int, Space> ours;
  std::vector<int> theirs;
  for (int step = 0; step < 200; ++step) {
    const std::size_t position = random() % (theirs.size() + 1);
    const std::size_t count = random() % 4;
    ours.insert(ours.begin() + position, count, step);
    theirs.insert(theirs.begin() + position, count, step);
    ours.push_back(-step);
    theirs.push_back(-step);
    ours.front() = theirs.front() = step;
  }
  ours.reserve(5000);
  EXPECT_EQ(std::vector(ours.begin(), ours.end()), theirs);
  ours.sync_device();
  EXPECT_EQ(contents(Kokkos::subview(ours.d_view, std::pair(0, int(ours.size())))), theirs);
}

TEST(Vector, KeepsWhatAKernelWroteWhenItGrows) {
  Kokkos::vector<int, Space> values(3, 7);
  values.sync_device();
  write_indices(values.d_view);
  values.on_device();
  values.reserve(100);
  EXPECT_THAT(std::vector(values.begin(), values.end()), ElementsAre(0, 1, 2));
  EXPECT_EQ(values.lower_bound(0, 3, 2), 2);
}

TEST(ErrorReporter, CountsWhatItCannotKeep) {
  Kokkos::Experimental::ErrorReporter<int, Space> errors("errors", 3);
  report_multiples_of_ten(errors, 100);
  EXPECT_EQ(errors.num_report_attempts(), 10);
  errors.resize(2);
  EXPECT_EQ(errors.num_report_attempts(), 10);
  errors.resize(20);
  EXPECT_EQ(errors.num_reports(), 2);
  errors.clear();
  report_multiples_of_ten(errors, 30);
  const auto [reporters, reports] = errors.get_reports();
  ASSERT_THAT(reporters, testing::UnorderedElementsAre(0, 10, 20));
  EXPECT_THAT(reports, ElementsAre(-reporters[0], -reporters[1], -reporters[2]));
}

TEST(DynamicView, GrowsWithoutMovingAndCopiesAcrossChunks) {
  Kokkos::Experimental::DynamicView<int*, Space> view("v", 3, 16);
  const auto copy = view;
  EXPECT_EQ(view.chunk_size(), 4);
  view.resize_serial(6);
  write_indices(copy);
  view.resize_serial(9);
  EXPECT_THAT(contents(copy), ElementsAre(0, 1, 2, 3, 4, 5, 0, 0, 0));
  view.resize_serial(5);
  const Kokkos::View<int*, Space> flat("flat", 5);
  Kokkos::deep_copy(flat, view);
  EXPECT_THAT(contents(flat), ElementsAre(0, 1, 2, 3, 4));
  EXPECT_THAT([&] { view.resize_serial(17); },
              ThrowsMessage<std::exception>(HasSubstr("max_extent")));
}

using Chunks = Kokkos::Experimental::DynamicView<int*, Space>;

Chunks chunks_of(const std::vector<int>& values) {
  Chunks chunks("chunks", 2, 20);
  chunks.resize_serial(values.size());
  Kokkos::deep_copy(chunks,
                    Kokkos::View<const int*, Kokkos::HostSpace>(values.data(), values.size()));
  return chunks;
}

TEST(DynamicView, CopiesToAndFromTheStartOfALongerView) {
  const Chunks chunks = chunks_of({7, 8, 9});
  const Kokkos::View<int*, Space> longer("longer", 5);
  Kokkos::deep_copy(Space(), longer, chunks);
  EXPECT_THAT(contents(longer), ElementsAre(7, 8, 9, 0, 0));
  write_indices(longer);
  Kokkos::deep_copy(chunks, longer);
  EXPECT_THAT(contents(chunks), ElementsAre(0, 1, 2));
  EXPECT_THAT([&] { Kokkos::deep_copy(Kokkos::View<int*, Space>("shorter", 2), chunks); },
              ThrowsMessage<std::exception>(HasSubstr("resize one of them")));
}

TEST(DynamicView, IsSortedWholeOrInPart) {
  const Chunks chunks = chunks_of({9, 8, 3, 5, 4, 7, 1});
  Kokkos::sort(Space(), chunks, 1, 6);
  EXPECT_THAT(contents(chunks), ElementsAre(9, 3, 4, 5, 7, 8, 1));
  Kokkos::sort(chunks);
  EXPECT_THAT(contents(chunks), ElementsAre(1, 3, 4, 5, 7, 8, 9));
  EXPECT_THAT([&] { Kokkos::sort(chunks, 2, 8); },
              ThrowsMessage<std::exception>(HasSubstr("not within the 7")));
}

TEST(DynamicView, HasEveryFormOfMirror) {
  const Chunks chunks = chunks_of({7, 8, 9});
  const auto raw = Kokkos::create_mirror(Kokkos::WithoutInitializing, Kokkos::HostSpace(), chunks);
  Kokkos::deep_copy(raw, chunks);
  EXPECT_EQ(raw(2), 9);
  EXPECT_EQ(&Kokkos::create_mirror_view(Kokkos::view_alloc(Kokkos::HostSpace()), raw)(2), &raw(2));
  EXPECT_EQ(Kokkos::create_mirror(raw)(2), 0);
  EXPECT_EQ(Kokkos::create_mirror_view_and_copy(chunks)(1), 8);
}

TEST(Mirror, IsOnTheHostUnlessASpaceIsNamed) {
  const Kokkos::View<int*, Space> view("view", 3);
  write_indices(view);
  const auto host = Kokkos::create_mirror_view_and_copy(view);
  EXPECT_EQ(host(2), 2);
  EXPECT_EQ(Kokkos::create_mirror_view_and_copy(host).data(), host.data());
}

TEST(LocalDeepCopy, HasAFormForContiguousViews) {
  const Kokkos::View<int*, Kokkos::HostSpace> view("view", 2);
  Kokkos::Experimental::local_deep_copy_contiguous(view, 3);
  EXPECT_THAT(contents(view), ElementsAre(3, 3));
}

TEST(OffsetView, TakesListsThatHaveNames) {
  namespace Experimental = Kokkos::Experimental;
  using Grid = Experimental::OffsetView<int**, Space>;
  const Experimental::index_list_type rows = {-1, 3};
  const Grid grid("grid", rows, Experimental::IndexRange{2, 4});
  EXPECT_THAT((std::array{grid.begin(0), grid.end(0), grid.begin(1), grid.end(1)}),
              ElementsAre(-1, 4, 2, 5));
  EXPECT_EQ(Grid(grid.view(), rows).begin(1), 3);
  const Experimental::index_list_type three = {1, 2, 3};
  EXPECT_THAT([&] { Grid(grid.view(), three); },
              ThrowsMessage<std::exception>(HasSubstr("for each dimension")));
}

TEST(BinSort, LeavesAnEmptyViewAlone) {
  using Keys = Kokkos::View<int*, Space>;
  const Keys keys("keys", 4);
  const Kokkos::BinSort<Keys, Kokkos::BinOp1D<Keys>> bins(keys, {2, 0, 1});
  EXPECT_NO_THROW(bins.sort(Keys()));
  EXPECT_THAT([&] { bins.sort(Keys("short", 3)); },
              ThrowsMessage<std::exception>(HasSubstr("do not match")));
}

TEST(UnorderedMap, TakesTheCapacityOfWhatIsCopiedIn) {
  using Map = Kokkos::UnorderedMap<int, int, Kokkos::Serial>;
  Map from;
  from.rehash(1000, false);
  from.insert(5, 50);
  Map to;
  const Map earlier = to;
  Kokkos::deep_copy(to, from);
  EXPECT_EQ(to.capacity(), from.capacity());
  EXPECT_EQ(to.value_at(to.find(5)), 50);
  EXPECT_THAT([&] { Kokkos::deep_copy(earlier, from); },
              ThrowsMessage<std::exception>(HasSubstr("capacity")));
}

// As on an MPI rank that has no particles.
TEST(NoElements, IsStillAnAllocation) {
  const Kokkos::View<int*, Space> view("view", 0);
  EXPECT_TRUE(view.is_allocated());
  EXPECT_TRUE(Kokkos::subview(view, Kokkos::ALL).is_allocated());
  EXPECT_TRUE(Kokkos::Bitset<Space>(0).is_allocated());
  EXPECT_FALSE(Kokkos::Bitset<Space>().is_allocated());

  Kokkos::DualView<int**, Space> dual("dual", 0, 2);
  EXPECT_TRUE(dual.is_allocated());
  dual.resize(0, 5);
  EXPECT_EQ(dual.view_host().extent(1), 5);
}

#ifdef COHORT_ENABLE_MDSPAN
TEST(DynRankView, HasThePartsOfAnMdspanOfRankSeven) {
  const Kokkos::DynRankView<int, Kokkos::HostSpace> table("table", 2, 3);
  static_assert(std::is_same_v<decltype(table)::mapping_type, decltype(table.mapping())>);
  static_assert(std::is_same_v<decltype(table)::accessor_type, decltype(table.accessor())>);
  table(1, 2) = 9;
  EXPECT_EQ(table.accessor().access(table.data_handle(), table.mapping()(1, 2, 0, 0, 0, 0, 0)), 9);
}

TEST(NoElements, IsAnAllocationInAnyLayout) {
  using Padded = Kokkos::View<int**, Kokkos::Experimental::layout_left_padded<4>, Space>;
  EXPECT_TRUE(Padded("padded", 0, 2).is_allocated());
}
#endif

using AlignedFloats =
    Kokkos::DynRankView<float, Kokkos::LayoutLeft, Kokkos::Serial,
                        Kokkos::MemoryTraits<Kokkos::Aligned | Kokkos::Unmanaged>>;
static_assert(std::is_same_v<AlignedFloats::const_scalar_array_type, const float>);
static_assert(std::is_same_v<AlignedFloats::const_type::non_const_type, AlignedFloats::type>);
// A part may start at any element.
static_assert(std::is_same_v<decltype(subview(AlignedFloats(), Kokkos::ALL))::memory_traits,
                             Kokkos::MemoryUnmanaged>);
static_assert(std::is_same_v<
              Kokkos::Subview<Kokkos::View<int*, AlignedFloats::memory_traits>, int>::memory_traits,
              Kokkos::MemoryUnmanaged>);

TEST(DualView, TakesTheTypeOfASideForThatSide) {
  using Dual = Kokkos::DualView<int*, Space>;
  const Dual dual("dual", 1);
  dual.view<Dual::t_host>()(0) = 4;
  dual.modify<Dual::t_host>();
  dual.sync<Dual::t_dev>();
  EXPECT_THAT(contents(dual.view_device()), ElementsAre(4));
}

TEST(ScatterView, KeepsItsMemoryForTheSameExtentsUnlessThatIsShared) {
  Kokkos::Experimental::ScatterView<int*, Kokkos::LayoutRight, Kokkos::DefaultHostExecutionSpace>
      scatter("scatter", 2);
  const int* const memory = scatter.subview().data();
  scatter.subview()(1) = 5;
  scatter.resize(2);
  EXPECT_THAT(contents(scatter.subview()), ElementsAre(0, 5));
  scatter.realloc(2);
  EXPECT_THAT(contents(scatter.subview()), ElementsAre(0, 0));
  EXPECT_EQ(scatter.subview().data(), memory);

  const auto shared = scatter.subview();
  shared(0) = 6;
  scatter.realloc(2);
  EXPECT_THAT(contents(scatter.subview()), ElementsAre(0, 0));
  EXPECT_EQ(shared(0), 6);
}

// Programs name these types.
using Dual = Kokkos::DualView<int*, Space>;
static_assert(std::is_same_v<decltype(Dual().view<Space>()), Dual::t_dev>);

using Atomic = Kokkos::Experimental::ScatterAtomic;
using Shared = Kokkos::Experimental::ScatterNonDuplicated;
using Sum = Kokkos::Experimental::ScatterSum;
using Scatter =
    Kokkos::Experimental::ScatterView<int*, Kokkos::LayoutLeft, Space, Sum, Shared, Atomic>;
static_assert(Kokkos::Experimental::is_scatter_view_v<const Scatter>);
static_assert(!Kokkos::Experimental::is_scatter_view<Dual>::value);
static_assert(std::is_same_v<decltype(Scatter().access()),
                             Kokkos::Experimental::ScatterAccess<
                                 int*, Sum, Space, Kokkos::LayoutLeft, Shared, Atomic, Atomic>>);

static_assert(std::remove_cvref_t<decltype(Kokkos::DynRankView<int>().ConstDownCast())>::rank == 7);
static_assert(std::is_same_v<Kokkos::Subdynrankview<Kokkos::DynRankView<int>, int>::array_layout,
                             Kokkos::LayoutStride>);
static_assert(
    std::is_same_v<Kokkos::Experimental::python_view_type_t<Kokkos::View<int*, Kokkos::Serial>>,
                   Kokkos::View<int*, Kokkos::LayoutRight, Kokkos::HostSpace>>);

}  // namespace
