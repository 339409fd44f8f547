// A container's size or rank, which must go when its Views are moved away.
#pragma once

#include <cohort/core/macros.hpp>

namespace cohort::detail {

/// A number that a move leaves zero, as it leaves a View empty.
template <class Number>
class ZeroedOnMove {
 public:
  COHORT_FUNCTION constexpr ZeroedOnMove(Number value = 0) : value_(value) {}
  ZeroedOnMove(const ZeroedOnMove&) = default;
  COHORT_FUNCTION ZeroedOnMove(ZeroedOnMove&& other) noexcept : value_(other.value_) {
    other.value_ = 0;
  }
  COHORT_FUNCTION ZeroedOnMove& operator=(ZeroedOnMove other) noexcept {
    value_ = other.value_;
    return *this;
  }

  COHORT_FORCEINLINE_FUNCTION constexpr operator Number() const { return value_; }

 private:
  Number value_;
};

}  // namespace cohort::detail
