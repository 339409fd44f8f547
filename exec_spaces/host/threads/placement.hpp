// How many threads an instance has, and where they run. For .cpp files only.
#pragma once

#include <cohort/core/runtime/mpi_environment.hpp>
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
  /// How many processors the MPI ranks on this node have in all. If they are bound, that is more
  /// than `usable`.
  std::size_t node_size = usable.size();
  ProcessRank process = {};  ///< Among the ranks on this node.
  std::optional<int> quota = {};
  int requested_threads = 0;
  int most_by_default = INT_MAX;
  Bind bind = Bind::automatic;
};

/// Estimates Circumstances::node_size. This process may use `usable` processors, and its control
/// group has `cpuset`. That cpuset may be the whole node's or only this rank's, and the process
/// cannot tell which. So this also takes how many processors its `parent` has, and how many the
/// batch system gave the `job`.
int node_size(int usable, int cpuset, std::optional<int> parent, std::optional<int> job);

/// Each thread has a home: a processor that it is meant to run on.
class Placement {
 public:
  /// How threads are held to their homes. Affinity masks pass to every thread and process that a
  /// thread starts, and OpenMP's threads also serve the program, so by default no mask is narrowed.
  enum class Hold {
    loose,      ///< They run anywhere in this process's share of the node.
    returning,  ///< One that starts a launch elsewhere moves back.
    pinned,     ///< Their masks confine them.
  };

  /// Unbound MPI ranks each take a slice of the node. Ranks that are bound to the same processors
  /// each get an equal number of threads. Threads are held to their homes only if there is one for
  /// each processor: with fewer, two processes might choose the same ones.
  explicit Placement(const Circumstances& circumstances);

  /// One thread, which may run anywhere.
  static Placement one_thread();

  int threads() const { return static_cast<int>(homes_.size()); }
  /// Neighbouring ranks, and so teams, share caches.
  const Cpus& homes() const { return homes_; }
  /// The number of distinct processors among the homes.
  int processors() const;
  Hold hold() const { return hold_; }

  /// False where OMP_PROC_BIND places the threads.
  bool is_managed() const { return is_managed_; }
  /// Leaves these threads, but not those of partitions, to OMP_PROC_BIND.
  void leave_to_openmp() { is_managed_ = false; }

  /// The processors that thread `rank` may use. Rank 0 also runs the program's own code, so it is
  /// never confined to one.
  std::span<const Cpu> affinity(int rank) const;
  /// Gives a thread that Cohort owns the affinity of `rank` for good, and moves it to its place.
  void place_thread(int rank) const;
  /// For the start of a launch: moves the calling thread back if it has strayed from the place of
  /// `rank`. That is rare, and otherwise this makes no system call.
  void keep_in_place(int rank) const;
  /// Moves the launching thread to the home of rank 0, and tells whether it was elsewhere.
  bool move_caller_home() const;

  /// Parts with threads in proportion to `weights`, and one at least. Each cut moves to a nearby
  /// boundary between NUMA nodes, caches or cores. With more parts than threads, they share.
  std::vector<Placement> split(std::span<const double> weights) const;
  /// `count` parts of exactly `size` threads, spread evenly.
  std::vector<Placement> split(int count, int size) const;
  /// Up to `size` threads that are not held, since other instances may have the same homes.
  Placement overlapping_part(int size) const;

  std::string describe() const;

 private:
  Placement part(std::size_t first, std::size_t count) const;
  const Cpu& home(int rank) const { return homes_[static_cast<std::size_t>(rank)]; }
  /// Whether thread `rank` is running where it should not.
  bool has_strayed(int rank) const;

  Cpus usable_;
  Cpus share_;                    ///< Where loose threads belong.
  std::vector<bool> is_foreign_;  ///< By id: the usable processors outside `share_`.
  Cpus homes_;
  Hold hold_ = Hold::loose;
  bool is_managed_ = true;
};

/// For this process and the current settings.
Placement default_placement(int most_by_default = INT_MAX);

}  // namespace cohort::detail::host
