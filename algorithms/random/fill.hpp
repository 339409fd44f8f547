// Filling a View with uniform deviates.
#pragma once

#include <cohort/algorithms/random/generators.hpp>
#include <cohort/algorithms/std/executor.hpp>
#include <cohort/core/utility/elements.hpp>

#include <cstdint>
#include <type_traits>

namespace cohort {
namespace detail {

/// Each element has a stream of its own, so it does not matter which thread draws it.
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

}  // namespace detail

/// Fills `view` from [start, end), in the order of `space`'s other work. The values, taken in the
/// order of memory, depend only on the pool's seed and on how many fills it has served.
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
  const detail::Deviate<typename V::value_type, typename Pool::generator_type> deviates{
      pool.take_key(), start, end};
  const detail::ElementsOf<V> out(view, detail::first_is_fastest(view));
  const auto n = static_cast<detail::Position>(view.is_allocated() ? out.size() : 0);
  if (out.packed()) {
    run.visit(n, detail::mapped(detail::Assign{}, out.data(), deviates));
  } else {
    run.visit(n, detail::mapped(detail::Assign{}, out, deviates));
  }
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
