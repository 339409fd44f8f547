// std::numeric_limits as separate traits, whose constants a kernel can read.
#pragma once

#include <limits>
#include <type_traits>

/// Defines `name<T>::value` and `name_v<T>`. A type outside `category` has no `value`, and users
/// may specialise the trait for it.
#define COHORT_NUMERIC_TRAIT(name, category, member)                                \
  template <class T>                                                                \
  struct name {};                                                                   \
  template <class T>                                                                \
    requires std::category<T>                                                       \
  struct name<T> {                                                                  \
    static constexpr auto value = std::numeric_limits<std::remove_cv_t<T>>::member; \
  };                                                                                \
  template <class T>                                                                \
  inline constexpr auto name##_v = name<T>::value

namespace cohort {

COHORT_NUMERIC_TRAIT(finite_min, is_arithmetic_v, lowest());
COHORT_NUMERIC_TRAIT(finite_max, is_arithmetic_v, max());
COHORT_NUMERIC_TRAIT(digits, is_arithmetic_v, digits);
COHORT_NUMERIC_TRAIT(digits10, is_arithmetic_v, digits10);
COHORT_NUMERIC_TRAIT(radix, is_arithmetic_v, radix);

COHORT_NUMERIC_TRAIT(infinity, is_floating_point_v, infinity());
COHORT_NUMERIC_TRAIT(epsilon, is_floating_point_v, epsilon());
COHORT_NUMERIC_TRAIT(round_error, is_floating_point_v, round_error());
COHORT_NUMERIC_TRAIT(norm_min, is_floating_point_v, min());
COHORT_NUMERIC_TRAIT(denorm_min, is_floating_point_v, denorm_min());
COHORT_NUMERIC_TRAIT(quiet_NaN, is_floating_point_v, quiet_NaN());
COHORT_NUMERIC_TRAIT(signaling_NaN, is_floating_point_v, signaling_NaN());
COHORT_NUMERIC_TRAIT(max_digits10, is_floating_point_v, max_digits10);
COHORT_NUMERIC_TRAIT(min_exponent, is_floating_point_v, min_exponent);
COHORT_NUMERIC_TRAIT(min_exponent10, is_floating_point_v, min_exponent10);
COHORT_NUMERIC_TRAIT(max_exponent, is_floating_point_v, max_exponent);
COHORT_NUMERIC_TRAIT(max_exponent10, is_floating_point_v, max_exponent10);

}  // namespace cohort

#undef COHORT_NUMERIC_TRAIT
