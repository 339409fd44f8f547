// The Kokkos Tools interface: callbacks set in the program, or found in a tool library.
#pragma once

#include <cohort/core/tools/abi.hpp>
#include <cohort/core/tools/hooks.hpp>

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace cohort {
class InitializationSettings;
}

namespace cohort::Tools {

using SpaceHandle = cohort_space_handle;
using KokkosPDeviceInfo = cohort_device_info;
using ToolProgrammingInterface = cohort_tool_actions;
using ToolSettings = cohort_tool_settings;

using initFunction = void (*)(int sequence, std::uint64_t version, std::uint32_t devices,
                              KokkosPDeviceInfo* device_info);
using finalizeFunction = void (*)();
using parseArgsFunction = void (*)(int argc, char** argv);
using printHelpFunction = void (*)(char* program);
using beginFunction = void (*)(const char* name, std::uint32_t device_id, std::uint64_t* id);
using endFunction = void (*)(std::uint64_t id);
using pushFunction = void (*)(const char* name);
using popFunction = void (*)();
using allocateDataFunction = void (*)(SpaceHandle space, const char* label, const void* pointer,
                                      std::uint64_t bytes);
using deallocateDataFunction = allocateDataFunction;
using createProfileSectionFunction = void (*)(const char* name, std::uint32_t* id);
using startProfileSectionFunction = void (*)(std::uint32_t id);
using stopProfileSectionFunction = startProfileSectionFunction;
using destroyProfileSectionFunction = startProfileSectionFunction;
using profileEventFunction = pushFunction;
using beginDeepCopyFunction = void (*)(SpaceHandle dst_space, const char* dst_label,
                                       const void* dst, SpaceHandle src_space,
                                       const char* src_label, const void* src, std::uint64_t bytes);
using endDeepCopyFunction = popFunction;
using beginFenceFunction = beginFunction;
using endFenceFunction = endFunction;
using dualViewSyncFunction = void (*)(const char* label, const void* pointer, bool on_device);
using dualViewModifyFunction = dualViewSyncFunction;
using declareMetadataFunction = void (*)(const char* key, const char* value);
using provideToolProgrammingInterfaceFunction = void (*)(std::uint32_t actions,
                                                         ToolProgrammingInterface provided);
using requestToolSettingsFunction = void (*)(std::uint32_t count, ToolSettings* settings);

// A row is: the member of EventSet, its type, NAME in set_NAME_callback, and NAME in the tool
// library's kokkosp_NAME.
// clang-format off
#define COHORT_TOOL_EVENTS(ROW)                                                                    \
  ROW(init, initFunction, init, init_library)                                                      \
  ROW(finalize, finalizeFunction, finalize, finalize_library)                                      \
  COHORT_TOOL_EVENT(ROW, parse_args, parseArgsFunction)                                            \
  COHORT_TOOL_EVENT(ROW, print_help, printHelpFunction)                                            \
  COHORT_TOOL_EVENT(ROW, begin_parallel_for, beginFunction)                                        \
  COHORT_TOOL_EVENT(ROW, end_parallel_for, endFunction)                                            \
  COHORT_TOOL_EVENT(ROW, begin_parallel_reduce, beginFunction)                                     \
  COHORT_TOOL_EVENT(ROW, end_parallel_reduce, endFunction)                                         \
  COHORT_TOOL_EVENT(ROW, begin_parallel_scan, beginFunction)                                       \
  COHORT_TOOL_EVENT(ROW, end_parallel_scan, endFunction)                                           \
  ROW(push_region, pushFunction, push_region, push_profile_region)                                 \
  ROW(pop_region, popFunction, pop_region, pop_profile_region)                                     \
  COHORT_TOOL_EVENT(ROW, allocate_data, allocateDataFunction)                                      \
  COHORT_TOOL_EVENT(ROW, deallocate_data, deallocateDataFunction)                                  \
  COHORT_TOOL_EVENT(ROW, create_profile_section, createProfileSectionFunction)                     \
  COHORT_TOOL_EVENT(ROW, start_profile_section, startProfileSectionFunction)                       \
  COHORT_TOOL_EVENT(ROW, stop_profile_section, stopProfileSectionFunction)                         \
  COHORT_TOOL_EVENT(ROW, destroy_profile_section, destroyProfileSectionFunction)                   \
  COHORT_TOOL_EVENT(ROW, profile_event, profileEventFunction)                                      \
  COHORT_TOOL_EVENT(ROW, begin_deep_copy, beginDeepCopyFunction)                                   \
  COHORT_TOOL_EVENT(ROW, end_deep_copy, endDeepCopyFunction)                                       \
  COHORT_TOOL_EVENT(ROW, begin_fence, beginFenceFunction)                                          \
  COHORT_TOOL_EVENT(ROW, end_fence, endFenceFunction)                                              \
  ROW(sync_dual_view, dualViewSyncFunction, dual_view_sync, dual_view_sync)                        \
  ROW(modify_dual_view, dualViewModifyFunction, dual_view_modify, dual_view_modify)                \
  COHORT_TOOL_EVENT(ROW, declare_metadata, declareMetadataFunction)                                \
  COHORT_TOOL_EVENT(ROW, provide_tool_programming_interface,                                       \
                    provideToolProgrammingInterfaceFunction)                                       \
  COHORT_TOOL_EVENT(ROW, request_tool_settings, requestToolSettingsFunction)
#define COHORT_TOOL_EVENT(ROW, name, Type) ROW(name, Type, name, name)
// clang-format on

/// Null members are not called.
struct EventSet {
#define COHORT_MEMBER(member, Type, ...) Type member;
  COHORT_TOOL_EVENTS(COHORT_MEMBER)
#undef COHORT_MEMBER
};

/// Callbacks may be changed before or during a run, but not while another thread uses Cohort.
EventSet get_callbacks();
void set_callbacks(const EventSet& callbacks);

#define COHORT_SETTER(member, Type, name, symbol) void set_##name##_callback(Type callback);
COHORT_TOOL_EVENTS(COHORT_SETTER)
#undef COHORT_SETTER

/// Puts all callbacks aside until resume_tools().
void pause_tools();
void resume_tools();

/// Whether any callback is set.
bool profileLibraryLoaded();

/// Starts the tool that the settings or flags name, without the rest of Cohort, for programs that
/// only mark regions. cohort::initialize() does this itself. Neither starts a tool twice.
void initialize(const InitializationSettings& settings);
void initialize(int argc, char* argv[]);

/// Has the tool write its results, and unloads its callbacks. cohort::finalize() does this itself.
void finalize();

/// Hands the tool a command line, whose first word is the program's name.
void parseArgs(int argc, char* argv[]);
void parseArgs(std::string_view command_line);

/// Asks the tool for its help. False if it has none.
bool printHelp(std::string_view command_line);

SpaceHandle make_space_handle(const char* space_name);

enum class DeviceType {
  Serial,
  OpenMP,
  Cuda,
  HIP,
  OpenMPTarget,
  HPX,
  Threads,
  SYCL,
  OpenACC,
  Unknown
};

template <class Space>
struct DeviceTypeTraits {
  static constexpr auto id = static_cast<DeviceType>(detail::device_type_of(Space::name()));
};

template <class Space>
constexpr std::uint32_t device_id_root() {
  return detail::device_type_of(Space::name()) << detail::device_type_shift;
}

/// What callbacks receive for work on `space`.
template <class Space>
std::uint32_t device_id(const Space& space) {
  return detail::tool_device_id(space);
}

struct ExecutionSpaceIdentifier {
  DeviceType type;
  std::uint32_t device_id;
  std::uint32_t instance_id;
};

constexpr ExecutionSpaceIdentifier identifier_from_devid(std::uint32_t id) {
  return {static_cast<DeviceType>(id >> detail::device_type_shift),
          id % (1U << detail::device_type_shift) >> detail::device_number_shift,
          id % (1U << detail::device_number_shift)};
}

}  // namespace cohort::Tools
