// Kernels of particle, chemistry and solid mechanics codes, spelled as their authors spell them.
#include "fields.hpp"

namespace {

using namespace rows;
using Kokkos::View;

/// Points along a curve that fills a cube.
template <class Real>
struct Points {
  View<Real*> x, y, z;

  Points(int n, double side)
      : x(wave<View<Real*>>(0, side, 211, n)),
        y(wave<View<Real*>>(0, side, 337, n)),
        z(wave<View<Real*>>(0, side, 541, n)) {}
};

/// The Lennard-Jones energy of each atom, with a cut-off, in a nested sum.
void lennard_jones(benchmark::State& state) {
  const int n = size(state);
  const Points<double> at(n, 4);
  const View<double*> energy("energy", n);
  const auto kernel = KOKKOS_LAMBDA(const Team& team) {
    const int i = team.league_rank();
    double total = 0;
    const auto pair = [&](int j, double& sum) {
      const double dx = at.x(i) - at.x(j), dy = at.y(i) - at.y(j), dz = at.z(i) - at.z(j);
      const double r2 = dx * dx + dy * dy + dz * dz;
      if (j != i && r2 < 6.25) {
        const double r6 = 1 / (r2 * r2 * r2);
        sum += 4 * r6 * (r6 - 1);
      }
    };
    Kokkos::parallel_reduce(Kokkos::TeamVectorRange(team, n), pair, total);
    Kokkos::single(Kokkos::PerTeam(team), [&] { energy(i) = total; });
  };
  time_loop(state, Teams(n, Kokkos::AUTO), kernel);
}
ROW("lennard_jones_teams", lennard_jones, 300);

/// Softened gravity between all pairs, in a nested sum of three values.
void gravity(benchmark::State& state) {
  const int n = size(state);
  const Points<float> at(n, 1);
  const View<float* [3]> pull("pull", n);
  const auto kernel = KOKKOS_LAMBDA(const Team& team) {
    const int i = team.league_rank();
    float ax = 0, ay = 0, az = 0;
    const auto pair = [&](int j, float& sx, float& sy, float& sz) {
      const float dx = at.x(j) - at.x(i), dy = at.y(j) - at.y(i), dz = at.z(j) - at.z(i);
      const float inverse = 1 / Kokkos::sqrt(dx * dx + dy * dy + dz * dz + 1e-4F);
      const float cube = inverse * inverse * inverse;
      sx += dx * cube;
      sy += dy * cube;
      sz += dz * cube;
    };
    Kokkos::parallel_reduce(Kokkos::TeamThreadRange(team, n), pair, ax, ay, az);
    Kokkos::single(Kokkos::PerTeam(team), [&] {
      pull(i, 0) = ax;
      pull(i, 1) = ay;
      pull(i, 2) = az;
    });
  };
  time_loop(state, Teams(n, Kokkos::AUTO), kernel);
}
ROW("gravity_teams_float", gravity, 300);

/// The cubic spline of Monaghan and Lattanzio, Astron. Astrophys. 149 (1985).
KOKKOS_INLINE_FUNCTION double spline(double q) {
  if (q < 1) return 1 - 1.5 * q * q + 0.75 * q * q * q;
  if (q < 2) return 0.25 * (2 - q) * (2 - q) * (2 - q);
  return 0;
}

/// The density that smoothed particles give at one place.
void sph_density(benchmark::State& state) {
  const int n = size(state);
  const Points<double> at(n, 2);
  const double h = 0.8;
  const auto kernel = KOKKOS_LAMBDA(int i, double& density) {
    const double dx = at.x(i) - 1, dy = at.y(i) - 1, dz = at.z(i) - 1;
    density += spline(std::sqrt(dx * dx + dy * dy + dz * dz) / h);
  };
  time_reduction<double>(state, n, kernel);
}
ROW("sph_density", sph_density, in_cache);

/// Boris's relativistic push (Birdsall and Langdon, 15-4), in a periodic box.
template <class Real>
void boris_push(benchmark::State& state) {
  const int n = size(state);
  const Points<Real> at(n, 1), u(n, 2), e(n, 1e-9), b(n, 1);
  const Real dt = 0.01F;
  const auto kernel = KOKKOS_LAMBDA(int i) {
    const Real h = dt / 2;
    Real ux = u.x(i) + h * e.x(i), uy = u.y(i) + h * e.y(i), uz = u.z(i) + h * e.z(i);
    const Real turn = h / std::sqrt(1 + ux * ux + uy * uy + uz * uz);
    const Real tx = turn * b.x(i), ty = turn * b.y(i), tz = turn * b.z(i);
    const Real s = 2 / (1 + tx * tx + ty * ty + tz * tz);
    const Real px = ux + uy * tz - uz * ty, py = uy + uz * tx - ux * tz;
    const Real pz = uz + ux * ty - uy * tx;
    u.x(i) = ux += s * (py * tz - pz * ty) + h * e.x(i);
    u.y(i) = uy += s * (pz * tx - px * tz) + h * e.y(i);
    u.z(i) = uz += s * (px * ty - py * tx) + h * e.z(i);
    const Real step = dt / std::sqrt(1 + ux * ux + uy * uy + uz * uz);
    const Real x = at.x(i) + step * ux, y = at.y(i) + step * uy, z = at.z(i) + step * uz;
    at.x(i) = x - std::floor(x);
    at.y(i) = y - std::floor(y);
    at.z(i) = z - std::floor(z);
  };
  time_loop(state, n, kernel);
}
ROW("boris_push", boris_push<double>, 8000);
ROW("boris_push_float", boris_push<float>, 16'000);

/// Cloud-in-cell deposit of charge on a line.
void deposit(benchmark::State& state) {
  const int n = size(state);
  const auto x = wave<View<double*>>(0, 4000, 2.0 * n, n);
  const View<double*> charge("charge", 4002);
  const auto kernel = KOKKOS_LAMBDA(int i) {
    const int cell = static_cast<int>(Kokkos::floor(x(i)));
    const double share = x(i) - cell;
    Kokkos::atomic_add(&charge(cell), 1 - share);
    Kokkos::atomic_add(&charge(cell + 1), share);
  };
  time_loop(state, n, kernel);
}
ROW("charge_deposit", deposit, in_cache / 2);

/// The rate of a reversible reaction with modified Arrhenius coefficients.
void arrhenius(benchmark::State& state) {
  const int n = size(state);
  using Field = View<double*>;
  const auto temperature = wave<Field>(600, 2500, 911, n);
  const auto fuel = wave<Field>(0, 1, 311, n), product = wave<Field>(0, 1, 523, n);
  const Field rate("rate", n);
  const auto kernel = KOKKOS_LAMBDA(int i) {
    const double t = temperature(i), log_t = Kokkos::log(t);
    const double forward = 3.5e13 * Kokkos::exp(-0.4 * log_t - 8354 / t);
    const double backward = 2.1e10 * Kokkos::exp(0.3 * log_t - 120 / t);
    rate(i) = forward * fuel(i) - backward * product(i);
  };
  time_loop(state, n, kernel);
}
ROW("arrhenius", arrhenius, in_cache / 2);

/// The viscosity of a Carreau fluid.
void carreau(benchmark::State& state) {
  const int n = size(state);
  const auto shear = wave<View<double*>>(0, 50, 613, n);
  const View<double*> viscosity("viscosity", n);
  const auto kernel = KOKKOS_LAMBDA(int i) {
    const double s = 3.313 * shear(i);
    viscosity(i) = 0.00345 + 0.05255 * Kokkos::pow(1 + s * s, -0.3216);
  };
  time_loop(state, n, kernel);
}
ROW("carreau_viscosity", carreau, in_cache / 2);

/// The inverse of each element's Jacobian, or zero where that is singular.
void inverse_3x3(benchmark::State& state) {
  const int n = size(state);
  const auto in = wave<View<double***>>(-1, 1, 173, 3, 3, n);
  const View<double***> out("out", 3, 3, n);
  const auto kernel = KOKKOS_LAMBDA(int e) {
    double a[3][3], c[3][3];
    for (int i = 0; i < 3; ++i) {
      for (int j = 0; j < 3; ++j) a[i][j] = in(i, j, e) + (i == j ? 2 : 0);
    }
    for (int i = 0; i < 3; ++i) {
      for (int j = 0; j < 3; ++j) {
        c[i][j] = a[(i + 1) % 3][(j + 1) % 3] * a[(i + 2) % 3][(j + 2) % 3] -
                  a[(i + 1) % 3][(j + 2) % 3] * a[(i + 2) % 3][(j + 1) % 3];
      }
    }
    const double det = a[0][0] * c[0][0] + a[0][1] * c[0][1] + a[0][2] * c[0][2];
    const double scale = fabs(det) > 1e-12 ? 1 / det : 0;
    for (int i = 0; i < 3; ++i) {
      for (int j = 0; j < 3; ++j) out(i, j, e) = scale * c[j][i];
    }
  };
  time_loop(state, n, kernel);
}
ROW("inverse_3x3", inverse_3x3, 6000);

/// The radial return of von Mises plasticity (Simo and Hughes, box 3.2), in plane strain.
void radial_return(benchmark::State& state) {
  const int n = size(state);
  const auto trial = wave<View<double**>>(-300, 300, 389, 4, n);
  const View<double**> stress("stress", 4, n);
  const View<double*> slip("slip", n);
  const auto kernel = KOKKOS_LAMBDA(int e) {
    const double mean = (trial(0, e) + trial(1, e) + trial(2, e)) / 3;
    double s[4] = {trial(0, e) - mean, trial(1, e) - mean, trial(2, e) - mean, trial(3, e)};
    const double norm = sqrt(s[0] * s[0] + s[1] * s[1] + s[2] * s[2] + 2 * s[3] * s[3]);
    const double excess = norm - sqrt(2.0 / 3) * 350;
    if (excess > 0) {
      slip(e) = excess / 1.6e5;
      for (double& part : s) part *= 1 - excess / norm;
    }
    for (int m = 0; m < 4; ++m) stress(m, e) = s[m] + (m < 3 ? mean : 0);
  };
  time_loop(state, n, kernel);
}
ROW("radial_return", radial_return, 10'000);

}  // namespace
