// How a kernel is called: with its work tag, and with indices of the type that it takes.
#pragma once

#include <cohort/core/macros.hpp>

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

namespace cohort::detail {

template <class... Types>
struct TypeList {};

template <class Tag, class Functor, class... Args>
COHORT_INLINE_KERNEL COHORT_FORCEINLINE_FUNCTION void invoke(const Functor& functor,
                                                             Args&&... args) {
  if constexpr (std::is_void_v<Tag>) {
    functor(static_cast<Args&&>(args)...);
  } else {
    functor(Tag(), static_cast<Args&&>(args)...);
  }
}

template <class Tag, class Functor>
struct Tagged {
  const Functor& functor;

  template <class... Args>
  COHORT_INLINE_KERNEL COHORT_FORCEINLINE_FUNCTION void operator()(Args&&... args) const {
    functor(Tag(), static_cast<Args&&>(args)...);
  }
};

/// `Untagged<Tag, Functor>{functor}` can be called without the work tag, which it supplies.
template <class Tag, class Functor>
using Untagged = std::conditional_t<std::is_void_v<Tag>, const Functor&, Tagged<Tag, Functor>>;

template <std::size_t, class T>
using Each = T;

/// nvcc hides the parameters of a `[=] __device__` lambda from the host's compiler. Both compilers
/// must choose the same kernel, so neither asks: a wrong signature is an error in the kernel.
template <class Functor>
inline constexpr bool hides_signature =
#if defined(__NVCC__) && defined(__CUDACC_EXTENDED_LAMBDA__)
    __nv_is_extended_device_lambda_closure_type(Functor);
#else
    false;
#endif

/// Asks whether a kernel takes `Indices` and then `Tail`.
template <class Functor, class Tag, class Tail, class... Indices>
struct Signature;

template <class Functor, class Tag, class... Tail, class... Indices>
struct Signature<Functor, Tag, TypeList<Tail...>, Indices...> {
  using Prefix = std::conditional_t<std::is_void_v<Tag>, int, Tag>;

  static constexpr bool converts() {
    if constexpr (hides_signature<Functor>) {
      return true;
    } else if constexpr (std::is_void_v<Tag>) {
      return requires(const Functor& f, Indices... i, Tail... tail) { f(i..., tail...); };
    } else {
      return requires(const Functor& f, Indices... i, Tail... tail) { f(Prefix(), i..., tail...); };
    }
  }

  // Whether it takes them without narrowing, which the braces forbid.
  static constexpr bool fits() {
    if constexpr (hides_signature<Functor>) {
      return true;
    } else if constexpr (std::is_void_v<Tag>) {
      return requires(const Functor& f, Indices... i, Tail... tail) { f({i}..., tail...); };
    } else {
      return requires(const Functor& f, Indices... i, Tail... tail) {
        f(Prefix(), {i}..., tail...);
      };
    }
  }
};

template <class Index, class Functor, class Tag, class Tail, class Ranks>
struct CounterChoice;

template <class Index, class Functor, class Tag, class Tail, std::size_t... R>
struct CounterChoice<Index, Functor, Tag, Tail, std::index_sequence<R...>> {
  template <class Candidate>
  using With = Signature<Functor, Tag, Tail, Each<R, Candidate>...>;

  /// A kernel that takes an unsigned 64-bit index would accept a 32-bit one too, but counting in
  /// that would cut a long range short.
  static constexpr bool takes_wide_unsigned() {
    if constexpr (sizeof(Index) == sizeof(std::uint64_t)) return With<std::uint64_t>::fits();
    return false;
  }

  static constexpr auto choose() {
    if constexpr (With<Index>::fits()) {
      return std::type_identity<Index>();
    } else if constexpr (With<std::int64_t>::fits()) {
      return std::type_identity<std::int64_t>();
    } else if constexpr (takes_wide_unsigned()) {
      return std::type_identity<Index>();
    } else if constexpr (With<std::int32_t>::fits()) {
      return std::type_identity<std::int32_t>();
    } else if constexpr (With<std::uint32_t>::fits()) {
      return std::type_identity<std::uint32_t>();
    } else {
      return std::type_identity<Index>();
    }
  }
  using type = typename decltype(choose())::type;
};

/// The type to count in for a kernel with `Rank` indices and then the arguments `Tail`: `Index`,
/// unless the kernel would narrow that, which stops compilers from vectorising.
template <class Index, std::size_t Rank, class Functor, class Tag, class Tail = TypeList<>>
using Counter =
    typename CounterChoice<Index, Functor, Tag, Tail, std::make_index_sequence<Rank>>::type;

}  // namespace cohort::detail
