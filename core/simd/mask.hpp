// What comparing packs gives: a truth value for each lane.
#pragma once

#include <cohort/core/simd/abi.hpp>
#include <cohort/core/simd/instructions.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace cohort {
namespace detail::packs {

COHORT_MAY_CALL_HOST
template <class Generator, std::size_t... L>
COHORT_FORCEINLINE_FUNCTION std::uint64_t generate_bits(Generator& generator,
                                                        std::index_sequence<L...> /*lanes*/) {
  std::uint64_t bits = 0;
  ((bits |= std::uint64_t{static_cast<bool>(generator(LaneNumber<L>()))} << L), ...);
  return bits;
}

}  // namespace detail::packs

/// It converts to the mask of any pack with as many lanes, but not to bool.
template <class T, class Abi>
class basic_simd_mask {
  using Selected = detail::packs::Storage<T, Abi::lanes>;
  using Storage = detail::packs::MaskOf<Selected>;

 public:
  using value_type = bool;
  using simd_type = basic_simd<T, Abi>;
  using abi_type = Abi;

  COHORT_FORCEINLINE_FUNCTION static constexpr std::size_t size() { return Abi::lanes; }

  basic_simd_mask() = default;
  COHORT_FORCEINLINE_FUNCTION explicit basic_simd_mask(bool value)
      : impl_storage(detail::packs::mask_from_bits<Selected>(value ? ~std::uint64_t{0} : 0)) {}

  /// Lane `l` is `generator(std::integral_constant<std::size_t, l>())`.
  template <std::invocable<detail::packs::LaneNumber<0>> Generator>
  COHORT_FORCEINLINE_FUNCTION explicit basic_simd_mask(Generator&& generator)
      : impl_storage(detail::packs::mask_from_bits<Selected>(
            detail::packs::generate_bits(generator, std::make_index_sequence<Abi::lanes>()))) {}

  template <class U>
  COHORT_FORCEINLINE_FUNCTION basic_simd_mask(const basic_simd_mask<U, Abi>& other)
      : impl_storage(detail::packs::convert_mask<Selected>(other.impl_storage)) {}

  COHORT_FORCEINLINE_FUNCTION basic_simd_mask(detail::packs::FromStorage /*tag*/, Storage lanes)
      : impl_storage(lanes) {}

  COHORT_FORCEINLINE_FUNCTION bool operator[](std::size_t lane) const {
    return (detail::packs::lane_bits(impl_storage) >> lane & 1) != 0;
  }

  template <std::same_as<bool> Bool>
  COHORT_FUNCTION explicit operator Bool() const {
    static_assert(detail::packs::never<Bool>,
                  "Comparing packs gives a mask, not a bool. In place of `if` or `?:`, write "
                  "condition(mask, a, b) or where(mask, x) = a, or test any_of(mask) or "
                  "all_of(mask)");
    return false;
  }

  COHORT_FORCEINLINE_FUNCTION basic_simd_mask operator!() const {
    return {detail::packs::FromStorage(),
            detail::packs::transform([](auto a) COHORT_INLINE_LAMBDA { return ~a; }, impl_storage)};
  }
  COHORT_FORCEINLINE_FUNCTION basic_simd_mask operator~() const { return !*this; }

  /// Mutable for the reason that basic_simd gives.
  mutable Storage impl_storage;
};

// The other operand is a bool, or a mask with as many lanes. Both sides are always evaluated.
#define COHORT_MASK_OPERATOR(symbol, bits)                                                         \
  template <class T, class U, class Abi>                                                           \
  COHORT_FORCEINLINE_FUNCTION basic_simd_mask<T, Abi> operator symbol(                             \
      const basic_simd_mask<T, Abi>& left, const basic_simd_mask<U, Abi>& right) {                 \
    return {                                                                                       \
        detail::packs::FromStorage(),                                                              \
        detail::packs::transform([](auto a, auto b) COHORT_INLINE_LAMBDA { return bits; },         \
                                 left.impl_storage, basic_simd_mask<T, Abi>(right).impl_storage)}; \
  }                                                                                                \
  template <class T, class Abi, std::same_as<bool> Bool>                                           \
  COHORT_FORCEINLINE_FUNCTION basic_simd_mask<T, Abi> operator symbol(                             \
      const basic_simd_mask<T, Abi>& left, Bool right) {                                           \
    return left symbol basic_simd_mask<T, Abi>(right);                                             \
  }                                                                                                \
  template <class T, class Abi, std::same_as<bool> Bool>                                           \
  COHORT_FORCEINLINE_FUNCTION basic_simd_mask<T, Abi> operator symbol(                             \
      Bool left, const basic_simd_mask<T, Abi>& right) {                                           \
    return basic_simd_mask<T, Abi>(left) symbol right;                                             \
  }
COHORT_MASK_OPERATOR(&&, a& b)
COHORT_MASK_OPERATOR(||, a | b)
COHORT_MASK_OPERATOR(&, a& b)
COHORT_MASK_OPERATOR(|, a | b)
COHORT_MASK_OPERATOR(^, a ^ b)
COHORT_MASK_OPERATOR(==, ~(a ^ b))
COHORT_MASK_OPERATOR(!=, a ^ b)
COHORT_MASK_OPERATOR(<, ~a& b)
COHORT_MASK_OPERATOR(<=, ~a | b)
COHORT_MASK_OPERATOR(>, a & ~b)
COHORT_MASK_OPERATOR(>=, a | ~b)
#undef COHORT_MASK_OPERATOR

#define COHORT_MASK_ASSIGNMENT(symbol)                                     \
  template <class T, class Abi, class Other>                               \
  COHORT_FORCEINLINE_FUNCTION basic_simd_mask<T, Abi>& operator symbol##=( \
      basic_simd_mask<T, Abi>& left, const Other & right) {                \
    return left = left symbol right;                                       \
  }
COHORT_MASK_ASSIGNMENT(&)
COHORT_MASK_ASSIGNMENT(|)
COHORT_MASK_ASSIGNMENT(^)
#undef COHORT_MASK_ASSIGNMENT

template <class T, class Abi>
COHORT_FORCEINLINE_FUNCTION bool any_of(const basic_simd_mask<T, Abi>& mask) {
  return detail::packs::lane_bits(mask.impl_storage) != 0;
}
template <class T, class Abi>
COHORT_FORCEINLINE_FUNCTION bool all_of(const basic_simd_mask<T, Abi>& mask) {
  return detail::packs::lane_bits(mask.impl_storage) == detail::packs::Bits<Abi::lanes>::all;
}
template <class T, class Abi>
COHORT_FORCEINLINE_FUNCTION bool none_of(const basic_simd_mask<T, Abi>& mask) {
  return !cohort::any_of(mask);
}

// So that one template serves both numbers and packs.
COHORT_FORCEINLINE_FUNCTION constexpr bool any_of(bool value) { return value; }
COHORT_FORCEINLINE_FUNCTION constexpr bool all_of(bool value) { return value; }
COHORT_FORCEINLINE_FUNCTION constexpr bool none_of(bool value) { return !value; }

}  // namespace cohort
