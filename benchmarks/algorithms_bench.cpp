// Sorting, random numbers and the standard algorithms.
#include "algorithm_inputs.hpp"
#include "library.hpp"

#include <benchmark/benchmark.h>

#include <cstdint>

namespace {

namespace algorithm = Kokkos::Experimental;
using Space = Kokkos::DefaultExecutionSpace;
using Doubles = Kokkos::View<double*>;
using Pool = Kokkos::Random_XorShift64_Pool<>;

using rows::million;
using rows::Order;

Doubles input(std::int64_t n, Order order = Order::random) {
  const Doubles values("input", n);
  const auto host = rows::values_in(order, n);
  Kokkos::deep_copy(values, Kokkos::View<const double*, Kokkos::HostSpace>(host.data(), n));
  return values;
}

/// Times `work(values)`, which gets a fresh copy of the input each time.
template <class Work>
void time_on_copies(benchmark::State& state, Order order, const Work& work) {
  const Doubles original = input(state.range(0), order);
  const Doubles values("values", original.size());
  for ([[maybe_unused]] auto step : state) {
    state.PauseTiming();
    Kokkos::deep_copy(values, original);
    state.ResumeTiming();
    work(values);
    Kokkos::fence();
  }
}

/// Times `work(from, to)`, which leaves `from` alone.
template <class Work>
void time_from_to(benchmark::State& state, const Work& work) {
  const Doubles from = input(state.range(0));
  const Doubles to("to", from.size());
  for ([[maybe_unused]] auto step : state) {
    benchmark::DoNotOptimize(work(from, to));
    Kokkos::fence();
  }
}

struct Greater {
  KOKKOS_FUNCTION bool operator()(double a, double b) const { return a > b; }
};
struct BelowHalf {
  KOKKOS_FUNCTION bool operator()(double x) const { return x < 0.5; }
};

void sort(benchmark::State& state, Order order) {
  time_on_copies(state, order, [](const Doubles& keys) { Kokkos::sort(Space(), keys); });
}

void sort_with_comparator(benchmark::State& state) {
  time_on_copies(state, Order::random,
                 [](const Doubles& keys) { Kokkos::sort(Space(), keys, Greater()); });
}

void sort_by_key(benchmark::State& state) {
  const Kokkos::View<int*> values("values", state.range(0));
  time_on_copies(state, Order::random,
                 [&](const Doubles& keys) { algorithm::sort_by_key(Space(), keys, values); });
}

void bin_sort(benchmark::State& state) {
  time_on_copies(state, Order::random, [](const Doubles& keys) {
    Kokkos::BinSort<Doubles, Kokkos::BinOp1D<Doubles>> sorter(keys,
                                                              {keys.extent_int(0) / 16, 0, 1});
    sorter.create_permute_vector();
    sorter.sort(keys);
  });
}

void sort_pieces(benchmark::State& state) {
  time_on_copies(state, Order::random, [](const Doubles& keys) {
    constexpr int length = 300;
    for (int end = length; end <= keys.extent_int(0); end += length) {
      Kokkos::sort(Space(), Kokkos::subview(keys, Kokkos::make_pair(end - length, end)));
    }
  });
}

/// Gives a team each row of a hundred values.
template <class Work>
struct ForEachRow {
  using Policy = Kokkos::TeamPolicy<>;
  static constexpr int length = 100;
  Doubles values;

  KOKKOS_FUNCTION void operator()(const Policy::member_type& team) const {
    const int first = team.league_rank() * length;
    Work()(team, Kokkos::subview(values, Kokkos::make_pair(first, first + length)));
  }
};
template <class Work>
void time_on_rows(benchmark::State& state) {
  time_on_copies(state, Order::random, [](const Doubles& values) {
    using Kernel = ForEachRow<Work>;
    Kokkos::parallel_for(
        typename Kernel::Policy(values.extent_int(0) / Kernel::length, Kokkos::AUTO),
        Kernel{values});
  });
}

struct SortRow {
  template <class Team, class Row>
  KOKKOS_FUNCTION void operator()(const Team& team, const Row& row) const {
    algorithm::sort_team(team, row);
  }
};
struct RemoveLeast {
  template <class Team, class Row>
  KOKKOS_FUNCTION void operator()(const Team& team, const Row& row) const {
    const auto least = algorithm::min_element(team, row);
    Kokkos::single(Kokkos::PerTeam(team), [&] { *least = 1; });
  }
};

void remove_if(benchmark::State& state) {
  time_on_copies(state, Order::random,
                 [](const Doubles& values) { algorithm::remove_if(Space(), values, BelowHalf()); });
}

void fill_random(benchmark::State& state) {
  const Pool pool(1);
  time_from_to(state, [&](const Doubles& /*from*/, const Doubles& to) {
    Kokkos::fill_random(to, pool, 1.0);
    return to.data();
  });
}

void fill_random_int(benchmark::State& state) {
  const Pool pool(1);
  const Kokkos::View<int*> numbers("numbers", state.range(0));
  for ([[maybe_unused]] auto step : state) Kokkos::fill_random(numbers, pool, 1000);
}

double* draw_each(const Pool& pool, const Doubles& to) {
  Kokkos::parallel_for(
      to.size(), KOKKOS_LAMBDA(int i) {
        auto generator = pool.get_state();
        to(i) = generator.drand();
        pool.free_state(generator);
      });
  return to.data();
}
void random_get_state(benchmark::State& state) {
  const Pool pool(1);
  time_from_to(state,
               [&](const Doubles& /*from*/, const Doubles& to) { return draw_each(pool, to); });
}

double* draw_normals(const Pool& pool, const Doubles& to) {
  constexpr int batch = 100;
  Kokkos::parallel_for(
      to.size() / batch, KOKKOS_LAMBDA(int i) {
        auto generator = pool.get_state();
        for (int k = 0; k < batch; ++k) to(i * batch + k) = generator.normal();
        pool.free_state(generator);
      });
  return to.data();
}
void random_normal(benchmark::State& state) {
  const Pool pool(1);
  time_from_to(state,
               [&](const Doubles& /*from*/, const Doubles& to) { return draw_normals(pool, to); });
}

#define IN_CACHE_AND_MEMORY Arg(million)->Arg(10 * million)->UseRealTime()
#define ONE_MILLION Arg(million)->UseRealTime()

#define STANDARD_ALGORITHM(name, sizes, ...)                                          \
  void name(benchmark::State& state) {                                                \
    time_from_to(state, [](const Doubles& from, [[maybe_unused]] const Doubles& to) { \
      return algorithm::name(Space(), __VA_ARGS__);                                   \
    });                                                                               \
  }                                                                                   \
  BENCHMARK(name)->sizes

BENCHMARK_CAPTURE(sort, random, Order::random)->IN_CACHE_AND_MEMORY;
BENCHMARK_CAPTURE(sort, sorted, Order::sorted)->ONE_MILLION;
BENCHMARK_CAPTURE(sort, reversed, Order::reversed)->ONE_MILLION;
BENCHMARK_CAPTURE(sort, few_values, Order::few_values)->ONE_MILLION;
BENCHMARK(sort_with_comparator)->ONE_MILLION;
BENCHMARK(sort_by_key)->ONE_MILLION;
BENCHMARK(bin_sort)->ONE_MILLION;
BENCHMARK(sort_pieces)->Arg(30'000)->UseRealTime();
BENCHMARK(time_on_rows<SortRow>)->Name("sort_team")->ONE_MILLION;
BENCHMARK(time_on_rows<RemoveLeast>)->Name("team_min_element")->ONE_MILLION;
BENCHMARK(fill_random)->ONE_MILLION;
BENCHMARK(fill_random_int)->ONE_MILLION;
BENCHMARK(random_get_state)->ONE_MILLION;
BENCHMARK(random_normal)->Arg(100'000)->UseRealTime();
BENCHMARK(remove_if)->ONE_MILLION;
STANDARD_ALGORITHM(copy_if, ONE_MILLION, from, to, BelowHalf());
STANDARD_ALGORITHM(inclusive_scan, IN_CACHE_AND_MEMORY, from, to);
STANDARD_ALGORITHM(exclusive_scan, ONE_MILLION, from, to, 0.0);
STANDARD_ALGORITHM(min_element, ONE_MILLION, from);
STANDARD_ALGORITHM(minmax_element, ONE_MILLION, from);
STANDARD_ALGORITHM(reduce, ONE_MILLION, from);
STANDARD_ALGORITHM(find, Arg(1000)->ONE_MILLION, from, 2.0);
STANDARD_ALGORITHM(reverse_copy, ONE_MILLION, from, to);
STANDARD_ALGORITHM(copy, ONE_MILLION, from, to);

}  // namespace
