// Which threads run each kernel of a host graph, and what they wait for first. For .cpp files only.
//
// All threads go through the slots in one order, skipping those of others, and a slot waits only
// for earlier ones. So no thread waits for ever. None of this changes the rank of an index: a part
// of the instance plays the ranks that a separate launch would have used.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace cohort::detail::host {

/// What a kernel asks of a timetable.
struct Demand {
  /// Earlier kernels that must have finished.
  std::span<const std::size_t> predecessors;
  int threads = 1;              ///< The most that it has work for.
  bool may_run_alone = true;    ///< Whether one thread may stand in for those.
  bool shares_scratch = false;  ///< Whether its threads talk to each other.
  bool has_result = false;      ///< Whether its first thread has a total to store at the end.
  bool is_rank_bound = false;   ///< See RankBound.
  double ns = 0;                ///< On one thread.
};

/// A run of an instance's threads.
struct Part {
  int first = 0;
  int threads = 1;

  bool contains(const Part& other) const {
    return first <= other.first && other.first + other.threads <= first + threads;
  }
  friend bool operator==(const Part&, const Part&) = default;
};

struct Slot {
  std::size_t kernel = 0;
  Part part;
  /// The slots whose first thread must have reported them done.
  std::vector<std::size_t> awaited = {};
  /// This many slots, from the first on, are sure to be done when this one starts.
  std::size_t settled = 0;
  bool ends_with_barrier = false;
  bool is_reported = false;
};

/// With `avoids_overhead`, work that would not repay a barrier or a fork stays on one thread.
std::vector<Slot> make_timetable(std::span<const Demand> demands, int threads,
                                 bool avoids_overhead);

}  // namespace cohort::detail::host
