// std::numeric_limits as separate traits, whose constants a kernel can read.
#pragma once

#include <limits>
#include <type_traits>

// nvcc lets a kernel refer to a constant of class type, as a half is, only if it is on the device.
#if defined(__NVCC__) && defined(__CUDA_ARCH__)
#define COHORT_DEVICE_COPY(name) \
  template <detail::AnyHalf T>   \
  __device__ constexpr auto name##_v<T> = name<T>::value;
#else
#define COHORT_DEVICE_COPY(name)
#endif

/// Defines `name<T>::value` and `name_v<T>`. A type outside `category` has no `value`, and users
/// may specialise the trait for it.
#define COHORT_NUMERIC_TRAIT(name, category, member)                                \
  template <class T>                                                                \
  struct name {};                                                                   \
  template <class T>                                                                \
    requires detail::category<T>                                                    \
  struct name<T> {                                                                  \
    static constexpr auto value = std::numeric_limits<std::remove_cv_t<T>>::member; \
  };                                                                                \
  template <class T>                                                                \
  inline constexpr auto name##_v = name<T>::value;                                  \
  COHORT_DEVICE_COPY(name)

namespace cohort {

template <int ExponentBits>
class basic_half;

namespace detail {

template <class T>
inline constexpr bool is_half = false;
template <int ExponentBits>
inline constexpr bool is_half<basic_half<ExponentBits>> = true;

template <class T>
concept Arithmetic = std::is_arithmetic_v<T>;
template <class T>
concept AnyHalf = is_half<std::remove_cv_t<T>>;
template <class T>
concept FloatingPoint = std::is_floating_point_v<T> || AnyHalf<T>;
template <class T>
concept Number = Arithmetic<T> || AnyHalf<T>;

}  // namespace detail

COHORT_NUMERIC_TRAIT(finite_min, Number, lowest())
COHORT_NUMERIC_TRAIT(finite_max, Number, max())
COHORT_NUMERIC_TRAIT(digits, Number, digits)
COHORT_NUMERIC_TRAIT(digits10, Number, digits10)
COHORT_NUMERIC_TRAIT(radix, Number, radix)

COHORT_NUMERIC_TRAIT(infinity, FloatingPoint, infinity())
COHORT_NUMERIC_TRAIT(epsilon, FloatingPoint, epsilon())
COHORT_NUMERIC_TRAIT(round_error, FloatingPoint, round_error())
COHORT_NUMERIC_TRAIT(norm_min, FloatingPoint, min())
COHORT_NUMERIC_TRAIT(denorm_min, FloatingPoint, denorm_min())
COHORT_NUMERIC_TRAIT(quiet_NaN, FloatingPoint, quiet_NaN())
COHORT_NUMERIC_TRAIT(signaling_NaN, FloatingPoint, signaling_NaN())
COHORT_NUMERIC_TRAIT(max_digits10, FloatingPoint, max_digits10)
COHORT_NUMERIC_TRAIT(min_exponent, FloatingPoint, min_exponent)
COHORT_NUMERIC_TRAIT(min_exponent10, FloatingPoint, min_exponent10)
COHORT_NUMERIC_TRAIT(max_exponent, FloatingPoint, max_exponent)
COHORT_NUMERIC_TRAIT(max_exponent10, FloatingPoint, max_exponent10)

}  // namespace cohort

#undef COHORT_NUMERIC_TRAIT
#undef COHORT_DEVICE_COPY
