// The tools interface under its C names, for tools written in C or C++.
#pragma once

#include <cohort/core/tools/abi.hpp>

// NOLINTBEGIN(modernize-*)
#define KOKKOSP_INTERFACE_VERSION COHORT_TOOLS_INTERFACE_VERSION

// Macros, because programs write `struct` before these, which a typedef would not allow.
#define Kokkos_Profiling_SpaceHandle cohort_space_handle
#define Kokkos_Profiling_KokkosPDeviceInfo cohort_device_info
#define Kokkos_Tools_ToolProgrammingInterface cohort_tool_actions
#define Kokkos_Tools_ToolSettings cohort_tool_settings

#ifdef __cplusplus
#include <cohort/core/tools/callbacks.hpp>
#define Kokkos_Profiling_EventSet cohort::Tools::EventSet
#else
typedef struct cohort_space_handle cohort_space_handle;
#endif

typedef void (*Kokkos_Profiling_initFunction)(int, uint64_t, uint32_t, struct cohort_device_info*);
typedef void (*Kokkos_Profiling_finalizeFunction)(void);
typedef void (*Kokkos_Profiling_parseArgsFunction)(int, char**);
typedef void (*Kokkos_Profiling_printHelpFunction)(char*);
typedef void (*Kokkos_Profiling_beginFunction)(const char*, uint32_t, uint64_t*);
typedef void (*Kokkos_Profiling_endFunction)(uint64_t);
typedef void (*Kokkos_Profiling_pushFunction)(const char*);
typedef void (*Kokkos_Profiling_popFunction)(void);
typedef void (*Kokkos_Profiling_allocateDataFunction)(struct cohort_space_handle, const char*,
                                                      const void*, uint64_t);
typedef Kokkos_Profiling_allocateDataFunction Kokkos_Profiling_deallocateDataFunction;
typedef void (*Kokkos_Profiling_createProfileSectionFunction)(const char*, uint32_t*);
typedef void (*Kokkos_Profiling_startProfileSectionFunction)(uint32_t);
typedef void (*Kokkos_Profiling_stopProfileSectionFunction)(uint32_t);
typedef void (*Kokkos_Profiling_destroyProfileSectionFunction)(uint32_t);
typedef void (*Kokkos_Profiling_profileEventFunction)(const char*);
typedef void (*Kokkos_Profiling_beginDeepCopyFunction)(struct cohort_space_handle, const char*,
                                                       const void*, struct cohort_space_handle,
                                                       const char*, const void*, uint64_t);
typedef void (*Kokkos_Profiling_endDeepCopyFunction)(void);
typedef Kokkos_Profiling_beginFunction Kokkos_Profiling_beginFenceFunction;
typedef Kokkos_Profiling_endFunction Kokkos_Profiling_endFenceFunction;
typedef void (*Kokkos_Profiling_dualViewSyncFunction)(const char*, const void*, bool);
typedef Kokkos_Profiling_dualViewSyncFunction Kokkos_Profiling_dualViewModifyFunction;
typedef void (*Kokkos_Profiling_declareMetadataFunction)(const char*, const char*);
typedef void (*Kokkos_Tools_toolInvokedFenceFunction)(uint32_t);
typedef void (*Kokkos_Tools_provideToolProgrammingInterfaceFunction)(uint32_t,
                                                                     struct cohort_tool_actions);
typedef void (*Kokkos_Tools_requestToolSettingsFunction)(uint32_t, struct cohort_tool_settings*);

// Tuning. Cohort ignores requests for it, so these only let a program or a tool compile.

#define KOKKOS_TOOLS_TUNING_STRING_LENGTH 64
typedef char Kokkos_Tools_Tuning_String[KOKKOS_TOOLS_TUNING_STRING_LENGTH];

union Kokkos_Tools_VariableValue_ValueUnion {
  int64_t int_value;
  double double_value;
  Kokkos_Tools_Tuning_String string_value;
};

union Kokkos_Tools_VariableValue_ValueUnionSet {
  int64_t* int_value;
  double* double_value;
  Kokkos_Tools_Tuning_String* string_value;
};

struct Kokkos_Tools_ValueSet {
  size_t size;
  union Kokkos_Tools_VariableValue_ValueUnionSet values;
};

struct Kokkos_Tools_ValueRange {
  union Kokkos_Tools_VariableValue_ValueUnion lower;
  union Kokkos_Tools_VariableValue_ValueUnion upper;
  union Kokkos_Tools_VariableValue_ValueUnion step;
  bool openLower;
  bool openUpper;
};

union Kokkos_Tools_VariableInfo_SetOrRange {
  struct Kokkos_Tools_ValueSet set;
  struct Kokkos_Tools_ValueRange range;
};

enum Kokkos_Tools_VariableInfo_ValueType {
  kokkos_value_double,
  kokkos_value_int64,
  kokkos_value_string
};

enum Kokkos_Tools_VariableInfo_StatisticalCategory {
  kokkos_value_categorical,
  kokkos_value_ordinal,
  kokkos_value_interval,
  kokkos_value_ratio
};

enum Kokkos_Tools_VariableInfo_CandidateValueType {
  kokkos_value_set,
  kokkos_value_range,
  kokkos_value_unbounded
};

struct Kokkos_Tools_VariableInfo {
  enum Kokkos_Tools_VariableInfo_ValueType type;
  enum Kokkos_Tools_VariableInfo_StatisticalCategory category;
  enum Kokkos_Tools_VariableInfo_CandidateValueType valueQuantity;
  union Kokkos_Tools_VariableInfo_SetOrRange candidates;
  void* toolProvidedInfo;
};

struct Kokkos_Tools_VariableValue {
  size_t type_id;
  union Kokkos_Tools_VariableValue_ValueUnion value;
  struct Kokkos_Tools_VariableInfo* metadata;
};

enum Kokkos_Tools_OptimizationType { Kokkos_Tools_Minimize, Kokkos_Tools_Maximize };

/// The misspelling is Kokkos's.
struct Kokkos_Tools_OptimzationGoal {
  size_t type_id;
  enum Kokkos_Tools_OptimizationType goal;
};

typedef void (*Kokkos_Tools_inputTypeDeclarationFunction)(const char*, size_t,
                                                          struct Kokkos_Tools_VariableInfo*);
typedef Kokkos_Tools_inputTypeDeclarationFunction Kokkos_Tools_outputTypeDeclarationFunction;
typedef void (*Kokkos_Tools_requestValueFunction)(size_t, size_t,
                                                  const struct Kokkos_Tools_VariableValue*, size_t,
                                                  struct Kokkos_Tools_VariableValue*);
typedef void (*Kokkos_Tools_contextBeginFunction)(size_t);
typedef void (*Kokkos_Tools_contextEndFunction)(size_t, struct Kokkos_Tools_VariableValue);
typedef void (*Kokkos_Tools_optimizationGoalDeclarationFunction)(
    size_t, struct Kokkos_Tools_OptimzationGoal);
// NOLINTEND(modernize-*)
