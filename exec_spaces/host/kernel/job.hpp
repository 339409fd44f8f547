// A kernel with its types erased, and the work that the scheduler hands to each thread.
#pragma once

#include <cohort/core/patterns/reducers.hpp>
#include <cohort/core/policy/box.hpp>
#include <cohort/core/policy/team_policy.hpp>
#include <cohort/core/utility/copier.hpp>

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace cohort::detail::host {

class Handle;
struct Job;
struct Share;
struct TeamState;

enum class Pattern : std::uint8_t { for_each, reduce, scan };

/// What one kernel in the source has cost so far; see schedule/cost_model.hpp.
struct Site {
  float ns_per_point = 0;     ///< 0 until it has been measured.
  std::uint32_t penalty = 0;  ///< How many more launches must use threads, whatever they cost.
};

/// Runs every piece that share.next() gives. The kernel uses a copy of the functor that nothing
/// else can reach, so `functor`, which is job.functor, may be declared restrict.
using Work = void (*)(const void* functor, const Job& job, Share& share);

/// See kernel/versions.hpp.
struct Versions {
  Work speculative;
  Work plain;
  /// The points in the narrowest vector loop that the speculative version may have. It rounds
  /// alike wherever a row is cut at a multiple of this.
  int vector_points = 1;
  bool short_rows_run_plain = false;
};

/// The code of a kernel. Only reductions and scans have the members from `grouping` on.
struct Code {
  Pattern pattern;
  Versions work;
  Copier functor;
  /// Whether each thread copies the functor for itself. If not, the caller must give work() one
  /// copy for all, whose Views are borrowed.
  bool copies_functor;

  Grouping grouping = Grouping::exact;
  Copier reduction = {};
  /// Constructs the identity in raw memory.
  void (*init)(const Job& job, void* raw) = nullptr;
  /// Joins `from` into `into`, and destroys it. With a null `into`, `from` is the total: it goes
  /// to the results.
  void (*consume)(const Job& job, void* into, void* from) = nullptr;
  /// For a reduction: joins `count` values as a balanced binary tree, constructs the total in
  /// `raw`, and destroys them. `spare` has room for half as many.
  void (*fold)(const Job& job, void* raw, void* values, std::size_t count, void* spare) = nullptr;
  /// For a scan: turns the carry and the totals of `leaves` leaves into the value that each leaf
  /// starts from, and constructs the total after them in `next_carry`.
  void (*spread_carry)(const Job& job, void* slots, std::size_t leaves, void* next_carry) = nullptr;
};

inline constexpr std::size_t max_axes = 6;

/// A launch that is ready to run. Jobs are compared as bytes, so the members leave no gaps.
struct Job {
  const Code* code = nullptr;
  Site* site = nullptr;
  const void* functor = nullptr;
  const void* reduction = nullptr;
  std::uint64_t points = 0;
  std::size_t value_bytes = 0;
  int team_size = 0;  ///< 0 unless the kernel is a team's.
  int chunk = 0;      ///< 0 for the static schedule.
  Axis axes[max_axes] = {};

  ScratchRequest scratch = {};
  std::uint16_t rank = 1;
  /// In a kernel over packs, the indices along the fastest axis that each point stands for.
  std::uint16_t pack_width = 1;
  std::uint16_t left_is_fastest = 1;
  std::uint16_t is_tiled = 0;
  std::int64_t tile[max_axes] = {};

  /// The points along the fastest axis.
  std::uint64_t row() const {
    return static_cast<std::uint64_t>(axes[left_is_fastest ? 0 : rank - 1].extent);
  }

  void set_box(int dimensions, bool is_left, const Axis* box, const std::int64_t* tile_sizes) {
    rank = static_cast<std::uint16_t>(dimensions);
    left_is_fastest = is_left;
    for (int r = 0; r != dimensions; ++r) {
      axes[r] = box[r];
      tile[r] = tile_sizes[r];
      is_tiled = is_tiled || tile[r] != 0;
    }
  }
};

/// One thread's part in a launch.
struct Share {
  /// Moves to this thread's next run of points, if there is one.
  bool next();

  /// The run is the points [first, last) of the box `axes`, in leaves of `leaf` points.
  const Axis* axes = nullptr;
  std::uint64_t first = 0;
  std::uint64_t last = 0;
  std::uint64_t leaf = 0;

  /// A reduction constructs each leaf's total, or those of its lanes, here in a row. An exact one
  /// adds to the one value that is here. For a scan, see kernel/scan_driver.hpp.
  void* slots = nullptr;

  /// Which calls a scan makes on this run: those that are not final, the final ones, or both.
  enum Passes : int { totals, finals, both };
  Passes passes = both;
  /// Where the final pass over a scan's last run replaces the carry by the result.
  void* last_carry = nullptr;

  TeamState* team = nullptr;
  /// Whether another kernel is about to use these points, while they are in the cache.
  bool is_swept = false;

  /// What next() will find: whatever a Scheduler has, only the run described here, or nothing.
  enum class Ahead : std::uint8_t { scheduled_runs, this_run, nothing };
  Ahead ahead = Ahead::scheduled_runs;
};

/// Runs `job` on the instance that `space` names. One with a queue keeps copies of the job's
/// objects, and returns at once unless `waits`.
void enqueue(const Handle& space, std::string_view label, const Job& job, bool waits);

}  // namespace cohort::detail::host
