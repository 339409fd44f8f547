// The cases of library.cpp in plain CUDA and CUB.
#include <benchmark/benchmark.h>
#include <cub/block/block_reduce.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>

#include <cstdio>
#include <cstdlib>

#include "cases.hpp"

namespace gpu_cases {

void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(status));
  std::exit(1);
}

cudaStream_t stream;

void finish() {
  check(cudaGetLastError());
  check(cudaStreamSynchronize(stream));
}

constexpr int threads = 256;
int blocks_for(int size, int block = threads) { return (size + block - 1) / block; }
__device__ int global_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

template <class T>
__global__ void fill_kernel(T* x, int size, T value) {
  if (const int i = global_index(); i < size) x[i] = value;
}

template <class T>
struct Array {
  Array(int size, T value) {
    check(cudaMalloc(&data, size * sizeof(T)));
    fill_kernel<<<blocks_for(size), threads, 0, stream>>>(data, size, value);
    finish();
  }
  Array(const Array&) = delete;
  ~Array() { check(cudaFree(data)); }
  T* data = nullptr;
};
using Vector = Array<double>;

template <class T>
void expect(benchmark::State& state, const T* element, double expected) {
  T value = 0;
  check(cudaMemcpy(&value, element, sizeof value, cudaMemcpyDefault));
  if (value != expected) state.SkipWithError("wrong answer");
}

/// Times a CUB algorithm, `call(storage, bytes)`, with its storage allocated beforehand.
template <class Call>
void time_cub(benchmark::State& state, const Call& call) {
  std::size_t bytes = 0;
  check(call(nullptr, bytes));
  const Vector storage(static_cast<int>(bytes / sizeof(double) + 1), 0);
  for (auto _ : state) {
    check(call(storage.data, bytes));
    finish();
  }
}

void launch(benchmark::State& state) {
  const Vector x(1, 0);
  while (state.KeepRunningBatch(batch)) {
    for (int k = 0; k < batch; ++k) fill_kernel<<<1, threads, 0, stream>>>(x.data, 1, 1.0);
    finish();
  }
  expect(state, x.data, 1);
}

void graph(benchmark::State& state) {
  const Vector x(1, 0);
  cudaGraph_t chain = nullptr;
  cudaGraphExec_t executable = nullptr;
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  for (int k = 0; k < graph_nodes; ++k) fill_kernel<<<1, threads, 0, stream>>>(x.data, 1, 1.0 * k);
  check(cudaStreamEndCapture(stream, &chain));
  check(cudaGraphInstantiateWithFlags(&executable, chain, 0));
  const auto submit = [&] {
    check(cudaGraphLaunch(executable, stream));
    finish();
  };
  submit();
  for (auto _ : state) submit();
  expect(state, x.data, graph_nodes - 1);
  check(cudaGraphExecDestroy(executable));
  check(cudaGraphDestroy(chain));
}

void sum(benchmark::State& state, int size) {
  const Vector x(size, 1);
  double* total = nullptr;
  check(cudaMallocHost(&total, sizeof *total));
  time_cub(state, [&](void* storage, std::size_t& bytes) {
    return cub::DeviceReduce::Sum(storage, bytes, x.data, total, size, stream);
  });
  expect(state, total, size);
  check(cudaFreeHost(total));
}
void small_sum(benchmark::State& state) { sum(state, small); }
void large_sum(benchmark::State& state) { sum(state, large); }

void fill(benchmark::State& state) {
  const Vector x(large, 0);
  for (auto _ : state) {
    fill_kernel<<<blocks_for(large), threads, 0, stream>>>(x.data, large, 2.0);
    finish();
  }
  expect(state, x.data + large - 1, 2);
}

constexpr int plane = side * side;
constexpr int inner = side - 2;
const dim3 tile(32, 4, 2);
const dim3 inner_grid(blocks_for(inner, tile.x), blocks_for(inner, tile.y),
                      blocks_for(inner, tile.z));

/// This thread's point in a grid of three dimensions.
__device__ int3 global_point() {
  return make_int3(global_index(), blockIdx.y * blockDim.y + threadIdx.y,
                   blockIdx.z * blockDim.z + threadIdx.z);
}

__global__ void copy_kernel(double* packed, const double* from, int size, int row, int slab) {
  const auto [i, j, k] = global_point();
  if (i >= size || j >= size || k >= size) return;
  packed[i + size * (j + size * k)] = from[i + j * row + k * slab];
}

void strided_copy(benchmark::State& state) {
  const Vector whole(side * plane, 1);
  const Vector packed(inner * inner * inner, 0);
  for (auto _ : state) {
    copy_kernel<<<inner_grid, tile, 0, stream>>>(packed.data, whole.data + 1 + side + plane, inner,
                                                 side, plane);
    finish();
  }
  expect(state, packed.data + inner * inner * inner - 1, 1);
}

__global__ void triad_kernel(double* a, const double* b, const double* c, int size) {
  if (const int i = global_index(); i < size) a[i] = b[i] + 3 * c[i];
}

void triad(benchmark::State& state) {
  const Vector a(large, 0);
  const Vector b(large, 1);
  const Vector c(large, 2);
  for (auto _ : state) {
    triad_kernel<<<blocks_for(large), threads, 0, stream>>>(a.data, b.data, c.data, large);
    finish();
  }
  expect(state, a.data + large - 1, 7);
}

/// Thread 0 of a block of `Threads` gets the sum of every `step`th product, from `first` on.
template <int Threads>
__device__ double block_dot(const double* x, const double* y, int first, int step, int size) {
  using Reduce = cub::BlockReduce<double, Threads>;
  __shared__ typename Reduce::TempStorage storage;
  double part = 0;
  for (int i = first; i < size; i += step) part += x[i] * y[i];
  return Reduce(storage).Sum(part);
}

__global__ void dot_kernel(const double* x, const double* y, int size, double* total) {
  const double sum = block_dot<threads>(x, y, global_index(), gridDim.x * threads, size);
  if (threadIdx.x == 0) atomicAdd(total, sum);
}

void dot(benchmark::State& state) {
  const Vector x(large, 1);
  const Vector y(large, 2);
  const Vector total(1, 0);
  int multiprocessors = 0;
  check(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0));
  for (auto _ : state) {
    check(cudaMemsetAsync(total.data, 0, sizeof(double), stream));
    dot_kernel<<<8 * multiprocessors, threads, 0, stream>>>(x.data, y.data, large, total.data);
    finish();
  }
  expect(state, total.data, 2.0 * large);
}

void scan(benchmark::State& state) {
  const Vector x(large, 1);
  const Vector y(large, 0);
  time_cub(state, [&](void* storage, std::size_t& bytes) {
    return cub::DeviceScan::InclusiveSum(storage, bytes, x.data, y.data, large, stream);
  });
  expect(state, y.data + large - 1, large);
}

__global__ void stencil_kernel(const double* u, double* v, int size, int row, int slab) {
  const auto [i, j, k] = global_point();
  if (i >= size || j >= size || k >= size) return;
  const int at = i + 1 + (j + 1) * row + (k + 1) * slab;
  v[at] =
      u[at - 1] + u[at + 1] + u[at - row] + u[at + row] + u[at - slab] + u[at + slab] - 5 * u[at];
}

void stencil(benchmark::State& state) {
  const Vector u(side * plane, 1);
  const Vector v(side * plane, 0);
  for (auto _ : state) {
    stencil_kernel<<<inner_grid, tile, 0, stream>>>(u.data, v.data, inner, side, plane);
    finish();
  }
  expect(state, v.data + inner * (1 + side + plane), 1);
}

__global__ void scatter_bins(int* bin_of) {
  if (const int i = global_index(); i < large) bin_of[i] = i % bins * bin_step % bins;
}

__global__ void histogram_kernel(const int* bin_of, int* counts, int size) {
  if (const int i = global_index(); i < size) atomicAdd(&counts[bin_of[i]], 1);
}

void histogram(benchmark::State& state) {
  const Array<int> bin_of(large, 0);
  const Array<int> counts(bins, 0);
  scatter_bins<<<blocks_for(large), threads, 0, stream>>>(bin_of.data);
  for (auto _ : state) {
    check(cudaMemsetAsync(counts.data, 0, bins * sizeof(int), stream));
    histogram_kernel<<<blocks_for(large), threads, 0, stream>>>(bin_of.data, counts.data, large);
    finish();
  }
  expect(state, counts.data + bins - 1, large / bins);
}

/// Open addressing with linear probing, in a power of two of slots.
struct Table {
  static constexpr int empty = -1;
  int* slots;
  int* values;
  unsigned mask;

  __device__ unsigned home(int key) const {
    const unsigned mixed = static_cast<unsigned>(key) * 0x9e3779b1U;
    return (mixed ^ mixed >> 15) & mask;
  }
};

__global__ void insert_keys(Table table) {
  const int key = global_index();
  if (key >= keys) return;
  unsigned slot = table.home(key);
  while (atomicCAS(&table.slots[slot], Table::empty, key) != Table::empty) {
    slot = (slot + 1) & table.mask;
  }
  table.values[slot] = 2 * key;
}

__global__ void lookup_kernel(Table table, int* found, int size) {
  const int key = global_index();
  if (key >= size) return;
  unsigned slot = table.home(key);
  for (; table.slots[slot] != key; slot = (slot + 1) & table.mask) {
    if (table.slots[slot] == Table::empty) return;
  }
  found[key] = table.values[slot];
}

void map_lookup(benchmark::State& state) {
  const Array<int> slots(2 * keys, Table::empty);
  const Array<int> values(2 * keys, 0);
  const Array<int> found(keys, 0);
  const Table table{slots.data, values.data, 2 * keys - 1};
  insert_keys<<<blocks_for(keys), threads, 0, stream>>>(table);
  finish();
  for (auto _ : state) {
    lookup_kernel<<<blocks_for(keys), threads, 0, stream>>>(table, found.data, keys);
    finish();
  }
  expect(state, found.data + keys - 1, 2 * (keys - 1));
}

constexpr int team_size = 128;

__global__ void matvec_kernel(const double* a, const double* x, double* y, int columns) {
  const double* const row = a + std::size_t{blockIdx.x} * columns;
  const double sum = block_dot<team_size>(row, x, threadIdx.x, team_size, columns);
  if (threadIdx.x == 0) y[blockIdx.x] = sum;
}

void team_matvec(benchmark::State& state) {
  const Vector a(rows * rows, 1);
  const Vector x(rows, 2);
  const Vector y(rows, 0);
  for (auto _ : state) {
    matvec_kernel<<<rows, team_size, 0, stream>>>(a.data, x.data, y.data, rows);
    finish();
  }
  expect(state, y.data + rows - 1, 2 * rows);
}

BENCHMARK(launch);
BENCHMARK(graph);
BENCHMARK(small_sum);
BENCHMARK(large_sum);
BENCHMARK(fill);
BENCHMARK(strided_copy);
BENCHMARK(triad);
BENCHMARK(dot);
BENCHMARK(scan);
BENCHMARK(stencil);
BENCHMARK(histogram);
BENCHMARK(map_lookup);
BENCHMARK(team_matvec);

}  // namespace gpu_cases

int main(int argc, char** argv) {
  gpu_cases::check(cudaStreamCreate(&gpu_cases::stream));
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
}
