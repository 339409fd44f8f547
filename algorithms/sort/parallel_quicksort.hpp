// The parallel sort of host spaces. All threads halve the items in place, level by level, until
// there are enough parts for each to be sorted on one thread.
#pragma once

#include <cohort/algorithms/sort/items.hpp>
#include <cohort/algorithms/sort/jobs.hpp>
#include <cohort/algorithms/sort/quicksort.hpp>

#include <cstdint>
#include <vector>

namespace cohort::detail {

/// Items [begin, end), cut into chunks that threads partition independently around one pivot.
template <class Items>
struct SortPart {
  Position begin = 0;
  Position end = 0;
  Position chunks = 1;
  Position* middles = nullptr;  ///< Where each chunk's high items start.
  typename Items::Item pivot{};

  Position start(Position chunk) const { return begin + (end - begin) * chunk / chunks; }

  /// Gathers a sample at the front and takes its median. Steps of the golden ratio cover the part
  /// evenly, and cannot coincide with a periodic pattern in the input.
  void choose_pivot(const Items& items) {
    if (begin == end) return;
    const Position count = cohort::clamp<Position>((end - begin) / 256, 1, 1024);
    for (Position k = 0; k < count; ++k) {
      const double fraction = 0x1p-32 * static_cast<std::uint32_t>((k + 1) * 0x9e3779b9);
      detail::swap_items(
          items, begin + k,
          begin + static_cast<Position>(fraction * static_cast<double>(end - begin)));
    }
    detail::quicksort(items, begin, begin + count);
    pivot = items.load(begin + count / 2);
  }

  /// Chunks send the pivot's equals to alternate sides, so that repeated keys split evenly too.
  void partition_chunk(const Items& items, Position chunk) const {
    middles[chunk] =
        chunk % 2 == 0
            ? detail::partition_items<false>(items, start(chunk), start(chunk + 1), pivot)
            : detail::partition_items<true>(items, start(chunk), start(chunk + 1), pivot);
  }

  /// Where the high items will start.
  Position split() const {
    Position lows = 0;
    for (Position chunk = 0; chunk < chunks; ++chunk) lows += middles[chunk] - start(chunk);
    return begin + lows;
  }

  /// Swaps this chunk's high items that lie before the split with as many low ones that lie after
  /// it.
  void exchange(const Items items, Position chunk) const {
    const Position boundary = split();
    Position skip = 0;  // The low items that earlier chunks take.
    for (Position earlier = 0; earlier < chunk; ++earlier)
      skip += start(earlier + 1) - middles[earlier];
    const Position stop = cohort::min(start(chunk + 1), boundary);
    for (Position high = middles[chunk], other = chunk; high < stop; ++other) {
      const Position first = cohort::max(start(other), boundary);
      const Position lows = cohort::max<Position>(middles[other] - first, 0);
      const Position count = cohort::clamp<Position>(lows - skip, 0, stop - high);
      for (Position k = 0; k < count; ++k) detail::swap_items(items, high + k, first + skip + k);
      high += count;
      skip = cohort::max<Position>(skip - lows, 0);
    }
  }
};

/// Splits `n` items into at least `part_count` parts and calls `sort_part(begin, end)` for each.
/// The outcome depends on nothing else, so not on the threads.
template <class Space, class Items, class SortOne>
void parallel_quicksort(const SpaceExecutor<Space>& run, const Items& items, Position n,
                        Position part_count, const SortOne& sort_part) {
  const Position most_chunks = cohort::clamp<Position>(n / 4096, 2, 2 * part_count);
  std::vector<Position> bounds = {0, n};
  for (Position count = 1; count < part_count; count *= 2) {
    const Position chunks = cohort::max<Position>(most_chunks / count, 1);
    std::vector<SortPart<Items>> parts(count);
    std::vector<Position> middles(count * chunks);
    for (Position p = 0; p < count; ++p)
      parts[p] = {bounds[p], bounds[p + 1], chunks, &middles[p * chunks]};

    detail::run_jobs(run, count, [&](Position p) { parts[p].choose_pivot(items); });
    detail::run_jobs(run, count * chunks, [&](Position job) {
      parts[job / chunks].partition_chunk(items, job % chunks);
    });
    detail::run_jobs(run, count * chunks,
                     [&](Position job) { parts[job / chunks].exchange(items, job % chunks); });

    bounds = {0};
    for (const auto& part : parts) bounds.insert(bounds.end(), {part.split(), part.end});
  }
  detail::run_jobs(run, static_cast<Position>(bounds.size()) - 1,
                   [&](Position p) { sort_part(bounds[p], bounds[p + 1]); });
}

}  // namespace cohort::detail
