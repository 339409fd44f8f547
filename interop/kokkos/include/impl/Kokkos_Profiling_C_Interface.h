/* The C names of the types that a tool library's callbacks receive. */
#pragma once

#define KOKKOSP_INTERFACE_VERSION 20211015

#ifdef __cplusplus

#include <cohort/core/tools/callbacks.hpp>

/* Macros, because programs put `struct` before these, which an alias does not allow. */
#define Kokkos_Profiling_SpaceHandle cohort::Tools::SpaceHandle
#define Kokkos_Profiling_KokkosPDeviceInfo cohort::Tools::KokkosPDeviceInfo
#define Kokkos_Profiling_EventSet cohort::Tools::EventSet
#define Kokkos_Tools_ToolProgrammingInterface cohort::Tools::ToolProgrammingInterface
#define Kokkos_Tools_ToolSettings cohort::Tools::ToolSettings

using Kokkos_Profiling_initFunction = cohort::Tools::initFunction;
using Kokkos_Profiling_finalizeFunction = cohort::Tools::finalizeFunction;
using Kokkos_Profiling_parseArgsFunction = cohort::Tools::parseArgsFunction;
using Kokkos_Profiling_printHelpFunction = cohort::Tools::printHelpFunction;
using Kokkos_Profiling_beginFunction = cohort::Tools::beginFunction;
using Kokkos_Profiling_endFunction = cohort::Tools::endFunction;
using Kokkos_Profiling_pushFunction = cohort::Tools::pushFunction;
using Kokkos_Profiling_popFunction = cohort::Tools::popFunction;
using Kokkos_Profiling_allocateDataFunction = cohort::Tools::allocateDataFunction;
using Kokkos_Profiling_deallocateDataFunction = cohort::Tools::deallocateDataFunction;
using Kokkos_Profiling_createProfileSectionFunction = cohort::Tools::createProfileSectionFunction;
using Kokkos_Profiling_startProfileSectionFunction = cohort::Tools::startProfileSectionFunction;
using Kokkos_Profiling_stopProfileSectionFunction = cohort::Tools::stopProfileSectionFunction;
using Kokkos_Profiling_destroyProfileSectionFunction = cohort::Tools::destroyProfileSectionFunction;
using Kokkos_Profiling_profileEventFunction = cohort::Tools::profileEventFunction;
using Kokkos_Profiling_beginDeepCopyFunction = cohort::Tools::beginDeepCopyFunction;
using Kokkos_Profiling_endDeepCopyFunction = cohort::Tools::endDeepCopyFunction;
using Kokkos_Profiling_beginFenceFunction = cohort::Tools::beginFenceFunction;
using Kokkos_Profiling_endFenceFunction = cohort::Tools::endFenceFunction;
using Kokkos_Profiling_dualViewSyncFunction = cohort::Tools::dualViewSyncFunction;
using Kokkos_Profiling_dualViewModifyFunction = cohort::Tools::dualViewModifyFunction;
using Kokkos_Profiling_declareMetadataFunction = cohort::Tools::declareMetadataFunction;

#else

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct Kokkos_Profiling_SpaceHandle {
  char name[64];
} Kokkos_Profiling_SpaceHandle;

struct Kokkos_Profiling_KokkosPDeviceInfo {
  size_t deviceID;
};

struct Kokkos_Tools_ToolProgrammingInterface {
  void (*fence)(uint32_t device_id);
  void (*padding[31])(void);
};

struct Kokkos_Tools_ToolSettings {
  bool requires_global_fencing;
  bool padding[255];
};

#endif
