// Smooth inputs for the benchmarks of physics. Noise would flatter vector code, because it defeats
// the branch prediction that scalar code relies on.
#pragma once

#include "support.hpp"

#include <cmath>

namespace rows {

template <int N>
using Box = Kokkos::MDRangePolicy<Kokkos::Rank<N>>;
using Teams = Kokkos::TeamPolicy<>;
using Team = Teams::member_type;

/// A View whose elements swing slowly between `low` and `high`. Fields with different `period`s
/// drift in and out of phase.
template <class View, class... Extents>
View wave(double low, double high, double period, Extents... extents) {
  const View view("field", extents...);
  const auto host = Kokkos::create_mirror_view(view);
  for (std::size_t i = 0; i != host.span(); ++i) {
    const double swing = 0.5 + 0.5 * std::sin(6.283185307 * static_cast<double>(i) / period);
    host.data()[i] = static_cast<typename View::value_type>(low + (high - low) * swing);
  }
  Kokkos::deep_copy(view, host);
  return view;
}

/// Times a parallel_for.
template <class Work, class Kernel>
void time_loop(benchmark::State& state, const Work& work, const Kernel& kernel) {
  time_kernels(state, [&] { Kokkos::parallel_for("physics", work, kernel); });
}

}  // namespace rows
