// Picks properties out of a list of template arguments given in any order.
#pragma once

#include <type_traits>

namespace cohort::detail {

/// Marks a property that was not given.
struct Absent {};

template <class T>
concept Present = !std::is_same_v<T, Absent>;

template <template <class> class Matches, class Fallback, class... Types>
struct Finder : std::type_identity<Fallback> {};

template <template <class> class Matches, class Fallback, class First, class... Rest>
struct Finder<Matches, Fallback, First, Rest...>
    : std::conditional_t<Matches<First>::value, std::type_identity<First>,
                         Finder<Matches, Fallback, Rest...>> {};

/// The first of `Types` that `Matches`, or else `Fallback`.
template <template <class> class Matches, class Fallback, class... Types>
using Find = typename Finder<Matches, Fallback, Types...>::type;

/// `T`, made to depend on `Later`, so that it need not be complete until a template is
/// instantiated. Core needs this for the default spaces, of which it sees only declarations.
template <class T, class... Later>
using Deferred = typename std::conditional<sizeof...(Later) >= 0, T, void>::type;

}  // namespace cohort::detail
