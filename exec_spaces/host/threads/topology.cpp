#include <cohort/core/error.hpp>
#include <cohort/core/runtime/text.hpp>
#include <cohort/exec_spaces/host/threads/topology.hpp>

#include <hwloc.h>
#include <sched.h>
#include <unistd.h>
#ifdef COHORT_ENABLE_OPENMP
#include <omp.h>
#endif

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <memory>
#include <set>

namespace cohort::detail::host {
namespace {

struct Machine {
  Cpus cpus;
  bool is_real;  ///< Otherwise hwloc has made it up, and nothing is bound.
  CacheSizes caches = {};
};

/// A part is numbered by its first processor, since hwloc's own numbers repeat at each depth.
Cpu locate(hwloc_obj_t processor) {
  const int id = static_cast<int>(processor->os_index);
  Cpu cpu{.id = id, .core = id, .numa = -1};
  for (hwloc_obj_t part = processor->parent; part != nullptr; part = part->parent) {
    const int number = hwloc_bitmap_first(part->cpuset);
    if (part->type == HWLOC_OBJ_CORE) cpu.core = number;
    if (part->type == HWLOC_OBJ_PACKAGE) cpu.package = number;
    if (hwloc_obj_type_is_dcache(part->type) != 0) cpu.cache = number;
    // The nearest memory. A processor's nodeset also lists nodes that a whole package shares.
    if (part->memory_arity != 0 && cpu.numa < 0) cpu.numa = number;
  }
  return cpu;
}

CacheSizes caches_above(hwloc_topology_t topology, hwloc_obj_t processor) {
  CacheSizes sizes;
  for (hwloc_obj_t part = processor->parent; part != nullptr; part = part->parent) {
    if (hwloc_obj_type_is_dcache(part->type) == 0 || part->attr->cache.size == 0) continue;
    const int cores =
        hwloc_get_nbobjs_inside_cpuset_by_type(topology, part->cpuset, HWLOC_OBJ_CORE);
    sizes.shared = part->attr->cache.size / static_cast<std::size_t>(std::max(cores, 1));
    if (part->type == HWLOC_OBJ_L2CACHE) sizes.own = sizes.shared;
  }
  return sizes;
}

Machine discover(const char* synthetic) {
  hwloc_topology_t topology = nullptr;
  if (hwloc_topology_init(&topology) != 0) fail("hwloc has no memory for the machine's topology.");
  const std::unique_ptr<hwloc_topology, void (*)(hwloc_topology_t)> owner(topology,
                                                                          hwloc_topology_destroy);
  // The x86 component would visit each processor by moving the calling thread there.
  hwloc_topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
  hwloc_topology_set_type_filter(topology, HWLOC_OBJ_L1CACHE, HWLOC_TYPE_FILTER_KEEP_NONE);
  // A site's HWLOC_XMLFILE describes this machine, with processors that the job's cpuset may lack.
  const bool is_made_up = synthetic != nullptr || !environment("HWLOC_SYNTHETIC").empty();
  unsigned long flags = is_made_up ? 0
                                   : HWLOC_TOPOLOGY_FLAG_IS_THISSYSTEM |
                                         HWLOC_TOPOLOGY_FLAG_THISSYSTEM_ALLOWED_RESOURCES;
  // hwloc heeds those flags only for a file that it is given, not for one that it finds itself.
  if (const std::string file(environment("HWLOC_XMLFILE")); !is_made_up && !file.empty()) {
    hwloc_topology_set_xml(topology, file.c_str());
  }
#if HWLOC_API_VERSION >= 0x00020800
  flags |= HWLOC_TOPOLOGY_FLAG_NO_DISTANCES | HWLOC_TOPOLOGY_FLAG_NO_MEMATTRS |
           HWLOC_TOPOLOGY_FLAG_NO_CPUKINDS;
#endif
  if (hwloc_topology_set_flags(topology, flags) != 0 ||
      (synthetic != nullptr && hwloc_topology_set_synthetic(topology, synthetic) != 0) ||
      hwloc_topology_load(topology) != 0) {
    fail("hwloc cannot read the machine's topology. Check any HWLOC_* variables that are set.");
  }
  Machine found{{}, hwloc_topology_is_thissystem(topology) != 0};
  hwloc_obj_t processor = nullptr;
  while ((processor = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_PU, processor)) != nullptr) {
    if (found.cpus.empty()) found.caches = caches_above(topology, processor);
    found.cpus.push_back(locate(processor));
  }
  return found;
}

/// Never destroyed, because threads may still use it while static destructors run.
const Machine& machine() {
  static const Machine* const instance = new Machine(discover(nullptr));
  return *instance;
}

/// Whether hwloc's variables may make it describe something other than the running system.
bool is_described_by_user() {
  static const bool is_described = std::ranges::any_of(
      std::array{"HWLOC_SYNTHETIC", "HWLOC_XMLFILE", "HWLOC_FSROOT", "HWLOC_THISSYSTEM"},
      [](const char* name) { return !environment(name).empty(); });
  return is_described;
}

bool is_real() { return !is_described_by_user() || machine().is_real; }

/// An affinity mask for the 8,192 processors that Linux supports; a cpu_set_t holds only 1,024.
class Mask {
 public:
  explicit Mask(std::span<const Cpu> cpus = {}) {
    for (const Cpu& cpu : cpus) add(cpu.id);
  }

  /// That of a process, or for 0 of the calling thread. Empty if it cannot be read.
  static Mask of(pid_t process = 0) {
    Mask mask;
    if (is_real()) sched_getaffinity(process, sizeof mask.sets_, mask.sets_);
    return mask;
  }

  int count() const { return CPU_COUNT_S(sizeof sets_, sets_); }
  void add(int id) { CPU_SET_S(id, sizeof sets_, sets_); }
  bool has(int id) const { return CPU_ISSET_S(id, sizeof sets_, sets_); }

  bool bind_this_thread() const {
    return is_real() && sched_setaffinity(0, sizeof sets_, sets_) == 0;
  }

  /// The processors in this mask, or all of the machine's if it is empty. Any that hwloc does not
  /// know, as when its file is of a smaller machine, count as cores of their own.
  Cpus cpus(Layout layout) const {
    if (count() == 0) return machine_cpus();
    const bool skips_hwloc =
        !is_described_by_user() &&
        (layout == Layout::unneeded || (layout == Layout::for_placing && count() <= 2));
    Cpus cpus = skips_hwloc ? Cpus() : machine_cpus();
    std::erase_if(cpus, [&](const Cpu& cpu) { return !has(cpu.id); });
    const Mask known(cpus);
    for (int id = 0, all = count(); std::ssize(cpus) != all; ++id) {
      if (has(id) && !known.has(id)) cpus.push_back({.id = id, .core = id});
    }
    return cpus;
  }

 private:
  cpu_set_t sets_[8192 / CPU_SETSIZE] = {};
};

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

const Cpus& machine_cpus() { return machine().cpus; }

const CacheSizes& cache_sizes() { return machine().caches; }

int threads_on_first_core(const Cpus& homes) {
  const Cpus& all = machine_cpus();
  const auto core_of = [&](const Cpu& home) {
    const auto known = std::ranges::find(all, home.id, &Cpu::id);
    return known != all.end() ? known->core : home.core;
  };
  return static_cast<int>(std::ranges::count(homes, core_of(homes[0]), core_of));
}

Cpus synthetic_cpus(const char* description) { return discover(description).cpus; }

Cpus usable_cpus(Layout layout) {
#ifdef COHORT_ENABLE_OPENMP
  if (is_real() && omp_get_proc_bind() != omp_proc_bind_false && omp_get_num_places() > 0) {
    Mask mask;
    for (int place = 0; place != omp_get_num_places(); ++place) {
      std::vector<int> ids(static_cast<std::size_t>(omp_get_place_num_procs(place)));
      omp_get_place_proc_ids(place, ids.data());
      for (const int id : ids) mask.add(id);
    }
    return mask.cpus(layout);
  }
#endif
  return Mask::of().cpus(layout);
}

std::optional<int> processors_of_parent() {
  std::ifstream status("/proc/" + std::to_string(getpgrp()) + "/status");
  for (std::string line; std::getline(status, line);) {
    if (!line.starts_with("PPid:")) continue;
    const auto parent = parse_integer(split(line, ":").back()).value_or(0);
    const int count = parent == 0 ? 0 : Mask::of(static_cast<pid_t>(parent)).count();
    if (count != 0) return count;
  }
  return std::nullopt;
}

bool bind_thread(std::span<const Cpu> cpus) { return Mask(cpus).bind_this_thread(); }

void call_bound(std::span<const Cpu> cpus, const std::function<void()>& function) {
  const Mask own = Mask::of();
  const bool is_bound = Mask(cpus).bind_this_thread();
  function();
  if (is_bound) own.bind_this_thread();
}

bool move_thread(const Cpu& cpu) {
  if (sched_getcpu() == cpu.id) return false;
  const Mask mask = Mask::of();
  if (!mask.has(cpu.id) || !Mask({&cpu, 1}).bind_this_thread()) return false;
  mask.bind_this_thread();
  return true;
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
  const std::unique_ptr<hwloc_bitmap_s, void (*)(hwloc_bitmap_t)> set(hwloc_bitmap_alloc(),
                                                                      hwloc_bitmap_free);
  for (const Cpu& cpu : cpus) hwloc_bitmap_set(set.get(), static_cast<unsigned>(cpu.id));
  std::string text(static_cast<std::size_t>(hwloc_bitmap_list_snprintf(nullptr, 0, set.get())),
                   ' ');
  hwloc_bitmap_list_snprintf(text.data(), text.size() + 1, set.get());
  return text;
}

}  // namespace cohort::detail::host
