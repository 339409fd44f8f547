// A pack of numbers, its operators, and condition().
#pragma once

#include <cohort/core/concepts.hpp>
#include <cohort/core/simd/mask.hpp>

#include <concepts>
#include <cstddef>
#include <type_traits>

namespace cohort {

/// What is known of an address. Aligned and unaligned ones are read alike, at the same speed.
struct simd_alignment_vector_aligned {};
template <class... Flags>
struct simd_flags {};
using element_aligned_tag = simd_flags<>;
using vector_aligned_tag = simd_flags<simd_alignment_vector_aligned>;
inline constexpr element_aligned_tag simd_flag_default = {};
inline constexpr vector_aligned_tag simd_flag_aligned = {};

/// The class behind simd<T, N>. It converts as `T` does, from a number or from a pack with as many
/// lanes, except that a floating-point pack becomes one of integers only by a cast.
template <class T, class Abi>
class basic_simd {
  static_assert(detail::packs::LaneType<T>,
                "A pack holds floats, doubles, or integers of 32 or 64 bits");
  using Storage = detail::packs::Storage<T, Abi::lanes>;

 public:
  using value_type = T;
  using mask_type = basic_simd_mask<T, Abi>;
  using abi_type = Abi;
  static constexpr bool impl_is_pack = true;

  COHORT_FORCEINLINE_FUNCTION static constexpr std::size_t size() { return Abi::lanes; }

  /// Leaves the lanes uninitialised, as `T x;` does.
  basic_simd() = default;
  basic_simd(const basic_simd&) = default;
  /// Only a variable can be assigned to, so that a store to a View of const does not compile.
  basic_simd& operator=(const basic_simd&) & = default;
  ~basic_simd() = default;

  /// Every lane is `value`.
  template <std::convertible_to<T> Number>
  COHORT_FORCEINLINE_FUNCTION basic_simd(Number value)
      : impl_storage(detail::packs::broadcast<Storage>(static_cast<T>(value))) {}

  /// Lane `l` is `generator(std::integral_constant<std::size_t, l>())`.
  template <std::invocable<detail::packs::LaneNumber<0>> Generator>
  COHORT_FORCEINLINE_FUNCTION explicit basic_simd(Generator&& generator)
      : impl_storage(detail::packs::generate<Storage>(generator)) {}

  template <class U, class Other>
  COHORT_FORCEINLINE_FUNCTION explicit(std::is_integral_v<T> && !std::is_integral_v<U>)
      basic_simd(const basic_simd<U, Other>& other) {
    static_assert(std::is_same_v<Abi, Other>,
                  "These packs differ in their number of lanes. Beside a pack `Real`, declare one "
                  "of another type as rebind_simd_t<int, Real>");
    if constexpr (std::is_same_v<Abi, Other>) {
      impl_storage = detail::packs::convert<T>(other.impl_storage);
    }
  }

  /// Loads size() elements.
  template <class U, class... Flags>
    requires std::is_arithmetic_v<U>
  COHORT_FORCEINLINE_FUNCTION explicit basic_simd(const U* from, simd_flags<Flags...> = {}) {
    if constexpr (std::is_same_v<U, T>) {
      impl_storage = detail::packs::load<Storage>(from);
    } else {
      *this = basic_simd([from](int lane) COHORT_INLINE_LAMBDA { return from[lane]; });
    }
  }

  /// Loads the elements in `mask`, and touches no others. Their lanes are 0.
  template <class U, class... Flags>
    requires std::is_arithmetic_v<U>
  COHORT_FORCEINLINE_FUNCTION basic_simd(const U* from, const mask_type& mask,
                                         simd_flags<Flags...> = {}) {
    if constexpr (std::is_same_v<U, T>) {
      impl_storage = detail::packs::load_masked<Storage>(from, mask.impl_storage);
    } else {
      *this =
          basic_simd([&](int lane) COHORT_INLINE_LAMBDA { return mask[lane] ? from[lane] : 0; });
    }
  }

  COHORT_FORCEINLINE_FUNCTION basic_simd(detail::packs::FromStorage /*tag*/, Storage lanes)
      : impl_storage(lanes) {}

  template <class U, class... Flags>
  COHORT_FORCEINLINE_FUNCTION void copy_from(const U* from, simd_flags<Flags...> = {}) {
    *this = basic_simd(from);
  }
  template <class U, class... Flags>
  COHORT_FORCEINLINE_FUNCTION void copy_to(U* to, simd_flags<Flags...> = {}) const {
    if constexpr (std::is_same_v<U, T>) {
      detail::packs::store(impl_storage, to);
    } else {
      detail::packs::for_each_lane<Abi::lanes>(
          [&](int lane) COHORT_INLINE_LAMBDA { to[lane] = static_cast<U>((*this)[lane]); });
    }
  }

  COHORT_FORCEINLINE_FUNCTION T operator[](std::size_t lane) const {
    return detail::packs::lane_at(impl_storage, static_cast<int>(lane));
  }

  /// An error, with the mask's advice.
  template <std::same_as<bool> Bool>
  COHORT_FUNCTION explicit operator Bool() const {
    return static_cast<Bool>(mask_type(false));
  }

  /// Never changed in a const pack. Without `mutable`, g++ 12 would keep a const one in memory.
  mutable Storage impl_storage;
};

namespace detail::packs {

template <class T>
concept Number = std::is_arithmetic_v<T> || (std::is_enum_v<T> && std::is_convertible_v<T, int>);

/// Packs and numbers, with at least one pack. A simd_index counts as a pack of 64-bit integers.
/// Functions take them by value, because CUDA cannot refer to a constexpr variable of the host.
template <class... T>
concept Operands = (PackLike<T> || ...) && ((PackLike<T> || Number<T>) && ...);

template <class T>
struct ValueOf : std::type_identity<T> {};
template <PackLike T>
struct ValueOf<T> : std::type_identity<typename T::value_type> {};

/// The type in which C++ would compute with one lane of each.
template <class... T>
using CommonValue = decltype((+typename ValueOf<T>::type() + ...));

template <class First, class... Rest>
struct AbiOf : AbiOf<Rest...> {};
template <PackLike First, class... Rest>
struct AbiOf<First, Rest...> : std::type_identity<typename First::abi_type> {};

template <class... T>
using Common = basic_simd<CommonValue<T...>, typename AbiOf<T...>::type>;

template <class... T>
concept IntegerOperands = Operands<T...> && std::is_integral_v<CommonValue<T...>>;

/// Converts each operand to `Pack`, and calls `function` on their vectors or numbers.
template <class Pack, class Result = Pack, class Function, class... T>
COHORT_FORCEINLINE_FUNCTION Result compute(const Function& function, const T&... operands) {
  return {FromStorage(), packs::transform(function, Pack(operands).impl_storage...)};
}

}  // namespace detail::packs

#define COHORT_UNARY(symbol, Kind)                                      \
  template <detail::packs::Kind A>                                      \
  COHORT_FORCEINLINE_FUNCTION auto operator symbol(A operand) {         \
    return detail::packs::compute<detail::packs::Common<A>>(            \
        [](auto a) COHORT_INLINE_LAMBDA { return symbol a; }, operand); \
  }
COHORT_UNARY(+, Operands)
COHORT_UNARY(-, Operands)
COHORT_UNARY(~, IntegerOperands)
#undef COHORT_UNARY

#define COHORT_ASSIGNMENT(symbol, Kind)                                                        \
  template <class T, class Abi, class B>                                                       \
    requires detail::packs::Kind<basic_simd<T, Abi>, B>                                        \
  COHORT_FORCEINLINE_FUNCTION basic_simd<T, Abi>& operator symbol##=(basic_simd<T, Abi>& left, \
                                                                     B right) {                \
    return left = basic_simd<T, Abi>(left symbol right);                                       \
  }

#define COHORT_BINARY(symbol, Kind)                                                   \
  template <class A, class B>                                                         \
    requires detail::packs::Kind<A, B>                                                \
  COHORT_FORCEINLINE_FUNCTION auto operator symbol(A left, B right) {                 \
    return detail::packs::compute<detail::packs::Common<A, B>>(                       \
        [](auto a, auto b) COHORT_INLINE_LAMBDA { return a symbol b; }, left, right); \
  }                                                                                   \
  COHORT_ASSIGNMENT(symbol, Kind)
COHORT_BINARY(+, Operands)
COHORT_BINARY(-, Operands)
COHORT_BINARY(*, Operands)
COHORT_BINARY(/, Operands)
COHORT_BINARY(%, IntegerOperands)
COHORT_BINARY(&, IntegerOperands)
COHORT_BINARY(|, IntegerOperands)
COHORT_BINARY(^, IntegerOperands)
#undef COHORT_BINARY

// As for numbers, a shift has the type of its left side.
#define COHORT_SHIFT(symbol)                                                                \
  template <class A, class B>                                                               \
    requires detail::packs::IntegerOperands<A, B>                                           \
  COHORT_FORCEINLINE_FUNCTION auto operator symbol(A left, B right) {                       \
    using Pack = rebind_simd_t<detail::packs::CommonValue<A>, detail::packs::Common<A, B>>; \
    if constexpr (detail::PackLike<B>) {                                                    \
      return detail::packs::compute<Pack>(                                                  \
          [](auto a, auto b) COHORT_INLINE_LAMBDA { return a symbol b; }, left, right);     \
    } else {                                                                                \
      const auto bits = static_cast<int>(right);                                            \
      return detail::packs::compute<Pack>(                                                  \
          [bits](auto a) COHORT_INLINE_LAMBDA { return a symbol bits; }, left);             \
    }                                                                                       \
  }                                                                                         \
  COHORT_ASSIGNMENT(symbol, IntegerOperands)
COHORT_SHIFT(<<)
COHORT_SHIFT(>>)
#undef COHORT_SHIFT
#undef COHORT_ASSIGNMENT

#define COHORT_COMPARISON(symbol, relation, first, second)                                     \
  template <class A, class B>                                                                  \
    requires detail::packs::Operands<A, B>                                                     \
  COHORT_FORCEINLINE_FUNCTION auto operator symbol(A a, B b) {                                 \
    using Pack = detail::packs::Common<A, B>;                                                  \
    return typename Pack::mask_type(detail::packs::FromStorage(),                              \
                                    detail::packs::compare<detail::packs::relation>(           \
                                        Pack(first).impl_storage, Pack(second).impl_storage)); \
  }
COHORT_COMPARISON(==, equal, a, b)
COHORT_COMPARISON(!=, unequal, a, b)
COHORT_COMPARISON(<, less, a, b)
COHORT_COMPARISON(<=, less_or_equal, a, b)
COHORT_COMPARISON(>, less, b, a)
COHORT_COMPARISON(>=, less_or_equal, b, a)
#undef COHORT_COMPARISON

/// `mask ? if_true : if_false` in each lane. Unlike that, it has evaluated both.
template <class T, class Abi, class A, class B>
  requires detail::packs::Operands<basic_simd<T, Abi>, A, B>
COHORT_FORCEINLINE_FUNCTION auto condition(const basic_simd_mask<T, Abi>& mask, A if_true,
                                           B if_false) {
  using Pack = basic_simd<detail::packs::CommonValue<A, B>, Abi>;
  return Pack(detail::packs::FromStorage(),
              detail::packs::select(typename Pack::mask_type(mask).impl_storage,
                                    Pack(if_true).impl_storage, Pack(if_false).impl_storage));
}

/// So that one template serves both numbers and packs.
template <std::same_as<bool> Bool, class A, class B>
COHORT_FORCEINLINE_FUNCTION auto condition(Bool test, A if_true, B if_false) {
  if constexpr (detail::packs::Operands<A, B>) {
    using Pack = detail::packs::Common<A, B>;
    return test ? Pack(if_true) : Pack(if_false);
  } else {
    return test ? if_true : if_false;
  }
}

}  // namespace cohort
