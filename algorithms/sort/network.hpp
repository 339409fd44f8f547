// Batcher's bitonic network, for wherever there are about as many threads as items.
#pragma once

#include <cohort/algorithms/sort/items.hpp>

#include <cstdint>

namespace cohort::detail {

/// Orders each item whose `bit` is clear with the one at its position XOR `mask`. Every pair is put
/// in ascending order, so partners past the end act as infinite and any size works.
template <class Items>
struct NetworkStage {
  Items items;
  Position size;
  Position bit;
  Position mask;

  COHORT_FUNCTION void operator[](Position pair_index) const {
    const Position low = 2 * pair_index - (pair_index & (bit - 1));
    const Position high = low ^ mask;
    if (high < size && detail::item_before(items, high, low)) detail::swap_items(items, low, high);
  }
};

template <class Run, class Items>
COHORT_FUNCTION void network_sort(const Run& run, const Items& items, Position n) {
  const auto pairs = static_cast<Position>(cohort::bit_ceil(static_cast<std::uint64_t>(n)) / 2);
  for (Position half = 1; half < n; half *= 2) {
    run.visit(pairs, NetworkStage<Items>{items, n, half, 2 * half - 1});
    for (Position bit = half / 2; bit > 0; bit /= 2) {
      run.visit(pairs, NetworkStage<Items>{items, n, bit, bit});
    }
  }
}

}  // namespace cohort::detail
