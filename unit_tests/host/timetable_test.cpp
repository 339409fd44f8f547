// The waits of a graph's timetable must order all that has to be ordered, whatever the clock says.
#include <cohort/exec_spaces/graph/timetable.hpp>

#include <gtest/gtest.h>

#include <bitset>
#include <random>

namespace {

using namespace cohort::detail::host;

constexpr std::size_t kernels = 24;
using Kernels = std::bitset<kernels>;

/// Follows what each thread knows to be done, and checks it at the start of each slot.
void check_order(const std::vector<Slot>& slots, const std::vector<Demand>& demands, int threads) {
  std::vector<Kernels> known(threads), reported(slots.size());
  for (std::size_t index = 0; index != slots.size(); ++index) {
    const Slot& slot = slots[index];
    const Demand& demand = demands[slot.kernel];
    ASSERT_TRUE(Part({0, threads}).contains(slot.part));
    ASSERT_TRUE(slot.part.threads == demand.threads ||
                (slot.part.threads == 1 && demand.may_run_alone));
    ASSERT_TRUE(slot.settled == index || !demand.is_rank_bound);

    Kernels needed;
    for (const std::size_t kernel : demand.predecessors) needed.set(kernel);
    for (std::size_t earlier = 0; earlier != index; ++earlier) {
      const bool has_same_scratch = slots[earlier].part == slot.part && demand.shares_scratch &&
                                    demands[slots[earlier].kernel].shares_scratch;
      if (earlier < slot.settled || has_same_scratch) needed.set(slots[earlier].kernel);
    }
    const auto part = std::span(known).subspan(slot.part.first, slot.part.threads);
    Kernels at_barrier;
    for (Kernels& thread : part) {
      for (const std::size_t earlier : slot.awaited) thread |= reported[earlier];
      ASSERT_EQ(thread & needed, needed) << "slot " << index;
      at_barrier |= thread;
    }
    if (part.size() != 1 && !slot.ends_with_barrier) {
      ASSERT_FALSE(demand.has_result || slot.is_reported);
      continue;
    }
    for (Kernels& thread : part) thread = Kernels(at_barrier).set(slot.kernel, !demand.has_result);
    part.front().set(slot.kernel);
    if (slot.is_reported) reported[index] = part.front();
  }
}

TEST(Timetable, OrdersRandomGraphs) {
  for (unsigned seed = 0; seed != 500; ++seed) {
    std::mt19937 random(seed);
    const int threads = 1 + static_cast<int>(random() % 9);
    std::vector<std::vector<std::size_t>> edges(kernels);
    std::vector<Demand> demands;
    for (std::size_t kernel = 0; kernel != kernels; ++kernel) {
      while (kernel != 0 && random() % 5 < 3) edges[kernel].push_back(random() % kernel);
      const bool has_result = random() % 3 == 0;
      demands.push_back({.predecessors = edges[kernel],
                         .threads = 1 + static_cast<int>(random() % threads),
                         .may_run_alone = seed % 3 == 0 || random() % 4 != 0,
                         .shares_scratch = has_result || random() % 4 == 0,
                         .has_result = has_result,
                         .is_rank_bound = random() % 8 == 0,
                         .ns = static_cast<double>(random() % (10 << seed % 12))});
    }
    ASSERT_NO_FATAL_FAILURE(
        check_order(make_timetable(demands, threads, seed % 2), demands, threads))
        << "seed " << seed;
  }
}

TEST(Timetable, SpreadsBranchesUnlessTheyAreTooCheapForAFork) {
  const auto threads_of = [](const std::vector<double>& costs) {
    std::vector<Demand> demands;
    for (const double ns : costs) demands.push_back({.predecessors = {}, .ns = ns});
    std::vector<int> threads(costs.size());
    for (const Slot& slot : make_timetable(demands, 2, true))
      threads[slot.kernel] = slot.part.first;
    return threads;
  };
  EXPECT_EQ(threads_of({1e4, 1e4, 3e4, 1e4}), std::vector({1, 1, 0, 1}));
  EXPECT_EQ(threads_of({100, 100, 300, 100}), std::vector({0, 0, 0, 0}));
}

}  // namespace
