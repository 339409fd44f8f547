// The values that reductions start from.
#pragma once

#include <cohort/core/macros.hpp>
#include <cohort/core/numerics/traits.hpp>

#include <limits>

namespace cohort {

/// Specialise this to use a built-in reducer on a type of your own. Only the functions for the
/// reducers in use are needed.
template <class T>
struct reduction_identity {
  static_assert(detail::Number<T>,
                "Specialise reduction_identity<T> for this type, with a static sum(), min() or "
                "other function for each reducer that you use on it");

  COHORT_FUNCTION static constexpr T sum() { return T(0); }
  COHORT_FUNCTION static constexpr T prod() { return T(1); }
  COHORT_FUNCTION static constexpr T min() { return highest; }
  COHORT_FUNCTION static constexpr T max() { return lowest; }
  COHORT_FUNCTION static constexpr T bor() { return T(0); }
  COHORT_FUNCTION static constexpr T band() { return T(~0ULL); }
  COHORT_FUNCTION static constexpr T lor() { return T(0); }
  COHORT_FUNCTION static constexpr T land() { return T(1); }

 private:
  using Limits = std::numeric_limits<T>;
  // Under -ffinite-math-only the compiler may assume that no value is infinite.
  static constexpr bool infinite = Limits::has_infinity && !__FINITE_MATH_ONLY__;
  static constexpr T highest = infinite ? Limits::infinity() : Limits::max();
  static constexpr T lowest = infinite ? T(0 - Limits::infinity()) : Limits::lowest();
};

}  // namespace cohort
