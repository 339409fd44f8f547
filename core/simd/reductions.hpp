// From the lanes of a pack to one number, and packs as the values of reducers.
#pragma once

#include <cohort/core/patterns/reduction_identity.hpp>
#include <cohort/core/simd/math.hpp>

#include <functional>
#include <type_traits>

namespace cohort {
namespace detail::packs {

/// The number that `Join` leaves any other unchanged by.
template <class T, class Join>
COHORT_FORCEINLINE_FUNCTION constexpr T identity_of() {
  if constexpr (std::is_same_v<Join, std::multiplies<>>) {
    return reduction_identity<T>::prod();
  } else if constexpr (std::is_same_v<Join, std::bit_and<>>) {
    return reduction_identity<T>::band();
  } else {
    static_assert(std::is_same_v<Join, std::plus<>> || std::is_same_v<Join, std::bit_or<>> ||
                      std::is_same_v<Join, std::bit_xor<>>,
                  "A masked reduce() needs the identity of this operation: pass it last");
    return T();
  }
}

/// Each lane trades places with the one `Distance` away.
template <int Distance, class Pack>
COHORT_FORCEINLINE_FUNCTION Pack traded(const Pack& pack) {
  return Pack([&](int lane) COHORT_INLINE_LAMBDA { return pack[lane ^ Distance]; });
}

template <class Join, class T, class Abi>
concept JoinsPacks = std::is_invocable_v<const Join&, basic_simd<T, Abi>, basic_simd<T, Abi>>;

}  // namespace detail::packs

/// Joins the lanes in pairs. `join` takes two packs of any size, or two numbers.
COHORT_MAY_CALL_HOST
template <class T, class Abi, class Join = std::plus<>>
  requires(detail::packs::JoinsPacks<Join, T, simd_abi::scalar> ||
           std::is_invocable_v<const Join&, T, T>)
COHORT_FORCEINLINE_FUNCTION T reduce(const basic_simd<T, Abi>& pack, Join join = {}) {
  using namespace detail::packs;
  if constexpr (Abi::lanes == 1) {
    return pack[0];
  } else if constexpr (sizeof(pack) == 16 && is_vector<Storage<T, Abi::lanes>> &&
                       JoinsPacks<Join, T, Abi>) {
    // Half of these would be no vector. The same pairs meet if the lanes trade places.
    basic_simd<T, Abi> joined = pack;
    if constexpr (Abi::lanes == 4) joined = join(joined, traded<2>(joined));
    joined = join(joined, traded<1>(joined));
    return joined[0];
  } else {
    using Half = simd<T, Abi::lanes / 2>;
    const auto halves = split(pack.impl_storage);
    if constexpr (JoinsPacks<Join, T, typename Half::abi_type>) {
      const Half low(FromStorage(), halves.low), high(FromStorage(), halves.high);
      return cohort::reduce(Half(join(low, high)), join);
    } else {
      return cohort::reduce(Half(FromStorage(), lane_by_lane(join, halves.low, halves.high)), join);
    }
  }
}

/// The same for the lanes in `mask`. If there are none, the result is `identity`.
template <class T, class Abi, class M, class Join = std::plus<>>
  requires(!std::is_arithmetic_v<Join>)
COHORT_FORCEINLINE_FUNCTION T
reduce(const basic_simd<T, Abi>& pack, const basic_simd_mask<M, Abi>& mask, Join join = {},
       std::type_identity_t<T> identity = detail::packs::identity_of<T, Join>()) {
  if (cohort::none_of(mask)) return identity;
  return cohort::reduce(cohort::condition(mask, pack, identity), join);
}

#define COHORT_REDUCE_EXTREME(extreme)                                                       \
  template <class T, class Abi>                                                              \
  COHORT_FORCEINLINE_FUNCTION T reduce_##extreme(const basic_simd<T, Abi>& pack) {           \
    return cohort::reduce(pack, [](const auto& a, const auto& b)                             \
                                    COHORT_INLINE_LAMBDA { return cohort::extreme(a, b); }); \
  }                                                                                          \
  template <class T, class Abi, class M>                                                     \
  COHORT_FORCEINLINE_FUNCTION T reduce_##extreme(const basic_simd<T, Abi>& pack,             \
                                                 const basic_simd_mask<M, Abi>& mask) {      \
    constexpr T identity = reduction_identity<T>::extreme();                                 \
    if (cohort::none_of(mask)) return identity;                                              \
    return cohort::reduce_##extreme(cohort::condition(mask, pack, identity));                \
  }
COHORT_REDUCE_EXTREME(min)
COHORT_REDUCE_EXTREME(max)
#undef COHORT_REDUCE_EXTREME

template <class T, class Abi>
struct reduction_identity<basic_simd<T, Abi>> {
#define COHORT_IDENTITY(name)                                    \
  COHORT_FORCEINLINE_FUNCTION static basic_simd<T, Abi> name() { \
    return reduction_identity<T>::name();                        \
  }
  COHORT_IDENTITY(sum)
  COHORT_IDENTITY(prod)
  COHORT_IDENTITY(min)
  COHORT_IDENTITY(max)
  COHORT_IDENTITY(bor)
  COHORT_IDENTITY(band)
#undef COHORT_IDENTITY
};

}  // namespace cohort
