// Two solvers that run side by side, each on its own partition of the machine: heat flows through
// a slab of metal and a slab of stone that touch. They exchange their face temperatures each step,
// and only the queues wait for each other, never the host.
#include <cohort/cohort.hpp>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <utility>

namespace {

using Space = cohort::DefaultExecutionSpace;
using Field = cohort::View<double**, cohort::LayoutRight>;
using Box = cohort::MDRangePolicy<cohort::Rank<2>>;

constexpr int width = 256;
constexpr double contact = 0.1;  // The conductance between the slabs.

/// Row 0 touches the other slab; all other sides are insulated.
struct Slab {
  Space space;
  double conductance;
  Field now;
  Field next;
};

Slab make_slab(const Space& space, int depth, double conductance, double temperature) {
  Slab slab{space, conductance, Field("now", depth, width), Field("next", depth, width)};
  cohort::deep_copy(slab.now, temperature);
  return slab;
}

/// Queues the step from `slab.now` to `slab.next`.
void advance(const Slab& slab, const Field& other) {
  const Field now = slab.now;
  const Field next = slab.next;
  const double conductance = slab.conductance;
  const int depth = now.extent_int(0);
  cohort::parallel_for(
      "conduct", Box(slab.space, {0, 0}, {depth, width}), COHORT_LAMBDA(int i, int j) {
        const double here = now(i, j);
        const double around = now(cohort::max(i - 1, 0), j) +
                              now(cohort::min(i + 1, depth - 1), j) + now(i, (j + 1) % width) +
                              now(i, (j + width - 1) % width);
        const double across = i == 0 ? contact * (other(0, j) - here) : 0;
        next(i, j) = here + conductance * (around - 4 * here) + across;
      });
}

double heat_in(const Slab& slab) {
  const Field now = slab.now;
  double heat = 0;
  cohort::parallel_reduce(
      "heat", Box(slab.space, {0, 0}, {now.extent(0), width}),
      COHORT_LAMBDA(int i, int j, double& sum) { sum += now(i, j); }, heat);
  return heat;
}

}  // namespace

int main(int argc, char** argv) {
  const cohort::ScopeGuard guard(argc, argv);

  // The stone has three times the cells, so it gets three times the threads.
  const auto [small, large] = cohort::partition_space(Space(), 1, 3);
  Slab metal = make_slab(small, 16, 0.2, 100);
  Slab stone = make_slab(large, 48, 0.05, 0);
  const double initial = heat_in(metal) + heat_in(stone);

  for (int step = 0; step != 200; ++step) {
    advance(metal, stone.now);
    advance(stone, metal.now);
    metal.space.wait_for(stone.space);
    stone.space.wait_for(metal.space);
    std::swap(metal.now, metal.next);
    std::swap(stone.now, stone.next);
  }

  const double passed = heat_in(stone);
  const double drift = (heat_in(metal) + passed) / initial - 1;
  std::printf("%.1f%% of the heat has passed to the stone; the total drifted by %.1e\n",
              100 * passed / initial, drift);
  return passed > 0 && std::abs(drift) < 1e-12 ? EXIT_SUCCESS : EXIT_FAILURE;
}
