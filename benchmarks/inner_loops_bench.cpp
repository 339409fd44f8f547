// Kernels of physics codes with loops over variables, species or directions inside each point, and
// with switches that the input file sets.
#include "fields.hpp"

namespace {

using namespace rows;
using Kokkos::View;
/// Variables by points.
using Variables = View<double**, Kokkos::LayoutRight>;

/// Streaming and BGK collision on the D3Q19 lattice (Qian, d'Humieres and Lallemand, 1992).
void lattice_d3q19(benchmark::State& state) {
  constexpr int q = 19;
  const int n = size(state);
  using Lattice = View<double****, Kokkos::LayoutRight>;
  const auto from = wave<Lattice>(0.04, 0.06, 173, q, n, n, n);
  const Lattice to("to", q, n, n, n);
  const auto kernel = KOKKOS_LAMBDA(int k, int j, int i) {
    constexpr int cx[q] = {0, 1, -1, 0, 0, 0, 0, 1, -1, 1, -1, 1, -1, 1, -1, 0, 0, 0, 0};
    constexpr int cy[q] = {0, 0, 0, 1, -1, 0, 0, 1, -1, -1, 1, 0, 0, 0, 0, 1, -1, 1, -1};
    constexpr int cz[q] = {0, 0, 0, 0, 0, 1, -1, 0, 0, 0, 0, 1, -1, -1, 1, 1, -1, -1, 1};
    double f[q], density = 0, u = 0, v = 0, w = 0;
    for (int d = 0; d < q; ++d) {
      f[d] = from(d, k - cz[d], j - cy[d], i - cx[d]);
      density += f[d];
      u += cx[d] * f[d], v += cy[d] * f[d], w += cz[d] * f[d];
    }
    u /= density, v /= density, w /= density;
    for (int d = 0; d < q; ++d) {
      const double weight = d == 0 ? 1.0 / 3 : d < 7 ? 1.0 / 18 : 1.0 / 36;
      const double along = 3 * (cx[d] * u + cy[d] * v + cz[d] * w);
      const double equilibrium =
          weight * density * (1 + along + 0.5 * along * along - 1.5 * (u * u + v * v + w * w));
      to(d, k, j, i) = f[d] + 0.6 * (equilibrium - f[d]);
    }
  };
  time_loop(state, Box<3>({1, 1, 1}, {n - 1, n - 1, n - 1}), kernel);
}
ROW("lattice_d3q19", lattice_d3q19, 34);

enum class Limiter { minmod, van_leer, central };

KOKKOS_INLINE_FUNCTION double slope(Limiter limiter, double left, double right) {
  if (left * right <= 0) return 0;
  if (limiter == Limiter::minmod) return fabs(left) < fabs(right) ? left : right;
  if (limiter == Limiter::van_leer) return 2 * left * right / (left + right);
  return copysign(fmin(2 * fmin(fabs(left), fabs(right)), 0.5 * fabs(left + right)), left);
}

/// Limited slopes of five variables, and then Rusanov's flux or the HLL flux.
void switched_flux(benchmark::State& state) {
  constexpr int variables = 5;
  const int n = size(state);
  const auto u = wave<Variables>(0.8, 1.2, 331, variables, n);
  const Variables flux("flux", variables, n);
  auto limiter = Limiter::van_leer;
  bool is_rusanov = false;
  benchmark::DoNotOptimize(limiter);
  benchmark::DoNotOptimize(is_rusanov);
  const auto kernel = KOKKOS_LAMBDA(int i) {
    double l[variables], r[variables];
    for (int m = 0; m < variables; ++m) {
      const double jump = u(m, i) - u(m, i - 1);
      l[m] = u(m, i - 1) + 0.5 * slope(limiter, u(m, i - 1) - u(m, i - 2), jump);
      r[m] = u(m, i) - 0.5 * slope(limiter, jump, u(m, i + 1) - u(m, i));
    }
    const double cl = sqrt(1.4 * l[4] / l[0]), cr = sqrt(1.4 * r[4] / r[0]);
    if (is_rusanov) {
      const double s = fmax(fabs(l[1]) + cl, fabs(r[1]) + cr);
      for (int m = 0; m < variables; ++m) {
        flux(m, i) = 0.5 * (l[m] * l[1] + r[m] * r[1] - s * (r[m] - l[m]));
      }
    } else {
      const double a = fmin(0.0, fmin(l[1] - cl, r[1] - cr));
      const double b = fmax(0.0, fmax(l[1] + cl, r[1] + cr));
      for (int m = 0; m < variables; ++m) {
        flux(m, i) = (b * l[m] * l[1] - a * r[m] * r[1] + a * b * (r[m] - l[m])) / (b - a);
      }
    }
  };
  time_loop(state, Kokkos::RangePolicy<>(2, n - 1), kernel);
}
ROW("switched_flux", switched_flux, 20'000);

/// Production rates of 9 species in 21 reactions of Arrhenius's form.
void mechanism(benchmark::State& state) {
  constexpr int species = 9, reactions = 21;
  const int n = size(state);
  const auto amount = wave<Variables>(0.1, 1, 257, species, n);
  const auto temperature = wave<View<double*>>(900, 2200, 1021, n);
  const Variables production("production", species, n);
  const auto kernel = KOKKOS_LAMBDA(int i) {
    double rate[species] = {};
    const double t = temperature(i), log_t = Kokkos::log(t);
    for (int r = 0; r < reactions; ++r) {
      const int a = r % species, b = (2 * r + 1) % species, product = (4 * r + 2) % species;
      const double progress =
          Kokkos::exp(3 + 0.1 * r * log_t - (500 + 100 * r) / t) * amount(a, i) * amount(b, i);
      rate[a] -= progress, rate[b] -= progress, rate[product] += 2 * progress;
    }
    for (int s = 0; s < species; ++s) production(s, i) = rate[s];
  };
  time_loop(state, n, kernel);
}
ROW("mechanism", mechanism, 20'000);

/// Gaussian elimination of a 5 by 5 system at each point. g++ leaves its triangular loops.
void eliminate(benchmark::State& state) {
  constexpr int m = 5;
  const int n = size(state);
  const auto matrix = wave<Variables>(-1, 1, 211, m * m, n);
  const auto source = wave<Variables>(0, 1, 97, m, n);
  const Variables solution("solution", m, n);
  const auto kernel = KOKKOS_LAMBDA(int i) {
    double a[m][m], x[m];
    for (int r = 0; r < m; ++r) {
      x[r] = source(r, i);
      for (int c = 0; c < m; ++c) a[r][c] = matrix(r * m + c, i) + (r == c ? 6 : 0);
    }
    for (int k = 0; k < m; ++k) {
      for (int r = k + 1; r < m; ++r) {
        const double factor = a[r][k] / a[k][k];
        for (int c = k; c < m; ++c) a[r][c] -= factor * a[k][c];
        x[r] -= factor * x[k];
      }
    }
    for (int r = m - 1; r >= 0; --r) {
      for (int c = r + 1; c < m; ++c) x[r] -= a[r][c] * x[c];
      solution(r, i) = x[r] /= a[r][r];
    }
  };
  time_loop(state, n, kernel);
}
ROW("eliminate_5x5", eliminate, 20'000);

}  // namespace
