// The cases of library.cpp in plain CUDA and CUB.
#include <benchmark/benchmark.h>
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

__global__ void fill_kernel(double* x, int size, double value) {
  if (const int i = global_index(); i < size) x[i] = value;
}

struct Vector {
  Vector(int size, double value) {
    check(cudaMalloc(&data, size * sizeof(double)));
    fill_kernel<<<blocks_for(size), threads, 0, stream>>>(data, size, value);
    finish();
  }
  Vector(const Vector&) = delete;
  ~Vector() { check(cudaFree(data)); }
  double* data = nullptr;
};

void expect(benchmark::State& state, const double* element, double expected) {
  double value = 0;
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
    for (int k = 0; k < batch; ++k) fill_kernel<<<1, threads, 0, stream>>>(x.data, 1, 1);
    finish();
  }
  expect(state, x.data, 1);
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

__global__ void triad_kernel(double* a, const double* b, const double* c) {
  if (const int i = global_index(); i < large) a[i] = b[i] + 3 * c[i];
}

void triad(benchmark::State& state) {
  const Vector a(large, 0);
  const Vector b(large, 1);
  const Vector c(large, 2);
  for (auto _ : state) {
    triad_kernel<<<blocks_for(large), threads, 0, stream>>>(a.data, b.data, c.data);
    finish();
  }
  expect(state, a.data + large - 1, 7);
}

void scan(benchmark::State& state) {
  const Vector x(large, 1);
  const Vector y(large, 0);
  time_cub(state, [&](void* storage, std::size_t& bytes) {
    return cub::DeviceScan::InclusiveSum(storage, bytes, x.data, y.data, large, stream);
  });
  expect(state, y.data + large - 1, large);
}

constexpr int plane = side * side;

__global__ void stencil_kernel(const double* u, double* v) {
  const int i = 1 + global_index();
  const int j = 1 + blockIdx.y * blockDim.y + threadIdx.y;
  const int k = 1 + blockIdx.z * blockDim.z + threadIdx.z;
  if (i >= side - 1 || j >= side - 1 || k >= side - 1) return;
  const int at = i + j * side + k * plane;
  v[at] = u[at - 1] + u[at + 1] + u[at - side] + u[at + side] + u[at - plane] + u[at + plane] -
          5 * u[at];
}

void stencil(benchmark::State& state) {
  const Vector u(side * plane, 1);
  const Vector v(side * plane, 0);
  const dim3 tile(32, 4, 2);
  const dim3 grid(blocks_for(side - 2, tile.x), blocks_for(side - 2, tile.y),
                  blocks_for(side - 2, tile.z));
  for (auto _ : state) {
    stencil_kernel<<<grid, tile, 0, stream>>>(u.data, v.data);
    finish();
  }
  expect(state, v.data + (side - 2) * (1 + side + plane), 1);
}

BENCHMARK(launch);
BENCHMARK(small_sum);
BENCHMARK(large_sum);
BENCHMARK(triad);
BENCHMARK(scan);
BENCHMARK(stencil);

}  // namespace gpu_cases

int main(int argc, char** argv) {
  gpu_cases::check(cudaStreamCreate(&gpu_cases::stream));
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
}
