// Filling a View with uniform deviates.
#pragma once

#include <cohort/algorithms/random/generators.hpp>
#include <cohort/algorithms/random/stream_fill.hpp>
#include <cohort/algorithms/std/executor.hpp>
#include <cohort/core/utility/elements.hpp>

#include <cstdint>
#include <type_traits>

namespace cohort {
namespace detail {

/// For fills that cannot draw from the pool's states. Each element has a stream of its own, so it
/// does not matter which thread draws it.
template <class T, class Generator>
struct Deviate {
  std::uint64_t key;
  T start;
  T end;

  COHORT_FUNCTION T operator[](Position i) const {
    const SplitMix engine{key + static_cast<std::uint64_t>(i) * SplitMix::step};
    if constexpr (Number<T> || is_complex<T>) {
      Deviates<SplitMix> generator(engine);
      return rand<Deviates<SplitMix>, T>::draw(generator, start, end);
    } else {  // A user's rand may be specialised for the pool's generator alone.
      Generator generator(SplitMix::hash(engine.counter));
      return rand<Generator, T>::draw(generator, start, end);
    }
  }
};

template <class V>
concept Fillable = requires(const V& view) {
  view.span();
  typename V::traits;
};

/// Whether a fill can draw from the pool's own states. Only there does Kokkos have numbers to
/// match.
template <class Space, class Pool, class T>
concept CanFillFromStream =
    LinearEngine<typename Pool::generator_type::engine_type> && (Arithmetic<T> || is_complex<T>) &&
    (std::is_same_v<Space, typename Pool::execution_space> ||
     (Space::runs_on_host && Pool::execution_space::runs_on_host));

}  // namespace detail

/// Fills `view` from [start, end), in the order of `space`'s other work. The values do not depend
/// on the number of threads.
template <ExecutionSpace Space, detail::Fillable V, class Pool>
void fill_random(const Space& space, const V& view, const Pool& pool,
                 typename V::const_value_type start, typename V::const_value_type end) {
  static_assert(SpaceAccessibility<Space, typename V::memory_space>::accessible,
                "this execution space cannot reach the View's memory");
  if constexpr (std::is_integral_v<typename V::value_type>) {
    if (end < start)
      detail::fail("fill_random: the range for \"%s\" ends before it starts", view.label().c_str());
  }
  const auto run = detail::executor(space, "cohort::fill_random");
  using T = typename V::value_type;
  constexpr bool can_stream = detail::CanFillFromStream<Space, Pool, T>;
  bool streams = false;
  if constexpr (can_stream) streams = pool.impl_lends_first_state(space);
  // Kokkos draws for the last index fastest, in any layout.
  const detail::ElementsOf<V> elements(view, !streams && detail::first_is_fastest(view));
  const auto n = static_cast<detail::Position>(view.is_allocated() ? elements.size() : 0);
  const auto fill = [&]<class Out>(const Out& out) {
    if constexpr (can_stream) {
      if (streams)
        return detail::fill_from_stream(run, pool, detail::Draws<Out, T>{out, n, start, end});
    }
    const detail::Deviate<T, typename Pool::generator_type> deviates{pool.take_key(), start, end};
    run.visit(n, detail::mapped(detail::Assign{}, out, deviates));
  };
  elements.packed() ? fill(elements.data()) : fill(elements);
  detail::keep_alive(space, view.impl_track());
}

/// Fills from [0, range).
template <ExecutionSpace Space, detail::Fillable V, class Pool>
void fill_random(const Space& space, const V& view, const Pool& pool,
                 typename V::const_value_type range) {
  cohort::fill_random(space, view, pool, typename V::value_type{}, range);
}

/// Without a space, waits for all earlier work and for the fill.
template <detail::Fillable V, class Pool, class... Range>
void fill_random(const V& view, const Pool& pool, const Range&... range) {
  cohort::fence("cohort::fill_random");
  const auto space = detail::home_instance(view);
  cohort::fill_random(space, view, pool, range...);
  space.fence("cohort::fill_random");
}

}  // namespace cohort
