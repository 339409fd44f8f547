// std::swap for kernels.
#pragma once

#include <cohort/core/macros.hpp>

#include <cstddef>
#include <type_traits>

namespace cohort {

/// Exchanges two values. It is not called swap, which would be ambiguous with std::swap.
template <class T>
  requires std::is_move_constructible_v<T> && std::is_move_assignable_v<T>
COHORT_INLINE_FUNCTION constexpr void kokkos_swap(T& a, T& b) noexcept(
    std::is_nothrow_move_constructible_v<T> && std::is_nothrow_move_assignable_v<T>) {
  T kept = static_cast<T&&>(a);
  a = static_cast<T&&>(b);
  b = static_cast<T&&>(kept);
}

template <class T, std::size_t N>
COHORT_INLINE_FUNCTION constexpr void kokkos_swap(T (&a)[N], T (&b)[N]) noexcept(
    std::is_nothrow_swappable_v<T>) {
  for (std::size_t i = 0; i < N; ++i) kokkos_swap(a[i], b[i]);
}

}  // namespace cohort
