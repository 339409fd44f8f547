// Graphs, each beside the same kernels as separate launches.
#include "support.hpp"

namespace {

using Space = Kokkos::DefaultExecutionSpace;
using Node = Kokkos::Experimental::GraphNodeRef<Space>;
using Range = Kokkos::RangePolicy<>;
using Vector = Kokkos::View<double*>;

/// `for_each_kernel(visit)` calls `visit(policy, kernel)` for each. In a chain each needs the last.
template <bool AsGraph, class Kernels>
void time_all(benchmark::State& state, bool is_chain, const Kernels& for_each_kernel) {
  if constexpr (AsGraph) {
    const auto graph = Kokkos::Experimental::create_graph(Space(), [&](const Node& root) {
      Node last = root;
      for_each_kernel([&](const Range& range, const auto& kernel) {
        last = (is_chain ? last : root).then_parallel_for("node", range, kernel);
      });
    });
    rows::time_kernels(state, [&] { graph.submit(); });
  } else {
    rows::time_kernels(state, [&] {
      for_each_kernel([](const Range& range, const auto& kernel) {
        Kokkos::parallel_for("node", range, kernel);
      });
    });
  }
}

struct Smooth {
  Vector to, from;
  KOKKOS_FUNCTION void operator()(int i) const {
    to(i) = 0.25 * (from(i - 1) + from(i + 1)) + 0.5 * from(i);
  }
};

template <bool AsGraph>
void chain_of_20(benchmark::State& state) {
  const int n = rows::size(state);
  const Vector a = rows::numbers<double>(n + 2), b = rows::numbers<double>(n + 2);
  const Smooth steps[] = {{a, b}, {b, a}};
  time_all<AsGraph>(state, true, [&](const auto& visit) {
    for (int step = 0; step != 20; ++step) visit(Range(1, n + 1), steps[step % 2]);
  });
}
ROW("graph/chain_of_20", chain_of_20<true>, rows::tiny, 4096, 16384, rows::in_cache);
ROW("graph/chain_of_20_launches", chain_of_20<false>, rows::tiny, 4096, 16384, rows::in_cache);

/// A recurrence, which only one thread can work on.
struct Iterate {
  Vector x;
  int steps;
  KOKKOS_FUNCTION void operator()(int i) const {
    double value = x(i);
    for (int step = 0; step != steps; ++step) value = 0.5 * value + 1;
    x(i) = value;
  }
};

template <bool AsGraph>
void four_branches(benchmark::State& state) {
  const Iterate kernel{rows::numbers<double>(64), rows::size(state)};
  time_all<AsGraph>(state, false, [&](const auto& visit) {
    for (int first = 0; first != 64; first += 16) visit(Range(first, first + 1), kernel);
  });
}
ROW("graph/four_branches", four_branches<true>, 10'000, 1'000'000);
ROW("graph/four_branches_launches", four_branches<false>, 10'000, 1'000'000);

}  // namespace
