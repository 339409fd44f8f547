// The GPU cases, written against Kokkos:: so that they build on Cohort and on Kokkos. Each checks
// its answer, so a wrong kernel cannot post a time. Those named host_* run on the host's threads.
#include <Kokkos_Core.hpp>
#include <Kokkos_Graph.hpp>
#include <Kokkos_UnorderedMap.hpp>

#include <benchmark/benchmark.h>

#include "cases.hpp"

namespace gpu_cases {

using Space = Kokkos::DefaultExecutionSpace;
using Host = Kokkos::DefaultHostExecutionSpace;
template <class On>
using VectorOn = Kokkos::View<double*, typename On::memory_space>;
using Vector = VectorOn<Space>;
using Cube = Kokkos::View<double***>;
template <class On>
using RangeOn = Kokkos::RangePolicy<On, Kokkos::IndexType<int>>;
using Range = RangeOn<Space>;

template <class On = Space>
VectorOn<On> filled(int size, double value) {
  const VectorOn<On> vector("vector", size);
  Kokkos::deep_copy(vector, value);
  return vector;
}

template <class Scalar>
void expect(benchmark::State& state, const Scalar& element, double expected) {
  typename Scalar::non_const_value_type value = 0;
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

void graph(benchmark::State& state) {
  const Space space;
  const Vector x = filled(1, 0);
  double* const data = x.data();
  const auto count = KOKKOS_LAMBDA(int i) { data[i] += 1; };
  const auto chain = Kokkos::Experimental::create_graph(
      space, [&](Kokkos::Experimental::GraphNodeRef<Space> node) {
        for (int k = 0; k < graph_nodes; ++k) node = node.then_parallel_for(Range(0, 1), count);
      });
  chain.submit(space);
  space.fence();
  for (auto _ : state) {
    chain.submit(space);
    space.fence();
  }
  expect(state, Kokkos::subview(x, 0), graph_nodes * (static_cast<double>(state.iterations()) + 1));
}

template <class On>
void sum(benchmark::State& state, int size) {
  const auto x = filled<On>(size, 1);
  double total = 0;
  for (auto _ : state) {
    Kokkos::parallel_reduce(
        "sum", RangeOn<On>(0, size), KOKKOS_LAMBDA(int i, double& part) { part += x(i); }, total);
  }
  if (total != size) state.SkipWithError("wrong answer");
}
void small_sum(benchmark::State& state) { sum<Space>(state, small); }
void large_sum(benchmark::State& state) { sum<Space>(state, large); }

void fill(benchmark::State& state) {
  const Vector x("x", large);
  for (auto _ : state) {
    Kokkos::deep_copy(Space(), x, 2.0);
    Space().fence();
  }
  expect(state, Kokkos::subview(x, large - 1), 2);
}

void strided_copy(benchmark::State& state) {
  const Cube whole("whole", side, side, side);
  const Cube packed("packed", side - 2, side - 2, side - 2);
  Kokkos::deep_copy(whole, 1.0);
  const Kokkos::pair<int, int> inside(1, side - 1);
  for (auto _ : state) {
    Kokkos::deep_copy(Space(), packed, Kokkos::subview(whole, inside, inside, inside));
    Space().fence();
  }
  expect(state, Kokkos::subview(packed, side - 3, side - 3, side - 3), 1);
}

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

void dot(benchmark::State& state) {
  const Vector x = filled(large, 1);
  const Vector y = filled(large, 2);
  double total = 0;
  for (auto _ : state) {
    Kokkos::parallel_reduce(
        "dot", Range(0, large), KOKKOS_LAMBDA(int i, double& part) { part += x(i) * y(i); }, total);
  }
  if (total != 2.0 * large) state.SkipWithError("wrong answer");
}

struct SumComponents {
  using value_type = double[];
  int value_count;
  Kokkos::View<double**> x;

  KOKKOS_FUNCTION void operator()(int i, double* sums) const {
    for (int k = 0; k != value_count; ++k) sums[k] += x(i, k);
  }
};

void array_sum(benchmark::State& state) {
  constexpr int points = large / components;
  const SumComponents functor{components, Kokkos::View<double**>("x", points, components)};
  Kokkos::deep_copy(functor.x, 1.0);
  double sums[components] = {};
  for (auto _ : state) Kokkos::parallel_reduce("array_sum", Range(0, points), functor, sums);
  if (sums[components - 1] != points) state.SkipWithError("wrong answer");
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
  const Cube u("u", side, side, side);
  const Cube v("v", side, side, side);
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

struct ScatterBins {
  Kokkos::View<int*> bin_of;
  KOKKOS_FUNCTION void operator()(int i) const { bin_of(i) = i % bins * bin_step % bins; }
};

void histogram(benchmark::State& state) {
  const Kokkos::View<int*> bin_of("bin_of", large);
  const Kokkos::View<int*> counts("counts", bins);
  Kokkos::parallel_for("bins", Range(0, large), ScatterBins{bin_of});
  for (auto _ : state) {
    Kokkos::deep_copy(Space(), counts, 0);
    Kokkos::parallel_for(
        "histogram", Range(0, large),
        KOKKOS_LAMBDA(int i) { Kokkos::atomic_add(&counts(bin_of(i)), 1); });
    Space().fence();
  }
  expect(state, Kokkos::subview(counts, bins - 1), large / bins);
}

using Map = Kokkos::UnorderedMap<int, int>;

struct InsertKeys {
  Map map;
  KOKKOS_FUNCTION void operator()(int key) const { map.insert(key, 2 * key); }
};

void map_lookup(benchmark::State& state) {
  const Map map(2 * keys);
  const Kokkos::View<int*> found("found", keys);
  Kokkos::parallel_for("insert", Range(0, keys), InsertKeys{map});
  Space().fence();
  for (auto _ : state) {
    Kokkos::parallel_for(
        "map_lookup", Range(0, keys),
        KOKKOS_LAMBDA(int key) { found(key) = map.value_at(map.find(key)); });
    Space().fence();
  }
  expect(state, Kokkos::subview(found, keys - 1), 2 * (keys - 1));
}

void team_matvec(benchmark::State& state) {
  using Teams = Kokkos::TeamPolicy<>;
  const Kokkos::View<double**, Kokkos::LayoutRight> a("a", rows, rows);
  const Vector x = filled(rows, 2);
  const Vector y = filled(rows, 0);
  Kokkos::deep_copy(a, 1.0);
  const int columns = a.extent_int(1);
  for (auto _ : state) {
    Kokkos::parallel_for(
        "team_matvec", Teams(rows, Kokkos::AUTO), KOKKOS_LAMBDA(const Teams::member_type& team) {
          const int i = team.league_rank();
          double total = 0;
          Kokkos::parallel_reduce(
              Kokkos::TeamThreadRange(team, columns),
              [&](int j, double& part) { part += a(i, j) * x(j); }, total);
          Kokkos::single(Kokkos::PerTeam(team), [&] { y(i) = total; });
        });
    Space().fence();
  }
  expect(state, Kokkos::subview(y, rows - 1), 2 * rows);
}

void temporary_view(benchmark::State& state) {
  for (auto _ : state) {
    const Vector x(Kokkos::view_alloc("temporary", Kokkos::WithoutInitializing), temporary);
    benchmark::DoNotOptimize(x.data());
  }
}

void host_triad(benchmark::State& state) {
  const auto a = filled<Host>(on_host, 0);
  const auto b = filled<Host>(on_host, 1);
  const auto c = filled<Host>(on_host, 2);
  for (auto _ : state) {
    Kokkos::parallel_for(
        "triad", RangeOn<Host>(0, on_host), KOKKOS_LAMBDA(int i) { a(i) = b(i) + 3 * c(i); });
    Host().fence();
  }
  if (a(on_host - 1) != 7) state.SkipWithError("wrong answer");
}

void host_small_sum(benchmark::State& state) { sum<Host>(state, small); }
void host_large_sum(benchmark::State& state) { sum<Host>(state, on_host); }

BENCHMARK(launch);
BENCHMARK(graph);
BENCHMARK(small_sum);
BENCHMARK(large_sum);
BENCHMARK(fill);
BENCHMARK(strided_copy);
BENCHMARK(triad);
BENCHMARK(dot);
BENCHMARK(array_sum);
BENCHMARK(scan);
BENCHMARK(stencil);
BENCHMARK(histogram);
BENCHMARK(map_lookup);
BENCHMARK(team_matvec);
BENCHMARK(temporary_view);
BENCHMARK(host_triad);
BENCHMARK(host_small_sum);
BENCHMARK(host_large_sum);

}  // namespace gpu_cases

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard guard(argc, argv);
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
}
