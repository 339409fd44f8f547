// A magnetised shock tube with all seven waves, solved with the HLLD kernel over packs of hlld.hpp.
// The result is checked against the exact solution, and its fluxes against the plain kernel's.
// Usage: shock_tube [CELLS]
#include "hlld.hpp"

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <numbers>
#include <utility>

namespace {

using namespace mhd;
using Pack = cohort::simd<double>;
using Index = cohort::simd_index<double>;

constexpr double end_time = 0.2;
constexpr double gauss = 0.5 * std::numbers::inv_sqrtpi;
constexpr double bx = 2 * gauss;

/// A constant state, and the speed of the wave on its right.
struct Region {
  State<double> w;
  double speed;
};

/// From Dai and Woodward, J. Comput. Phys. 111 (1994) 354; test 2a of Ryu and Jones (1995).
constexpr Region exact_solution[] = {
    {{1.08, 1.2, 0.01, 0.5, 3.6 * gauss, 2 * gauss, 0.95}, -0.95787},
    {{1.4903, 0.60588, 0.11235, 0.55686, 5.0987 * gauss, 2.8326 * gauss, 1.6558}, 0.14372},
    {{1.4903, 0.60588, 0.22157, 0.30125, 5.5713 * gauss, 1.7264 * gauss, 1.6558}, 0.25968},
    {{1.6343, 0.57538, 0.047601, 0.24734, 5.0074 * gauss, 1.5517 * gauss, 1.9317}, 0.57538},
    {{1.4735, 0.57538, 0.047601, 0.24734, 5.0074 * gauss, 1.5517 * gauss, 1.9317}, 0.90211},
    {{1.3090, 0.53432, -0.18411, 0.17554, 5.7083 * gauss, 1.7689 * gauss, 1.5844}, 1.02744},
    {{1.3090, 0.53432, -0.094572, -0.047286, 5.3452 * gauss, 2.6726 * gauss, 1.5844}, 2.2638},
    {{1, 0, 0, 0, 4 * gauss, 2 * gauss, 1}, 0}};

/// The tube runs from -0.5 to 0.5. No wave reaches its ends, so the ghost cells never change.
Grid exact_tube(int cells, double time) {
  const Grid tube("tube", variables, 1, cells + 2 * ghosts);
  const auto host = cohort::create_mirror_view(tube);
  for (int i = 0; i != tube.extent_int(2); ++i) {
    const double x = (i - ghosts + 0.5) / cells - 0.5;
    const Region* region = exact_solution;
    while (region != std::end(exact_solution) - 1 && x > region->speed * time) ++region;
    for (int v = 0; v != variables; ++v) host(v, 0, i) = region->w[v];
  }
  cohort::deep_copy(tube, host);
  return tube;
}

auto cells_of(const Grid& w) {
  return cohort::vectorized<double>(cohort::RangePolicy(ghosts, w.extent(2) - ghosts));
}

COHORT_INLINE_FUNCTION State<Pack> state_at(const Grid& w, Index i) {
  State<Pack> state;
  for (int v = 0; v != variables; ++v) state[v] = w(v, 0, i);
  return state;
}

double fastest_wave(const Grid& w) {
  double fastest = 0;
  cohort::parallel_reduce(
      "fastest wave", cells_of(w),
      COHORT_LAMBDA(Index i, Pack & speed) {
        const State<Pack> state = state_at(w, i);
        speed = max(speed, abs(state[vx]) + fast_speed(state, bx));
      },
      cohort::Max<double>(fastest));
  return fastest;
}

/// `to` becomes `from` after the fluxes have flowed for a time of `ratio` cell widths.
void advance(const Grid& from, const Grid& fluxes, double ratio, const Grid& to) {
  cohort::parallel_for(
      "advance", cells_of(from), COHORT_LAMBDA(Index i) {
        State<Pack> w = state_at(from, i);
        State<Pack> u = conserved(w, total_energy(w, bx));
        for (int v = 0; v != variables; ++v)
          u[v] -= ratio * (fluxes(v, 0, i + 1) - fluxes(v, 0, i));
        w = {u[rho], u[vx] / u[rho], u[vy] / u[rho], u[vz] / u[rho], u[by], u[bz], 0.0};
        w[pressure] = (adiabatic_index - 1) * (u[energy] - total_energy(w, bx));
        for (int v = 0; v != variables; ++v) to(v, 0, i) = w[v];
      });
}

/// By the midpoint rule.
Grid solve(int cells, Limiter limiter) {
  const Grid w = exact_tube(cells, 0), midway = exact_tube(cells, 0);
  const Grid fluxes("fluxes", w.layout());
  for (double left = end_time; left > 0;) {
    const double step = min(left, 0.4 / cells / fastest_wave(w));
    packs::compute_fluxes(w, fluxes, bx, limiter);
    advance(w, fluxes, 0.5 * step * cells, midway);
    packs::compute_fluxes(midway, fluxes, bx, limiter);
    advance(w, fluxes, step * cells, w);
    left -= step;
  }
  return w;
}

/// The mean difference over all cells and variables.
double distance(const Grid& a, const Grid& b) {
  double total = 0;
  cohort::parallel_reduce(
      "distance", cells_of(a),
      COHORT_LAMBDA(Index i, Pack & sum) {
        for (int v = 0; v != variables; ++v) sum += abs(a(v, 0, i) - b(v, 0, i));
      },
      total);
  return total / (a.extent_int(0) * (a.extent_int(2) - 2 * ghosts));
}

}  // namespace

int main(int argc, char** argv) {
  const cohort::ScopeGuard guard(argc, argv);
  const int cells = argc > 1 ? std::atoi(argv[1]) : 800;
  if (cells < 100) {
    std::fprintf(stderr, "Usage: shock_tube [CELLS], with at least 100 cells\n");
    return EXIT_FAILURE;
  }

  bool is_right = true;
  for (const auto& [limiter, name] : {std::pair{Limiter::minmod, "minmod"},
                                      {Limiter::van_leer, "van Leer"},
                                      {Limiter::monotonized_central, "monotonized central"}}) {
    const Grid w = solve(cells, limiter);
    const double error = distance(w, exact_tube(cells, end_time));
    const Grid by_points("by_points", w.layout()), by_packs("by_packs", w.layout());
    plain::compute_fluxes(w, by_points, bx, limiter);
    packs::compute_fluxes(w, by_packs, bx, limiter);
    const double difference = distance(by_packs, by_points);
    std::printf("%-20s error %.2e, difference from the plain kernel %.1e\n", name, error,
                difference);
    // The jumps are smeared over a number of cells that grows slowly.
    is_right = is_right && error < 0.45 / std::pow(cells, 0.75) && difference < 1e-14;
  }
  return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
