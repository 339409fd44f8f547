// How many stages of a sweep share a pass, and in what blocks. For .cpp files only.
#pragma once

#include <cohort/exec_spaces/host/sweep/stage.hpp>
#include <cohort/exec_spaces/host/threads/topology.hpp>

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace cohort::detail::host {

/// The plan of one pass.
struct Blocking {
  std::size_t stages = 1;  ///< One stage is an ordinary launch.
  std::int64_t block = 1;  ///< In slowest indices.
  /// A range is cut at multiples of this many points, unless its loop needs more.
  std::uint64_t grain = 1;
  /// Whether all threads share each block. Otherwise each has its own part of `domain`.
  bool is_shared = false;
  Axis domain = {};  ///< The slowest indices that hold most of the work.
};

struct SweepTerms {
  std::int64_t reach;
  int threads;
  CacheSizes caches;  ///< Of one thread.
  bool is_thin;       ///< COHORT_SWEEP=thin.
};

/// Passes that take all of `stages`, in order.
std::vector<Blocking> plan_passes(std::span<const Stage> stages, const SweepTerms& terms);

}  // namespace cohort::detail::host
