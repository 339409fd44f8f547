// The halo exchange beside hand-written MPI, on periodic 2-D and 3-D blocks. Start it with mpirun.
#include <cohort/cohort.hpp>
#include <cohort/mpi.hpp>

#include <algorithm>
#include <array>
#include <cstdio>
#include <vector>

namespace {

using Field = cohort::View<double***, cohort::LayoutRight, cohort::HostSpace>;

/// Packs each face with plain loops, and exchanges all with non-blocking calls.
class ByHand {
 public:
  ByHand(const Field& field, MPI_Comm grid, int dimensions) : field_(field), grid_(grid) {
    for (int d = 0; d < dimensions; ++d) {
      for (const int side : {0, 1}) {
        Face face{.tag = 2 * d + side};
        int behind = 0;
        MPI_Cart_shift(grid, d, 2 * side - 1, &behind, &face.rank);
        for (int r = 0; r < 3; ++r) {
          face.from[r] = face.to[r] = r < dimensions ? 1 : 0;
          face.extents[r] = field.extent_int(r) - 2 * face.from[r];
        }
        face.from[d] = side == 0 ? 1 : face.extents[d];
        face.to[d] = side == 0 ? 0 : face.extents[d] + 1;
        face.extents[d] = 1;
        face.count = face.extents[0] * face.extents[1] * face.extents[2];
        face.out.resize(face.count);
        face.in.resize(face.count);
        faces_.push_back(face);
      }
    }
  }

  void exchange() {
    MPI_Request requests[12];
    int posted = 0;
    for (Face& face : faces_) {
      MPI_Irecv(face.in.data(), face.count, MPI_DOUBLE, face.rank, face.tag ^ 1, grid_,
                &requests[posted++]);
    }
    for (Face& face : faces_) {
      each_cell(face, face.from, [out = face.out.data()](double& cell, int n) { out[n] = cell; });
      MPI_Isend(face.out.data(), face.count, MPI_DOUBLE, face.rank, face.tag, grid_,
                &requests[posted++]);
    }
    MPI_Waitall(posted, requests, MPI_STATUSES_IGNORE);
    for (Face& face : faces_) {
      each_cell(face, face.to, [in = face.in.data()](double& cell, int n) { cell = in[n]; });
    }
  }

 private:
  using Index = std::array<int, 3>;
  struct Face {
    int tag = 0, rank = 0, count = 0;
    Index extents{}, from{}, to{};
    std::vector<double> out{}, in{};
  };

  /// Runs along the last index that is longer than one cell.
  template <class Visit>
  void each_cell(const Face& face, const Index& corner, const Visit& visit) const {
    const int inner = face.extents[2] > 1 ? 2 : face.extents[1] > 1 ? 1 : 0;
    const int outer = inner != 0 && face.extents[0] > 1 ? 0 : inner == 2 ? 1 : 2;
    const int length = face.extents[inner];
    const std::size_t step = field_.stride(inner);
    for (int row = 0; row < face.extents[outer]; ++row) {
      double* cells = &field_(corner[0], corner[1], corner[2]) + row * field_.stride(outer);
      for (int i = 0; i < length; ++i) visit(cells[i * step], row * length + i);
    }
  }

  Field field_;
  MPI_Comm grid_;
  std::vector<Face> faces_;
};

template <class Exchange>
double microseconds(const Exchange& exchange) {
  constexpr int repeats = 50;
  MPI_Barrier(MPI_COMM_WORLD);
  const cohort::Timer timer;
  for (int i = 0; i < repeats; ++i) exchange();
  return timer.seconds() * 1e6 / repeats;
}

void compare(int dimensions, int side) {
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  int sizes[3] = {};
  const int periodic[3] = {1, 1, 1};
  MPI_Comm grid = MPI_COMM_NULL;
  MPI_Dims_create(ranks, dimensions, sizes);
  MPI_Cart_create(MPI_COMM_WORLD, dimensions, sizes, periodic, 0, &grid);

  const Field field("field", side + 2, side + 2, dimensions == 3 ? side + 2 : 1);
  cohort::mpi::HaloExchange halo(field, grid, 1, cohort::mpi::Halo::faces);
  ByHand by_hand(field, grid, dimensions);
  std::array<double, 21> ours{}, theirs{};
  for (std::size_t round = 0; round != ours.size(); ++round) {
    ours[round] = microseconds([&] { halo.exchange(field); });
    theirs[round] = microseconds([&] { by_hand.exchange(); });
  }
  std::ranges::sort(ours);
  std::ranges::sort(theirs);
  if (rank == 0) {
    std::printf("%4d^%d cells: %8.2f us, by hand %8.2f us, ratio %.2f\n", side, dimensions,
                ours[10], theirs[10], ours[10] / theirs[10]);
  }
  MPI_Comm_free(&grid);
}

}  // namespace

int main(int argc, char* argv[]) {
  int granted = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &granted);
  const cohort::ScopeGuard guard(argc, argv);
  for (const int side : {64, 256, 2048}) compare(2, side);
  for (const int side : {16, 64, 200}) compare(3, side);
  MPI_Finalize();
}
