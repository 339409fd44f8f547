#include <cohort/interop/profiler/profiler.hpp>

#include <cohort/core/runtime/lifecycle.hpp>
#include <cohort/core/runtime/text.hpp>
#include <cohort/core/tools/tool.hpp>
#include <cohort/interop/advisor/recording.hpp>

#include <cstdio>

#ifdef COHORT_WITH_NVTX
#include <nvtx3/nvToolsExt.h>
#endif

namespace cohort::detail {
namespace {

#ifdef COHORT_WITH_NVTX
/// Start-and-end ranges rather than pushed ones, because sections need not nest.
class NvtxRanges final : public Tool {
 public:
  Token begin(const Event& event, std::optional<Token> /*outer*/) override {
    return nvtxRangeStartA(event.name.c_str());
  }
  void end(const Event& /*event*/, Token token) override { nvtxRangeEnd(token); }
};

void start_vendor_ranges() {
  // This is how Nsight attaches to NVTX. Without it every call would do nothing, at a price.
  if (environment("NVTX_INJECTION64_PATH").empty()) return;
  static constinit NvtxRanges ranges;
  set_tool(ToolSlot::vendor, &ranges);
}
#else
void start_vendor_ranges() {}
#endif

void stop() {
  end_open_events();
  set_tool(ToolSlot::vendor, nullptr);
  advisor::stop_recording();
  stop_profile();
  stop_trace();
}

void start() {
  push_teardown("profiler", stop);
  start_vendor_ranges();
  if (!settings().trace.empty()) start_trace(settings().trace);
  if (settings().profile) start_profile();
  advisor::start_recording();
}

/// Serves a program that never calls finalize(). It runs after the program's own exit handlers and
/// static destructors, any of which may still launch kernels.
__attribute__((destructor)) void stop_at_exit() {
  if (!is_running()) return;
  // A tool library's statics may be gone by now.
  set_tool(ToolSlot::callbacks, nullptr);
  try {
    stop();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
  }
}

}  // namespace

const Backend& profiler_backend() {
  static constexpr Backend backend{"Profiler", start, [](std::ostream&) {}};
  return backend;
}

}  // namespace cohort::detail
