// What a kernel over packs receives in place of its contiguous index.
#pragma once

#include <cohort/core/simd/math.hpp>

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace cohort {
namespace detail::packs {

template <class T>
concept Offset = Number<T> && !std::is_floating_point_v<T>;

}  // namespace detail::packs

/// The class behind simd_index<T, N>: count() consecutive indices, from first() on, one in each
/// lane.
///
/// At the end of a row there are fewer indices than lanes. The idle lanes then repeat the last
/// index. So they load what that lane loads and compute what it computes, which is why they raise
/// no trap of their own, gather only from valid places, and never keep a loop going.
///
/// Adding or subtracting an integer gives another simd_index. In any other expression it is a pack
/// of 64-bit integers.
template <class T, class Abi>
class basic_simd_index {
 public:
  using value_type = std::int64_t;
  using mask_type = basic_simd_mask<T, Abi>;
  using abi_type = Abi;
  static constexpr bool impl_is_pack = true;

  COHORT_FORCEINLINE_FUNCTION static constexpr std::size_t size() { return Abi::lanes; }

  /// A full pack.
  COHORT_FORCEINLINE_FUNCTION explicit basic_simd_index(std::int64_t first) : first_(first) {}
  /// The end of a row. `count` is between 1 and size().
  COHORT_FORCEINLINE_FUNCTION basic_simd_index(std::int64_t first, int count)
      : first_(first), count_(count), is_full_(Abi::lanes == 1) {}

  COHORT_FORCEINLINE_FUNCTION std::int64_t first() const { return first_; }
  COHORT_FORCEINLINE_FUNCTION int count() const { return count_; }
  /// The lanes that are not idle.
  COHORT_FORCEINLINE_FUNCTION mask_type mask() const { return impl_mask<T>(); }

  COHORT_FORCEINLINE_FUNCTION std::int64_t operator[](std::size_t lane) const {
    return first_ +
           (is_full_ || static_cast<int>(lane) < count_ ? static_cast<int>(lane) : count_ - 1);
  }

  template <class U>
  COHORT_FORCEINLINE_FUNCTION operator basic_simd<U, Abi>() const {
    // A float could not hold `first_`.
    using Exact = std::conditional_t<std::is_floating_point_v<U>, double, U>;
    const auto lanes = lane_numbers<Exact>();
    return static_cast<Exact>(first_) +
           (is_full_ ? lanes : cohort::min(lanes, static_cast<Exact>(count_ - 1)));
  }

  template <detail::packs::Offset N>
  COHORT_FORCEINLINE_FUNCTION friend basic_simd_index operator+(basic_simd_index i, N offset) {
    i.first_ += static_cast<std::int64_t>(offset);
    return i;
  }
  template <detail::packs::Offset N>
  COHORT_FORCEINLINE_FUNCTION friend basic_simd_index operator+(N offset, basic_simd_index i) {
    return i + offset;
  }
  template <detail::packs::Offset N>
  COHORT_FORCEINLINE_FUNCTION friend basic_simd_index operator-(basic_simd_index i, N offset) {
    return i + -static_cast<std::int64_t>(offset);
  }

  /// A constant wherever a kernel is inlined, so that each copy of it keeps only its own path.
  COHORT_FORCEINLINE_FUNCTION bool impl_is_full() const { return is_full_; }
  template <class U>
  COHORT_FORCEINLINE_FUNCTION basic_simd_mask<U, Abi> impl_mask() const {
    if (is_full_) return basic_simd_mask<U, Abi>(true);
    return lane_numbers<detail::packs::IntegerLike<U>>() < count_;
  }

 private:
  template <class U>
  COHORT_FORCEINLINE_FUNCTION static basic_simd<U, Abi> lane_numbers() {
    return basic_simd<U, Abi>([](int lane) COHORT_INLINE_LAMBDA { return lane; });
  }

  std::int64_t first_;
  int count_ = Abi::lanes;
  bool is_full_ = true;
};

}  // namespace cohort
