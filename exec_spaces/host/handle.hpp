// What a program holds of a host instance, whichever space it belongs to.
#pragma once

#include <cohort/core/tools/hooks.hpp>
#include <cohort/core/view/tracker.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <iosfwd>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

namespace cohort {

/// The bytes in each region of a host thread's scratch block.
struct ScratchSizes {
  std::size_t pool_reduce = 0;     ///< Partial results of reductions and scans.
  std::size_t team_reduce = 0;     ///< Messages of barriers and team collectives.
  std::size_t team_shared = 0;     ///< PerTeam scratch, when the thread leads a team.
  std::size_t thread_private = 0;  ///< PerThread scratch.

  friend bool operator==(const ScratchSizes&, const ScratchSizes&) = default;
};

namespace detail::host {

class Instance;

/// The host spaces. The numbers are those by which Kokkos Tools know them.
enum class Kind : std::uint8_t { serial = 0, openmp = 1, threads = 6 };

/// What tools know an instance by.
inline std::uint32_t instance_id(Kind kind, std::uint32_t number) {
  return static_cast<std::uint32_t>(kind) << 24 | number;
}

/// Whether an instance's launches are done when they return, or wait in a queue.
enum class Launches : std::uint8_t { synchronous, queued };

/// The default instance of a space, or a share in the ownership of a partition.
class Handle {
 public:
  COHORT_FUNCTION explicit Handle(Kind kind) : kind_(kind) {}

  /// The number of threads.
  int concurrency() const;

  /// Waits for this instance's work, and throws the first exception that queued work threw.
  void fence(std::string_view label = unnamed_instance_fence) const;

  void print_configuration(std::ostream& out, bool verbose = false) const;

  /// Grows each thread's scratch regions to at least `sizes`. Kernels do so on demand. If that
  /// fails it throws, and the scratch is as it was.
  void resize_scratch(const ScratchSizes& sizes) const;
  ScratchSizes scratch_sizes() const;
  void release_scratch() const;

  /// The instance that work goes to: inside partition_master, the default one is the partition.
  Instance& impl_instance() const;
  std::uint32_t impl_instance_id() const { return instance_id(kind_, number_); }
  int impl_largest_team() const;
  /// One more than the highest whole_rank() that a kernel of this space can have.
  int impl_whole_ranks() const;
  void impl_wait_for(const Handle& other) const;
  std::vector<Handle> impl_partition(std::span<const double> weights, Launches launches) const;
  Handle impl_new_instance(int threads) const;
  void impl_partition_master(const std::function<void(int, int)>& function, int count,
                             int size) const;

 private:
  /// Registers `partition`, and starts it after the work that this instance has now.
  Handle adopt(const std::shared_ptr<Instance>& partition) const;

  Tracker lease_;
  Instance* partition_ = nullptr;
  std::uint32_t number_ = 1;
  Kind kind_;
};

}  // namespace detail::host
}  // namespace cohort
