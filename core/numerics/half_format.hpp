// Conversions between the two-byte floating-point formats and wider numbers.
//
// They have no branch, so a loop of them vectorises, and they do not depend on whether the
// processor flushes subnormal numbers to zero.
#pragma once

#include <cohort/core/macros.hpp>

#include <cstdint>
#include <limits>
#include <type_traits>

// Whether the compiler converts _Float16 with the processor's instructions, in vector loops too.
#if defined(__HIP_DEVICE_COMPILE__) || \
    (__clang_major__ >= 16 && !defined(__CUDACC__) && (defined(__F16C__) || defined(__aarch64__)))
#define COHORT_HAS_FLOAT16 1
#else
#define COHORT_HAS_FLOAT16 0
#endif

namespace cohort::detail {

/// An IEEE 754 format: a sign, an exponent, and a fraction that fills the rest of a `W`.
template <class W, int ExponentBits>
struct BinaryFormat {
  using Word = W;
  static constexpr int width = 8 * sizeof(W);
  static constexpr int fraction_bits = width - 1 - ExponentBits;
  static constexpr int bias = (1 << (ExponentBits - 1)) - 1;
  static constexpr W sign = W{1} << (width - 1);
  static constexpr W least_normal = W{1} << fraction_bits;
  static constexpr W infinity = sign - least_normal;
  static constexpr W quiet_nan = infinity + least_normal / 2;

  COHORT_FUNCTION static constexpr W power_of_two(int exponent) {
    return static_cast<W>(static_cast<W>(exponent + bias) << fraction_bits);
  }
};

template <class T>
using FormatOf = std::conditional_t<sizeof(T) == sizeof(float), BinaryFormat<std::uint32_t, 8>,
                                    BinaryFormat<std::uint64_t, 11>>;

/// Rounding twice gives what rounding once would, if the first step keeps two bits more and makes
/// every inexact result odd. This moves `nearest` so, given the sign of what it lacks.
template <class T>
COHORT_FORCEINLINE_FUNCTION constexpr double rounded_to_odd(double nearest, T remainder) {
  const auto bits = __builtin_bit_cast(std::uint64_t, nearest);
  if (!(remainder < 0 || remainder > 0)) return nearest;
  const bool is_too_large = (remainder < 0) != (bits >> 63 != 0);
  return __builtin_bit_cast(double, (bits - is_too_large) | 1);
}

template <int ExponentBits>
struct HalfFormat : BinaryFormat<std::uint16_t, ExponentBits> {
  using Self = BinaryFormat<std::uint16_t, ExponentBits>;

  /// The exact value of `bits`.
  COHORT_FORCEINLINE_FUNCTION static constexpr float decode(std::uint16_t bits) {
    if constexpr (ExponentBits == 8) {
      return __builtin_bit_cast(float, std::uint32_t{bits} << 16);
    } else {
#if defined(__CUDA_ARCH__) || COHORT_HAS_FLOAT16
      if (!__builtin_is_constant_evaluated()) return decode_in_hardware(bits);
#endif
      using Wide = FormatOf<float>;
      constexpr int added = Wide::fraction_bits - Self::fraction_bits;
      constexpr std::int32_t rebias = Wide::power_of_two(-Self::bias);
      constexpr float least_normal = __builtin_bit_cast(float, Wide::power_of_two(1 - Self::bias));

      const std::int32_t moved = static_cast<std::int16_t>(bits) * (1 << added);
      const std::int32_t normal = (moved & (Self::sign - 1) << added) + rebias;
      // A subnormal has no leading one, and twice the unit. Of the two readings, the lesser is
      // right.
      const auto subnormal =
          __builtin_bit_cast(std::int32_t, 2 * __builtin_bit_cast(float, normal) - least_normal);
      const std::uint32_t size =
          lesser(subnormal, normal) |
          (all_if_less((Self::infinity << added) + rebias - 1, normal) & Wide::infinity);
      return __builtin_bit_cast(float, (size & ~Wide::sign) | (moved & Wide::sign));
    }
  }

  /// The bits of the nearest number, or the even one of two.
  template <class T>
  COHORT_FORCEINLINE_FUNCTION static constexpr std::uint16_t encode(T value) {
    if constexpr (std::is_integral_v<T>) {
      return encode(as_real(value));
    } else if constexpr (sizeof(T) > sizeof(double)) {
      const auto nearest = static_cast<double>(value);
      return encode(detail::rounded_to_odd(nearest, value == nearest ? 0 : value - nearest));
    } else {
#if defined(__CUDA_ARCH__) || COHORT_HAS_FLOAT16
      if constexpr (ExponentBits == 5 && std::is_same_v<T, float>) {
        if (!__builtin_is_constant_evaluated()) return encode_in_hardware(value);
      }
#endif
      using Wide = FormatOf<T>;
      using Word = typename Wide::Word;
      using Size = std::make_signed_t<Word>;  // Vector instructions compare signed integers.
      constexpr int dropped = Wide::fraction_bits - Self::fraction_bits;
      constexpr Size rebias = Wide::power_of_two(-Self::bias);
      constexpr Size too_large = Wide::power_of_two(Self::bias + 1);

      const auto bits = __builtin_bit_cast(Word, value);
      const auto size = static_cast<Size>(bits & ~Wide::sign);
      const Size capped = lesser(size, too_large);
      Size result = 0;
      if constexpr (rebias == 0) {
        // Just under half a unit, and one more for an odd result, carries when it should round up.
        result = (capped + (Size{1} << (dropped - 1)) - 1 + (capped >> dropped & 1)) >> dropped;
      } else {
        // The processor rounds the number, when it is added to one whose last place is its unit.
        constexpr Size least_normal = Wide::power_of_two(1 - Self::bias);
        const Size scale = greater(capped, least_normal) & Size{Wide::infinity};
        const Size anchor = scale + (Size{dropped} << Wide::fraction_bits);
        const T sum = __builtin_bit_cast(T, capped) + __builtin_bit_cast(T, anchor);
        result = __builtin_bit_cast(Size, sum) - anchor + ((scale - least_normal) >> dropped);
      }
      result |= all_if_less(Size{Wide::infinity}, size) & Self::quiet_nan;
      return static_cast<std::uint16_t>(result | (bits >> (Wide::width - 16) & Self::sign));
    }
  }

 private:
  // g++ makes single instructions of these forms. It makes branches of a plain `?:`, moves
  // arithmetic into them, and then does not vectorise that in case it traps.
  template <class W>
  COHORT_FORCEINLINE_FUNCTION static constexpr W lesser(W a, W b) {
    return a < b ? +a : +b;
  }
  template <class W>
  COHORT_FORCEINLINE_FUNCTION static constexpr W greater(W a, W b) {
    return a > b ? +a : +b;
  }
  template <class W>
  COHORT_FORCEINLINE_FUNCTION static constexpr W all_if_less(W a, W b) {
    return (a - b) >> (8 * sizeof(W) - 1);
  }

  /// A float or a double that rounds as `integer` does.
  template <class T>
  COHORT_FORCEINLINE_FUNCTION static constexpr auto as_real(T integer) {
    if constexpr (sizeof(T) <= 2 || Self::bias < std::numeric_limits<float>::digits) {
      return static_cast<float>(integer);  // It is exact, or overflows anyway.
    } else if constexpr (sizeof(T) <= 4) {
      return static_cast<double>(integer);
    } else {
      // Clears the low bits until a double holds the rest, and leaves that odd if any was set.
      for (int kept_from = 0;; kept_from += 32) {
        const T unit = T{1} << kept_from, kept = integer >> kept_from;
        if (kept >> 52 == 0 || (std::is_signed_v<T> && kept >> 52 == T(-1)))
          return static_cast<double>((kept | T{(integer & (unit - 1)) != 0}) * unit);
      }
    }
  }

#if defined(__CUDA_ARCH__)
  __device__ static float decode_in_hardware(std::uint16_t bits) {
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
    return value;
  }
  __device__ static std::uint16_t encode_in_hardware(float value) {
    std::uint16_t bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
    return bits;
  }
#elif COHORT_HAS_FLOAT16
  COHORT_FORCEINLINE_FUNCTION static float decode_in_hardware(std::uint16_t bits) {
    return __extension__ __builtin_bit_cast(_Float16, bits);
  }
  COHORT_FORCEINLINE_FUNCTION static std::uint16_t encode_in_hardware(float value) {
    return __extension__ __builtin_bit_cast(std::uint16_t, static_cast<_Float16>(value));
  }
#endif
};

}  // namespace cohort::detail

#undef COHORT_HAS_FLOAT16
