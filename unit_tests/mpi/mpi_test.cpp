// Runs on any number of ranks.
#include <cohort/graph.hpp>
#include <cohort/mpi.hpp>

#include <support/process.hpp>

#include <array>
#include <climits>
#include <optional>

namespace {

namespace mpi = cohort::mpi;
using cohort::ALL;
using cohort::HostSpace;
using cohort_test::FailsWith;

int rank = 0;
int ranks = 1;

int next_rank() { return (rank + 1) % ranks; }
int previous_rank() { return (rank + ranks - 1) % ranks; }

/// A Cartesian communicator of all ranks.
struct Grid {
  Grid(int dimensions, bool wraps) {
    periodic.fill(wraps ? 1 : 0);
    MPI_Dims_create(ranks, dimensions, sizes.data());
    MPI_Cart_create(MPI_COMM_WORLD, dimensions, sizes.data(), periodic.data(), 0, &comm);
    MPI_Cart_coords(comm, rank, dimensions, position.data());
  }
  ~Grid() { MPI_Comm_free(&comm); }

  MPI_Comm comm = MPI_COMM_NULL;
  std::array<int, 3> sizes{}, periodic{}, position{};
};

template <class V>
auto on_host(const V& view) {
  return cohort::create_mirror_view_and_copy(HostSpace(), view);
}

template <class Space, class V>
void number_cells(const Space& space, const V& view, int first) {
  cohort::host_task(space, [] { usleep(5000); });
  cohort::parallel_for(
      cohort::RangePolicy<Space>(space, 0, 4), COHORT_LAMBDA(int i) {
        for (int j = 0; j < 6; ++j) view(i, j) = first + 10 * i + j;
      });
}

template <class Space>
class Mpi : public testing::Test {};
using Spaces = std::conditional_t<cohort::DefaultExecutionSpace::runs_on_host,
#ifdef COHORT_ENABLE_EMULATOR
                                  testing::Types<cohort::DefaultExecutionSpace, cohort::Emulator>,
#else
                                  testing::Types<cohort::DefaultExecutionSpace>,
#endif
                                  testing::Types<cohort::DefaultExecutionSpace, cohort::Serial>>;
TYPED_TEST_SUITE(Mpi, Spaces, );

TYPED_TEST(Mpi, AMessageFollowsQueuedWorkAndKeepsIndicesAcrossLayouts) {
  const TypeParam queue = cohort::partition_space(TypeParam(), 1, 1)[0];
  const cohort::View<int**, cohort::LayoutLeft, TypeParam> out("out", 4, 6);
  const cohort::View<int**, cohort::LayoutRight, TypeParam> in("in", 4, 6);
  cohort::fence();
  number_cells(queue, out, 100 * rank);
  mpi::Request whole = mpi::isend(queue, out, next_rank(), 1, MPI_COMM_WORLD);
  mpi::Request column = mpi::isend(cohort::subview(out, ALL, 5), next_rank(), 2, MPI_COMM_WORLD);
  EXPECT_EQ(mpi::recv(queue, in, MPI_ANY_SOURCE, 1, MPI_COMM_WORLD).MPI_SOURCE, previous_rank());
  mpi::recv(cohort::subview(in, ALL, 0), previous_rank(), 2, MPI_COMM_WORLD);
  mpi::recv(in, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
  mpi::send(in, MPI_PROC_NULL, 0, MPI_COMM_WORLD);

  const auto result = on_host(in);
  for (int i = 0; i < 4; ++i) {
    for (int j = 0; j < 6; ++j)
      EXPECT_EQ(result(i, j), 100 * previous_rank() + 10 * i + (j == 0 ? 5 : j));
  }
}

TYPED_TEST(Mpi, ReducesStridedViews) {
  const cohort::View<int**, cohort::LayoutRight, TypeParam> table("table", 4, 6);
  number_cells(TypeParam(), table, rank);
  mpi::allreduce(cohort::subview(table, ALL, 1), cohort::subview(table, ALL, 3), MPI_MAX,
                 MPI_COMM_WORLD);
  mpi::allreduce(cohort::subview(table, ALL, 0), MPI_SUM, MPI_COMM_WORLD);
  const auto result = on_host(table);
  for (int i = 0; i < 4; ++i) {
    EXPECT_EQ(result(i, 0), ranks * 10 * i + ranks * (ranks - 1) / 2);
    EXPECT_EQ(result(i, 1), rank + 10 * i + 1);
    EXPECT_EQ(result(i, 3), ranks - 1 + 10 * i + 1);
  }
}

/// What cell `at` of a block holds: its place in the whole grid, or -1 if no exchange reaches it.
int expected_cell(const Grid& grid, int dimensions, int width, std::array<int, 3> at,
                  int ghost_steps) {
  int value = 0;
  for (int d = 0; d < 3; ++d) {
    const int owned = 5 + d;
    int global = at[d];
    if (d < dimensions) {
      const int total = grid.sizes[d] * owned;
      global += grid.position[d] * owned - width;
      if (at[d] < width || at[d] >= width + owned) --ghost_steps;
      if (grid.periodic[d] == 0 && (global < 0 || global >= total)) return -1;
      global = (global + total) % total;
    }
    value = 100 * value + global;
  }
  return ghost_steps < 0 ? -1 : value;
}

template <class Space>
void check_halo(int dimensions, bool wraps, int width, mpi::Halo cells) {
  const Grid grid(dimensions, wraps);
  const auto extent = [&](int d) { return 5 + d + (d < dimensions ? 2 * width : 0); };
  const cohort::View<int***, Space> field("field", extent(0), extent(1), extent(2));
  const auto host = cohort::create_mirror_view(field);
  const auto each_cell = [&](int ghost_steps, const auto& visit) {
    for (int n = 0; n < static_cast<int>(host.size()); ++n) {
      const std::array at{n % extent(0), n / extent(0) % extent(1), n / extent(0) / extent(1)};
      visit(host(at[0], at[1], at[2]), expected_cell(grid, dimensions, width, at, ghost_steps));
    }
  };

  mpi::HaloExchange halo(cohort::partition_space(Space(), 1, 1)[1], field, grid.comm, width, cells);
  for (int round = 0; round < 2; ++round) {
    each_cell(0, [](int& cell, int expected) { cell = expected; });
    cohort::deep_copy(field, host);
    halo.exchange(field);
    cohort::deep_copy(host, field);
    int wrong = 0;
    each_cell(cells == mpi::Halo::full ? 3 : 1,
              [&](int cell, int expected) { wrong += cell != expected ? 1 : 0; });
    EXPECT_EQ(wrong, 0) << dimensions << "-D, periodic " << wraps << ", width " << width;
  }
}

TYPED_TEST(Mpi, HalosHoldTheNeighboursCells) {
  for (const int dimensions : {1, 2, 3}) {
    for (const bool wraps : {false, true}) {
      check_halo<TypeParam>(dimensions, wraps, 1, mpi::Halo::faces);
      check_halo<TypeParam>(dimensions, wraps, 2, mpi::Halo::full);
    }
  }
}

using Line = cohort::View<int*, HostSpace>;
using Plane = cohort::View<int**, HostSpace>;

TEST(MpiErrors, AMessageOfAnotherSizeIsRefused) {
  const Line in("inbox", 50000);
  for (const int count : {49999, 50001}) {
    const Line out("outbox", count);
    cohort::deep_copy(out, 1);
    const mpi::Request request = mpi::isend(out, next_rank(), 0, MPI_COMM_WORLD);
    EXPECT_THAT([&] { mpi::recv(in, previous_rank(), 0, MPI_COMM_WORLD); },
                FailsWith("size mismatch", "\"inbox\" holds 200000"));
    EXPECT_EQ(in(0), 0);
  }
  if (ranks == 1) return;
  EXPECT_THAT([] { mpi::allreduce(Line("uneven", rank == 0 ? 0 : 2), MPI_SUM, MPI_COMM_WORLD); },
              FailsWith("size mismatch", "\"uneven\" has"));
  const auto same_bytes = [] {
    rank == 0 ? mpi::allreduce(cohort::View<double*, HostSpace>("wide", 1), MPI_SUM, MPI_COMM_WORLD)
              : mpi::allreduce(Line("narrow", 2), MPI_SUM, MPI_COMM_WORLD);
  };
  EXPECT_THAT(same_bytes, FailsWith("size mismatch"));
}

TEST(MpiLimits, RanksTagsAndSizesPastThemAreRefused) {
  const cohort_test::Caps caps;
  const Line line("line", 1);
  for (const int peer : {ranks, -77, INT_MAX, INT_MIN}) {
    EXPECT_THAT([&] { mpi::send(line, peer, 0, MPI_COMM_WORLD); }, FailsWith("rank", "from 0 to"));
    EXPECT_THAT([&] { mpi::recv(line, peer, 0, MPI_COMM_WORLD); }, FailsWith("rank", "from 0 to"));
  }
  EXPECT_THAT([&] { mpi::send(line, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD); }, FailsWith("rank"));

  int* largest = nullptr;
  int is_set = 0;
  MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, &largest, &is_set);
  for (const int tag : {MPI_ANY_TAG, *largest == INT_MAX ? INT_MIN : *largest + 1}) {
    EXPECT_THAT([&] { mpi::send(line, rank, tag, MPI_COMM_WORLD); }, FailsWith("tag", "from 0 to"));
  }
  EXPECT_THAT([&] { mpi::send(line, 0, 0, MPI_COMM_NULL); }, FailsWith("MPI_COMM_NULL"));
  EXPECT_THAT([&] { mpi::allreduce(line, MPI_SUM, MPI_COMM_NULL); }, FailsWith("MPI_COMM_NULL"));
  EXPECT_THAT([&] { mpi::HaloExchange(line, MPI_COMM_NULL); }, FailsWith("MPI_COMM_NULL"));

  const Line vast(line.data(), (std::size_t{1} << 54) + 1);
  EXPECT_THAT([&] { mpi::send(vast, rank, 0, MPI_COMM_WORLD); }, FailsWith("2^56"));
  EXPECT_THAT([&] { mpi::recv(vast, rank, 0, MPI_COMM_WORLD); }, FailsWith("2^56"));
  EXPECT_THAT([&] { mpi::allreduce(vast, MPI_SUM, MPI_COMM_WORLD); }, FailsWith("2^56"));

  const mpi::Request request = mpi::isend(line, next_rank(), *largest, MPI_COMM_WORLD);
  const MPI_Status status = mpi::recv(Line("in", 1), previous_rank(), MPI_ANY_TAG, MPI_COMM_WORLD);
  EXPECT_EQ(status.MPI_TAG, *largest);
}

TEST(MpiErrors, AnIntercommunicatorCarriesMessagesButNoReduction) {
  if (ranks == 1) return;
  MPI_Comm group = MPI_COMM_NULL;
  MPI_Comm between = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank == 0 ? 0 : 1, rank, &group);
  MPI_Intercomm_create(group, 0, MPI_COMM_WORLD, rank == 0 ? 1 : 0, 9, &between);
  const Line line("line", 1);
  line(0) = rank;
  if (rank == 0) mpi::send(line, ranks - 2, 0, between);
  if (rank == ranks - 1) mpi::recv(line, 0, 0, between);
  EXPECT_EQ(line(0), rank % (ranks - 1));
  EXPECT_THAT([&] { mpi::allreduce(line, MPI_SUM, between); }, FailsWith("intercommunicator"));
  MPI_Comm_free(&between);
  MPI_Comm_free(&group);
}

TEST(MpiErrors, AHaloThatCannotWorkFailsOnEveryRank) {
  const Grid grid(1, false);
  const Plane plane("plane", 6, 6);
  EXPECT_THAT([&] { mpi::HaloExchange(plane, MPI_COMM_WORLD); }, FailsWith("MPI_Cart_create"));
  EXPECT_THAT([&] { mpi::HaloExchange(Plane("thin", rank == 0 ? 5 : 6, 6), grid.comm, 2); },
              FailsWith("too small"));
  if (ranks > 1) {
    EXPECT_THAT([&] { mpi::HaloExchange(Plane("wide", 6, rank == 0 ? 7 : 6), grid.comm); },
                FailsWith("size mismatch"));
    EXPECT_THAT([&] { mpi::HaloExchange(plane, grid.comm, rank == 0 ? 0 : 1); },
                FailsWith("differ"));
    const mpi::Halo cells = rank == 0 ? mpi::Halo::faces : mpi::Halo::full;
    EXPECT_THAT([&] { mpi::HaloExchange(plane, Grid(2, true).comm, 1, cells); },
                FailsWith("differ"));
  }
  EXPECT_THAT([&] { mpi::HaloExchange(plane, grid.comm, -1); }, FailsWith("1 or more"));
  EXPECT_THAT([&] { mpi::HaloExchange(plane, grid.comm, INT_MAX); }, FailsWith("too small"));

  const auto queue = cohort::partition_space(cohort::DefaultHostExecutionSpace(), 1, 1)[0];
  mpi::HaloExchange halo(queue, plane, grid.comm);
  cohort::host_task(queue, [] { throw std::runtime_error("an earlier task"); });
  EXPECT_THAT([&] { halo.start(plane); }, FailsWith("an earlier task"));
  EXPECT_THAT([&] { halo.start(Plane("other", 6, 7)); }, FailsWith("size mismatch"));
  EXPECT_THAT([&] { halo.finish(); }, FailsWith("start() first"));
  const auto refused = FailsWith("HaloExchange", "cannot be recorded");
  EXPECT_THAT([&] { cohort::capture(queue, [&] { halo.exchange(plane); }); }, refused);
  halo.start(plane);
  EXPECT_THAT([&] { halo.start(plane); }, FailsWith("finish() first"));
  EXPECT_THAT([&] { cohort::capture(queue, [&] { halo.finish(); }); }, refused);
}

TEST(MpiSizes, ATypeCoversCountsPastAnInt) {
  for (const MPI_Count bytes : {0LL, 2147483647LL, 2147483648LL, 50000000001LL}) {
    const cohort::detail::transport::Bytes size(static_cast<std::size_t>(bytes));
    MPI_Count each = 0;
    MPI_Count first = 0;
    MPI_Count span = 0;
    MPI_Type_size_x(size.type(), &each);
    MPI_Type_get_true_extent_x(size.type(), &first, &span);
    EXPECT_EQ(each * size.count(), bytes);
    EXPECT_EQ(first + span, each);
  }
}

TEST(MpiExactSum, KeepsWhatEachRanksRoundingWouldLose) {
  cohort::ExactAccumulator sum;
  sum += -1;
  if (rank == 0) sum += 1e100;
  if (rank == ranks - 1) sum -= 1e100;
  mpi::allreduce(sum, MPI_COMM_WORLD);
  EXPECT_EQ(sum.value(), -ranks);
}

TEST(GpuAwareMpi, FollowsItsSetting) {
  for (const char* typed : {"on", "OFF", "auto"}) {
    cohort::finalize();
    setenv("COHORT_GPU_AWARE_MPI", typed, 1);
    cohort::initialize();
    EXPECT_FALSE(cohort::detail::transport::is_gpu_aware("Emulator"));
    if (typed == std::string_view("auto")) continue;  // The answer is the library's.
    for (const char* space : {"Cuda", "HIP"}) {
      EXPECT_EQ(cohort::detail::transport::is_gpu_aware(space), typed == std::string_view("on"));
    }
  }
}

}  // namespace

int main(int argc, char** argv) {
  int granted = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &granted);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  testing::InitGoogleTest(&argc, argv);
  if (rank != 0) testing::GTEST_FLAG(output) = "";
  cohort::initialize(argc, argv);
  const int status = RUN_ALL_TESTS();

  // An exchange outlives both libraries, which stop in either order.
  const Line line("line", 8);
  std::optional<mpi::HaloExchange<Line>> halo(std::in_place, line, Grid(1, true).comm);
  halo->exchange(line);
  if (rank % 2 == 0) cohort::finalize();
  MPI_Finalize();
  if (rank % 2 != 0) cohort::finalize();
  return status;
}
