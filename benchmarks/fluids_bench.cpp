// Kernels of fluid codes, spelled as their authors spell them: square roots, branches, fmin and
// fmax, small arrays and helper functions. "Toro" is Riemann Solvers and Numerical Methods for
// Fluid Dynamics.
#include "fields.hpp"

namespace {

using namespace rows;
using Kokkos::View;

/// Density, velocity and pressure on a square.
template <class Real>
struct Gas {
  using Field = View<Real**>;
  Field rho, u, v, p;

  explicit Gas(int n)
      : rho(wave<Field>(0.5, 2, 311, n, n)),
        u(wave<Field>(-2, 2, 523, n, n)),
        v(wave<Field>(-1, 1, 419, n, n)),
        p(wave<Field>(0.4, 2.5, 709, n, n)) {}
};

KOKKOS_INLINE_FUNCTION double minmod(double a, double b) {
  if (a * b <= 0) return 0;
  return a > 0 ? fmin(a, b) : fmax(a, b);
}

/// The HLL flux (Toro 10.3) between limited linear reconstructions.
struct Hll {
  Gas<double> gas;
  View<double***> flux;

  KOKKOS_INLINE_FUNCTION void operator()(int j, int i) const {
    const auto edge = [&](const View<double**>& q, int c, double side) {
      return q(j, c) + side * minmod(q(j, c) - q(j, c - 1), q(j, c + 1) - q(j, c));
    };
    const double rl = edge(gas.rho, i - 1, 0.5), rr = edge(gas.rho, i, -0.5);
    const double ul = edge(gas.u, i - 1, 0.5), ur = edge(gas.u, i, -0.5);
    const double pl = edge(gas.p, i - 1, 0.5), pr = edge(gas.p, i, -0.5);
    const double cl = sqrt(1.4 * pl / rl), cr = sqrt(1.4 * pr / rr);
    const double sl = fmin(fmin(ul - cl, ur - cr), 0.0), sr = fmax(fmax(ul + cl, ur + cr), 0.0);
    const double el = pl / 0.4 + 0.5 * rl * ul * ul, er = pr / 0.4 + 0.5 * rr * ur * ur;
    const double ql[3] = {rl, rl * ul, el}, qr[3] = {rr, rr * ur, er};
    const double fl[3] = {rl * ul, rl * ul * ul + pl, (el + pl) * ul};
    const double fr[3] = {rr * ur, rr * ur * ur + pr, (er + pr) * ur};
    for (int m = 0; m < 3; ++m) {
      flux(m, j, i) = (sr * fl[m] - sl * fr[m] + sl * sr * (qr[m] - ql[m])) / (sr - sl);
    }
  }
};

void hll_box(benchmark::State& state) {
  const int n = size(state);
  time_loop(state, Box<2>({0, 2}, {n, n - 1}), Hll{Gas<double>(n), View<double***>("f", 3, n, n)});
}
ROW("hll_box", hll_box, 131);

void hll_teams(benchmark::State& state) {
  const int n = size(state);
  const Hll hll{Gas<double>(n), View<double***>("f", 3, n, n)};
  const auto kernel = KOKKOS_LAMBDA(const Team& team) {
    const int j = team.league_rank();
    Kokkos::parallel_for(Kokkos::TeamVectorRange(team, 2, n - 1), [&](int i) { hll(j, i); });
  };
  time_loop(state, Teams(n, Kokkos::AUTO), kernel);
}
ROW("hll_teams", hll_teams, 131);

/// The HLLC flux (Toro 10.4), with its four cases.
template <class Real>
void hllc(benchmark::State& state) {
  const int n = size(state);
  const Gas<Real> gas(n);
  const View<Real**> mass("mass", n, n), momentum("momentum", n, n), energy("energy", n, n);
  const Real gamma = 1.4F;
  const auto kernel = KOKKOS_LAMBDA(int j, int i) {
    const Real rl = gas.rho(j, i - 1), ul = gas.u(j, i - 1), pl = gas.p(j, i - 1);
    const Real rr = gas.rho(j, i), ur = gas.u(j, i), pr = gas.p(j, i);
    const Real cl = std::sqrt(gamma * pl / rl), cr = std::sqrt(gamma * pr / rr);
    const Real sl = std::fmin(ul - cl, ur - cr), sr = std::fmax(ul + cl, ur + cr);
    const Real sm =
        (pr - pl + rl * ul * (sl - ul) - rr * ur * (sr - ur)) / (rl * (sl - ul) - rr * (sr - ur));
    const bool left = sm >= 0;
    const Real r = left ? rl : rr, u = left ? ul : ur, p = left ? pl : pr, s = left ? sl : sr;
    const Real e = p / (gamma - 1) + r * u * u / 2;
    Real f[3] = {r * u, r * u * u + p, (e + p) * u};
    if (sl < 0 && sr > 0) {
      const Real star = r * (s - u) / (s - sm);
      f[0] += s * (star - r);
      f[1] += s * (star * sm - r * u);
      f[2] += s * (star * (e / r + (sm - u) * (sm + p / (r * (s - u)))) - e);
    }
    mass(j, i) = f[0];
    momentum(j, i) = f[1];
    energy(j, i) = f[2];
  };
  time_loop(state, Box<2>({0, 1}, {n, n}), kernel);
}
ROW("hllc", hllc<double>, 131);
ROW("hllc_float", hllc<float>, 131);

/// Rusanov's flux for shallow water, with dry cells.
void shallow_water(benchmark::State& state) {
  const int n = size(state);
  const auto h = wave<View<float*>>(-0.2, 2, 977, n), hu = wave<View<float*>>(-1, 1, 613, n);
  const View<float*> fh("fh", n), fhu("fhu", n);
  const auto kernel = KOKKOS_LAMBDA(int i) {
    const float hl = fmaxf(h(i - 1), 0.0F), hr = fmaxf(h(i), 0.0F);
    const float ul = hl > 1e-4F ? hu(i - 1) / hl : 0.0F, ur = hr > 1e-4F ? hu(i) / hr : 0.0F;
    const float a = fmaxf(fabsf(ul) + sqrtf(9.81F * hl), fabsf(ur) + sqrtf(9.81F * hr));
    fh(i) = 0.5F * (hl * ul + hr * ur - a * (hr - hl));
    fhu(i) = 0.5F *
             (hl * ul * ul + hr * ur * ur + 4.905F * (hl * hl + hr * hr) - a * (hr * ur - hl * ul));
  };
  time_loop(state, Kokkos::RangePolicy<>(1, n), kernel);
}
ROW("shallow_water_float", shallow_water, in_cache);

/// Van Leer's harmonic limiter.
void van_leer(benchmark::State& state) {
  const int n = size(state);
  const auto q = wave<View<double***>>(1, 2, 97, n, n, 2 * n);
  const View<double***> slope("slope", n, n, 2 * n);
  const auto kernel = KOKKOS_LAMBDA(int k, int j, int i) {
    const double left = q(k, j, i) - q(k, j, i - 1), right = q(k, j, i + 1) - q(k, j, i);
    if (left * right > 0) {
      slope(k, j, i) = 2 * left * right / (left + right);
    } else {
      slope(k, j, i) = 0;
    }
  };
  time_loop(state, Box<3>({0, 0, 1}, {n, n, 2 * n - 1}), kernel);
}
ROW("van_leer", van_leer, 27);

/// The monotone parabolas of Colella and Woodward, J. Comput. Phys. 54 (1984), 1.6 and 1.10.
void ppm(benchmark::State& state) {
  const int n = size(state);
  const auto q = wave<View<double**>>(1, 2, 89, n, n);
  const View<double**> lower("lower", n, n), upper("upper", n, n);
  const auto kernel = KOKKOS_LAMBDA(const Team& team) {
    const int j = team.league_rank();
    Kokkos::parallel_for(Kokkos::TeamVectorRange(team, 2, n - 2), [&](int i) {
      const double a = q(j, i - 1), c = q(j, i), b = q(j, i + 1);
      double l = (7 * (a + c) - q(j, i - 2) - b) / 12, r = (7 * (c + b) - a - q(j, i + 2)) / 12;
      l = std::fmax(std::fmin(a, c), std::fmin(l, std::fmax(a, c)));
      r = std::fmax(std::fmin(b, c), std::fmin(r, std::fmax(b, c)));
      const double jump = r - l, curve = 6 * (c - 0.5 * (l + r));
      if ((r - c) * (c - l) <= 0) {
        l = r = c;
      } else if (jump * curve > jump * jump) {
        l = 3 * c - 2 * r;
      } else if (jump * curve < -jump * jump) {
        r = 3 * c - 2 * l;
      }
      lower(j, i) = l;
      upper(j, i) = r;
    });
  };
  time_loop(state, Teams(n, Kokkos::AUTO), kernel);
}
ROW("ppm_teams", ppm, 131);

/// Pressure and sound speed of a stiffened gas.
void equation_of_state(benchmark::State& state) {
  const int n = size(state);
  const auto rho = wave<View<double*>>(900, 1100, 811, n);
  const auto e = wave<View<double*>>(7e5, 9e5, 347, n);
  const View<double*> p("p", n), c("c", n);
  const auto kernel = KOKKOS_LAMBDA(int i) {
    p(i) = Kokkos::fmax(3.4 * rho(i) * e(i) - 4.4 * 6e8, 0.0);
    c(i) = Kokkos::sqrt(4.4 * (p(i) + 6e8) / rho(i));
  };
  time_loop(state, n, kernel);
}
ROW("stiffened_gas", equation_of_state, in_cache / 2);

/// Primitive variables from conserved ones, whose energy is raised where the pressure is too low.
void pressure_floor(benchmark::State& state) {
  const int n = size(state);
  const auto q = wave<View<double***>>(0.1, 2, 431, 4, n, n);
  const View<double***> w("w", 4, n, n);
  const View<double**> energy("energy", n, n);
  const auto kernel = KOKKOS_LAMBDA(int j, int i) {
    const double rho = std::max(q(0, j, i), 0.2);
    const double u = q(1, j, i) / rho, v = q(2, j, i) / rho;
    const double kinetic = 0.5 * rho * (u * u + v * v);
    double p = 0.4 * (q(3, j, i) - kinetic);
    if (p < 1e-6) {
      p = 1e-6;
      energy(j, i) = p / 0.4 + kinetic;
    }
    w(0, j, i) = rho;
    w(1, j, i) = u;
    w(2, j, i) = v;
    w(3, j, i) = p;
  };
  time_loop(state, Box<2>({0, 0}, {n, n}), kernel);
}
ROW("pressure_floor", pressure_floor, 101);

/// The Courant limit on the time step.
template <class Real>
void time_step(benchmark::State& state) {
  const int n = size(state);
  const Gas<Real> gas(n);
  const Real dx = 0.01F, dy = 0.02F, gamma = 1.4F;
  const auto kernel = KOKKOS_LAMBDA(int j, int i, Real& dt) {
    const Real c = std::sqrt(gamma * gas.p(j, i) / gas.rho(j, i));
    dt = std::fmin(dt, dx / (std::fabs(gas.u(j, i)) + c));
    dt = std::fmin(dt, dy / (std::fabs(gas.v(j, i)) + c));
  };
  time_reduction<Real, Kokkos::Min<Real>>(state, Box<2>({0, 0}, {n, n}), kernel);
}
ROW("time_step", time_step<double>, 131);
ROW("time_step_float", time_step<float>, 131);

/// The speed of the fastest magnetosonic wave.
void fast_wave(benchmark::State& state) {
  const int n = size(state);
  using Field = View<double*>;
  const auto rho = wave<Field>(0.5, 2, 311, n), p = wave<Field>(0.4, 2, 709, n);
  const auto bx = wave<Field>(-1, 1, 523, n), by = wave<Field>(-1, 1, 419, n);
  const auto kernel = KOKKOS_LAMBDA(int i, double& fastest) {
    const double gp = 5.0 / 3 * p(i), sum = gp + bx(i) * bx(i) + by(i) * by(i);
    const double speed = sqrt(0.5 * (sum + sqrt(sum * sum - 4 * gp * bx(i) * bx(i))) / rho(i));
    if (speed > fastest) fastest = speed;
  };
  time_reduction<double, Kokkos::Max<double>>(state, n, kernel);
}
ROW("fast_wave_speed", fast_wave, in_cache / 2);

/// The artificial viscosity of von Neumann and Richtmyer, which acts only under compression.
void viscosity(benchmark::State& state) {
  const int n = size(state);
  const Gas<double> gas(n);
  const View<double**> q("q", n, n);
  const auto kernel = KOKKOS_LAMBDA(int j, int i) {
    const double div = gas.u(j, i + 1) - gas.u(j, i) + gas.v(j + 1, i) - gas.v(j, i);
    q(j, i) = 0;
    if (div < 0) {
      const double c = sqrt(1.4 * gas.p(j, i) / gas.rho(j, i));
      q(j, i) = gas.rho(j, i) * (2 * div * div + 0.5 * c * fabs(div));
    }
  };
  time_loop(state, Box<2>({0, 0}, {n - 1, n - 1}), kernel);
}
ROW("artificial_viscosity", viscosity, 131);

/// Streaming and BGK collision on the D2Q9 lattice.
template <class Real>
void lattice_boltzmann(benchmark::State& state) {
  const int n = size(state);
  const auto from = wave<View<Real***>>(0.1, 0.12, 257, 9, n, n);
  const View<Real***> to("to", 9, n, n);
  const Real omega = 1.7F;
  const auto kernel = KOKKOS_LAMBDA(int j, int i) {
    constexpr int cx[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1}, cy[9] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
    constexpr Real w0 = Real(4) / 9, w1 = w0 / 4, w2 = w1 / 4;
    constexpr Real w[9] = {w0, w1, w1, w1, w1, w2, w2, w2, w2};
    Real f[9], rho = 0, u = 0, v = 0;
    for (int q = 0; q < 9; ++q) {
      f[q] = from(q, j - cy[q], i - cx[q]);
      rho += f[q];
      u += cx[q] * f[q];
      v += cy[q] * f[q];
    }
    u /= rho;
    v /= rho;
    for (int q = 0; q < 9; ++q) {
      const Real cu = 3 * (cx[q] * u + cy[q] * v);
      const Real equilibrium = w[q] * rho * (1 + cu + cu * cu / 2 - 3 * (u * u + v * v) / 2);
      to(q, j, i) = f[q] + omega * (equilibrium - f[q]);
    }
  };
  time_loop(state, Box<2>({1, 1}, {n - 1, n - 1}), kernel);
}
ROW("lattice_boltzmann", lattice_boltzmann<double>, 75);
ROW("lattice_boltzmann_float", lattice_boltzmann<float>, 99);

/// Semi-Lagrangian advection, which interpolates where the flow came from.
void semi_lagrangian(benchmark::State& state) {
  const int n = size(state);
  const Gas<double> gas(n);
  const View<double**> next("next", n, n);
  const auto kernel = KOKKOS_LAMBDA(int j, int i) {
    const double x = fmin(fmax(i - gas.u(j, i), 0.0), n - 1.001);
    const double y = fmin(fmax(j - gas.v(j, i), 0.0), n - 1.001);
    const int a = static_cast<int>(floor(x)), b = static_cast<int>(floor(y));
    const double s = x - a, t = y - b;
    next(j, i) = (1 - t) * ((1 - s) * gas.rho(b, a) + s * gas.rho(b, a + 1)) +
                 t * ((1 - s) * gas.rho(b + 1, a) + s * gas.rho(b + 1, a + 1));
  };
  time_loop(state, Box<2>({0, 0}, {n, n}), kernel);
}
ROW("semi_lagrangian", semi_lagrangian, 131);

}  // namespace
