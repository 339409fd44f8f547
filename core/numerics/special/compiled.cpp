#include <cohort/core/numerics/special/bessel.hpp>
#include <cohort/core/numerics/special/integrals.hpp>

namespace cohort::detail::special {

template complex<double> bessel(Bessel, int, complex<double>);
template complex<double> erf(complex<double>);
template complex<double> erfcx(complex<double>);
template double real_erfcx(double);
template double expint1(double);

}  // namespace cohort::detail::special
