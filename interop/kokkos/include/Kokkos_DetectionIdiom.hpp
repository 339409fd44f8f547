// The detection idiom of the Library Fundamentals TS.
#pragma once

#include <Kokkos_Macros.hpp>

#include <type_traits>

namespace cohort {
namespace detail {

template <class Default, template <class...> class Op, class... Args>
struct Detected {
  using found = std::false_type;
  using type = Default;
};

template <class Default, template <class...> class Op, class... Args>
  requires requires { typename Op<Args...>; }
struct Detected<Default, Op, Args...> {
  using found = std::true_type;
  using type = Op<Args...>;
};

struct NotAnAggregate {};

}  // namespace detail

/// The type of an expression that is not valid.
struct nonesuch : private detail::NotAnAggregate {
  ~nonesuch() = delete;
  nonesuch(const nonesuch&) = delete;
  void operator=(const nonesuch&) = delete;
};

template <template <class...> class Op, class... Args>
using is_detected = typename detail::Detected<nonesuch, Op, Args...>::found;
template <class Default, template <class...> class Op, class... Args>
using detected_or_t = typename detail::Detected<Default, Op, Args...>::type;
template <template <class...> class Op, class... Args>
using detected_t = typename detail::Detected<nonesuch, Op, Args...>::type;
template <class Expected, template <class...> class Op, class... Args>
using is_detected_exact = std::is_same<Expected, detected_t<Op, Args...>>;
template <class To, template <class...> class Op, class... Args>
using is_detected_convertible = std::is_convertible<detected_t<Op, Args...>, To>;

template <template <class...> class Op, class... Args>
inline constexpr bool is_detected_v = is_detected<Op, Args...>::value;
template <class Expected, template <class...> class Op, class... Args>
inline constexpr bool is_detected_exact_v = is_detected_exact<Expected, Op, Args...>::value;
template <class To, template <class...> class Op, class... Args>
inline constexpr bool is_detected_convertible_v = is_detected_convertible<To, Op, Args...>::value;

}  // namespace cohort
