// Loads, stores, gathers and scatters at addresses. For Views there is view_access.hpp.
#pragma once

#include <cohort/core/simd/pack.hpp>

#include <cstddef>
#include <type_traits>

namespace cohort {
namespace detail::packs {

/// The pack that a call names, or else one of the elements' own type.
template <class Named, class T, class Abi>
using NamedOr = std::conditional_t<std::is_void_v<Named>, basic_simd<T, Abi>, Named>;

template <class Range>
using ElementOf = std::remove_cvref_t<decltype(std::declval<Range&>()[0])>;

/// The lanes of `indices` that are within `range`. A pointer has no bounds.
template <class Range, class I, class Abi>
COHORT_FORCEINLINE_FUNCTION basic_simd_mask<I, Abi> within([[maybe_unused]] const Range& range,
                                                           const basic_simd<I, Abi>& indices) {
  if constexpr (std::is_bounded_array_v<Range>) {
    return basic_simd<std::size_t, Abi>(indices) < std::extent_v<Range>;
  } else if constexpr (requires { range.size(); }) {
    return basic_simd<std::size_t, Abi>(indices) < range.size();
  } else {
    return basic_simd_mask<I, Abi>(true);
  }
}

}  // namespace detail::packs

// A load gives the `Pack` that it names, and otherwise one of the elements' type. With a mask it
// touches only those elements, and the other lanes are 0. Kokkos gives each two names.
#define COHORT_LOADS_AND_STORES(load, store)                                                \
  template <class Pack = void, class T, class... Flags>                                     \
  COHORT_FORCEINLINE_FUNCTION auto load(const T* from, simd_flags<Flags...> = {}) {         \
    return detail::packs::NamedOr<Pack, T, detail::packs::AbiFor<T, 0>>(from);              \
  }                                                                                         \
  template <class Pack = void, class T, class M, class Abi, class... Flags>                 \
  COHORT_FORCEINLINE_FUNCTION auto load(const T* from, const basic_simd_mask<M, Abi>& mask, \
                                        simd_flags<Flags...> = {}) {                        \
    return detail::packs::NamedOr<Pack, T, Abi>(from, mask);                                \
  }                                                                                         \
  template <class T, class Abi, class U, class... Flags>                                    \
  COHORT_FORCEINLINE_FUNCTION void store(const basic_simd<T, Abi>& pack, U* to,             \
                                         simd_flags<Flags...> = {}) {                       \
    pack.copy_to(to);                                                                       \
  }                                                                                         \
  template <class T, class Abi, class U, class M, class... Flags>                           \
  COHORT_FORCEINLINE_FUNCTION void store(const basic_simd<T, Abi>& pack, U* to,             \
                                         const basic_simd_mask<M, Abi>& mask,               \
                                         simd_flags<Flags...> = {}) {                       \
    if constexpr (detail::packs::LaneType<U>) {                                             \
      detail::packs::store_masked(basic_simd<U, Abi>(pack).impl_storage, to,                \
                                  basic_simd_mask<U, Abi>(mask).impl_storage);              \
    } else {                                                                                \
      for (int lane = 0; lane != Abi::lanes; ++lane) {                                      \
        if (mask[lane]) to[lane] = static_cast<U>(pack[lane]);                              \
      }                                                                                     \
    }                                                                                       \
  }
COHORT_LOADS_AND_STORES(simd_unchecked_load, simd_unchecked_store)
COHORT_LOADS_AND_STORES(simd_partial_load, simd_partial_store)
#undef COHORT_LOADS_AND_STORES

// Gathers and scatters go lane by lane. The gather instructions of x86 are no faster on AMD's
// processors, and are much slower on many of Intel's.

/// Lane `l` is `range[indices[l]]` if it is in `mask`, and otherwise 0.
template <class Pack = void, class Range, class M, class I, class Abi, class... Flags>
COHORT_FORCEINLINE_FUNCTION auto unchecked_gather_from(const Range& range,
                                                       const basic_simd_mask<M, Abi>& mask,
                                                       const basic_simd<I, Abi>& indices,
                                                       simd_flags<Flags...> = {}) {
  using T = detail::packs::ElementOf<const Range>;
  return detail::packs::NamedOr<Pack, T, Abi>(
      [&](int lane) COHORT_INLINE_LAMBDA { return mask[lane] ? range[indices[lane]] : T(); });
}
template <class Pack = void, class Range, class I, class Abi, class... Flags>
COHORT_FORCEINLINE_FUNCTION auto unchecked_gather_from(const Range& range,
                                                       const basic_simd<I, Abi>& indices,
                                                       simd_flags<Flags...> = {}) {
  return detail::packs::NamedOr<Pack, detail::packs::ElementOf<const Range>, Abi>(
      [&](int lane) COHORT_INLINE_LAMBDA { return range[indices[lane]]; });
}

/// Stores the lanes in `mask`, in order, to `range[indices[l]]`.
template <class T, class Abi, class Range, class M, class I, class... Flags>
COHORT_FORCEINLINE_FUNCTION void unchecked_scatter_to(const basic_simd<T, Abi>& pack, Range&& range,
                                                      const basic_simd_mask<M, Abi>& mask,
                                                      const basic_simd<I, Abi>& indices,
                                                      simd_flags<Flags...> = {}) {
  detail::packs::for_each_lane_in<Abi::lanes>(
      detail::packs::lane_bits(mask.impl_storage),
      [&](int lane) COHORT_INLINE_LAMBDA { range[indices[lane]] = pack[lane]; });
}
template <class T, class Abi, class Range, class I, class... Flags>
COHORT_FORCEINLINE_FUNCTION void unchecked_scatter_to(const basic_simd<T, Abi>& pack, Range&& range,
                                                      const basic_simd<I, Abi>& indices,
                                                      simd_flags<Flags...> = {}) {
  detail::packs::for_each_lane<Abi::lanes>(
      [&](int lane) COHORT_INLINE_LAMBDA { range[indices[lane]] = pack[lane]; });
}

// The partial forms also leave out the lanes whose index is outside the range.

template <class Pack = void, class Range, class M, class I, class Abi, class... Flags>
COHORT_FORCEINLINE_FUNCTION auto partial_gather_from(const Range& range,
                                                     const basic_simd_mask<M, Abi>& mask,
                                                     const basic_simd<I, Abi>& indices,
                                                     simd_flags<Flags...> = {}) {
  return cohort::unchecked_gather_from<Pack>(range, mask && detail::packs::within(range, indices),
                                             indices);
}
template <class Pack = void, class Range, class I, class Abi, class... Flags>
COHORT_FORCEINLINE_FUNCTION auto partial_gather_from(const Range& range,
                                                     const basic_simd<I, Abi>& indices,
                                                     simd_flags<Flags...> = {}) {
  return cohort::unchecked_gather_from<Pack>(range, detail::packs::within(range, indices), indices);
}

template <class T, class Abi, class Range, class M, class I, class... Flags>
COHORT_FORCEINLINE_FUNCTION void partial_scatter_to(const basic_simd<T, Abi>& pack, Range&& range,
                                                    const basic_simd_mask<M, Abi>& mask,
                                                    const basic_simd<I, Abi>& indices,
                                                    simd_flags<Flags...> = {}) {
  cohort::unchecked_scatter_to(pack, range, mask && detail::packs::within(range, indices), indices);
}
template <class T, class Abi, class Range, class I, class... Flags>
COHORT_FORCEINLINE_FUNCTION void partial_scatter_to(const basic_simd<T, Abi>& pack, Range&& range,
                                                    const basic_simd<I, Abi>& indices,
                                                    simd_flags<Flags...> = {}) {
  cohort::unchecked_scatter_to(pack, range, detail::packs::within(range, indices), indices);
}

}  // namespace cohort
