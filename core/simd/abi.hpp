// How many lanes a pack has. As in Kokkos and C++26, a type called its ABI says so.
#pragma once

#include <cohort/core/numerics/elementary/compiled.hpp>
#include <cohort/core/simd/storage.hpp>

#include <cstddef>
#include <type_traits>

namespace cohort {
namespace simd_abi {

struct scalar {
  static constexpr int lanes = 1;
};

/// Files compiled for registers of different widths pass the same lanes differently. The tag keeps
/// their functions apart, so that each gets its own copy, and a call between them fails to link.
template <int N>
struct [[gnu::abi_tag("registers" COHORT_QUOTE(COHORT_REGISTER_BYTES))]] fixed_size {
  static_assert(N > 1 && N <= 64 && (N & (N - 1)) == 0,
                "The number of lanes in a pack is a power of two, up to 64");
  static constexpr int lanes = N;
};

}  // namespace simd_abi

namespace detail::packs {

/// A register's worth, or one in a build for a device.
template <class T>
inline constexpr int native_width =
#ifdef COHORT_DEVICE_SPACE
    std::is_same_v<DefaultExecutionSpace, COHORT_DEVICE_SPACE> ? 1 :
#endif
    register_bytes == 0 ? 1
                        : register_bytes / sizeof(T);

template <class T, int N, int Count = N == 0 ? native_width<T> : N>
using AbiFor = std::conditional_t<Count == 1, simd_abi::scalar, simd_abi::fixed_size<Count>>;

template <class T>
concept LaneType = std::is_arithmetic_v<T> && std::is_same_v<T, std::remove_cv_t<T>> &&
                   (sizeof(T) == 4 || sizeof(T) == 8);

template <class>
inline constexpr bool never = false;

/// Marks the constructors that take a Storage.
struct FromStorage {};

}  // namespace detail::packs

template <class T, class Abi>
class basic_simd;
template <class T, class Abi>
class basic_simd_mask;
template <class T, class Abi>
class basic_simd_index;

/// `N` numbers of type `T`, on which each operation works at once. By default they fill a register,
/// and where the default execution space is a device there is one.
template <class T, int N = 0>
using simd = basic_simd<T, detail::packs::AbiFor<T, N>>;

/// A truth value for each lane of a simd<T, N>.
template <class T, int N = 0>
using simd_mask = basic_simd_mask<T, detail::packs::AbiFor<T, N>>;

/// The consecutive indices that one call of a vectorized<T, N> kernel covers.
template <class T, int N = 0>
using simd_index = basic_simd_index<T, detail::packs::AbiFor<T, N>>;

/// A pack of `T` with as many lanes as `Pack`.
template <class T, class Pack>
using rebind_simd_t = basic_simd<T, typename Pack::abi_type>;

}  // namespace cohort
