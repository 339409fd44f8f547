// How many threads an instance has, and where they run. For .cpp files only.
#pragma once

#include <cohort/core/runtime/settings.hpp>
#include <cohort/exec_spaces/host/threads/topology.hpp>

#include <climits>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace cohort::detail::host {

/// What decides the placement of a default instance.
struct Circumstances {
  Cpus usable;
  std::size_t machine_size = usable.size();  ///< More than `usable` if this process is bound.
  ProcessRank process = {};                  ///< Among the ranks on this node.
  std::optional<int> quota = {};
  int requested_threads = 0;
  int most_by_default = INT_MAX;
  Bind bind = Bind::automatic;
};

class Placement {
 public:
  /// Ranks that share the whole machine take a slice each, and those bound to the same part of it a
  /// share of its processors' number. Threads are pinned when they fill their
  /// process's processors; pinning fewer could put two processes on the same ones.
  explicit Placement(const Circumstances& circumstances);

  /// One thread, which may run anywhere.
  static Placement one_thread();

  int threads() const { return static_cast<int>(seats_.size()); }
  /// A processor for each thread. Neighbouring ranks, and so teams, share caches.
  const Cpus& seats() const { return seats_; }
  /// How many different ones there are among the seats.
  int processors() const;
  bool is_pinned() const { return is_pinned_; }

  /// Whether place_thread() has anything to do.
  bool is_managed() const { return is_managed_; }
  /// For when OMP_PROC_BIND already places these threads. Partitions are still placed.
  void leave_to_openmp() { is_managed_ = false; }

  /// Moves the calling thread to where thread `rank` belongs.
  void place_thread(int rank) const;
  /// The launching thread is not pinned, so it may sit where a worker is. This moves it to the
  /// seat of rank 0, and tells whether it did.
  bool seat_caller() const { return is_pinned_ && is_managed_ && move_thread(seats_[0]); }
  /// Lets the calling thread run on any processor that this process could at start-up.
  void free_thread() const { bind_thread(usable_); }

  /// Parts with threads in proportion to `weights`, and one at least. Each cut moves to a nearby
  /// boundary between NUMA nodes, caches or cores. With more parts than threads, they share.
  std::vector<Placement> split(std::span<const double> weights) const;
  /// `count` parts of exactly `size` threads, spread evenly.
  std::vector<Placement> split(int count, int size) const;

  std::string describe() const;

 private:
  Placement part(std::size_t first, std::size_t count) const;

  Cpus usable_;
  Cpus roaming_;  ///< Where threads that are not pinned may run.
  Cpus seats_;
  bool is_pinned_ = false;
  bool is_managed_ = true;
};

/// For this process and the current settings.
Placement default_placement(int most_by_default = INT_MAX);

}  // namespace cohort::detail::host
