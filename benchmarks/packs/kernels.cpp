// Kernels that compilers leave scalar, each as a plain kernel and over packs. A row over packs
// first checks that it agrees with the plain one.
#include "fields.hpp"
#include "hlld.hpp"

#include <cmath>
#include <random>
#include <vector>

namespace {

using namespace rows;
using cohort::abs, cohort::condition, cohort::max, cohort::pow, cohort::sqrt, cohort::View;
using Real = cohort::simd<double>;
using Int = cohort::rebind_simd_t<int, Real>;
using Index = cohort::simd_index<double>;

/// Times `problem.plain()` or `problem.over_packs()`, which write `problem.result`.
template <class Problem, bool OverPacks>
void time_problem(benchmark::State& state) {
  const Problem problem(size(state));
  problem.plain();
  if (!OverPacks) return time_kernels(state, [&] { problem.plain(); });

  const auto expected = cohort::create_mirror(problem.result);
  cohort::deep_copy(expected, problem.result);
  cohort::deep_copy(problem.result, 0);
  problem.over_packs();
  const auto found = cohort::create_mirror_view_and_copy(cohort::HostSpace(), problem.result);
  for (std::size_t k = 0; k != found.span(); ++k) {
    if (!(std::abs(found.data()[k] - expected.data()[k]) < 1e-9)) {
      return state.SkipWithError("The two kernels disagree");
    }
  }
  time_kernels(state, [&] { problem.over_packs(); });
}

#define PACK_ROWS(name, problem, ...)                     \
  ROW(name, (time_problem<problem, false>), __VA_ARGS__); \
  ROW(name "_packs", (time_problem<problem, true>), __VA_ARGS__)

/// The fluxes along each row of a square, in a smooth subsonic flow.
template <mhd::Limiter limiter>
struct Hlld {
  mhd::Grid w, result;

  explicit Hlld(int n)
      : w("w", mhd::variables, n, n + 2 * mhd::ghosts), result("fluxes", w.layout()) {
    for (int v = 0; v != mhd::variables; ++v) {
      const bool is_positive = v == mhd::rho || v == mhd::pressure;
      cohort::deep_copy(cohort::subview(w, v, cohort::ALL, cohort::ALL),
                        wave<View<double**>>(is_positive ? 0.8 : -0.5, is_positive ? 1.6 : 0.5,
                                             311 + 52 * v, n, w.extent(2)));
    }
  }
  void plain() const { mhd::plain::compute_fluxes(w, result, 0.7, limiter); }
  void over_packs() const { mhd::packs::compute_fluxes(w, result, 0.7, limiter); }
};
PACK_ROWS("hlld_minmod", Hlld<mhd::Limiter::minmod>, 32, plane_in_cache);
PACK_ROWS("hlld_van_leer", Hlld<mhd::Limiter::van_leer>, 32, plane_in_cache);
PACK_ROWS("hlld_central", Hlld<mhd::Limiter::monotonized_central>, 32, plane_in_cache);

/// The pressure between two states of an ideal gas, by Newton's method: Toro, Riemann Solvers and
/// Numerical Methods for Fluid Dynamics, 4.2 and 4.3.
struct ExactRiemann {
  static constexpr double gamma = 1.4, tolerance = 1e-10;
  static constexpr int most_iterations = 20;

  template <class T>
  struct Gas {
    T rho, u, p, c;
  };
  /// The jump in velocity across a wave, and its derivative by the pressure behind it.
  template <class T>
  struct Jump {
    T value, slope;
  };

  View<double**, cohort::LayoutRight> w;
  View<double*> result;

  explicit ExactRiemann(int n) : w("w", 6, n), result("pressure", n) {
    for (int v = 0; v != 6; ++v) {
      cohort::deep_copy(
          cohort::subview(w, v, cohort::ALL),
          wave<View<double*>>(v % 3 == 1 ? -0.5 : 0.5, v % 3 == 1 ? 0.5 : 2, 311 + 52 * v, n));
    }
  }

  template <class T, class I>
  COHORT_FUNCTION Gas<T> gas(int first, I i) const {
    const T rho = w(first, i), u = w(first + 1, i), p = w(first + 2, i);
    return {rho, u, p, sqrt(gamma * p / rho)};
  }
  template <class T>
  COHORT_FUNCTION static T first_guess(const Gas<T>& l, const Gas<T>& r) {
    return max(1e-6, 0.5 * (l.p + r.p) - 0.125 * (r.u - l.u) * (l.rho + r.rho) * (l.c + r.c));
  }
  template <class T>
  COHORT_FUNCTION static Jump<T> shock(const Gas<T>& k, T p) {
    const T per_sum = 1 / (p + (gamma - 1) / (gamma + 1) * k.p);
    const T root = sqrt(2 / (gamma + 1) / k.rho * per_sum);
    return {(p - k.p) * root, root * (1 - 0.5 * (p - k.p) * per_sum)};
  }
  template <class T>
  COHORT_FUNCTION static Jump<T> rarefaction(const Gas<T>& k, T p) {
    const T power = pow(p / k.p, (gamma - 1) / (2 * gamma));
    return {2 / (gamma - 1) * k.c * (power - 1), k.c * power / (gamma * p)};
  }

  COHORT_FUNCTION static Jump<double> jump(const Gas<double>& k, double p) {
    return p > k.p ? shock(k, p) : rarefaction(k, p);
  }
  COHORT_FUNCTION void operator()(int i) const {
    const auto l = gas<double>(0, i), r = gas<double>(3, i);
    double p = first_guess(l, r);
    for (int iteration = 0; iteration != most_iterations; ++iteration) {
      const auto a = jump(l, p), b = jump(r, p);
      const double step = (a.value + b.value + r.u - l.u) / (a.slope + b.slope);
      p = max(1e-6, p - step);
      if (abs(step) < tolerance * p) break;
    }
    result(i) = p;
  }

  COHORT_FUNCTION static Jump<Real> jump(const Gas<Real>& k, Real p) {
    const auto is_shock = p > k.p;
    if (all_of(is_shock)) return shock(k, p);
    if (none_of(is_shock)) return rarefaction(k, p);
    const auto a = shock(k, p), b = rarefaction(k, p);
    return {condition(is_shock, a.value, b.value), condition(is_shock, a.slope, b.slope)};
  }
  COHORT_FUNCTION void operator()(Index i) const {
    const auto l = gas<Real>(0, i), r = gas<Real>(3, i);
    Real p = first_guess(l, r);
    Real::mask_type is_done(false);
    for (int iteration = 0; iteration != most_iterations; ++iteration) {
      const auto a = jump(l, p), b = jump(r, p);
      const Real step = (a.value + b.value + r.u - l.u) / (a.slope + b.slope);
      where(!is_done, p) = max(1e-6, p - step);
      is_done |= abs(step) < tolerance * p;
      if (all_of(is_done)) break;
    }
    result(i) = p;
  }

  void plain() const { cohort::parallel_for("riemann", result.size(), *this); }
  void over_packs() const {
    cohort::parallel_for("riemann", cohort::vectorized<double>(result.size()), *this);
  }
};
PACK_ROWS("exact_riemann", ExactRiemann, in_cache);

/// A kernel that compilers do vectorise, to show what a launch over packs costs.
struct Laplacian {
  using Cube = View<double***, cohort::LayoutRight>;
  Cube u, result;

  explicit Laplacian(int n) : u(wave<Cube>(0, 1, 311, n, n, n)), result("result", n, n, n) {}

  template <class I>
  COHORT_FUNCTION void at(int k, int j, I i) const {
    result(k, j, i) = u(k - 1, j, i) + u(k + 1, j, i) + u(k, j - 1, i) + u(k, j + 1, i) +
                      u(k, j, i - 1) + u(k, j, i + 1) - 6 * u(k, j, i);
  }
  COHORT_FUNCTION void operator()(int k, int j, int i) const { at(k, j, i); }
  COHORT_FUNCTION void operator()(int k, int j, Index i) const { at(k, j, i); }

  auto box() const {
    const int n = u.extent_int(0) - 1;
    using cohort::Iterate;
    return cohort::MDRangePolicy<cohort::Rank<3, Iterate::Right, Iterate::Right>>({1, 1, 1},
                                                                                  {n, n, n});
  }
  void plain() const { cohort::parallel_for("laplacian", box(), *this); }
  void over_packs() const {
    cohort::parallel_for("laplacian", cohort::vectorized<double>(box()), *this);
  }
};
PACK_ROWS("laplacian", Laplacian, 17, cube_in_cache);

/// Lennard-Jones forces in a warm face-centred crystal of `side` cubed cells, from full neighbour
/// lists with a skin.
struct PairForce {
  static constexpr double spacing = 1.6796, cut_off = 2.5, reach = 2.8;

  View<double* [3]> x, result;
  View<int*> count;
  View<int**, cohort::LayoutRight> neighbour;
  /// The same lists, with the atoms contiguous. Past its end a list names atom 0.
  View<int**, cohort::LayoutLeft> neighbour_by_atom;

  explicit PairForce(int side)
      : x("x", 4 * side * side * side),
        result("force", x.extent(0)),
        count("count", x.extent(0)),
        neighbour("neighbour", x.extent(0), 96),
        neighbour_by_atom("neighbour_by_atom", x.extent(0), 96) {
    const auto at = cohort::create_mirror_view(x);
    const auto counts = cohort::create_mirror_view(count);
    const auto lists = cohort::create_mirror_view(neighbour);
    std::mt19937 random(1);
    std::uniform_real_distribution<double> jitter(-0.08, 0.08);
    const int atoms = x.extent_int(0);
    for (int i = 0; i != atoms; ++i) {
      for (int d = 0, cell = i / 4; d != 3; ++d, cell /= side) {
        at(i, d) = spacing * (cell % side + (i % 4 == 3 || i % 4 == d ? 0 : 0.5)) + jitter(random);
      }
    }
    for (int i = 0; i != atoms; ++i) {
      for (int j = 0; j != atoms && counts(i) != lists.extent_int(1); ++j) {
        const double dx = at(i, 0) - at(j, 0), dy = at(i, 1) - at(j, 1), dz = at(i, 2) - at(j, 2);
        if (j != i && dx * dx + dy * dy + dz * dz < reach * reach) lists(i, counts(i)++) = j;
      }
    }
    cohort::deep_copy(x, at);
    cohort::deep_copy(count, counts);
    cohort::deep_copy(neighbour, lists);
    cohort::deep_copy(neighbour_by_atom, neighbour);
  }

  template <class T>
  COHORT_FUNCTION static T force_per_distance(T r2) {
    const T inverse2 = 1 / r2, inverse6 = inverse2 * inverse2 * inverse2;
    return inverse6 * inverse2 * cohort::fma(inverse6, 48.0, -24.0);
  }

  COHORT_FUNCTION void operator()(int i) const {
    double fx = 0, fy = 0, fz = 0;
    for (int k = 0; k != count(i); ++k) {
      const int j = neighbour(i, k);
      const double dx = x(i, 0) - x(j, 0), dy = x(i, 1) - x(j, 1), dz = x(i, 2) - x(j, 2);
      const double r2 = dx * dx + dy * dy + dz * dz;
      if (r2 < cut_off * cut_off) {
        const double f = force_per_distance(r2);
        fx += f * dx, fy += f * dy, fz += f * dz;
      }
    }
    result(i, 0) = fx, result(i, 1) = fy, result(i, 2) = fz;
  }

  /// The compiler fuses the plain kernel's multiplies and adds. Over packs that takes fma().
  template <class Mask>
  COHORT_FUNCTION static void add_pair(Real dx, Real dy, Real dz, Mask is_listed, Real& fx,
                                       Real& fy, Real& fz) {
    const Real r2 = fma(dx, dx, fma(dy, dy, dz * dz));
    const Real f = condition(r2 < cut_off * cut_off && is_listed, force_per_distance(r2), 0);
    fx = fma(f, dx, fx), fy = fma(f, dy, fy), fz = fma(f, dz, fz);
  }
  COHORT_FUNCTION void operator()(Index i) const {
    const Real xi = x(i, 0), yi = x(i, 1), zi = x(i, 2);
    const Int counts = count(i);
    Real fx = 0, fy = 0, fz = 0;
    for (int k = 0, most = reduce_max(counts); k != most; ++k) {
      const Int j = neighbour_by_atom(i, k);
      const Real dx = xi - x(j, 0), dy = yi - x(j, 1), dz = zi - x(j, 2);
      add_pair(dx, dy, dz, k < counts, fx, fy, fz);
    }
    result(i, 0) = fx, result(i, 1) = fy, result(i, 2) = fz;
  }

  void plain() const { cohort::parallel_for("force", x.extent(0), *this); }
  void over_packs() const {
    cohort::parallel_for("force", cohort::vectorized<double>(x.extent(0)), *this);
  }
};
PACK_ROWS("pair_force", PairForce, 7, 15);

/// The same with a pack of one atom's neighbours, in place of a pack of atoms.
struct PairForceInTeams : PairForce {
  using PairForce::PairForce;

  COHORT_FUNCTION void operator()(const Team& team) const {
    const int i = team.league_rank();
    const auto pair = [&](Index k, Real& fx, Real& fy, Real& fz) {
      const Int j = neighbour(i, k);
      const Real dx = x(i, 0) - x(j, 0), dy = x(i, 1) - x(j, 1), dz = x(i, 2) - x(j, 2);
      add_pair(dx, dy, dz, true, fx, fy, fz);
    };
    cohort::parallel_reduce(cohort::vectorized<double>(cohort::ThreadVectorRange(team, count(i))),
                            pair, result(i, 0), result(i, 1), result(i, 2));
  }

  void over_packs() const { cohort::parallel_for("force", Teams(x.extent_int(0), 1), *this); }
};
PACK_ROWS("pair_force_teams", PairForceInTeams, 7, 15);

}  // namespace
