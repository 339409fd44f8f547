// Teams, scratch memory and partitions.
#include "support.hpp"

#include <thread>
#include <vector>

namespace {

using namespace rows;
using Kokkos::View;
using Space = Kokkos::DefaultExecutionSpace;
using Teams = Kokkos::TeamPolicy<>;
using Member = Teams::member_type;

/// Times `kernel` on one team of as many threads as it can have.
template <class Kernel>
void time_one_team(benchmark::State& state, const Kernel& kernel) {
  const Teams team(1, Teams(1, 1).team_size_max(kernel, Kokkos::ParallelForTag()));
  time_kernels(state, [&] { Kokkos::parallel_for("team", team, kernel); });
}

void fork_and_join(benchmark::State& state) {
  time_one_team(state, KOKKOS_LAMBDA(const Member&){});
}
ROW("fork_and_join", fork_and_join, 1);

void barriers(benchmark::State& state) {
  time_one_team(
      state, KOKKOS_LAMBDA(const Member& team) {
        for (int k = 0; k != repeats; ++k) team.team_barrier();
      });
}
ROW("team_barriers", barriers, repeats);

void team_reductions(benchmark::State& state) {
  const View<double> out("out");
  time_one_team(
      state, KOKKOS_LAMBDA(const Member& team) {
        double most = team.team_rank();
        for (int k = 0; k != repeats; ++k) team.team_reduce(Kokkos::Max<double>(most));
        if (team.team_rank() == 0) out() = most;
      });
}
ROW("team_reductions", team_reductions, repeats);

void matrix_vector(benchmark::State& state) {
  const int n = size(state);
  const auto a = filled<View<double**, Kokkos::LayoutRight>>(n, n);
  const auto x = numbers<double>(n), y = numbers<double>(n);
  const auto kernel = KOKKOS_LAMBDA(const Member& team) {
    const int i = team.league_rank();
    double sum = 0;
    Kokkos::parallel_reduce(
        Kokkos::TeamThreadRange(team, n), [&](int j, double& part) { part += a(i, j) * x(j); },
        sum);
    Kokkos::single(Kokkos::PerTeam(team), [&] { y(i) = sum; });
  };
  time_kernels(state, [&] { Kokkos::parallel_for("matvec", Teams(n, Kokkos::AUTO), kernel); });
}
ROW("team_matvec", matrix_vector, 20, 256, 4000);

void three_levels(benchmark::State& state) {
  const int n = size(state);
  const auto a = filled<View<double***, Kokkos::LayoutRight>>(n, 27, 27);
  const auto kernel = KOKKOS_LAMBDA(const Member& team, double& total) {
    double element = 0;
    Kokkos::parallel_reduce(
        Kokkos::TeamThreadRange(team, 27),
        [&](int i, double& rows_sum) {
          double row = 0;
          Kokkos::parallel_reduce(
              Kokkos::ThreadVectorRange(team, 27),
              [&](int j, double& part) { part += a(team.league_rank(), i, j); }, row);
          rows_sum += row * row;
        },
        element);
    Kokkos::single(Kokkos::PerTeam(team), [&] { total += element; });
  };
  time(state, [&] {
    double total = 0;
    Kokkos::parallel_reduce("levels", Teams(n, Kokkos::AUTO, 8), kernel, total);
    benchmark::DoNotOptimize(total);
  });
}
ROW("team_three_levels", three_levels, 100);

void scratch_and_scan(benchmark::State& state) {
  using Scratch = View<int*, Space::scratch_memory_space, Kokkos::MemoryUnmanaged>;
  constexpr int length = 100;
  const int n = size(state);
  const auto counts = filled<View<int**, Kokkos::LayoutRight>>(n, length);
  const auto out = filled<View<int**, Kokkos::LayoutRight>>(n, length);
  const auto kernel = KOKKOS_LAMBDA(const Member& team) {
    const Scratch sums(team.team_scratch(0), length);
    const int i = team.league_rank();
    Kokkos::parallel_scan(Kokkos::TeamThreadRange(team, length),
                          [&](int j, int& sum, bool is_final) {
                            sum += counts(i, j);
                            if (is_final) sums(j) = sum;
                          });
    team.team_barrier();
    Kokkos::parallel_for(Kokkos::TeamVectorRange(team, length),
                         [&](int j) { out(i, j) = sums(length - 1) - sums(j); });
  };
  const auto teams =
      Teams(n, Kokkos::AUTO).set_scratch_size(0, Kokkos::PerTeam(Scratch::shmem_size(length)));
  time_kernels(state, [&] { Kokkos::parallel_for("scratch", teams, kernel); });
}
ROW("team_scratch_scan", scratch_and_scan, 500);

/// Two kernels that can each keep only half of the threads busy, each launched by a thread of its
/// own.
void two_halves(benchmark::State& state) {
  const auto halves = Kokkos::Experimental::partition_space(Space(), 1, 1);
  const int n = (Space().concurrency() + 1) / 2;
  const int steps = size(state);
  const auto x = filled<View<double**, Kokkos::LayoutRight>>(2, n);
  const auto launch = [&](int half) {
    Kokkos::parallel_for(
        "half", Kokkos::RangePolicy<>(halves[half], 0, n), KOKKOS_LAMBDA(int i) {
          double value = x(half, i);
          for (int step = 0; step != steps; ++step) value = Kokkos::sqrt(value + 2);
          x(half, i) = value;
        });
    halves[half].fence();
  };
  time(state, [&] {
#if defined(KOKKOS_ENABLE_THREADS) && !defined(COHORT_VERSION_MAJOR)
    launch(1);  // Kokkos's Threads takes launches from the main thread only.
#else
    const std::jthread other(launch, 1);
#endif
    launch(0);
  });
}
ROW("two_partitions", two_halves, 200'000);

/// A sparse product as GPU codes write it: rows among threads, and a row's 7 entries among lanes.
void sparse_product(benchmark::State& state) {
  constexpr int rows_per_team = 16;
  const int n = size(state);
  const View<int*> starts("starts", n + 1);
  Kokkos::parallel_for("starts", n + 1, KOKKOS_LAMBDA(int i) { starts(i) = 7 * i; });
  const auto columns = numbers<int>(7 * n);
  const auto values = numbers<double>(7 * n), x = numbers<double>(n), y = numbers<double>(n);
  const auto kernel = KOKKOS_LAMBDA(const Member& team) {
    const int first = team.league_rank() * rows_per_team;
    Kokkos::parallel_for(Kokkos::TeamThreadRange(team, first, first + rows_per_team), [&](int i) {
      double sum = 0;
      Kokkos::parallel_reduce(
          Kokkos::ThreadVectorRange(team, starts(i), starts(i + 1)),
          [&](int k, double& part) { part += values(k) * x(columns(k)); }, sum);
      Kokkos::single(Kokkos::PerThread(team), [&] { y(i) = sum; });
    });
  };
  const Teams teams(n / rows_per_team, Kokkos::AUTO, 8);
  time_kernels(state, [&] { Kokkos::parallel_for("product", teams, kernel); });
}
ROW("team_sparse_product", sparse_product, 16'000);

void nested_box(benchmark::State& state) {
  const int n = size(state);
  const auto a = filled<View<double***, Kokkos::LayoutRight>>(n, 9, 9);
  const auto b = filled<View<double***, Kokkos::LayoutRight>>(n, 9, 9);
  const auto kernel = KOKKOS_LAMBDA(const Member& team) {
    const int e = team.league_rank();
    Kokkos::parallel_for(Kokkos::TeamThreadMDRange<Kokkos::Rank<2>, Member>(team, 9, 9),
                         [&](int i, int j) { a(e, i, j) = b(e, i, j) + b(e, j, i); });
  };
  time_kernels(state, [&] { Kokkos::parallel_for("box", Teams(n, Kokkos::AUTO), kernel); });
}
ROW("team_nested_box", nested_box, 500);

void sum_over_league(benchmark::State& state) {
  const auto x = numbers<double>(size(state));
  time_reduction<double>(
      state, Teams(size(state), 1),
      KOKKOS_LAMBDA(const Member& team, double& sum) { sum += x(team.league_rank()); });
}
ROW("team_league_sum", sum_over_league, 20'011);

}  // namespace
