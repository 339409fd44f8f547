#include <cohort/interop/kokkos/hwloc.hpp>

#include <cohort/core/error.hpp>
#include <cohort/exec_spaces/host/threads/topology.hpp>

#include <sched.h>

#include <algorithm>
#include <climits>
#include <cstddef>
#include <vector>

namespace cohort::hwloc {
namespace {

using detail::host::Cpu;
using detail::host::Cpus;

constexpr Coordinate claimed = {UINT_MAX, UINT_MAX};

struct Share {
  Cpus cpus = detail::host::usable_cpus();
  std::vector<std::vector<Cpus>> nodes;  ///< The hardware threads of each core of each node.

  Share() {
    const Cpu* previous = nullptr;
    for (const Cpu& cpu : cpus) {
      if (previous == nullptr || cpu.numa != previous->numa) nodes.emplace_back();
      if (nodes.back().empty() || cpu.core != previous->core) nodes.back().emplace_back();
      nodes.back().back().push_back(cpu);
      previous = &cpu;
    }
  }
};

/// Remembered, because a thread that has been bound no longer shows what the process may use.
const Share& share() {
  static const Share& first_seen = *new Share;
  return first_seen;
}

template <class Lists>
unsigned least_size(const Lists& lists) {
  std::size_t least = UINT_MAX;
  for (const auto& list : lists) least = std::min(least, list.size());
  return static_cast<unsigned>(least);
}

}  // namespace

unsigned get_available_numa_count() { return static_cast<unsigned>(share().nodes.size()); }

unsigned get_available_cores_per_numa() { return least_size(share().nodes); }

unsigned get_available_threads_per_core() {
  unsigned least = UINT_MAX;
  for (const auto& cores : share().nodes) least = std::min(least, least_size(cores));
  return least;
}

Coordinate get_this_thread_coordinate() {
  const int id = sched_getcpu();
  const auto& nodes = share().nodes;
  for (unsigned node = 0; node != nodes.size(); ++node) {
    for (unsigned core = 0; core != nodes[node].size(); ++core) {
      if (std::ranges::count(nodes[node][core], id, &Cpu::id) != 0) return {node, core};
    }
  }
  return {0, 0};
}

bool bind_this_thread(Coordinate core) {
  const auto& nodes = share().nodes;
  return core.first < nodes.size() && core.second < nodes[core.first].size() &&
         detail::host::bind_thread(nodes[core.first][core.second]);
}

unsigned bind_this_thread(unsigned count, Coordinate cores[]) {
  const Coordinate here = get_this_thread_coordinate();
  const auto distance = [&](Coordinate core) {
    return core == here ? 0 : core.first == here.first ? 1 : core != claimed ? 2 : 3;
  };
  Coordinate* const nearest = std::ranges::min_element(cores, cores + count, {}, distance);
  if (count == 0 || !bind_this_thread(*nearest)) return UINT_MAX;
  *nearest = claimed;
  return static_cast<unsigned>(nearest - cores);
}

bool unbind_this_thread() { return detail::host::bind_thread(share().cpus); }

unsigned thread_mapping(const char* label, bool /*allow_async*/, unsigned& threads, unsigned& nodes,
                        unsigned& cores_per_node, Coordinate cores[]) {
  const unsigned all_nodes = get_available_numa_count();
  const unsigned all_cores = get_available_cores_per_numa();
  if (nodes > all_nodes || cores_per_node > all_cores) {
    detail::fail(
        "%s asks for %u NUMA nodes with %u cores each, but this process has %u with %u; ask for "
        "fewer, or give 0 for all",
        label, nodes, cores_per_node, all_nodes, all_cores);
  }
  if (nodes == 0) nodes = all_nodes;
  if (cores_per_node == 0) cores_per_node = all_cores;
  const std::size_t places = std::size_t{nodes} * cores_per_node;
  if (threads == 0) threads = static_cast<unsigned>(places) * get_available_threads_per_core();

  const Coordinate here = get_this_thread_coordinate();
  for (unsigned thread = 0; thread != threads; ++thread) {
    const auto place = static_cast<unsigned>(thread * places / threads);
    cores[thread] = {(here.first + place / cores_per_node) % all_nodes,
                     (here.second + place % cores_per_node) % all_cores};
  }
  return 0;
}

}  // namespace cohort::hwloc
