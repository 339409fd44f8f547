// Passes events on to the callbacks of the Kokkos Tools interface.
#include <cohort/core/tools/callbacks.hpp>

#include <cohort/core/runtime/lifecycle.hpp>
#include <cohort/core/tools/library.hpp>
#include <cohort/core/tools/tool.hpp>

#include <optional>

namespace cohort::Tools {
namespace {

using namespace detail;

constinit EventSet callbacks{};
constinit std::optional<EventSet> paused;

/// A tool times a kernel between its two callbacks, so the kernel has to run between them.
template <class Callback, class... Arguments>
void fence_and_call(Callback callback, const Arguments&... arguments) {
  if (callback != nullptr && tool_needs_fences()) wait_quietly();
  call_tool(callback, arguments...);
}

/// By EventKind.
constexpr beginFunction EventSet::* kernel_begins[] = {&EventSet::begin_parallel_for,
                                                       &EventSet::begin_parallel_reduce,
                                                       &EventSet::begin_parallel_scan};
constexpr endFunction EventSet::* kernel_ends[] = {
    &EventSet::end_parallel_for, &EventSet::end_parallel_reduce, &EventSet::end_parallel_scan};

/// Tools tell the library's own kernels and fences from the program's by how their labels begin.
std::string label_for_callbacks(const std::string& label) {
  constexpr std::string_view own = "cohort::";
  if (label == unnamed_global_fence) return "Kokkos::fence: Unnamed Global Fence";
  if (label == unnamed_instance_fence) return "Kokkos::fence: Unnamed Instance Fence";
  return label.starts_with(own) ? "Kokkos::" + label.substr(own.size()) : label;
}

class CallbackTool final : public Tool {
  Token begin(const Event& event, std::optional<Token> /*outer*/) override {
    const std::string label = label_for_callbacks(event.name);
    const char* name = label.c_str();
    Token token = 0;
    if (event.kind < EventKind::copy) {
      fence_and_call(callbacks.*kernel_begins[std::size_t(event.kind)], name, event.id, &token);
    } else if (event.kind == EventKind::copy) {
      call_tool(callbacks.begin_deep_copy, make_space_handle(event.to.space.c_str()),
                event.to.label.c_str(), event.to.pointer,
                make_space_handle(event.from.space.c_str()), event.from.label.c_str(),
                event.from.pointer, event.bytes);
    } else if (event.kind == EventKind::fence) {
      call_tool(callbacks.begin_fence, name, event.id, &token);
    } else if (event.kind == EventKind::section) {
      fence_and_call(callbacks.start_profile_section, event.id);
    } else {
      fence_and_call(callbacks.push_region, name);
    }
    return token;
  }

  void end(const Event& event, Token token) override {
    if (event.kind < EventKind::copy) {
      fence_and_call(callbacks.*kernel_ends[std::size_t(event.kind)], token);
    } else if (event.kind == EventKind::copy) {
      call_tool(callbacks.end_deep_copy);
    } else if (event.kind == EventKind::fence) {
      call_tool(callbacks.end_fence, token);
    } else if (event.kind == EventKind::section) {
      fence_and_call(callbacks.stop_profile_section, event.id);
    } else {
      fence_and_call(callbacks.pop_region);
    }
  }

  void memory_changed(const MemoryChange& change) override {
    call_tool(change.is_freed ? callbacks.deallocate_data : callbacks.allocate_data,
              make_space_handle(change.space), change.label, change.pointer, change.bytes);
  }
};

}  // namespace

EventSet get_callbacks() { return callbacks; }

void set_callbacks(const EventSet& replacements) {
  static constinit CallbackTool tool;
  callbacks = replacements;
  set_tool(ToolSlot::callbacks, profileLibraryLoaded() ? &tool : nullptr);
}

#define COHORT_SETTER(member, Type, name, symbol) \
  void set_##name##_callback(Type callback) {     \
    callbacks.member = callback;                  \
    set_callbacks(callbacks);                     \
  }
COHORT_TOOL_EVENTS(COHORT_SETTER)
#undef COHORT_SETTER

void pause_tools() {
  if (!paused) paused = callbacks;
  set_callbacks({});
}

void resume_tools() {
  if (paused) set_callbacks(*paused);
  paused.reset();
}

bool profileLibraryLoaded() {
#define COHORT_IS_SET(member, ...) || callbacks.member != nullptr
  return false COHORT_TOOL_EVENTS(COHORT_IS_SET);
#undef COHORT_IS_SET
}

SpaceHandle make_space_handle(const char* space_name) {
  SpaceHandle handle{};
  std::string_view(space_name).copy(handle.name, sizeof handle.name - 1);
  return handle;
}

}  // namespace cohort::Tools
