// The GPU cases, written against Kokkos:: so that they build on Cohort and on Kokkos. Each checks
// its answer, so a wrong kernel cannot post a time.
#include <Kokkos_Core.hpp>

#include <benchmark/benchmark.h>

#include "cases.hpp"

namespace gpu_cases {

using Space = Kokkos::DefaultExecutionSpace;
using Vector = Kokkos::View<double*>;
using Range = Kokkos::RangePolicy<Space, Kokkos::IndexType<int>>;

Vector filled(int size, double value) {
  const Vector vector("vector", size);
  Kokkos::deep_copy(vector, value);
  return vector;
}

template <class Scalar>
void expect(benchmark::State& state, const Scalar& element, double expected) {
  double value = 0;
  Kokkos::deep_copy(value, element);
  if (value != expected) state.SkipWithError("wrong answer");
}

void launch(benchmark::State& state) {
  const Space space;
  const Vector x = filled(1, 0);
  double* const data = x.data();
  while (state.KeepRunningBatch(batch)) {
    for (int k = 0; k < batch; ++k) {
      Kokkos::parallel_for("launch", Range(space, 0, 1), KOKKOS_LAMBDA(int i) { data[i] = 1; });
    }
    space.fence();
  }
  expect(state, Kokkos::subview(x, 0), 1);
}

void sum(benchmark::State& state, int size) {
  const Vector x = filled(size, 1);
  double total = 0;
  for (auto _ : state) {
    Kokkos::parallel_reduce(
        "sum", Range(0, size), KOKKOS_LAMBDA(int i, double& part) { part += x(i); }, total);
  }
  if (total != size) state.SkipWithError("wrong answer");
}
void small_sum(benchmark::State& state) { sum(state, small); }
void large_sum(benchmark::State& state) { sum(state, large); }

void triad(benchmark::State& state) {
  const Vector a = filled(large, 0);
  const Vector b = filled(large, 1);
  const Vector c = filled(large, 2);
  for (auto _ : state) {
    Kokkos::parallel_for(
        "triad", Range(0, large), KOKKOS_LAMBDA(int i) { a(i) = b(i) + 3 * c(i); });
    Space().fence();
  }
  expect(state, Kokkos::subview(a, large - 1), 7);
}

void scan(benchmark::State& state) {
  const Vector x = filled(large, 1);
  const Vector y = filled(large, 0);
  for (auto _ : state) {
    Kokkos::parallel_scan(
        "scan", Range(0, large), KOKKOS_LAMBDA(int i, double& prefix, bool is_final) {
          prefix += x(i);
          if (is_final) y(i) = prefix;
        });
    Space().fence();
  }
  expect(state, Kokkos::subview(y, large - 1), large);
}

void stencil(benchmark::State& state) {
  const Kokkos::View<double***> u("u", side, side, side);
  const Kokkos::View<double***> v("v", side, side, side);
  Kokkos::deep_copy(u, 1.0);
  const Kokkos::MDRangePolicy<Kokkos::Rank<3>, Kokkos::IndexType<int>> interior(
      {1, 1, 1}, {side - 1, side - 1, side - 1});
  for (auto _ : state) {
    Kokkos::parallel_for(
        "stencil", interior, KOKKOS_LAMBDA(int i, int j, int k) {
          v(i, j, k) = u(i - 1, j, k) + u(i + 1, j, k) + u(i, j - 1, k) + u(i, j + 1, k) +
                       u(i, j, k - 1) + u(i, j, k + 1) - 5 * u(i, j, k);
        });
    Space().fence();
  }
  expect(state, Kokkos::subview(v, side - 2, side - 2, side - 2), 1);
}

void temporary_view(benchmark::State& state) {
  for (auto _ : state) {
    const Vector x(Kokkos::view_alloc("temporary", Kokkos::WithoutInitializing), temporary);
    benchmark::DoNotOptimize(x.data());
  }
}

BENCHMARK(launch);
BENCHMARK(small_sum);
BENCHMARK(large_sum);
BENCHMARK(triad);
BENCHMARK(scan);
BENCHMARK(stencil);
BENCHMARK(temporary_view);

}  // namespace gpu_cases

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard guard(argc, argv);
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
}
