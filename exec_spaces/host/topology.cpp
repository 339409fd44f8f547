#include <cohort/core/error.hpp>
#include <cohort/exec_spaces/host/topology.hpp>

#include <hwloc.h>
#ifdef COHORT_ENABLE_OPENMP
#include <omp.h>
#endif

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <memory>
#include <set>

namespace cohort::detail::host {
namespace {

using Topology = std::unique_ptr<hwloc_topology, decltype(&hwloc_topology_destroy)>;
using Bitmap = std::unique_ptr<hwloc_bitmap_s, decltype(&hwloc_bitmap_free)>;

Topology load_topology(const char* synthetic) {
  hwloc_topology_t raw = nullptr;
  if (hwloc_topology_init(&raw) != 0) fail("hwloc has no memory for the machine's topology.");
  Topology topology(raw, hwloc_topology_destroy);
  // Without this flag, hwloc visits each processor by moving the calling thread there.
  hwloc_topology_set_flags(raw, HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING);
  if ((synthetic != nullptr && hwloc_topology_set_synthetic(raw, synthetic) != 0) ||
      hwloc_topology_load(raw) != 0) {
    fail("hwloc cannot read the machine's topology. Check any HWLOC_* variables that are set.");
  }
  return topology;
}

/// Loaded once, because that takes milliseconds, and never destroyed, because threads bind late.
hwloc_topology_t this_machine() {
  static hwloc_topology* const topology = load_topology(nullptr).release();
  return topology;
}

Cpu locate(hwloc_obj_t processor) {
  const int position = static_cast<int>(processor->logical_index);
  Cpu cpu{.id = static_cast<int>(processor->os_index),
          .core = position,
          .numa = hwloc_bitmap_first(processor->nodeset)};
  for (hwloc_obj_t part = processor->parent; part != nullptr; part = part->parent) {
    const int number = static_cast<int>(part->logical_index);
    if (part->type == HWLOC_OBJ_CORE) cpu.core = number;
    if (part->type == HWLOC_OBJ_PACKAGE) cpu.package = number;
    if (hwloc_obj_type_is_dcache(part->type) != 0) cpu.cache = number;
  }
  return cpu;
}

Cpus list_cpus(hwloc_topology_t topology) {
  Cpus cpus;
  hwloc_obj_t processor = nullptr;
  while ((processor = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_PU, processor)) != nullptr) {
    cpus.push_back(locate(processor));
  }
  return cpus;
}

Bitmap bitmap_of(std::span<const Cpu> cpus) {
  Bitmap set(hwloc_bitmap_alloc(), hwloc_bitmap_free);
  for (const Cpu& cpu : cpus) hwloc_bitmap_set(set.get(), static_cast<unsigned>(cpu.id));
  return set;
}

/// The machine's processors in `set`, or all of them if it has none.
Cpus cpus_in(const Bitmap& set) {
  Cpus cpus = machine_cpus();
  std::erase_if(cpus, [&](const Cpu& cpu) {
    return hwloc_bitmap_isset(set.get(), static_cast<unsigned>(cpu.id)) == 0;
  });
  return cpus.empty() ? machine_cpus() : cpus;
}

/// The quota of one control group. Version 2 has both numbers in one file; version 1 has two.
std::optional<int> quota_of(const std::filesystem::path& group) {
  long long quota = 0;
  long long period = 0;
  if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return static_cast<int>(std::min((quota - 1) / period + 1, 1LL << 20));
}

std::string counted(const Cpus& cpus, int Cpu::* part, const char* name) {
  std::set<int> distinct;
  for (const Cpu& cpu : cpus) distinct.insert(cpu.*part);
  return std::to_string(distinct.size()) + ' ' + name + (distinct.size() == 1 ? "" : "s");
}

}  // namespace

const Cpus& machine_cpus() {
  static const Cpus* const cpus = new Cpus(list_cpus(this_machine()));
  return *cpus;
}

Cpus synthetic_cpus(const char* description) { return list_cpus(load_topology(description).get()); }

Cpus thread_cpus() {
  const Bitmap set = bitmap_of({});
  hwloc_get_cpubind(this_machine(), set.get(), HWLOC_CPUBIND_THREAD);
  return cpus_in(set);
}

Cpus usable_cpus() {
#ifdef COHORT_ENABLE_OPENMP
  if (omp_get_proc_bind() != omp_proc_bind_false && omp_get_num_places() > 0) {
    const Bitmap set = bitmap_of({});
    for (int place = 0; place != omp_get_num_places(); ++place) {
      std::vector<int> ids(static_cast<std::size_t>(omp_get_place_num_procs(place)));
      omp_get_place_proc_ids(place, ids.data());
      for (const int id : ids) hwloc_bitmap_set(set.get(), static_cast<unsigned>(id));
    }
    return cpus_in(set);
  }
#endif
  return thread_cpus();
}

void bind_thread(std::span<const Cpu> cpus) {
  hwloc_set_cpubind(this_machine(), bitmap_of(cpus).get(), HWLOC_CPUBIND_THREAD);
}

bool move_thread(const Cpu& cpu) {
  const Bitmap target = bitmap_of({&cpu, 1});
  const Bitmap now = bitmap_of({});
  const Bitmap mask = bitmap_of({});
  hwloc_get_last_cpu_location(this_machine(), now.get(), HWLOC_CPUBIND_THREAD);
  hwloc_get_cpubind(this_machine(), mask.get(), HWLOC_CPUBIND_THREAD);
  if (hwloc_bitmap_isequal(now.get(), target.get()) != 0 ||
      hwloc_bitmap_isincluded(target.get(), mask.get()) == 0) {
    return false;
  }
  const bool has_moved = hwloc_set_cpubind(this_machine(), target.get(), HWLOC_CPUBIND_THREAD) == 0;
  hwloc_set_cpubind(this_machine(), mask.get(), HWLOC_CPUBIND_THREAD);
  return has_moved;
}

std::optional<int> cpu_quota(const std::string& membership, const std::string& mount) {
  std::optional<int> tightest;
  std::ifstream lines(membership);
  std::string number;
  std::string controllers;
  std::string path;
  while (std::getline(lines, number, ':') && std::getline(lines, controllers, ':') &&
         std::getline(lines, path)) {
    if (!controllers.empty() && (',' + controllers + ',').find(",cpu,") == std::string::npos) {
      continue;
    }
    const auto root = std::filesystem::path(mount) / (controllers.empty() ? "" : "cpu");
    for (auto group = std::filesystem::path(path).relative_path();; group = group.parent_path()) {
      if (const auto quota = quota_of(root / group)) {
        tightest = std::min(*quota, tightest.value_or(*quota));
      }
      if (group.empty()) break;
    }
  }
  return tightest;
}

std::string describe_layout(const Cpus& cpus) {
  return counted(cpus, &Cpu::package, "package") + ", " + counted(cpus, &Cpu::numa, "NUMA node") +
         ", " + counted(cpus, &Cpu::cache, "last-level cache") + ", " +
         counted(cpus, &Cpu::core, "core") + ", " + counted(cpus, &Cpu::id, "hardware thread");
}

std::string describe_ids(const Cpus& cpus) {
  const Bitmap set = bitmap_of(cpus);
  std::string text(static_cast<std::size_t>(hwloc_bitmap_list_snprintf(nullptr, 0, set.get())),
                   ' ');
  hwloc_bitmap_list_snprintf(text.data(), text.size() + 1, set.get());
  return text;
}

}  // namespace cohort::detail::host
