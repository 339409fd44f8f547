// Packs, with the names that only Kokkos programs use.
#pragma once

#include <Kokkos_Core.hpp>

#include <cohort/simd.hpp>

namespace cohort {
namespace simd_abi {

template <class T>
using native = typename simd<T>::abi_type;

// Every number of lanes works on every processor.
template <int N>
using avx2_fixed_size = fixed_size<N>;
template <int N>
using avx512_fixed_size = fixed_size<N>;
template <int N>
using neon_fixed_size = fixed_size<N>;

}  // namespace simd_abi

template <class T>
using native_simd = simd<T>;
template <class T>
using native_simd_mask = simd_mask<T>;

/// The order of arguments in Kokkos 4.
template <class T, class Abi, class Join>
  requires(!std::is_arithmetic_v<Join>)
COHORT_FORCEINLINE_FUNCTION T reduce(const basic_simd<T, Abi>& pack,
                                     const basic_simd_mask<T, Abi>& mask,
                                     std::type_identity_t<T> identity, Join join) {
  return cohort::reduce(pack, mask, join, identity);
}

}  // namespace cohort
