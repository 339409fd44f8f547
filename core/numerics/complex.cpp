#include <cohort/core/numerics/complex.hpp>

#include <complex>
#include <istream>
#include <ostream>

namespace cohort {

template <class T>
std::ostream& operator<<(std::ostream& out, const complex<T>& z) {
  return out << std::complex<T>(z.real(), z.imag());
}

template <class T>
std::istream& operator>>(std::istream& in, complex<T>& z) {
  if (std::complex<T> read; in >> read) z = read;
  return in;
}

template std::ostream& operator<<(std::ostream&, const complex<float>&);
template std::ostream& operator<<(std::ostream&, const complex<double>&);
template std::ostream& operator<<(std::ostream&, const complex<long double>&);
template std::istream& operator>>(std::istream&, complex<float>&);
template std::istream& operator>>(std::istream&, complex<double>&);
template std::istream& operator>>(std::istream&, complex<long double>&);

}  // namespace cohort
