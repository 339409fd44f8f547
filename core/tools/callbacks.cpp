#include <cohort/core/tools/profiling.hpp>

#include <cohort/core/error.hpp>
#include <cohort/core/runtime/fork_safe_mutex.hpp>
#include <cohort/core/runtime/lifecycle.hpp>
#include <cohort/core/runtime/text.hpp>
#include <cohort/core/tools/tool.hpp>

#include <dlfcn.h>

#include <cerrno>
#include <cstdio>
#include <optional>

namespace cohort {
namespace detail {
namespace {

using Tools::EventSet;

constexpr std::uint64_t interface_version = 20211015;

constinit EventSet callbacks{};
constinit std::optional<EventSet> paused;
constinit bool needs_fences = true;
constinit bool is_library_loaded = false;
constinit thread_local bool holds_library_lock = false;

std::mutex& library_mutex() {
  static auto* const mutex = new ForkSafeMutex;
  return *mutex;
}

/// Tool libraries are written for one calling thread, but partitions have threads of their own.
class LibraryLock {
 public:
  LibraryLock() : locks_(is_library_loaded && !holds_library_lock) {
    if (locks_) set_held(true);
  }
  LibraryLock(const LibraryLock&) = delete;
  LibraryLock& operator=(const LibraryLock&) = delete;
  ~LibraryLock() {
    if (locks_) set_held(false);
  }

  /// The work that a tool waits for may itself need the lock.
  static void fence_for_tool(std::uint32_t /*device_id*/) {
    const bool was_held = holds_library_lock;
    if (was_held) set_held(false);
    wait_quietly();
    if (was_held) set_held(true);
  }

 private:
  static void set_held(bool held) {
    held ? library_mutex().lock() : library_mutex().unlock();
    holds_library_lock = held;
  }

  bool locks_;
};

template <class Callback, class... Arguments>
void call(Callback callback, const Arguments&... arguments) {
  if (callback == nullptr) return;
  const LibraryLock lock;
  callback(arguments...);
}

/// A tool times a kernel between its two callbacks, so the kernel has to run between them.
template <class Callback, class... Arguments>
void fence_and_call(Callback callback, const Arguments&... arguments) {
  if (callback != nullptr && needs_fences) wait_quietly();
  call(callback, arguments...);
}

class CallbackTool final : public Tool {
 public:
  void begin(Event& event, const Event* /*parent*/) override {
    const char* name = event.name.c_str();
    std::uint64_t* id = &event.token(ToolSlot::callbacks).number;
    if (event.kind != EventKind::section) *id = 0;
    switch (event.kind) {
      case EventKind::parallel_for:
        return fence_and_call(callbacks.begin_parallel_for, name, event.device_id, id);
      case EventKind::parallel_reduce:
        return fence_and_call(callbacks.begin_parallel_reduce, name, event.device_id, id);
      case EventKind::parallel_scan:
        return fence_and_call(callbacks.begin_parallel_scan, name, event.device_id, id);
      case EventKind::copy:
        return call(callbacks.begin_deep_copy, Tools::make_space_handle(event.to.space.c_str()),
                    event.to.label.c_str(), event.to.pointer,
                    Tools::make_space_handle(event.from.space.c_str()), event.from.label.c_str(),
                    event.from.pointer, event.bytes);
      case EventKind::fence:
        return call(callbacks.begin_fence, name, event.device_id, id);
      case EventKind::region:
      case EventKind::timer:
        return fence_and_call(callbacks.push_region, name);
      case EventKind::section:
        return fence_and_call(callbacks.start_profile_section, static_cast<std::uint32_t>(*id));
    }
  }

  void end(const Event& event) override {
    const std::uint64_t id = event.token(ToolSlot::callbacks).number;
    switch (event.kind) {
      case EventKind::parallel_for:
        return fence_and_call(callbacks.end_parallel_for, id);
      case EventKind::parallel_reduce:
        return fence_and_call(callbacks.end_parallel_reduce, id);
      case EventKind::parallel_scan:
        return fence_and_call(callbacks.end_parallel_scan, id);
      case EventKind::copy:
        return call(callbacks.end_deep_copy);
      case EventKind::fence:
        return call(callbacks.end_fence, id);
      case EventKind::region:
      case EventKind::timer:
        return fence_and_call(callbacks.pop_region);
      case EventKind::section:
        return fence_and_call(callbacks.stop_profile_section, static_cast<std::uint32_t>(id));
    }
  }

  void allocated(const char* space, const char* label, const void* pointer,
                 std::int64_t change) override {
    call(change >= 0 ? callbacks.allocate_data : callbacks.deallocate_data,
         Tools::make_space_handle(space), label, pointer,
         static_cast<std::uint64_t>(change >= 0 ? change : -change));
  }
};

constinit CallbackTool callback_tool;

/// As in Kokkos, only the first of a list is loaded: a connector tool loads the others itself.
EventSet load_library(const std::string& list) {
  std::vector<std::string_view> paths = split(list, ";");
  std::erase(paths, "");
  if (paths.empty()) return callbacks;
  const std::string path(paths.front());
  // It is never closed, because tools leave threads and exit handlers behind.
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_GLOBAL);
  if (library == nullptr) {
    fail(
        "the tool library \"%s\" cannot be loaded (%s); correct or unset COHORT_TOOLS_LIBS or "
        "KOKKOS_TOOLS_LIBS",
        path.c_str(), dlerror());
  }
  EventSet found = callbacks;
  bool is_tool = false;
#define COHORT_LOOK_UP(member, Type, name, symbol)          \
  if (void* address = dlsym(library, "kokkosp_" #symbol)) { \
    found.member = reinterpret_cast<Tools::Type>(address);  \
    is_tool = true;                                         \
  }
  COHORT_TOOL_EVENTS(COHORT_LOOK_UP)
#undef COHORT_LOOK_UP
  if (!is_tool) fail("\"%s\" is not a tool library: it has no kokkosp_ functions", path.c_str());
  return found;
}

void pass_arguments() {
  std::vector<std::string> words{program_invocation_name};
  for (const std::string_view word : split(settings().tools_args, " \t")) {
    if (!word.empty()) words.emplace_back(word);
  }
  std::vector<char*> argv;
  argv.reserve(words.size() + 1);
  for (std::string& word : words) argv.push_back(word.data());
  argv.push_back(nullptr);
  if (settings().tools_help) call(callbacks.print_help, argv[0]);
  if (words.size() > 1) call(callbacks.parse_args, static_cast<int>(words.size()), argv.data());
}

}  // namespace

void start_tool_libraries() {
  const bool loads = !settings().tools_libs.empty();
  const EventSet own = callbacks;
  if (loads) Tools::set_callbacks(load_library(settings().tools_libs));
  is_library_loaded = loads;
  push_teardown("tool libraries", [=] {
    const Tools::finalizeFunction finalize_tool = callbacks.finalize;
    if (loads) Tools::set_callbacks(own);
    call(finalize_tool);
    is_library_loaded = false;
  });

  Tools::KokkosPDeviceInfo no_devices{};
  call(callbacks.init, 0, interface_version, 0U, &no_devices);
  Tools::ToolSettings wanted{.requires_global_fencing = true, .padding = {}};
  call(callbacks.request_tool_settings, 1U, &wanted);
  needs_fences = wanted.requires_global_fencing;
  call(callbacks.provide_tool_programming_interface, 1U,
       Tools::ToolProgrammingInterface{.fence = LibraryLock::fence_for_tool, .padding = {}});
  pass_arguments();
}

}  // namespace detail

namespace Tools {

using detail::call;
using detail::callbacks;

EventSet get_callbacks() { return callbacks; }

void set_callbacks(const EventSet& replacements) {
  callbacks = replacements;
  if (profileLibraryLoaded()) {
    detail::attach_tool(detail::ToolSlot::callbacks, detail::callback_tool);
  } else {
    detail::detach_tool(detail::ToolSlot::callbacks);
  }
}

#define COHORT_SETTER(member, Type, name, symbol) \
  void set_##name##_callback(Type callback) {     \
    callbacks.member = callback;                  \
    set_callbacks(callbacks);                     \
  }
COHORT_TOOL_EVENTS(COHORT_SETTER)
#undef COHORT_SETTER

void pause_tools() {
  if (!detail::paused) detail::paused = callbacks;
  set_callbacks({});
}

void resume_tools() {
  if (detail::paused) set_callbacks(*detail::paused);
  detail::paused.reset();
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

void markEvent(std::string_view name) {
  if (callbacks.profile_event != nullptr) call(callbacks.profile_event, std::string(name).c_str());
}

void declareMetadata(std::string_view key, std::string_view value) {
  call(callbacks.declare_metadata, std::string(key).c_str(), std::string(value).c_str());
}

void syncDualView(std::string_view label, const void* pointer, bool to_device) {
  call(callbacks.sync_dual_view, std::string(label).c_str(), pointer, to_device);
}

void modifyDualView(std::string_view label, const void* pointer, bool on_device) {
  call(callbacks.modify_dual_view, std::string(label).c_str(), pointer, on_device);
}

}  // namespace Tools
}  // namespace cohort
