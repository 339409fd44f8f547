// The containers that kernels update concurrently.
#include <Kokkos_Core.hpp>
#include <Kokkos_DynRankView.hpp>
#include <Kokkos_ScatterView.hpp>
#include <Kokkos_UnorderedMap.hpp>

#include <benchmark/benchmark.h>

#include <cstdint>

namespace {

constexpr int count = 1'000'000;

/// Distinct for each index, and in no order.
KOKKOS_INLINE_FUNCTION unsigned scrambled(unsigned i) {
  i = (i ^ (i >> 15)) * 2246822519U;
  return i ^ (i >> 13);
}

void scatter_add(benchmark::State& state) {
  constexpr unsigned bins = 1 << 14;
  Kokkos::View<double*> sums("sums", bins);
  auto scatter = Kokkos::Experimental::create_scatter_view(sums);
  for ([[maybe_unused]] auto step : state) {
    Kokkos::parallel_for(
        count, KOKKOS_LAMBDA(int i) { scatter.access()(scrambled(i) % bins) += 1; });
    Kokkos::Experimental::contribute(sums, scatter);
    scatter.reset_except(sums);
    Kokkos::fence();
  }
}
BENCHMARK(scatter_add)->UseRealTime();

using Map = Kokkos::UnorderedMap<unsigned, int>;

void insert_all(const Map& map) {
  Kokkos::parallel_for(count, KOKKOS_LAMBDA(int i) { map.insert(scrambled(i), i); });
  Kokkos::fence();
}

void map_insert(benchmark::State& state) {
  Map map(count);
  for ([[maybe_unused]] auto step : state) {
    map.clear();
    insert_all(map);
  }
}
BENCHMARK(map_insert)->UseRealTime();

/// Half of the keys are there.
void map_find(benchmark::State& state) {
  const Map map(count);
  insert_all(map);
  for ([[maybe_unused]] auto step : state) {
    int found = 0;
    Kokkos::parallel_reduce(
        count, KOKKOS_LAMBDA(int i, int& sum) { sum += map.exists(scrambled(2 * i)); }, found);
    benchmark::DoNotOptimize(found);
  }
}
BENCHMARK(map_find)->UseRealTime();

void dyn_rank_rows(benchmark::State& state) {
  constexpr int side = 256;
  const Kokkos::DynRankView<double> from("from", side, side);
  const Kokkos::DynRankView<double> to("to", side, side);
  for ([[maybe_unused]] auto step : state) {
    Kokkos::parallel_for(
        side, KOKKOS_LAMBDA(int i) {
          for (int j = 0; j < side; ++j) to(i, j) += 2 * from(i, j);
        });
    Kokkos::fence();
  }
}
BENCHMARK(dyn_rank_rows)->UseRealTime();

void pool_allocate(benchmark::State& state) {
  using Space = Kokkos::DefaultExecutionSpace;
  constexpr int blocks = 100'000;
  const Kokkos::MemoryPool<Space> pool(Space::memory_space(), 64 << 20);
  const Kokkos::View<std::uintptr_t*> held("held", blocks);
  for ([[maybe_unused]] auto step : state) {
    Kokkos::parallel_for(
        blocks, KOKKOS_LAMBDA(int i) {
          held(i) = reinterpret_cast<std::uintptr_t>(pool.allocate(64 << i % 3));
        });
    Kokkos::parallel_for(
        blocks,
        KOKKOS_LAMBDA(int i) { pool.deallocate(reinterpret_cast<void*>(held(i)), 64 << i % 3); });
    Kokkos::fence();
  }
}
BENCHMARK(pool_allocate)->UseRealTime();

}  // namespace
