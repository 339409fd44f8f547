// Bessel functions, error functions and the exponential integral, for host code and kernels. All
// compute in double.
#pragma once

#include <cohort/core/macros.hpp>
#include <cohort/core/numerics/complex.hpp>

namespace cohort {
namespace detail::special {

enum class Bessel { j, y, i, k, h1, h2 };

// The library holds these, so programs do not compile them. A GPU's compiler has to see them, and
// as templates they cost it next to nothing until a kernel calls one.
template <class T>
COHORT_FUNCTION complex<T> bessel(Bessel kind, int order, complex<T> z);
template <class T>
COHORT_FUNCTION complex<T> erf(complex<T> z);
template <class T>
COHORT_FUNCTION complex<T> erfcx(complex<T> z);
template <class T>
COHORT_FUNCTION T real_erfcx(T x);
template <class T>
COHORT_FUNCTION T expint1(T x);

}  // namespace detail::special

/// The Bessel, modified Bessel and Hankel functions of orders 0 and 1. Those that have a cut have
/// it along the negative real axis. Kokkos's arguments for tuning them are not needed, and ignored.
#define COHORT_BESSEL(name, kind, order)                                                           \
  template <class Complex, class Threshold = double, class Terms = int>                            \
    requires detail::is_complex<Complex>                                                           \
  COHORT_INLINE_FUNCTION Complex cyl_bessel_##name(const Complex& z, Threshold = {}, Terms = {}) { \
    return Complex(detail::special::bessel<double>(detail::special::Bessel::kind, order, z));      \
  }
COHORT_BESSEL(j0, j, 0)
COHORT_BESSEL(j1, j, 1)
COHORT_BESSEL(y0, y, 0)
COHORT_BESSEL(y1, y, 1)
COHORT_BESSEL(i0, i, 0)
COHORT_BESSEL(i1, i, 1)
COHORT_BESSEL(k0, k, 0)
COHORT_BESSEL(k1, k, 1)
COHORT_BESSEL(h10, h1, 0)
COHORT_BESSEL(h11, h1, 1)
COHORT_BESSEL(h20, h2, 0)
COHORT_BESSEL(h21, h2, 1)
#undef COHORT_BESSEL

template <class T>
COHORT_INLINE_FUNCTION complex<T> erf(const complex<T>& z) {
  return complex<T>(detail::special::erf<double>(z));
}

/// exp(z^2) erfc(z), which stays in range where both factors leave it.
template <class T>
COHORT_INLINE_FUNCTION complex<T> erfcx(const complex<T>& z) {
  return complex<T>(detail::special::erfcx<double>(z));
}
template <detail::Arithmetic T>
COHORT_INLINE_FUNCTION detail::Promoted<T> erfcx(T x) {
  return static_cast<detail::Promoted<T>>(detail::special::real_erfcx(static_cast<double>(x)));
}

/// E1(x), the integral of exp(-t) / t from x up. As in Kokkos, it is -infinity for a negative x.
template <detail::Arithmetic T>
COHORT_INLINE_FUNCTION detail::Promoted<T> expint1(T x) {
  return static_cast<detail::Promoted<T>>(detail::special::expint1(static_cast<double>(x)));
}

}  // namespace cohort

#if defined(__CUDACC__) || defined(__HIP__)
#include <cohort/core/numerics/special/bessel.hpp>
#include <cohort/core/numerics/special/integrals.hpp>
#endif
