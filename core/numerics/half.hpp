// Floating-point numbers of two bytes, for host code and kernels.
#pragma once

#include <cohort/core/macros.hpp>
#include <cohort/core/numerics/half_format.hpp>
#include <cohort/core/numerics/traits.hpp>

#include <concepts>
#include <cstdint>
#include <iosfwd>
#include <limits>
#include <type_traits>

namespace cohort {

/// IEEE 754's binary16: 11 significant bits, and numbers up to 65504.
using half_t = basic_half<5>;
/// bfloat16: 8 significant bits, and the range of a float.
using bhalf_t = basic_half<8>;

namespace detail {

template <class A, class B>
concept HalfAndNumber = (AnyHalf<A> && Number<B>) || (Number<A> && AnyHalf<B>);

/// The type of arithmetic on a half and another number, by C++'s rules: the floating-point type,
/// or the wider of two. Neither format is wider than the other, so those two meet in float.
template <class A, class B>
using HalfResult =
    std::conditional_t<std::is_integral_v<B> || std::is_floating_point_v<A> || std::is_same_v<A, B>,
                       A, std::conditional_t<AnyHalf<A> && AnyHalf<B>, float, B>>;

/// The built-in type that computes for a `T`.
template <class T>
using Widened = std::conditional_t<AnyHalf<T>, float, T>;

/// `value` as an operand of arithmetic whose result is an `R`.
template <class R, class T>
COHORT_FORCEINLINE_FUNCTION constexpr Widened<R> operand(T value) {
  return static_cast<Widened<R>>(static_cast<R>(value));
}

}  // namespace detail

/// Each conversion and operator rounds once, to the nearest number or the even one of two.
/// Operators compute in float, which has so many more bits that its own rounding never shows.
template <int ExponentBits>
class basic_half {
  using Format = detail::HalfFormat<ExponentBits>;

 public:
  basic_half() = default;
  template <detail::Arithmetic T>
  COHORT_FORCEINLINE_FUNCTION constexpr basic_half(T value) : bits_(Format::encode(value)) {}
  /// Also takes what converts to a float, such as an enumerator or the other format.
  COHORT_FORCEINLINE_FUNCTION constexpr basic_half(float value) : bits_(Format::encode(value)) {}
  template <int Other>
  COHORT_FORCEINLINE_FUNCTION constexpr explicit basic_half(basic_half<Other> other)
      : basic_half(static_cast<float>(other)) {}

  /// Only the exact conversions are implicit, which keeps `x > 0 ? x : 0` unambiguous.
  template <detail::Arithmetic T>
  COHORT_FORCEINLINE_FUNCTION constexpr explicit(std::is_integral_v<T>) operator T() const {
    return static_cast<T>(Format::decode(bits_));
  }

  COHORT_FORCEINLINE_FUNCTION friend constexpr basic_half operator+(basic_half x) { return x; }
  COHORT_FORCEINLINE_FUNCTION friend constexpr basic_half operator-(basic_half x) {
    x.bits_ ^= Format::sign;
    return x;
  }

  // A friend serves each pair of operands whose first half has this format.
#define COHORT_MIXED                                                                \
  template <class A, class B>                                                       \
    requires detail::HalfAndNumber<A, B> &&                                         \
             std::same_as<std::conditional_t<detail::AnyHalf<A>, A, B>, basic_half> \
  COHORT_FORCEINLINE_FUNCTION friend constexpr
#define COHORT_ARITHMETIC(op)                                                          \
  COHORT_MIXED detail::HalfResult<A, B> operator op(A a, B b) {                        \
    using R = detail::HalfResult<A, B>;                                                \
    return detail::operand<R>(a) op detail::operand<R>(b);                             \
  }                                                                                    \
  COHORT_MIXED A& operator op##=(A & a, B b) { return a = static_cast<A>(a op b); }    \
  COHORT_FORCEINLINE_FUNCTION constexpr basic_half& operator op##=(basic_half other) { \
    if (*#op == '+' && is_known_negative_zero()) return *this = other;                 \
    return *this = *this op other;                                                     \
  }
#define COHORT_COMPARISON(op)                              \
  COHORT_MIXED bool operator op(A a, B b) {                \
    using R = detail::HalfResult<A, B>;                    \
    return detail::operand<R>(a) op detail::operand<R>(b); \
  }
  COHORT_ARITHMETIC(+)
  COHORT_ARITHMETIC(-)
  COHORT_ARITHMETIC(*)
  COHORT_ARITHMETIC(/)
  COHORT_COMPARISON(==)
  COHORT_COMPARISON(!=)
  COHORT_COMPARISON(<)
  COHORT_COMPARISON(>)
  COHORT_COMPARISON(<=)
  COHORT_COMPARISON(>=)
#undef COHORT_COMPARISON
#undef COHORT_ARITHMETIC
#undef COHORT_MIXED

  COHORT_FUNCTION constexpr basic_half& operator++() { return *this += 1; }
  COHORT_FUNCTION constexpr basic_half& operator--() { return *this -= 1; }
  COHORT_FUNCTION constexpr basic_half operator++(int) {
    const basic_half old = *this;
    ++*this;
    return old;
  }
  COHORT_FUNCTION constexpr basic_half operator--(int) {
    const basic_half old = *this;
    --*this;
    return old;
  }

  template <class Char, class Traits>
  friend auto& operator<<(std::basic_ostream<Char, Traits>& out, basic_half x) {
    return out << static_cast<float>(x);
  }
  template <class Char, class Traits>
  friend auto& operator>>(std::basic_istream<Char, Traits>& in, basic_half& x) {
    if (double read = 0; in >> read) x = read;
    return in;
  }

 private:
  /// Each term of a sum starts as -0 + x, and compilers cannot see that this is x.
  COHORT_FORCEINLINE_FUNCTION constexpr bool is_known_negative_zero() const {
    COHORT_IF_ON_HOST((return __builtin_constant_p(bits_) && bits_ == Format::sign;))
    COHORT_IF_ON_DEVICE((return false;))
  }

  std::uint16_t bits_;
};

template <detail::Number T>
COHORT_FORCEINLINE_FUNCTION constexpr half_t cast_to_half(T value) {
  return static_cast<half_t>(value);
}
template <detail::Number T>
COHORT_FORCEINLINE_FUNCTION constexpr bhalf_t cast_to_bhalf(T value) {
  return static_cast<bhalf_t>(value);
}
template <class T>
COHORT_FORCEINLINE_FUNCTION constexpr T cast_from_half(half_t value) {
  return static_cast<T>(value);
}
template <class T>
COHORT_FORCEINLINE_FUNCTION constexpr T cast_from_bhalf(bhalf_t value) {
  return static_cast<T>(value);
}

}  // namespace cohort

/// What is not listed here is as for float.
template <int ExponentBits>
class std::numeric_limits<cohort::basic_half<ExponentBits>> : public std::numeric_limits<float> {
  using Half = cohort::basic_half<ExponentBits>;
  using Format = cohort::detail::HalfFormat<ExponentBits>;
  static constexpr double log10_of_2 = 0.30103;

 public:
  static constexpr bool is_iec559 = ExponentBits == 5;
  static constexpr int digits = Format::fraction_bits + 1;
  static constexpr int digits10 = static_cast<int>((digits - 1) * log10_of_2);
  static constexpr int max_digits10 = static_cast<int>(digits * log10_of_2) + 2;
  static constexpr int min_exponent = 2 - Format::bias;
  static constexpr int max_exponent = 1 + Format::bias;
  static constexpr int min_exponent10 = static_cast<int>((min_exponent - 1) * log10_of_2);
  static constexpr int max_exponent10 = static_cast<int>(max_exponent * log10_of_2);

#define COHORT_LIMIT(name, bits)                                       \
  COHORT_FUNCTION static constexpr Half name() noexcept {              \
    return __builtin_bit_cast(Half, static_cast<std::uint16_t>(bits)); \
  }
  COHORT_LIMIT(denorm_min, 1)
  COHORT_LIMIT(min, Format::least_normal)
  COHORT_LIMIT(epsilon, Format::power_of_two(1 - digits))
  COHORT_LIMIT(round_error, Format::power_of_two(-1))
  COHORT_LIMIT(max, Format::infinity - 1)
  COHORT_LIMIT(lowest, Format::sign + Format::infinity - 1)
  COHORT_LIMIT(infinity, Format::infinity)
  COHORT_LIMIT(signaling_NaN, Format::infinity + Format::least_normal / 4)
  COHORT_LIMIT(quiet_NaN, Format::quiet_nan)
#undef COHORT_LIMIT
};

// clang's <cmath> for HIP asks this of any argument, and stops at one with several conversions.
#if defined(__CLANG_HIP_CMATH_H__)
template <int ExponentBits>
struct __hip::__numeric_type<cohort::basic_half<ExponentBits>> : __hip::__numeric_type<float> {};
#endif
