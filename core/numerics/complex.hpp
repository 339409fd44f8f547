// std::complex for kernels: the type and its arithmetic.
#pragma once

#include <cohort/core/macros.hpp>
#include <cohort/core/numerics/math.hpp>

#include <concepts>
#include <cstddef>
#include <iosfwd>
#include <type_traits>
#include <utility>

namespace cohort {

template <class T>
class complex;

namespace detail {

template <class T>
inline constexpr bool is_complex = false;
template <class T>
inline constexpr bool is_complex<complex<T>> = true;

/// std::complex, known by its members because <complex> is slow to compile.
template <class C>
concept StdComplex = !is_complex<std::remove_cv_t<C>> && requires(const C& z) {
  { z.real() } -> std::same_as<typename C::value_type>;
  { z.imag() } -> std::same_as<typename C::value_type>;
};

/// (a + bi) / (c + di) for parts of any size, by Smith's method, which squares none of them.
template <class T>
COHORT_FUNCTION __attribute__((noinline, cold)) constexpr complex<T> extreme_quotient(T a, T b, T c,
                                                                                      T d) {
  if ((c < 0 ? -c : c) < (d < 0 ? -d : d)) {
    // Dividing both numbers by i makes `c` the larger part.
    const T old_a = a, old_c = c;
    a = b, b = -old_a;
    c = d, d = -old_c;
  }
  if (d == 0) return {a / c, b / c};
  constexpr T most = finite_max_v<T>;
  const T size_a = a < 0 ? -a : a, size_b = b < 0 ? -b : b;
  const T size_c = c < 0 ? -c : c, size_d = d < 0 ? -d : d;
  if ((size_c > most || size_d > most) && size_a <= most && size_b <= most) return {0, 0};
  const T ratio = d / c;
  if ((size_a > most || size_b > most) && size_c <= most && size_d <= most) {
    const T x = T((a > most) - (a < -most)), y = T((b > most) - (b < -most));
    const T infinite = c < 0 ? -infinity_v<T> : infinity_v<T>;
    return {(y * ratio + x) * infinite, (y - x * ratio) * infinite};
  }
  // Halves cannot overflow in a sum, and small numbers are moved clear of underflow.
  const T unit = size_a + size_b + size_c > 8 ? T(0.5) : 1 / (epsilon_v<T> * epsilon_v<T>);
  const T divisor = d * unit * ratio + c * unit;
  return {(b * unit * ratio + a * unit) / divisor, (b * unit - a * unit * ratio) / divisor};
}

}  // namespace detail

/// A complex number, zero by default. Converts from and to std::complex.
template <class T>
class alignas(2 * sizeof(T)) complex {
  static_assert(std::is_same_v<T, std::remove_cv_t<T>>,
                "write const complex<T>, not complex<const T>");

 public:
  using value_type = T;

  complex() = default;
  COHORT_FUNCTION constexpr complex(const T& re) noexcept : re_(re) {}
  COHORT_FUNCTION constexpr complex(const T& re, const T& im) noexcept : re_(re), im_(im) {}

  template <std::convertible_to<T> U>
  COHORT_FUNCTION constexpr complex(const complex<U>& z) noexcept
      : re_(static_cast<T>(z.real())), im_(static_cast<T>(z.imag())) {}

  template <detail::StdComplex C>
  COHORT_FUNCTION constexpr complex(const C& z) noexcept
      : re_(static_cast<T>(z.real())), im_(static_cast<T>(z.imag())) {}

  template <detail::StdComplex C>
    requires std::same_as<typename C::value_type, T>
  constexpr operator C() const noexcept {
    return C(re_, im_);
  }

  COHORT_FUNCTION constexpr T& real() noexcept { return re_; }
  COHORT_FUNCTION constexpr T& imag() noexcept { return im_; }
  COHORT_FUNCTION constexpr T real() const noexcept { return re_; }
  COHORT_FUNCTION constexpr T imag() const noexcept { return im_; }
  COHORT_FUNCTION constexpr void real(T re) noexcept { re_ = re; }
  COHORT_FUNCTION constexpr void imag(T im) noexcept { im_ = im; }

  COHORT_FUNCTION constexpr complex& operator+=(T x) noexcept { return *this = {re_ + x, im_}; }
  COHORT_FUNCTION constexpr complex& operator-=(T x) noexcept { return *this = {re_ - x, im_}; }
  COHORT_FUNCTION constexpr complex& operator*=(T x) noexcept { return *this = {re_ * x, im_ * x}; }
  COHORT_FUNCTION constexpr complex& operator/=(T x) noexcept { return *this = {re_ / x, im_ / x}; }

  COHORT_FUNCTION constexpr complex& operator+=(const complex& z) noexcept {
    return *this = {re_ + z.re_, im_ + z.im_};
  }
  COHORT_FUNCTION constexpr complex& operator-=(const complex& z) noexcept {
    return *this = {re_ - z.re_, im_ - z.im_};
  }
  COHORT_FUNCTION constexpr complex& operator*=(const complex& z) noexcept {
    return *this = {re_ * z.re_ - im_ * z.im_, re_ * z.im_ + im_ * z.re_};
  }
  /// Overflows or underflows only if the quotient does. As in C's Annex G, an infinity over a
  /// finite number is an infinity, and the reverse is zero.
  COHORT_FUNCTION constexpr complex& operator/=(const complex& z) noexcept {
    const T bottom = z.re_ * z.re_ + z.im_ * z.im_;
    if constexpr (std::is_floating_point_v<T>) {
      // Between these bounds no product below overflows, and none that matters underflows.
      constexpr T least = norm_min_v<T> / epsilon_v<T>;
      const T top = re_ * re_ + im_ * im_;
      const bool is_moderate = bottom > least && top + bottom < finite_max_v<T> &&
                               (top > least || (re_ == 0 && im_ == 0));
      if (!is_moderate) return *this = detail::extreme_quotient(re_, im_, z.re_, z.im_);
    }
    return *this = {(re_ * z.re_ + im_ * z.im_) / bottom, (im_ * z.re_ - re_ * z.im_) / bottom};
  }

 private:
  T re_{};
  T im_{};
};

/// A real number counts as its own real part, so that generic code can treat both kinds alike.
template <class T>
COHORT_INLINE_FUNCTION constexpr T real(const complex<T>& z) noexcept {
  return z.real();
}
template <class T>
COHORT_INLINE_FUNCTION constexpr T imag(const complex<T>& z) noexcept {
  return z.imag();
}
template <class T>
COHORT_INLINE_FUNCTION constexpr complex<T> conj(const complex<T>& z) noexcept {
  return {z.real(), -z.imag()};
}
template <detail::Arithmetic T>
COHORT_INLINE_FUNCTION constexpr detail::Promoted<T> real(T x) noexcept {
  return static_cast<detail::Promoted<T>>(x);
}
template <detail::Arithmetic T>
COHORT_INLINE_FUNCTION constexpr detail::Promoted<T> imag(T /*x*/) noexcept {
  return 0;
}
template <detail::Arithmetic T>
COHORT_INLINE_FUNCTION constexpr complex<detail::Promoted<T>> conj(T x) noexcept {
  return cohort::real(x);
}

template <class T>
COHORT_INLINE_FUNCTION constexpr complex<T> operator+(const complex<T>& z) noexcept {
  return z;
}
template <class T>
COHORT_INLINE_FUNCTION constexpr complex<T> operator-(const complex<T>& z) noexcept {
  return {-z.real(), -z.imag()};
}

/// Mixed operands compute in their common type. `real_first` is the result for a real left operand.
#define COHORT_COMPLEX_OPERATOR(op, real_first)                                                 \
  template <class A, class B, class T = std::common_type_t<A, B>>                               \
  COHORT_INLINE_FUNCTION constexpr complex<T> operator op(const complex<A>& a,                  \
                                                          const complex<B>& b) noexcept {       \
    return complex<T>(a) op## = complex<T>(b);                                                  \
  }                                                                                             \
  template <class A, std::convertible_to<A> B, class T = std::common_type_t<A, B>>              \
  COHORT_INLINE_FUNCTION constexpr complex<T> operator op(const complex<A>& a,                  \
                                                          const B & b) noexcept {               \
    return complex<T>(a) op## = static_cast<T>(b);                                              \
  }                                                                                             \
  template <class B, std::convertible_to<B> A, class T = std::common_type_t<A, B>>              \
  COHORT_INLINE_FUNCTION constexpr complex<T> operator op(const A & a,                          \
                                                          const complex<B>& b) noexcept {       \
    return real_first;                                                                          \
  }                                                                                             \
  template <detail::StdComplex A, class B>                                                      \
  COHORT_INLINE_FUNCTION constexpr auto operator op(const A& a, const complex<B>& b) noexcept { \
    return complex<typename A::value_type>(a) op b;                                             \
  }
COHORT_COMPLEX_OPERATOR(+, b + a)
COHORT_COMPLEX_OPERATOR(-, -b + a)
COHORT_COMPLEX_OPERATOR(*, (b * a))
COHORT_COMPLEX_OPERATOR(/, complex<T>(static_cast<T>(a)) / b)
#undef COHORT_COMPLEX_OPERATOR

template <class A, class B>
  requires detail::is_complex<B> || detail::StdComplex<B>
COHORT_INLINE_FUNCTION constexpr bool operator==(const complex<A>& a, const B& b) noexcept {
  return a.real() == b.real() && a.imag() == b.imag();
}
template <class A, std::convertible_to<A> B>
COHORT_INLINE_FUNCTION constexpr bool operator==(const complex<A>& a, const B& b) noexcept {
  using T = std::common_type_t<A, B>;
  return static_cast<T>(a.real()) == static_cast<T>(b) && a.imag() == 0;
}

/// Read and write as std::complex does. They are in the library, and have no constraint because
/// compilers disagree on whether one is part of a symbol's name.
template <class T>
std::ostream& operator<<(std::ostream& out, const complex<T>& z);
template <class T>
std::istream& operator>>(std::istream& in, complex<T>& z);

/// The real part for 0 and the imaginary part for 1, for structured bindings.
template <std::size_t I, class T>
  requires(I < 2)
COHORT_FUNCTION constexpr T& get(complex<T>& z) noexcept {
  return I == 0 ? z.real() : z.imag();
}
template <std::size_t I, class T>
COHORT_FUNCTION constexpr const T& get(const complex<T>& z) noexcept {
  return cohort::get<I>(const_cast<complex<T>&>(z));
}
template <std::size_t I, class T>
COHORT_FUNCTION constexpr T&& get(complex<T>&& z) noexcept {
  return static_cast<T&&>(cohort::get<I>(z));
}
template <std::size_t I, class T>
COHORT_FUNCTION constexpr const T&& get(const complex<T>&& z) noexcept {
  return static_cast<const T&&>(cohort::get<I>(z));
}

template <class T>
struct reduction_identity;

template <class T>
struct reduction_identity<complex<T>> {
  COHORT_FUNCTION static constexpr complex<T> sum() noexcept { return {}; }
  COHORT_FUNCTION static constexpr complex<T> prod() noexcept { return T(1); }
};

}  // namespace cohort

template <class T>
struct std::tuple_size<cohort::complex<T>> : std::integral_constant<std::size_t, 2> {};

template <std::size_t I, class T>
struct std::tuple_element<I, cohort::complex<T>> : std::type_identity<T> {};
