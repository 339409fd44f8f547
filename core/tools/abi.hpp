// The structures that tool libraries are compiled against. Tools written in C include this too.
#pragma once

// NOLINTBEGIN(modernize-*)
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COHORT_TOOLS_INTERFACE_VERSION 20211015

struct cohort_space_handle {
  char name[64];
};

struct cohort_device_info {
  size_t deviceID;
};

/// What a tool may ask Cohort to do.
struct cohort_tool_actions {
  void (*fence)(uint32_t device_id);
  void (*padding[31])(void);
};

struct cohort_tool_settings {
  bool requires_global_fencing;  ///< Around every kernel. True unless the tool clears it.
  bool padding[255];
};
// NOLINTEND(modernize-*)
