// deep_copy inside a kernel, by one thread or by a team.
#pragma once

#include <cohort/core/concepts.hpp>
#include <cohort/core/error.hpp>
#include <cohort/core/utility/elements.hpp>
#include <cohort/core/view/traits.hpp>

#include <cstddef>

namespace cohort {
namespace detail {

/// Gives `loop` a count and the assignment to make for each index below it.
template <class To, class From, class Loop>
COHORT_FUNCTION void assign_elements(const To& to, const From& from, const Loop& loop) {
  const bool order = detail::first_is_fastest(to);
  const ElementsOf<To> out(to, order);
  const auto assign = [&](const auto& target, const auto& source) {
    loop(out.size(), [&](std::size_t i) { target[i] = source[i]; });
  };
  if constexpr (AnyView<From>) {
    static_assert(To::traits::rank == From::traits::rank,
                  "local_deep_copy needs Views of one rank");
    for (std::size_t r = 0; r != To::traits::rank; ++r) {
      if (to.extent(r) != from.extent(r)) {
        fail_anywhere(
            "local_deep_copy: the Views' extents differ; copy between subviews that match");
      }
    }
    const ElementsOf<From> in(from, order);
    out.packed() && in.packed() ? assign(out.data(), in.data()) : assign(out, in);
  } else if (out.packed()) {
    loop(out.size(), [&](std::size_t i) { out.data()[i] = from; });
  } else {
    loop(out.size(), [&](std::size_t i) { out[i] = from; });
  }
}

}  // namespace detail

/// Copies a View, or one value, into every element of `to`, on the calling thread.
template <AnyView To, class From>
COHORT_FUNCTION void local_deep_copy(const To& to, const From& from) {
  detail::assign_elements(to, from, [](std::size_t n, const auto& assign) {
    for (std::size_t i = 0; i < n; ++i) assign(i);
  });
}

/// The same with a whole team, between two barriers.
template <TeamHandle Team, AnyView To, class From>
COHORT_FUNCTION void local_deep_copy(const Team& team, const To& to, const From& from) {
  team.team_barrier();
  detail::assign_elements(to, from, [&](std::size_t n, const auto& assign) {
    parallel_for(TeamVectorRange(team, n), assign);
  });
  team.team_barrier();
}

}  // namespace cohort
