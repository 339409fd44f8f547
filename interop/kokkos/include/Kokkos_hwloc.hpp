// The shape of the part of the machine that this process may use.
#pragma once

#include <Kokkos_Macros.hpp>

#include <cohort/exec_spaces/host/threads/topology.hpp>

namespace cohort {
namespace detail {

/// How many `inner` parts each `outer` one holds, in the mean; with no `outer`, how many there are.
inline unsigned parts_per(int host::Cpu::* inner, int host::Cpu::* outer = nullptr) {
  const host::Cpus cpus = host::usable_cpus();
  const auto count = [&](int host::Cpu::* part) {
    unsigned parts = 1;
    for (std::size_t i = 1; i < cpus.size(); ++i) parts += cpus[i].*part != cpus[i - 1].*part;
    return parts;
  };
  const unsigned mean = count(inner) / (outer == nullptr ? 1 : count(outer));
  return mean == 0 ? 1 : mean;
}

}  // namespace detail

namespace hwloc {

inline bool available() { return true; }
inline unsigned get_available_numa_count() { return detail::parts_per(&detail::host::Cpu::numa); }
inline unsigned get_available_cores_per_numa() {
  return detail::parts_per(&detail::host::Cpu::core, &detail::host::Cpu::numa);
}
inline unsigned get_available_threads_per_core() {
  return detail::parts_per(&detail::host::Cpu::id, &detail::host::Cpu::core);
}

}  // namespace hwloc
}  // namespace cohort
