// The built-in tools: COHORT_PROFILE, COHORT_TRACE, NVTX ranges and the advisor's record.
// For .cpp files only.
#pragma once

#include <cohort/core/runtime/backend.hpp>

#include <string>

namespace cohort::detail {

/// Starts the tools that the settings ask for.
const Backend& profiler_backend();

/// Each start attaches a tool. Each stop detaches it and completes its output; it does nothing if
/// this process did not start the tool.
void start_profile();
void stop_profile();
void start_trace(const std::string& path);
void stop_trace();

}  // namespace cohort::detail
