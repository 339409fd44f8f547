// The Bessel functions of orders 0 and 1. All follow from I and K in the right half-plane. Numbers
// in brackets are formulas of NIST's Digital Library of Mathematical Functions.
#pragma once

#include <cohort/core/numerics/complex_math.hpp>
#include <cohort/core/numerics/special_functions.hpp>
#include <cohort/core/utility/pair.hpp>

namespace cohort::detail::special {

template <class T>
struct ModifiedBessel {
  complex<T> i;
  complex<T> k;
};

/// The power series, for |w| <= 2 (10.25.2, 10.31.1).
template <class T>
COHORT_FUNCTION ModifiedBessel<T> by_series(int order, complex<T> w) {
  complex<T> term = order == 0 ? complex<T>(1) : w / T(2);
  complex<T> sum = 0;
  complex<T> weighted = 0;
  T digamma = T(order) / 2 - numbers::egamma_v<T>;  // The mean of psi(k) and psi(k + order).
  for (int k = 1; k != 16; ++k) {
    sum += term;
    weighted += term * digamma;
    term *= w * w / T(4 * k * (k + order));
    digamma += (T(1) / k + T(1) / (k + order)) / 2;
  }
  const complex<T> rest = weighted - (cohort::log(w) - T{numbers::ln2_v<T>}) * sum;
  return {sum, order == 0 ? rest : T(1) / w - rest};
}

/// K(w) e^w sqrt(2w / pi) for both orders, for |w| >= 2 in the right half-plane and |w| >= 24
/// anywhere. With t = s^2, the integral in (10.32.8) is a smooth function times exp(-s^2), for
/// which the trapezoidal rule converges exponentially.
template <class T>
COHORT_FUNCTION pair<complex<T>, complex<T>> scaled_k(complex<T> w) {
  constexpr T step = 0.1875;
  const complex<T> inverse = T(0.5) / w;
  complex<T> zeroth = 0;
  complex<T> first = 0;
  for (int node = 34; node >= 0; --node) {
    const T square = (node * step) * (node * step);
    const T weight = std::exp(-square) * (node == 0 ? 1 : 2);
    const complex<T> root = cohort::sqrt(T(1) + square * inverse);
    zeroth += cohort::conj(root) * (weight / cohort::norm(root));
    first += root * (2 * square * weight);
  }
  constexpr T factor = step * numbers::inv_sqrtpi_v<T>;
  return {zeroth * factor, first * factor};
}

/// For a w with no negative real part.
template <class T>
COHORT_FUNCTION ModifiedBessel<T> modified_bessel(int order, complex<T> w) {
  constexpr T pi = numbers::pi_v<T>, infinite = infinity_v<T>;
  const T size = cohort::abs(w);
  if (size == 0) return {T(1 - order), infinite};
  if (size == infinite) return {std::isinf(w.real()) ? infinite : T(0), T(0)};
  if (size <= 2) return special::by_series(order, w);

  const auto [k0, k1] = special::scaled_k(w);
  const complex<T> root = cohort::sqrt(w) * std::sqrt(2 * pi);
  const complex<T> k = (order == 0 ? k0 : k1) * pi / root * cohort::exp(-w);
  complex<T> scaled_i;  // I(w) e^-w
  if (size < 24) {
    // The recurrence (10.29.1), run downwards, gives I0 and I1 but for a factor. The Wronskian
    // (10.28.2) gives that.
    complex<T> i0 = 1;
    complex<T> i1 = 0;
    const complex<T> inverse = T(2) / w;
    for (int n = 20 + static_cast<int>(2 * size); n != 0; --n) {
      const complex<T> lower = T(n) * inverse * i0 + i1;
      i1 = i0;
      i0 = lower;
    }
    scaled_i = (order == 0 ? i0 : i1) * root / (pi * w * (i0 * k1 + i1 * k0));
  } else {
    // From K on both sides of the origin (10.34.3).
    const auto [opposite0, opposite1] = special::scaled_k(-w);
    const complex<T> decay = cohort::exp(-w);
    const complex<T> echo = times_i(order == 0 ? k0 : -k1) * decay * decay;
    scaled_i = ((order == 0 ? opposite0 : opposite1) + (w.imag() < 0 ? -echo : echo)) / root;
  }
  // In two steps, because e^w overflows before I does.
  const T growth = std::exp(w.real() / 2);
  return {scaled_i * cohort::polar(T(1), w.imag()) * growth * growth, k};
}

template <class T>
COHORT_FUNCTION complex<T> bessel(Bessel kind, int order, complex<T> z) {
  constexpr T pi = numbers::pi_v<T>;
  if (std::isnan(z.real()) || std::isnan(z.imag()))
    return {z.real() + z.imag(), z.real() + z.imag()};
  // The lower half-plane mirrors the upper, with the Hankel functions changing places (10.11.9).
  const bool is_lower = std::signbit(z.imag());
  if (is_lower) z = cohort::conj(z);
  const bool is_modified = kind == Bessel::i || kind == Bessel::k;
  const bool is_left = z.real() < 0;
  const complex<T> w = !is_modified ? over_i(z) : is_left ? -z : z;

  auto [i, k] = special::modified_bessel(order, w);
  // On the axes, one part is exactly zero.
  if (w.imag() == 0) k = k.real();
  if (w.imag() == 0 || (w.real() == 0 && order == 0)) {
    i = i.real();
  } else if (w.real() == 0) {
    i = {0, i.imag()};
  }

  complex<T> result;
  if (is_modified) {  // (10.34.1), (10.34.2)
    const T parity = is_left && order == 1 ? -1 : 1;
    result = kind == Bessel::i ? parity * i : is_left ? parity * k - times_i(pi * i) : k;
  } else {  // (10.27.6), (10.27.8), (10.4.3)
    const complex<T> j = order == 0 ? i : times_i(i);
    complex<T> h1 = (order == 0 ? over_i(k) : -k) * (2 / pi);
    if (z.imag() == 0 && !is_left) h1 = {j.real(), z == 0 ? -infinity_v<T> : h1.imag()};
    if (kind == Bessel::j) {
      result = j;
    } else if (kind == Bessel::y) {
      result = over_i(h1 - j);
    } else {
      result = (kind == Bessel::h1) != is_lower ? h1 : T(2) * j - h1;
    }
  }
  return is_lower ? cohort::conj(result) : result;
}

}  // namespace cohort::detail::special
