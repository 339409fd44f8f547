// Kernels of physics codes that were written after the host loops had been tuned, to show how far
// the gains of fluids_bench.cpp and matter_bench.cpp carry. Do not tune for these.
#include "fields.hpp"

namespace {

using namespace rows;
using Kokkos::View;

/// Godunov's upwind step for the reinitialisation of a level set (Sussman, Smereka and Osher,
/// 1994).
void level_set(benchmark::State& state) {
  const int n = size(state);
  const auto phi = wave<View<double**>>(-1, 1, 397, n, n);
  const View<double**> next("next", n, n);
  const auto kernel = KOKKOS_LAMBDA(int j, int i) {
    const auto square = [](double x) { return x * x; };
    const double p = phi(j, i);
    const double a = p - phi(j, i - 1), b = phi(j, i + 1) - p;
    const double c = p - phi(j - 1, i), d = phi(j + 1, i) - p;
    double gradient;
    if (p > 0) {
      gradient = sqrt(fmax(square(fmax(a, 0.0)), square(fmin(b, 0.0))) +
                      fmax(square(fmax(c, 0.0)), square(fmin(d, 0.0))));
    } else {
      gradient = sqrt(fmax(square(fmin(a, 0.0)), square(fmax(b, 0.0))) +
                      fmax(square(fmin(c, 0.0)), square(fmax(d, 0.0))));
    }
    next(j, i) = p - 0.3 * p / sqrt(p * p + 1e-4) * (gradient - 1);
  };
  time_loop(state, Box<2>({1, 1}, {n - 1, n - 1}), kernel);
}
ROW("level_set", level_set, 131);

/// Condensation to saturation in each column of air, with Tetens's formula and two Newton steps.
void saturation(benchmark::State& state) {
  const int n = size(state);
  constexpr int levels = 72;
  using Field = View<float**>;
  const auto t = wave<Field>(240, 305, 211, n, levels), p = wave<Field>(3e4, 1e5, 72, n, levels);
  const auto vapour = wave<Field>(0, 0.02, 313, n, levels);
  const Field cloud("cloud", n, levels);
  const auto kernel = KOKKOS_LAMBDA(const Team& team) {
    const int column = team.league_rank();
    Kokkos::parallel_for(Kokkos::TeamVectorRange(team, levels), [&](int k) {
      float condensed = 0;
      for (int step = 0; step < 2; ++step) {
        const float warmed = t(column, k) + 2488 * condensed;
        const float saturated =
            380 / p(column, k) * Kokkos::exp(17.27F * (warmed - 273) / (warmed - 36));
        const float slope = saturated * 4093 / ((warmed - 36) * (warmed - 36));
        condensed += (vapour(column, k) - condensed - saturated) / (1 + 2488 * slope);
      }
      cloud(column, k) = Kokkos::max(condensed, 0.0F);
    });
  };
  time_loop(state, Teams(n, Kokkos::AUTO), kernel);
}
ROW("saturation_teams_float", saturation, 256);

/// Smagorinsky's eddy viscosity.
void smagorinsky(benchmark::State& state) {
  const int n = size(state);
  const auto u = wave<View<double****>>(-1, 1, 283, 3, n, n, n);
  const View<double***> nu("nu", n, n, n);
  const auto kernel = KOKKOS_LAMBDA(int k, int j, int i) {
    double g[3][3];
    for (int m = 0; m < 3; ++m) {
      g[m][0] = 0.5 * (u(m, k, j, i + 1) - u(m, k, j, i - 1));
      g[m][1] = 0.5 * (u(m, k, j + 1, i) - u(m, k, j - 1, i));
      g[m][2] = 0.5 * (u(m, k + 1, j, i) - u(m, k - 1, j, i));
    }
    double strain = 0;
    for (int a = 0; a < 3; ++a) {
      for (int b = 0; b < 3; ++b) strain += 0.25 * (g[a][b] + g[b][a]) * (g[a][b] + g[b][a]);
    }
    nu(k, j, i) = 0.0289 * std::sqrt(2 * strain);
  };
  time_loop(state, Box<3>({1, 1, 1}, {n - 1, n - 1, n - 1}), kernel);
}
ROW("smagorinsky", smagorinsky, 30);

/// The energy of Hertzian contacts between spheres, over a list of neighbours.
void contacts(benchmark::State& state) {
  const int n = size(state);
  const auto x = wave<View<double* [3]>>(0, 8, 101, n);
  const View<int*> other("other", n);
  Kokkos::parallel_for("pair", n, KOKKOS_LAMBDA(int i) { other(i) = (i + 1 + i % 5) % n; });
  const auto kernel = KOKKOS_LAMBDA(int i, double& energy) {
    double r2 = 0;
    for (int d = 0; d < 3; ++d) r2 += (x(i, d) - x(other(i), d)) * (x(i, d) - x(other(i), d));
    if (r2 < 4) {
      const double overlap = 2 - sqrt(r2);
      energy += 0.4 * overlap * overlap * sqrt(overlap);
    }
  };
  time_reduction<double>(state, n, kernel);
}
ROW("hertz_contacts", contacts, in_cache / 2);

/// The flux-limited diffusion coefficient of Levermore and Pomraning, Astrophys. J. 248 (1981).
void flux_limited_diffusion(benchmark::State& state) {
  const int n = size(state);
  const auto energy = wave<View<double*>>(0.1, 9, 157, n);
  const auto opacity = wave<View<double*>>(-1, 20, 829, n);
  const View<double*> diffusion("diffusion", n);
  const auto kernel = KOKKOS_LAMBDA(int i) {
    const double kappa = std::max(0.5 * (opacity(i) + opacity(i - 1)), 1e-3);
    const double mean = 0.5 * (energy(i) + energy(i - 1));
    const double r = std::abs(energy(i) - energy(i - 1)) / (kappa * mean);
    const double limiter =
        r < 1.5 ? 2 / (3 + std::sqrt(9 + 12 * r * r)) : 1 / (1 + r + std::sqrt(1 + 2 * r));
    diffusion(i) = limiter / kappa;
  };
  time_loop(state, Kokkos::RangePolicy<>(1, n), kernel);
}
ROW("flux_limited_diffusion", flux_limited_diffusion, in_cache);

}  // namespace
