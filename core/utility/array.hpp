// std::array for kernels.
#pragma once

#include <cohort/core/macros.hpp>
#include <cohort/core/utility/swap.hpp>

#include <cstddef>
#include <type_traits>
#include <utility>

namespace cohort {
namespace detail {

/// Stands in for a built-in array of no elements, which C++ does not have.
template <class T>
struct NoElements {
  COHORT_FUNCTION constexpr operator T*() const { return nullptr; }
};

template <class T, std::size_t N>
using ArrayStorage = std::conditional_t<N == 0, NoElements<T>, T[N == 0 ? 1 : N]>;

}  // namespace detail

/// An aggregate of exactly `N` elements.
template <class T, std::size_t N>
struct Array {
  using value_type = T;
  using pointer = T*;
  using const_pointer = const T*;
  using reference = T&;
  using const_reference = const T&;
  using size_type = std::size_t;
  using difference_type = std::ptrdiff_t;

  detail::ArrayStorage<T, N> elements_;  // Public only so that Array is an aggregate.

  COHORT_FUNCTION static constexpr bool empty() noexcept { return N == 0; }
  COHORT_FUNCTION static constexpr size_type size() noexcept { return N; }
  COHORT_FUNCTION static constexpr size_type max_size() noexcept { return N; }

  template <class Index>
  COHORT_FORCEINLINE_FUNCTION constexpr T& operator[](const Index& i) {
    return elements_[static_cast<std::ptrdiff_t>(i)];
  }
  template <class Index>
  COHORT_FORCEINLINE_FUNCTION constexpr const T& operator[](const Index& i) const {
    return elements_[static_cast<std::ptrdiff_t>(i)];
  }

  COHORT_FUNCTION constexpr T* data() noexcept { return elements_; }
  COHORT_FUNCTION constexpr const T* data() const noexcept { return elements_; }
  COHORT_FUNCTION constexpr T* begin() noexcept { return data(); }
  COHORT_FUNCTION constexpr const T* begin() const noexcept { return data(); }
  COHORT_FUNCTION constexpr const T* cbegin() const noexcept { return data(); }
  COHORT_FUNCTION constexpr T* end() noexcept { return data() + N; }
  COHORT_FUNCTION constexpr const T* end() const noexcept { return data() + N; }
  COHORT_FUNCTION constexpr const T* cend() const noexcept { return data() + N; }

  COHORT_FUNCTION friend constexpr bool operator==(const Array& a, const Array& b) {
    for (std::size_t i = 0; i != N; ++i) {
      if (!(a[i] == b[i])) return false;
    }
    return true;
  }
};

template <class T, class... Rest>
Array(T, Rest...) -> Array<T, 1 + sizeof...(Rest)>;

template <class T, std::size_t N>
COHORT_INLINE_FUNCTION constexpr void kokkos_swap(Array<T, N>& a, Array<T, N>& b) noexcept(
    N == 0 || std::is_nothrow_swappable_v<T>) {
  if constexpr (N > 0) kokkos_swap(a.elements_, b.elements_);
}

namespace detail {

template <class T, class Element, std::size_t... I>
COHORT_FUNCTION constexpr auto gather_array(T* source, std::index_sequence<I...> /*indices*/) {
  return Array<std::remove_cv_t<T>, sizeof...(I)>{{static_cast<Element>(source[I])...}};
}

}  // namespace detail

/// Copies or moves a built-in array into an Array.
template <class T, std::size_t N>
COHORT_FUNCTION constexpr auto to_array(T (&source)[N]) {
  return detail::gather_array<T, T&>(source, std::make_index_sequence<N>());
}
template <class T, std::size_t N>
COHORT_FUNCTION constexpr auto to_array(T (&&source)[N]) {
  return detail::gather_array<T, T&&>(source, std::make_index_sequence<N>());
}

/// Element `I`, for structured bindings.
template <std::size_t I, class T, std::size_t N>
  requires(I < N)
COHORT_FUNCTION constexpr T& get(Array<T, N>& a) noexcept {
  return a[I];
}
template <std::size_t I, class T, std::size_t N>
  requires(I < N)
COHORT_FUNCTION constexpr const T& get(const Array<T, N>& a) noexcept {
  return a[I];
}
template <std::size_t I, class T, std::size_t N>
  requires(I < N)
COHORT_FUNCTION constexpr T&& get(Array<T, N>&& a) noexcept {
  return static_cast<T&&>(a[I]);
}

template <class T, std::size_t N>
COHORT_FUNCTION constexpr T* begin(Array<T, N>& a) noexcept {
  return a.begin();
}
template <class T, std::size_t N>
COHORT_FUNCTION constexpr const T* begin(const Array<T, N>& a) noexcept {
  return a.begin();
}
template <class T, std::size_t N>
COHORT_FUNCTION constexpr T* end(Array<T, N>& a) noexcept {
  return a.end();
}
template <class T, std::size_t N>
COHORT_FUNCTION constexpr const T* end(const Array<T, N>& a) noexcept {
  return a.end();
}

}  // namespace cohort

template <class T, std::size_t N>
struct std::tuple_size<cohort::Array<T, N>> : std::integral_constant<std::size_t, N> {};

template <std::size_t I, class T, std::size_t N>
struct std::tuple_element<I, cohort::Array<T, N>> : std::type_identity<T> {};
