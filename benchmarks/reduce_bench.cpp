// parallel_reduce over ranges.
#include "support.hpp"

namespace {

using namespace rows;
using Kokkos::View;

template <class T, class Schedule = Kokkos::Static>
void dot(benchmark::State& state) {
  const int n = size(state);
  const auto x = numbers<T>(n), y = numbers<T>(n);
  time_reduction<T>(
      state, Kokkos::RangePolicy<Kokkos::Schedule<Schedule>>(0, n),
      KOKKOS_LAMBDA(int i, T& sum) { sum += x(i) * y(i); });
}
ROW("dot", dot<double>, tiny, 1001, in_cache, in_memory);
ROW("dot_float", dot<float>, 50'021);
ROW("dot_int", dot<int>, 50'021);
ROW("dot_dynamic", (dot<double, Kokkos::Dynamic>), 50'021);

void maximum(benchmark::State& state) {
  const auto x = numbers<double>(size(state));
  time_reduction<double, Kokkos::Max<double>>(
      state, size(state), KOKKOS_LAMBDA(int i, double& most) {
        if (x(i) > most) most = x(i);
      });
}
ROW("max", maximum, 50'021);

void min_location(benchmark::State& state) {
  using MinLoc = Kokkos::MinLoc<double, int>;
  const auto x = numbers<double>(size(state));
  time_reduction<MinLoc::value_type, MinLoc>(
      state, size(state), KOKKOS_LAMBDA(int i, MinLoc::value_type& least) {
        if (x(i) < least.val) least = {x(i), i};
      });
}
ROW("min_loc", min_location, 300, 50'021);

struct Moments {
  double mass = 0, momentum = 0, energy = 0;
  KOKKOS_FUNCTION Moments& operator+=(const Moments& other) {
    mass += other.mass;
    momentum += other.momentum;
    energy += other.energy;
    return *this;
  }
};

void struct_sum(benchmark::State& state) {
  const auto m = numbers<double>(size(state)), v = numbers<double>(size(state));
  time_reduction<Moments>(
      state, size(state),
      KOKKOS_LAMBDA(int i, Moments& sum) { sum += {m(i), m(i) * v(i), m(i) * v(i) * v(i)}; });
}
ROW("struct_sum", struct_sum, 300, 3001, 20'011);

/// An energy and a virial, as molecular dynamics sums them.
struct Virial {
  double energy = 0, stress[6] = {};
  KOKKOS_FUNCTION void operator+=(const Virial& other) {
    energy += other.energy;
    for (int k = 0; k != 6; ++k) stress[k] += other.stress[k];
  }
};

void virial(benchmark::State& state) {
  const auto x = numbers<double>(size(state));
  time_reduction<Virial>(
      state, size(state), KOKKOS_LAMBDA(int i, Virial& sum) {
        sum.energy += x(i);
        for (int k = 0; k != 6; ++k) sum.stress[k] += (k + 2) * x(i);
      });
}
ROW("virial", virial, 200, 4001);

struct Tally {
  int counts[8] = {};
  KOKKOS_FUNCTION Tally& operator+=(const Tally& other) {
    for (int k = 0; k != 8; ++k) counts[k] += other.counts[k];
    return *this;
  }
};

void struct_histogram(benchmark::State& state) {
  const auto keys = numbers<int>(size(state));
  time_reduction<Tally>(
      state, size(state), KOKKOS_LAMBDA(int i, Tally& tally) { ++tally.counts[keys(i) % 8]; });
}
ROW("struct_histogram", struct_histogram, 30'011);

template <int N>
struct Bins {
  double weights[N] = {};
  KOKKOS_FUNCTION Bins& operator+=(const Bins& other) {
    for (int k = 0; k != N; ++k) weights[k] += other.weights[k];
    return *this;
  }
};

template <int N>
void weighted_bins(benchmark::State& state) {
  const auto x = numbers<double>(size(state));
  time_reduction<Bins<N>>(
      state, size(state),
      KOKKOS_LAMBDA(int i, Bins<N>& bins) { bins.weights[i * 7U % N] += x(i); });
}
ROW("bins_4", weighted_bins<4>, 10'000'000);
ROW("bins_36", weighted_bins<36>, 50'000);
ROW("bins_100000", weighted_bins<100'000>, 10'000);

void sum_and_max(benchmark::State& state) {
  const auto x = numbers<double>(size(state));
  const auto kernel = KOKKOS_LAMBDA(int i, double& sum, double& most) {
    sum += x(i);
    most = x(i) > most ? x(i) : most;
  };
  time(state, [&] {
    double sum = 0;
    double most = 0;
    Kokkos::parallel_reduce("two", size(state), kernel, sum, Kokkos::Max<double>(most));
    benchmark::DoNotOptimize(sum + most);
  });
}
ROW("sum_and_max", sum_and_max, 20'011);

struct ColumnSums {
  using value_type = double[];
  unsigned value_count;
  View<double**> table;
  KOKKOS_FUNCTION void operator()(int i, value_type sums) const {
    for (unsigned j = 0; j != value_count; ++j) sums[j] += table(i, j);
  }
};

void array_sum(benchmark::State& state) {
  constexpr int columns = 10;
  const ColumnSums kernel{columns, filled<View<double**>>(size(state), columns)};
  time(state, [&] {
    double sums[columns];
    Kokkos::parallel_reduce("columns", size(state), kernel, sums);
    benchmark::DoNotOptimize(sums);
  });
}
ROW("array_sum", array_sum, 300, 20'011);

struct Histogram {
  using value_type = int[];
  unsigned value_count;
  View<int*> keys;
  KOKKOS_FUNCTION void operator()(int i, value_type counts) const { ++counts[keys(i)]; }
};

void array_histogram(benchmark::State& state) {
  constexpr int bins = 100;
  const Histogram kernel{bins, numbers<int>(size(state))};
  time(state, [&] {
    int counts[bins];
    Kokkos::parallel_reduce("histogram", size(state), kernel, counts);
    benchmark::DoNotOptimize(counts);
  });
}
ROW("array_histogram", array_histogram, 50'021);

struct LargestMagnitude {
  View<double*> x;
  KOKKOS_FUNCTION void operator()(int i, double& most) const { join(most, Kokkos::abs(x(i))); }
  KOKKOS_FUNCTION void join(double& into, const double& from) const {
    if (from > into) into = from;
  }
};

void own_join(benchmark::State& state) {
  time_reduction<double>(state, size(state), LargestMagnitude{numbers<double>(size(state))});
}
ROW("own_join", own_join, 300, 50'021);

void min_max(benchmark::State& state) {
  using MinMax = Kokkos::MinMax<float>;
  const auto x = numbers<float>(size(state));
  time_reduction<MinMax::value_type, MinMax>(
      state, size(state), KOKKOS_LAMBDA(int i, MinMax::value_type& range) {
        if (x(i) < range.min_val) range.min_val = x(i);
        if (x(i) > range.max_val) range.max_val = x(i);
      });
}
ROW("min_max", min_max, 50'021);

void complex_dot(benchmark::State& state) {
  using Complex = Kokkos::complex<double>;
  const auto x = numbers<Complex>(size(state)), y = numbers<Complex>(size(state));
  time_reduction<Complex>(
      state, size(state), KOKKOS_LAMBDA(int i, Complex& sum) { sum += Kokkos::conj(x(i)) * y(i); });
}
ROW("dot_complex", complex_dot, 10'007);

/// One iteration of conjugate gradients on a seven-point matrix in compressed rows.
void sparse_cg(benchmark::State& state) {
  const int n = size(state);
  const int side = static_cast<int>(Kokkos::cbrt(n));
  const View<int*> starts("starts", n + 1), columns("columns", 7 * n);
  const auto values = numbers<double>(7 * n);
  Kokkos::parallel_for(
      "matrix", n, KOKKOS_LAMBDA(int i) {
        const int steps[7] = {-side * side, -side, -1, 0, 1, side, side * side};
        for (int k = 0; k != 7; ++k) columns(7 * i + k) = (i + steps[k] + n) % n;
        starts(i + 1) = 7 * (i + 1);
      });
  const auto x = numbers<double>(n), r = numbers<double>(n), p = numbers<double>(n);
  const auto q = numbers<double>(n);
  time_kernels(state, [&] {
    double curvature = 0;
    double residual = 0;
    Kokkos::parallel_for(
        "product", n, KOKKOS_LAMBDA(int i) {
          double sum = 0;
          for (int k = starts(i); k != starts(i + 1); ++k) sum += values(k) * p(columns(k));
          q(i) = sum;
        });
    Kokkos::parallel_reduce(
        "curvature", n, KOKKOS_LAMBDA(int i, double& sum) { sum += p(i) * q(i); }, curvature);
    // Steps this small keep the values from converging to denormal numbers.
    const double step = 1e-9 / curvature;
    Kokkos::parallel_reduce(
        "advance", n,
        KOKKOS_LAMBDA(int i, double& sum) {
          x(i) += step * p(i);
          r(i) -= step * q(i);
          sum += r(i) * r(i);
        },
        residual);
    Kokkos::parallel_for("turn", n, KOKKOS_LAMBDA(int i) { p(i) = r(i) + p(i) / residual; });
  });
}
ROW("sparse_cg", sparse_cg, 1000, 30'000, 1'000'000);

}  // namespace
