// Heat spreading through a plate that is split among MPI ranks.
//
//   mpirun -n 4 heat_mpi [cells along a side] [steps] [steps between exchanges]
//
// With an exchange in each step, the inside of a block is updated on one partition while another
// exchanges the halo and updates the rim. With several steps between exchanges, the halo is as many
// cells wide, and the steps are one sweep. The last line is the same, to the bit, either way and
// for any number of ranks and threads.
#include <cohort/cohort.hpp>
#include <cohort/graph.hpp>
#include <cohort/mpi.hpp>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <utility>

#ifndef HEAT_SPACE
#define HEAT_SPACE cohort::DefaultExecutionSpace
#endif

namespace {

using Space = HEAT_SPACE;
using Field = cohort::View<double**, Space>;
using Cells = cohort::MDRangePolicy<Space, cohort::Rank<2>>;

/// This rank's part of the plate.
struct Block {
  MPI_Comm grid = MPI_COMM_NULL;
  int first[2] = {};
  int size[2] = {};
  int side = 0;    ///< Of the whole plate.
  int ghosts = 1;  ///< Cells round the block, in its fields.

  Field field(const char* label) const {
    return Field(label, size[0] + 2 * ghosts, size[1] + 2 * ghosts);
  }

  /// The block and as much of the plate as lies within `margin` of it.
  Cells cells(int margin = 0) const {
    const auto lower = [&](int d) { return ghosts - std::min(margin, first[d]); };
    const auto upper = [&](int d) { return ghosts + std::min(size[d] + margin, side - first[d]); };
    return Cells({lower(0), lower(1)}, {upper(0), upper(1)});
  }
};

Block split_plate(int side, int ghosts) {
  int ranks = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  int blocks[2] = {};
  int periodic[2] = {};
  int position[2] = {};
  Block block{.side = side, .ghosts = ghosts};
  MPI_Dims_create(ranks, 2, blocks);
  MPI_Cart_create(MPI_COMM_WORLD, 2, blocks, periodic, 0, &block.grid);
  MPI_Cart_get(block.grid, 2, blocks, periodic, position);
  for (int d = 0; d < 2; ++d) {
    block.first[d] = side * position[d] / blocks[d];
    block.size[d] = side * (position[d] + 1) / blocks[d] - block.first[d];
  }
  return block;
}

/// A warm patch off the centre. The ghost cells around the plate stay at zero.
Field initial_heat(const Block& block) {
  const Field heat = block.field("heat");
  const int row = block.first[0] + 1 - block.ghosts;
  const int column = block.first[1] + 1 - block.ghosts;
  const int side = block.side;
  cohort::parallel_for(
      "initial heat", block.cells(), COHORT_LAMBDA(int i, int j) {
        const bool is_warm = 4 * (row + i) > side && 3 * (column + j) < 2 * side;
        heat(i, j) = is_warm ? 100 + (row + i) % 7 + (column + j) % 5 : 0;
      });
  cohort::fence();
  return heat;
}

/// Sums and a power of two, so that fusing a multiply with an add cannot change a bit.
void diffuse(const char* label, const Cells& cells, const Field& next, const Field& heat) {
  cohort::parallel_for(
      label, cells, COHORT_LAMBDA(int i, int j) {
        const double around = (heat(i - 1, j) + heat(i + 1, j)) + (heat(i, j - 1) + heat(i, j + 1));
        next(i, j) = 0.125 * (4 * heat(i, j) + around);
      });
}

double total_heat(const Field& heat, const Block& block) {
  cohort::ExactAccumulator total;
  cohort::parallel_reduce(
      "total heat", block.cells(),
      COHORT_LAMBDA(int i, int j, cohort::ExactAccumulator& sum) { sum += heat(i, j); },
      cohort::ExactSum(total));
  cohort::mpi::allreduce(total, block.grid);
  return total.value();
}

double simulate_with_overlap(const Block& block, int steps) {
  const int rows = block.size[0];
  const int columns = block.size[1];
  Field heat = initial_heat(block);
  Field next = block.field("next heat");
  const auto parts = cohort::partition_space(Space(), 7, 1);
  const Space& inside = parts[0];
  const Space& rim = parts[1];
  cohort::mpi::HaloExchange halo(rim, heat, block.grid, 1, cohort::mpi::Halo::faces);
  for (int step = 0; step < steps; ++step) {
    diffuse("inside", Cells(inside, {2, 2}, {rows, columns}), next, heat);
    halo.exchange(heat);
    diffuse("rim", Cells(rim, {1, 1}, {2, columns + 1}), next, heat);
    diffuse("rim", Cells(rim, {rows, 1}, {rows + 1, columns + 1}), next, heat);
    diffuse("rim", Cells(rim, {2, 1}, {rows, 2}), next, heat);
    diffuse("rim", Cells(rim, {2, columns}, {rows, columns + 1}), next, heat);
    cohort::fence();
    std::swap(heat, next);
  }
  return total_heat(heat, block);
}

/// Each step uses up one layer of the halo, so it covers one layer less than the step before.
double simulate_in_sweeps(const Block& block, int steps) {
  Field heat = initial_heat(block);
  Field next = block.field("next heat");
  const Space space;
  cohort::mpi::HaloExchange halo(space, heat, block.grid, block.ghosts);
  for (int left = steps; left > 0; left -= block.ghosts) {
    halo.exchange(heat);
    cohort::sweep(space, /*reach=*/1, [&] {
      for (int margin = std::min(left, block.ghosts) - 1; margin >= 0; --margin) {
        diffuse("step", block.cells(margin), next, heat);
        std::swap(heat, next);
      }
    });
  }
  return total_heat(heat, block);
}

/// The whole number in argv[index], `fallback` if there is none, or -1 if it is something else.
long argument(int argc, char* argv[], int index, long fallback) {
  if (index >= argc) return fallback;
  char* end = nullptr;
  const long value = std::strtol(argv[index], &end, 10);
  return end != argv[index] && *end == '\0' ? value : -1;
}

int run(int argc, char* argv[]) {
  const cohort::ScopeGuard guard(argc, argv);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const long side = argument(argc, argv, 1, 256);
  const long steps = argument(argc, argv, 2, 200);
  const long depth = argument(argc, argv, 3, 1);
  if (argc > 4 || side < 2L * ranks || side > 30000 || steps < 0 || steps > 1000000000 ||
      depth < 1 || depth > side / ranks) {
    if (rank == 0) {
      std::fprintf(
          stderr,
          "Usage: heat_mpi [side: %d to 30000] [steps] [steps between exchanges: 1 to side / %d]\n",
          2 * ranks, ranks);
    }
    return 2;
  }

  Block block = split_plate(static_cast<int>(side), static_cast<int>(depth));
  const cohort::Timer timer;
  const auto simulate = depth == 1 ? simulate_with_overlap : simulate_in_sweeps;
  const double total = simulate(block, static_cast<int>(steps));
  MPI_Comm_free(&block.grid);
  if (rank == 0) {
    std::printf("%ld x %ld cells, %ld steps, %d ranks on %s: %.3f s\n", side, side, steps, ranks,
                Space::name(), timer.seconds());
    std::printf("total heat %.17g (%a)\n", total, total);
  }
  return 0;
}

}  // namespace

int main(int argc, char* argv[]) {
  int granted = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &granted);
  int status = 1;
  try {
    status = run(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    MPI_Abort(MPI_COMM_WORLD, status);
  }
  MPI_Finalize();
  return status;
}
