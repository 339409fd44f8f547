// The machine's processors, as hwloc sees them, and the affinity of threads.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace cohort::detail::host {

/// A hardware thread, with the numbers of the parts of the machine that hold it.
struct Cpu {
  int id = 0;  ///< The operating system's number.
  int core = 0;
  int cache = 0;  ///< The last level.
  int numa = 0;
  int package = 0;

  friend bool operator==(const Cpu&, const Cpu&) = default;
};

/// Sorted so that the processors of one core, cache, NUMA node or package are adjacent.
using Cpus = std::vector<Cpu>;

/// Every hardware thread that this process could be given.
const Cpus& machine_cpus();

/// The bytes of cache that a core can count on.
struct CacheSizes {
  std::size_t own = 1 << 20;     ///< Its part of the second level.
  std::size_t shared = 1 << 20;  ///< Its part of the last level.
};

/// The caches of the first core, or typical sizes if hwloc knows none.
const CacheSizes& cache_sizes();

/// The processors of a machine in hwloc's synthetic notation, such as "pack:2 l3:4 core:8 pu:2".
Cpus synthetic_cpus(const char* description);

/// How many of the threads that run on `homes` share the core of the first.
int threads_on_first_core(const Cpus& homes);

/// What the caller of usable_cpus() needs to know of cores, caches and NUMA nodes. hwloc takes
/// milliseconds to find them. Where it is not asked, each processor counts as a core of its own.
enum class Layout {
  whole,
  for_placing,  ///< None for two processors, which can be divided in only one way.
  unneeded,
};

/// The processors that Cohort may use: the caller's affinity mask or, if OpenMP has bound the
/// caller, all of OpenMP's places.
Cpus usable_cpus(Layout layout = Layout::whole);

/// How many processors the process that started this one's process group may use: under MPI, that
/// is mpirun or its daemon, even through a wrapper script. Nothing if it cannot be seen.
std::optional<int> processors_of_parent();

/// Confines the calling thread. Binding only helps speed, so a refusal just returns false.
bool bind_thread(std::span<const Cpu> cpus);

/// Calls `function` confined to `cpus`, and gives the thread its own affinity back.
void call_bound(std::span<const Cpu> cpus, const std::function<void()>& function);

/// Moves the calling thread to `cpu` without confining it there. False if it is there already, or
/// may not go.
bool move_thread(const Cpu& cpu);

/// The tightest CPU quota, rounded up to whole processors, of the control groups that
/// `membership` lists (as /proc/self/cgroup does) and their ancestors, under `mount`.
std::optional<int> cpu_quota(const std::string& membership = "/proc/self/cgroup",
                             const std::string& mount = "/sys/fs/cgroup");

/// Such as "2 packages, 2 NUMA nodes, 8 last-level caches, 64 cores, 128 hardware threads".
std::string describe_layout(const Cpus& cpus);

/// Such as "0-3,8".
std::string describe_ids(const Cpus& cpus);

}  // namespace cohort::detail::host
