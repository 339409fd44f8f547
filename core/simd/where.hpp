// Masked assignment: where(mask, x) = value.
#pragma once

#include <cohort/core/simd/memory.hpp>

#include <concepts>
#include <type_traits>

namespace cohort {

/// The lanes of a pack that are in a mask. It refers to the pack.
template <class Mask, class Pack>
class const_where_expression {
 public:
  COHORT_FORCEINLINE_FUNCTION const_where_expression(const Mask& mask, const Pack& pack)
      : mask_(mask), pack_(pack) {}

  template <class T, class... Flags>
  COHORT_FORCEINLINE_FUNCTION void copy_to(T* to, simd_flags<Flags...> = {}) const {
    cohort::simd_partial_store(pack_, to, mask_);
  }
  template <class T, class Indices>
  COHORT_FORCEINLINE_FUNCTION void scatter_to(T* to, const Indices& indices) const {
    cohort::unchecked_scatter_to(pack_, to, mask_, indices);
  }

 protected:
  Mask mask_;

 private:
  const Pack& pack_;
};

/// Assigning to this changes only those lanes. `Mask` and `Pack` may also be bool and a number.
template <class Mask, class Pack>
class where_expression : public const_where_expression<Mask, Pack> {
 public:
  COHORT_FORCEINLINE_FUNCTION where_expression(const Mask& mask, Pack& pack)
      : const_where_expression<Mask, Pack>(mask, pack), target_(pack) {}

  // NOLINTNEXTLINE(misc-unconventional-assign-operator): as in Kokkos.
  COHORT_FORCEINLINE_FUNCTION void operator=(const Pack& value) {
    target_ = cohort::condition(this->mask_, value, target_);
  }

  // The other lanes compute with `neutral`, so that a mask can guard a division.
#define COHORT_MASKED(symbol, neutral)                                           \
  template <class Value>                                                         \
  COHORT_FORCEINLINE_FUNCTION void operator symbol##=(Value value) {             \
    *this = Pack(target_ symbol cohort::condition(this->mask_, value, neutral)); \
  }
  COHORT_MASKED(+, 0)
  COHORT_MASKED(-, 0)
  COHORT_MASKED(*, 1)
  COHORT_MASKED(/, 1)
#undef COHORT_MASKED

  template <class T, class... Flags>
  COHORT_FORCEINLINE_FUNCTION void copy_from(const T* from, simd_flags<Flags...> = {}) {
    *this = Pack(from, this->mask_);
  }
  template <class T, class Indices>
  COHORT_FORCEINLINE_FUNCTION void gather_from(const T* from, const Indices& indices) {
    *this = cohort::unchecked_gather_from<Pack>(from, this->mask_, indices);
  }

 private:
  Pack& target_;
};

template <class M, class T, class Abi>
COHORT_FORCEINLINE_FUNCTION where_expression<basic_simd_mask<T, Abi>, basic_simd<T, Abi>> where(
    const basic_simd_mask<M, Abi>& mask, basic_simd<T, Abi>& pack) {
  return {mask, pack};
}
template <class M, class T, class Abi>
COHORT_FORCEINLINE_FUNCTION const_where_expression<basic_simd_mask<T, Abi>, basic_simd<T, Abi>>
where(const basic_simd_mask<M, Abi>& mask, const basic_simd<T, Abi>& pack) {
  return {mask, pack};
}

/// So that one template serves both numbers and packs.
template <std::same_as<bool> Bool, class T>
  requires std::is_arithmetic_v<T>
COHORT_FORCEINLINE_FUNCTION where_expression<bool, T> where(Bool test, T& number) {
  return {test, number};
}

}  // namespace cohort
