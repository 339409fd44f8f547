// A kernel as the host scheduler sees it, and the work that the scheduler hands to each thread.
#pragma once

#include <cohort/core/patterns/reducers.hpp>
#include <cohort/core/policy/box.hpp>
#include <cohort/core/policy/team_policy.hpp>

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace cohort::detail::host {

class Handle;
struct Job;
struct Seat;
struct Share;

enum class Pattern : std::uint8_t { for_each, reduce, scan };

/// What one kernel in the source has cost so far; see cost_model.hpp.
struct Site {
  float ns_per_point = 0;  ///< 0 until it has been measured.
  std::uint32_t penalty = 0;
};

/// Copies an object of one type to the heap, and deletes such a copy.
struct Copier {
  void* (*copy)(const void* object) = nullptr;
  void (*drop)(void* copy) = nullptr;
};

template <class T>
inline constexpr Copier copier_of = {
    [](const void* object) -> void* { return ::new T(*static_cast<const T*>(object)); },
    [](void* copy) { ::delete static_cast<T*>(copy); }};

/// The code of a kernel. Only reductions and scans have the members from `grouping` on.
struct Code {
  Pattern pattern;
  /// Runs every piece that share.next() gives.
  void (*work)(const Job& job, Share& share);
  Copier functor;
  /// If not, work() expects a copy of the functor whose Views borrow.
  bool copies_functor;

  Grouping grouping = Grouping::exact;
  Copier reduction = {};
  void (*init)(const Job& job, void* raw) = nullptr;
  /// Moves a value to raw memory.
  void (*relocate)(const Job& job, void* raw, void* from) = nullptr;
  /// Joins `from` into `into`, and destroys it. With a null `into`, `from` is the total: it goes
  /// to the results.
  void (*consume)(const Job& job, void* into, void* from) = nullptr;
};

inline constexpr std::size_t max_axes = 6;

/// Jobs are compared as bytes, so the members leave no gaps.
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
  std::uint32_t rank = 1;
  std::uint16_t left_is_fastest = 1;
  std::uint16_t is_tiled = 0;
  std::int64_t tile[max_axes] = {};

  void set_box(int dimensions, bool is_left, const Axis* box, const std::int64_t* tile_sizes);
};

/// The totals of the largest aligned subtrees that cover the units [begin, end) of a reduction's
/// binary tree. The values follow this header.
struct Subtotals {
  std::uint64_t begin;
  std::uint64_t end;
  std::uint64_t depth;

  /// A value's size is a multiple of its alignment, which this therefore keeps, up to a line.
  static constexpr std::size_t first_offset(std::size_t bytes) { return bytes % 64 == 0 ? 64 : 32; }
  COHORT_ALWAYS_INLINE void* at(std::uint64_t index, std::size_t bytes) {
    return reinterpret_cast<char*>(this) + first_offset(bytes) + index * bytes;
  }

  /// Takes the value just written at(depth) as the total of the next `units`, a subtree, and joins
  /// the subtrees that this completes. Under exact grouping, everything is joined at once.
  template <class Consume>
  COHORT_ALWAYS_INLINE void push(std::uint64_t units, bool is_exact, std::size_t bytes,
                                 const Consume& consume) {
    std::uint64_t start = end;
    std::uint64_t top = depth;
    end += units;
    for (; top != 0 && (is_exact || ((start & units) != 0 && start - units >= begin)); --top) {
      consume(at(top - 1, bytes), at(top, bytes));
      start -= units;
      units *= 2;
    }
    depth = top + 1;
  }
};

/// One thread's part in a launch.
struct Share {
  /// Moves to this thread's next piece of work, if there is one.
  bool next();

  /// The piece is the points [first, last) of the box `axes`, in leaves of `leaf` points.
  const Axis* axes = nullptr;
  std::uint64_t first = 0;
  std::uint64_t last = 0;
  std::uint64_t leaf = 0;

  /// A reduction pushes each leaf's total here. A piece within one leaf may be only some lanes.
  Subtotals* subtotals = nullptr;
  int first_lane = 0;
  int last_lane = 0;

  /// A scan has room here for the total before the piece, and then for each leaf's. Unless this
  /// thread is alone, it calls await_carry() before it reads the first, and pass_carry() once it
  /// has constructed the total after the piece at `next_carry`.
  void* carry = nullptr;
  void* next_carry = nullptr;
  bool is_alone = false;
  void await_carry();
  void pass_carry();

  Seat* seat = nullptr;
};

/// Runs `job` on the instance that `space` names. A partition queues it with copies of its
/// objects, and returns at once unless `waits`.
void submit(const Handle& space, std::string_view label, Job& job, bool waits);

}  // namespace cohort::detail::host
