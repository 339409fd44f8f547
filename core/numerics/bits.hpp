// <bit> for kernels.
#pragma once

#include <cohort/core/macros.hpp>

#include <bit>
#include <concepts>
#include <cstddef>
#include <type_traits>

namespace cohort {
namespace detail {

template <class T>
concept BitWord = std::unsigned_integral<T> && !std::same_as<T, bool> && sizeof(T) <= 8;

template <class T>
inline constexpr int bits_in = 8 * sizeof(T);

template <class T>
COHORT_FORCEINLINE_FUNCTION int ones(T x) {
  COHORT_HOST_OR_DEVICE((return std::popcount(x);), (return static_cast<int>(__popcll(x));))
}

template <class T>
COHORT_FORCEINLINE_FUNCTION int leading_zeros(T x) {
  COHORT_HOST_OR_DEVICE((return std::countl_zero(x);),
                        (return __clzll(static_cast<long long>(x)) - (64 - bits_in<T>);))
}

template <class T>
COHORT_FORCEINLINE_FUNCTION int trailing_zeros(T x) {
  COHORT_HOST_OR_DEVICE((return std::countr_zero(x);), (return ones(static_cast<T>(~x & (x - 1)));))
}

}  // namespace detail

template <class To, class From>
  requires(sizeof(To) == sizeof(From) && std::is_trivially_copyable_v<To> &&
           std::is_trivially_copyable_v<From>)
COHORT_FORCEINLINE_FUNCTION constexpr To bit_cast(const From& from) noexcept {
  return __builtin_bit_cast(To, from);
}

template <std::integral T>
COHORT_INLINE_FUNCTION constexpr T byteswap(T x) noexcept {
  auto rest = static_cast<unsigned long long>(x);
  unsigned long long swapped = 0;
  for (std::size_t i = 0; i < sizeof(T); ++i, rest >>= 8) swapped = swapped << 8 | (rest & 0xff);
  return static_cast<T>(swapped);
}

template <detail::BitWord T>
COHORT_FORCEINLINE_FUNCTION constexpr int popcount(T x) noexcept {
  return std::is_constant_evaluated() ? std::popcount(x) : detail::ones(x);
}

template <detail::BitWord T>
COHORT_FORCEINLINE_FUNCTION constexpr int countl_zero(T x) noexcept {
  return std::is_constant_evaluated() ? std::countl_zero(x) : detail::leading_zeros(x);
}

template <detail::BitWord T>
COHORT_FORCEINLINE_FUNCTION constexpr int countr_zero(T x) noexcept {
  return std::is_constant_evaluated() ? std::countr_zero(x) : detail::trailing_zeros(x);
}

template <detail::BitWord T>
COHORT_INLINE_FUNCTION constexpr int countl_one(T x) noexcept {
  return cohort::countl_zero(static_cast<T>(~x));
}

template <detail::BitWord T>
COHORT_INLINE_FUNCTION constexpr int countr_one(T x) noexcept {
  return cohort::countr_zero(static_cast<T>(~x));
}

template <detail::BitWord T>
COHORT_INLINE_FUNCTION constexpr bool has_single_bit(T x) noexcept {
  return x != 0 && (x & (x - 1)) == 0;
}

template <detail::BitWord T>
COHORT_INLINE_FUNCTION constexpr int bit_width(T x) noexcept {
  return detail::bits_in<T> - cohort::countl_zero(x);
}

template <detail::BitWord T>
COHORT_INLINE_FUNCTION constexpr T bit_floor(T x) noexcept {
  return x == 0 ? T{0} : static_cast<T>(T{1} << (cohort::bit_width(x) - 1));
}

template <detail::BitWord T>
COHORT_INLINE_FUNCTION constexpr T bit_ceil(T x) noexcept {
  return x <= 1 ? T{1} : static_cast<T>(T{1} << cohort::bit_width(static_cast<T>(x - 1)));
}

template <detail::BitWord T>
COHORT_FORCEINLINE_FUNCTION constexpr T rotl(T x, int shift) noexcept {
  constexpr unsigned mask = detail::bits_in<T> - 1;
  const auto left = static_cast<unsigned>(shift);
  return static_cast<T>(x << (left & mask) | x >> ((0U - left) & mask));
}

template <detail::BitWord T>
COHORT_FORCEINLINE_FUNCTION constexpr T rotr(T x, int shift) noexcept {
  return cohort::rotl(x, -(shift % detail::bits_in<T>));
}

}  // namespace cohort
