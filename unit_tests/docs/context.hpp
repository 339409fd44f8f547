// The headers and variables that the manual's samples take for granted.
#pragma once

#include <cohort/algorithms/dual_view.hpp>
#include <cohort/algorithms/dyn_rank_view.hpp>
#include <cohort/algorithms/memory_pool.hpp>
#include <cohort/algorithms/offset_view.hpp>
#include <cohort/algorithms/random.hpp>
#include <cohort/algorithms/scatter_view.hpp>
#include <cohort/algorithms/sort.hpp>
#include <cohort/algorithms/std_algorithms.hpp>
#include <cohort/algorithms/unordered_map.hpp>
#include <cohort/cohort.hpp>
#include <cohort/graph.hpp>
#ifdef COHORT_ENABLE_MDSPAN
#include <cohort/mdspan.hpp>
#endif
#include <cohort/simd.hpp>
#if __has_include(<cohort/mpi.hpp>)
#include <cohort/mpi.hpp>
#endif

#include <memory>

using Space = cohort::DefaultExecutionSpace;
using Numbers = cohort::View<double*>;

extern Space space;
extern cohort::TeamPolicy<>::member_type team;
extern Numbers keys, values, view, result, from, to, row, x, forces, f, value;
extern cohort::View<int*> target, key;
extern cohort::View<double**> field;
extern int n, nx, ny, seed, expected_keys, total_bytes, min_block, max_block, bytes;
extern std::shared_ptr<int> shared_pointer;

struct Greater {
  COHORT_FUNCTION bool operator()(double a, double b) const { return a > b; }
};
struct Move {
  Numbers x;
  COHORT_FUNCTION void operator()(int i) const;
};
struct Push {
  Numbers x, forces;
  COHORT_FUNCTION void operator()(int i, double& sum) const;
};
struct IsAlive {
  COHORT_FUNCTION bool operator()(double energy) const { return energy > 0; }
};

void write_checkpoint();
void* my_allocate(std::size_t size);
void my_free(void* pointer);
void update_interior(Space instance, cohort::View<double**> grid);
void update_boundary(Space instance, cohort::View<double**> grid);

#ifdef MPI_VERSION
namespace mpi = cohort::mpi;
extern MPI_Comm comm, cartesian_comm;
extern int source, destination, tag;
#endif

#ifdef COHORT_ENABLE_CUDA
extern cudaStream_t stream;
extern void* handle;
void cublasSetStream(void* library, cudaStream_t queue);
#endif
