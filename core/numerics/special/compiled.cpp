#include <cohort/core/numerics/special/bessel.hpp>
#include <cohort/core/numerics/special/integrals.hpp>

namespace cohort::detail::special {

template COHORT_FUNCTION complex<double> bessel(Bessel, int, complex<double>);
template COHORT_FUNCTION complex<double> erf(complex<double>);
template COHORT_FUNCTION complex<double> erfcx(complex<double>);
template COHORT_FUNCTION double real_erfcx(double);
template COHORT_FUNCTION double expint1(double);

}  // namespace cohort::detail::special
