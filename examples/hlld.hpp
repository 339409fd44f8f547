// The HLLD Riemann solver for ideal magnetohydrodynamics, as a plain kernel and over packs.
// Numbers in brackets are equations of Miyoshi and Kusano, J. Comput. Phys. 208 (2005) 315.
//
// Code without branches is written once, for `Real` either a double or a pack. The two versions
// differ only where one says `if` and the other `condition`.
#pragma once

#include <cohort/simd.hpp>

namespace mhd {

using cohort::abs, cohort::copysign, cohort::max, cohort::min, cohort::sqrt;

inline constexpr double adiabatic_index = 5.0 / 3;

/// The places in a State. Conserved states and fluxes have momenta in place of velocities, and
/// energy in place of pressure. The field along x is a constant, `bx`.
enum Variable { rho, vx, vy, vz, by, bz, pressure, energy = pressure, variables };

template <class Real>
using State = cohort::Array<Real, variables>;

/// Indexed by variable, row and cell. Face i lies between cells i - 1 and i.
using Grid = cohort::View<double***, cohort::LayoutRight>;
using Box = cohort::MDRangePolicy<cohort::Rank<2, cohort::Iterate::Right, cohort::Iterate::Right>>;
inline constexpr int ghosts = 2;

enum class Limiter { minmod, van_leer, monotonized_central };

template <class Real>
COHORT_INLINE_FUNCTION Real magnetic_pressure(const State<Real>& w, double bx) {
  return 0.5 * (bx * bx + w[by] * w[by] + w[bz] * w[bz]);
}

template <class Real>
COHORT_INLINE_FUNCTION Real v_dot_b(const State<Real>& w, double bx) {
  return w[vx] * bx + w[vy] * w[by] + w[vz] * w[bz];
}

template <class Real>
COHORT_INLINE_FUNCTION Real total_energy(const State<Real>& w, double bx) {
  const Real kinetic = 0.5 * w[rho] * (w[vx] * w[vx] + w[vy] * w[vy] + w[vz] * w[vz]);
  return w[pressure] * (1 / (adiabatic_index - 1)) + kinetic + magnetic_pressure(w, bx);
}

template <class Real>
COHORT_INLINE_FUNCTION State<Real> conserved(const State<Real>& w, Real e) {
  return {w[rho], w[rho] * w[vx], w[rho] * w[vy], w[rho] * w[vz], w[by], w[bz], e};
}

/// (2)
template <class Real>
COHORT_INLINE_FUNCTION State<Real> physical_flux(const State<Real>& w, double bx) {
  const Real mass = w[rho] * w[vx], total_pressure = w[pressure] + magnetic_pressure(w, bx);
  return {mass,
          mass * w[vx] + total_pressure - bx * bx,
          mass * w[vy] - bx * w[by],
          mass * w[vz] - bx * w[bz],
          w[by] * w[vx] - bx * w[vy],
          w[bz] * w[vx] - bx * w[vz],
          (total_energy(w, bx) + total_pressure) * w[vx] - bx * v_dot_b(w, bx)};
}

/// (3), arranged so that no rounding can make a root's argument negative.
template <class Real>
COHORT_INLINE_FUNCTION Real fast_speed(const State<Real>& w, double bx) {
  const Real gas = adiabatic_index * w[pressure], field = 2 * magnetic_pressure(w, bx);
  const Real across = w[by] * w[by] + w[bz] * w[bz];
  return sqrt((gas + field + sqrt((field - gas) * (field - gas) + 4 * gas * across)) /
              (2 * w[rho]));
}

/// The outer waves of the fan, and the contact between them.
template <class Real>
struct Fan {
  Real left, right, contact, total_pressure;
};

/// (67), (38) and (23)
template <class Real>
COHORT_INLINE_FUNCTION Fan<Real> fan_between(const State<Real>& l, const State<Real>& r,
                                             double bx) {
  const Real fast = max(fast_speed(l, bx), fast_speed(r, bx));
  const Real left = min(l[vx], r[vx]) - fast, right = max(l[vx], r[vx]) + fast;
  const Real mass_l = l[rho] * (left - l[vx]), mass_r = r[rho] * (right - r[vx]);
  const Real total_l = l[pressure] + magnetic_pressure(l, bx);
  const Real total_r = r[pressure] + magnetic_pressure(r, bx);
  const Real contact = (mass_r * r[vx] - mass_l * l[vx] - total_r + total_l) / (mass_r - mass_l);
  return {left, right, contact, total_l + mass_l * (contact - l[vx])};
}

/// The state behind the outer wave of this `speed`, with energy in place of pressure: (43) to (48).
/// Where that wave is also a rotation, the transverse parts pass through it unchanged.
template <class Real>
COHORT_INLINE_FUNCTION State<Real> outer_state(const State<Real>& w, Real speed,
                                               const Fan<Real>& fan, double bx) {
  const Real inflow = speed - w[vx], per_outflow = 1 / (speed - fan.contact);
  const Real gap = w[rho] * inflow * (speed - fan.contact) - bx * bx;
  const auto is_rotation = abs(gap) < 1e-8 * fan.total_pressure;
  const Real per_gap = 1 / cohort::condition(is_rotation, 1.0, gap);
  const Real shear = cohort::condition(is_rotation, 0.0, bx * (fan.contact - w[vx]) * per_gap);
  const Real squeeze =
      cohort::condition(is_rotation, 1.0, (w[rho] * inflow * inflow - bx * bx) * per_gap);
  State<Real> star = {w[rho] * inflow * per_outflow,
                      fan.contact,
                      w[vy] - shear * w[by],
                      w[vz] - shear * w[bz],
                      squeeze * w[by],
                      squeeze * w[bz],
                      0.0};
  star[energy] = (inflow * total_energy(w, bx) - (w[pressure] + magnetic_pressure(w, bx)) * w[vx] +
                  fan.total_pressure * fan.contact + bx * (v_dot_b(w, bx) - v_dot_b(star, bx))) *
                 per_outflow;
  return star;
}

/// The state between the contact and the rotation on the `side`, -1 or 1, whose outer state is
/// `near`: (59) to (63).
template <class Real>
COHORT_INLINE_FUNCTION State<Real> inner_state(const State<Real>& near, const State<Real>& far,
                                               Real side, double bx) {
  const Real a = sqrt(near[rho]), b = sqrt(far[rho]), per_sum = 1 / (a + b);
  const Real sign = side * copysign(1.0, bx);
  State<Real> star = near;
  star[vy] = (a * near[vy] + b * far[vy] + sign * (near[by] - far[by])) * per_sum;
  star[vz] = (a * near[vz] + b * far[vz] + sign * (near[bz] - far[bz])) * per_sum;
  star[by] = (a * far[by] + b * near[by] + sign * a * b * (near[vy] - far[vy])) * per_sum;
  star[bz] = (a * far[bz] + b * near[bz] + sign * a * b * (near[vz] - far[vz])) * per_sum;
  star[energy] += sign * a * (v_dot_b(near, bx) - v_dot_b(star, bx));
  return star;
}

/// Carries `flux` across a wave, between states that have energy in place of pressure: (64), (65).
template <class Real>
COHORT_INLINE_FUNCTION void cross(State<Real>& flux, Real speed, const State<Real>& from,
                                  const State<Real>& to) {
  const State<Real> before = conserved(from, from[energy]), after = conserved(to, to[energy]);
  for (int v = 0; v != variables; ++v) flux[v] += speed * (after[v] - before[v]);
}

inline Box faces_of(const Grid& w) {
  return Box({0, ghosts}, {w.extent(1), w.extent(2) - ghosts + 1});
}

namespace plain {

using Real = double;

COHORT_INLINE_FUNCTION Real slope(Limiter limiter, Real a, Real b) {
  if (a * b <= 0) return 0;
  switch (limiter) {
    case Limiter::minmod:
      return copysign(min(abs(a), abs(b)), a);
    case Limiter::van_leer:
      return 2 * a * b / (a + b);
    default:
      return copysign(min(2 * min(abs(a), abs(b)), 0.5 * abs(a + b)), a);
  }
}

/// (66)
COHORT_INLINE_FUNCTION State<Real> hlld(const State<Real>& l, const State<Real>& r, double bx) {
  const Fan<Real> fan = fan_between(l, r, bx);
  const bool is_left = fan.contact >= 0;
  const Real side = is_left ? -1 : 1;
  const Real near_speed = is_left ? fan.left : fan.right;
  const Real far_speed = is_left ? fan.right : fan.left;
  State<Real> near = is_left ? l : r;
  const State<Real>& far = is_left ? r : l;

  State<Real> flux = physical_flux(near, bx);
  if (side * near_speed <= 0) return flux;
  const State<Real> outer = outer_state(near, near_speed, fan, bx);
  near[energy] = total_energy(near, bx);
  cross(flux, near_speed, near, outer);

  const Real rotation = fan.contact + side * abs(bx) / sqrt(outer[rho]);
  if (side * rotation <= 0) return flux;
  const State<Real> inner = inner_state(outer, outer_state(far, far_speed, fan, bx), side, bx);
  cross(flux, rotation, outer, inner);
  return flux;
}

inline void compute_fluxes(const Grid& w, const Grid& fluxes, double bx, Limiter limiter) {
  cohort::parallel_for(
      "plain fluxes", faces_of(w), COHORT_LAMBDA(int j, int i) {
        State<Real> l, r;
        for (int v = 0; v != variables; ++v) {
          const Real a = w(v, j, i - 2), b = w(v, j, i - 1), c = w(v, j, i), d = w(v, j, i + 1);
          l[v] = b + 0.5 * slope(limiter, b - a, c - b);
          r[v] = c - 0.5 * slope(limiter, c - b, d - c);
        }
        const State<Real> flux = hlld(l, r, bx);
        for (int v = 0; v != variables; ++v) fluxes(v, j, i) = flux[v];
      });
}

}  // namespace plain

namespace packs {

using Real = cohort::simd<double>;
using cohort::condition;

COHORT_INLINE_FUNCTION Real slope(Limiter limiter, Real a, Real b) {
  const auto is_flat = a * b <= 0;
  switch (limiter) {
    case Limiter::minmod:
      return condition(is_flat, 0, copysign(min(abs(a), abs(b)), a));
    case Limiter::van_leer:
      return condition(is_flat, 0, 2 * a * b / condition(is_flat, 1, a + b));
    default:
      return condition(is_flat, 0, copysign(min(2 * min(abs(a), abs(b)), 0.5 * abs(a + b)), a));
  }
}

/// (66)
COHORT_INLINE_FUNCTION State<Real> hlld(const State<Real>& l, const State<Real>& r, double bx) {
  const Fan<Real> fan = fan_between(l, r, bx);
  const auto is_left = fan.contact >= 0;
  const Real side = condition(is_left, -1.0, 1.0);
  const Real near_speed = condition(is_left, fan.left, fan.right);
  const Real far_speed = condition(is_left, fan.right, fan.left);
  State<Real> near, far;
  for (int v = 0; v != variables; ++v) {
    near[v] = condition(is_left, l[v], r[v]);
    far[v] = condition(is_left, r[v], l[v]);
  }

  State<Real> flux = physical_flux(near, bx);
  const auto crosses_outer = side * near_speed > 0;
  if (none_of(crosses_outer)) return flux;
  const State<Real> outer = outer_state(near, near_speed, fan, bx);
  near[energy] = total_energy(near, bx);
  cross(flux, condition(crosses_outer, near_speed, 0), near, outer);

  const Real rotation = fan.contact + side * abs(bx) / sqrt(outer[rho]);
  const auto crosses_inner = crosses_outer && side * rotation > 0;
  if (none_of(crosses_inner)) return flux;
  const State<Real> inner = inner_state(outer, outer_state(far, far_speed, fan, bx), side, bx);
  cross(flux, condition(crosses_inner, rotation, 0), outer, inner);
  return flux;
}

inline void compute_fluxes(const Grid& w, const Grid& fluxes, double bx, Limiter limiter) {
  cohort::parallel_for(
      "fluxes over packs", cohort::vectorized<double>(faces_of(w)),
      COHORT_LAMBDA(int j, cohort::simd_index<double> i) {
        State<Real> l, r;
        for (int v = 0; v != variables; ++v) {
          const Real a = w(v, j, i - 2), b = w(v, j, i - 1), c = w(v, j, i), d = w(v, j, i + 1);
          l[v] = b + 0.5 * slope(limiter, b - a, c - b);
          r[v] = c - 0.5 * slope(limiter, c - b, d - c);
        }
        const State<Real> flux = hlld(l, r, bx);
        for (int v = 0; v != variables; ++v) fluxes(v, j, i) = flux[v];
      });
}

}  // namespace packs
}  // namespace mhd
