// The elements of a View of any rank and layout as one sequence.
#pragma once

#include <cohort/core/view/traits.hpp>

#include <cstddef>
#include <type_traits>

namespace cohort::detail {

/// Numbers the elements with the last index running fastest, or the first if `first_fastest`.
template <class T, std::size_t max_ranks>
class Elements {
 public:
  /// Takes the dimensions of `view` from `first_rank` on.
  template <class V>
  COHORT_FUNCTION Elements(const V& view, bool first_fastest, std::size_t first_rank = 0)
      : data_(view.data()) {
    detail::require_built_in_access<V>();
    for (std::size_t step = first_rank; step < max_ranks; ++step) {
      const std::size_t r = first_fastest ? step : max_ranks - 1 - step + first_rank;
      const std::size_t extent = view.extent(r);
      size_ *= extent;
      if (extent == 1) continue;
      // Dimensions that follow on without a gap count as one, so packed Views need no division.
      if (ranks_ > 0 && view.stride(r) == strides_[ranks_ - 1] * extents_[ranks_ - 1]) {
        extents_[ranks_ - 1] *= extent;
      } else {
        extents_[ranks_] = extent;
        strides_[ranks_++] = view.stride(r);
      }
    }
  }

  COHORT_FUNCTION std::size_t size() const { return size_; }
  /// Whether element i is data()[i].
  COHORT_FUNCTION bool packed() const { return ranks_ == 0 || (ranks_ == 1 && strides_[0] == 1); }
  COHORT_FUNCTION T* data() const { return data_; }

  COHORT_FORCEINLINE_FUNCTION T& operator[](std::size_t i) const {
    std::size_t offset = 0;
    std::size_t r = 0;
    for (; r + 1 < max_ranks && r + 1 < ranks_; ++r) {
      offset += i % extents_[r] * strides_[r];
      i /= extents_[r];
    }
    return data_[offset + i * strides_[r]];
  }

 private:
  T* data_;
  std::size_t size_ = 1;
  std::size_t ranks_ = 0;
  std::size_t extents_[max_ranks + 1] = {};
  std::size_t strides_[max_ranks + 1] = {};
};

template <class V>
using ElementsOf = Elements<typename V::value_type, V::traits::rank>;

/// Whether numbering with the first index fastest follows the View's memory.
template <class V>
COHORT_FUNCTION bool first_is_fastest(const V& view) {
  return V::traits::rank > 1 && view.stride(0) < view.stride(V::traits::rank - 1);
}

}  // namespace cohort::detail
