// The names of the tools interface that only Kokkos programs use.
#pragma once

#include <cohort/core/runtime/settings.hpp>
#include <cohort/core/tools/profiling.hpp>

#include <impl/Kokkos_Profiling_C_Interface.h>

#include <cstdint>
#include <string>

namespace cohort {
namespace Tools {

/// What is left unset comes from the environment.
struct InitArguments {
  enum PossiblyUnsetOption { unset, off, on };
  static constexpr const char* unset_string_option = "";

  PossiblyUnsetOption help = unset;
  std::string lib;
  std::string args;
};

inline void initialize(const InitArguments& arguments) {
  InitializationSettings settings;
  if (arguments.help != InitArguments::unset)
    settings.set_tools_help(arguments.help == InitArguments::on);
  if (!arguments.lib.empty()) settings.set_tools_libs(arguments.lib);
  if (!arguments.args.empty()) settings.set_tools_args(arguments.args);
  Tools::initialize(settings);
}

inline void initialize(const std::string& library = {}) {
  Tools::initialize(InitArguments{InitArguments::unset, library, {}});
}

namespace Experimental {

using namespace ::cohort::Tools;

using toolInvokedFenceFunction = Kokkos_Tools_toolInvokedFenceFunction;

// The fields of a device id, from its highest bits down.
inline constexpr std::size_t num_avail_bits = 32;
inline constexpr std::size_t num_type_bits = num_avail_bits - detail::device_type_shift;
inline constexpr std::size_t num_device_bits =
    detail::device_type_shift - detail::device_number_shift;
inline constexpr std::size_t num_instance_bits = detail::device_number_shift;

/// Fences that belong to no instance. Cohort reports only the first kind, as its copies use the
/// program's own instances.
enum SpecialSynchronizationCases : int {
  GlobalDeviceSynchronization = 1,
  DeepCopyResourceSynchronization = 2
};

/// What stands for the instance in the device id of such a fence.
constexpr std::uint32_t int_for_synchronization_reason(SpecialSynchronizationCases reason) {
  return reason == GlobalDeviceSynchronization ? 0 : (1U << detail::device_type_shift) - 1;
}

/// Instances are numbered from here.
inline constexpr std::uint32_t NumReservedDeviceIDs = 1;

constexpr DeviceType devicetype_from_uint32t(std::uint32_t type) {
  return type < std::uint32_t(DeviceType::Unknown) ? DeviceType(type) : DeviceType::Unknown;
}

}  // namespace Experimental
}  // namespace Tools

namespace Profiling::Experimental {
using namespace ::cohort::Tools::Experimental;
}

}  // namespace cohort
