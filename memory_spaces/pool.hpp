// The one memory pool, behind host, pinned, managed and device memory alike.
#pragma once

#include <cstddef>
#include <functional>
#include <iosfwd>
#include <string>
#include <string_view>
#include <vector>

namespace cohort {

struct PoolStats {
  std::size_t bytes_in_use = 0;      ///< Live allocations, each rounded up to the block size.
  std::size_t bytes_reserved = 0;    ///< Taken from the system, in use or not.
  std::size_t high_water_bytes = 0;  ///< The most that was in use at once in this run.
};

/// The live allocations that share a label.
struct LabelUsage {
  std::string label;
  std::size_t count = 0;
  std::size_t bytes = 0;
};

namespace detail {

inline constexpr std::size_t large_block_bytes = std::size_t{2} << 20;

/// What the pools of a node's ranks may keep idle for temporaries, before they have seen any.
inline constexpr std::size_t usual_idle_bytes = std::size_t{256} << 20;

struct Milestone;

/// How far apart, within a page, successive large arrays start.
inline constexpr std::size_t array_stagger = std::size_t{9} * 128;

/// Where a pool gets its memory, and in what portions.
struct Upstream {
  /// Returns null when there is no more. The pool aligns what it gets, if it has to.
  std::function<void*(std::size_t bytes, const char* label)> allocate;
  std::function<void(void* pointer, std::size_t bytes, const char* label)> release;
  /// If not 0, `release` also takes part of an allocation, cut at multiples of this.
  std::size_t release_granule = 0;
  /// The upper limit on idle memory, however much the program frees and allocates again.
  std::function<std::size_t(std::size_t bytes_in_use)> most_idle = [](std::size_t bytes_in_use) {
    return usual_idle_bytes + bytes_in_use;
  };

  /// Optional: gives back the pages inside a range that the pool keeps.
  std::function<void(void* pointer, std::size_t bytes)> decommit;
  /// Optional: lets the system take those pages if it runs short, until they are written again.
  std::function<void(void* pointer, std::size_t bytes)> offer;
  /// Optional: these see each allocation of large_block_bytes or more come and go.
  std::function<void(void* pointer, std::size_t bytes, std::string_view label)> begin_large;
  std::function<void(void* pointer, std::string_view label)> end_large;
  /// Optional: appends milestones for work that may use the memory but is in no queue of Cohort's,
  /// such as the program's own streams. They are reached only when someone waits for them.
  std::function<void(std::vector<Milestone>&)> add_foreign_work;

  /// The sizes to use where the settings give none. `grow_bytes` of 0 means the initial size.
  std::size_t initial_bytes = std::size_t{64} << 20;
  std::size_t grow_bytes = 0;
  /// A larger request shares its chunk with no other, unless the settings ask for chunks so large.
  std::size_t largest_shared = ~std::size_t{0};
  /// Caps the sizes that the settings give, which users choose with a GPU's memory in mind.
  std::size_t most_chosen_bytes = ~std::size_t{0};

  /// Whether the host can address the memory. AddressSanitizer does not track it, so the pool
  /// poisons the unused parts itself.
  bool host_accessible = false;
  /// Whether to pad arrays so that they do not collide in a CPU's caches.
  bool staggers_arrays = false;
  /// Whether `release` may be called outside a run. If not, it waits for the next run.
  bool works_after_finalize = false;
};

/// A thread-safe allocator of constant cost that never touches the memory it manages. It also
/// reports allocations to tools, and passes each straight upstream when pools are off.
///
/// A memory space makes one with `new` and never destroys it, because Views may outlive any run.
/// It starts on its first use in each run, and pushes its own teardown step.
class Pool {
 public:
  /// `connect` is called at first use in each run, by every thread that races to be first. It may
  /// start a device, and may fail. `after_fence` is called after each fence.
  Pool(const char* space_name, std::function<Upstream()> connect, void (*after_fence)() = nullptr);
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;
  ~Pool() = delete;

  /// Starts now rather than at first use.
  void start();

  /// Null for 0 bytes; otherwise aligned to 64 bytes.
  void* allocate(const char* label, std::size_t bytes);

  /// The block is held back until all work submitted so far is done. This waits only for a device,
  /// and only if more is held than may lie idle.
  void deallocate(void* pointer);

  PoolStats stats();

  /// Waits for the blocks held back, and returns all idle memory upstream.
  void trim();

  /// Largest first.
  std::vector<LabelUsage> live_allocations();

  /// The label of the allocation that holds `address`, or "". For error messages: it is slow.
  std::string label_at(const void* address);

  /// Writes this pool's line of print_configuration().
  void describe(std::ostream& out);

 private:
  struct State;

  void* obtain(const char* label, std::size_t bytes);
  void stop();

  State& state_;
};

/// The pool behind a memory space or an instance, which may name one of several devices.
template <class Space>
Pool& pool_of(const Space& space) {
  if constexpr (requires { Space::memory_space::impl_pool(space); }) {
    return Space::memory_space::impl_pool(space);
  } else {
    return Space::memory_space::impl_pool();
  }
}

}  // namespace detail

/// A memory space whose allocations come from a pool.
template <class Space>
concept PooledSpace = requires { Space::memory_space::impl_pool(); };

template <PooledSpace Space>
PoolStats pool_stats(const Space& space) {
  return detail::pool_of(space).stats();
}

/// Returns the pool's idle memory to the system.
template <PooledSpace Space>
void trim_pool(const Space& space) {
  detail::pool_of(space).trim();
}

/// What is allocated now, by label, largest first. It also answers after finalize().
template <PooledSpace Space>
std::vector<LabelUsage> live_allocations(const Space& space) {
  return detail::pool_of(space).live_allocations();
}

}  // namespace cohort
