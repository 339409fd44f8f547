// Loads and starts a Kokkos Tools library.
#include <cohort/core/tools/library.hpp>

#include <cohort/core/error.hpp>
#include <cohort/core/runtime/fork_safe_mutex.hpp>
#include <cohort/core/runtime/lifecycle.hpp>
#include <cohort/core/runtime/settings_parser.hpp>
#include <cohort/core/runtime/text.hpp>
#include <cohort/core/tools/callbacks.hpp>
#include <cohort/core/tools/tool.hpp>

#include <dlfcn.h>

#include <cerrno>
#include <optional>
#include <utility>

namespace cohort::detail {
namespace {

constexpr std::uint64_t interface_version = COHORT_TOOLS_INTERFACE_VERSION;

/// While a tool is started: the callbacks that were set before it was.
constinit std::optional<Tools::EventSet> programs_callbacks;
constinit bool needs_fences = true;
constinit bool is_library_loaded = false;
constinit thread_local std::unique_lock<std::mutex>* held_lock = nullptr;

/// The work that a tool waits for may itself need the lock.
void fence_for_tool(std::uint32_t /*device_id*/) {
  if (held_lock != nullptr) held_lock->unlock();
  wait_quietly();
  if (held_lock != nullptr) held_lock->lock();
}

/// Replaces those of `callbacks` that the library has.
Tools::EventSet load_library(const std::string& path, Tools::EventSet callbacks) {
  // It is never closed, because tools leave threads and exit handlers behind.
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_GLOBAL);
  if (library == nullptr) {
    fail(
        "the tool library \"%s\" cannot be loaded (%s); correct or unset COHORT_TOOLS_LIBS or "
        "KOKKOS_TOOLS_LIBS",
        path.c_str(), dlerror());
  }
  bool is_tool = false;
#define COHORT_LOOK_UP(member, Type, name, symbol)             \
  if (void* address = dlsym(library, "kokkosp_" #symbol)) {    \
    callbacks.member = reinterpret_cast<Tools::Type>(address); \
    is_tool = true;                                            \
  }
  COHORT_TOOL_EVENTS(COHORT_LOOK_UP)
#undef COHORT_LOOK_UP
  if (dlsym(library, "kokkosp_request_values") != nullptr) {
    warn("\"%s\" is a tuning tool, and Cohort will not ask it for values", path.c_str());
    is_tool = true;
  }
  if (!is_tool) fail("\"%s\" is not a tool library: it has no kokkosp_ functions", path.c_str());
  return callbacks;
}

std::vector<std::string> words_of(std::string_view command_line) {
  std::vector<std::string> words;
  for (const std::string_view word : split(command_line, " \t")) {
    if (!word.empty()) words.emplace_back(word);
  }
  return words;
}

void pass_arguments(std::vector<std::string> words) {
  std::vector<char*> argv;
  for (std::string& word : words) argv.push_back(word.data());
  argv.push_back(nullptr);
  Tools::parseArgs(static_cast<int>(words.size()), argv.data());
}

void start_tool(const Settings& wanted) {
  if (programs_callbacks) return;
  // As in Kokkos, only the first of a list is loaded: a connector tool loads the others itself.
  std::vector<std::string_view> paths = split(wanted.tools_libs, ";");
  std::erase(paths, "");
  const Tools::EventSet own = Tools::get_callbacks();
  const Tools::EventSet tool = paths.empty() ? own : load_library(std::string(paths[0]), own);
  Tools::set_callbacks(tool);
  programs_callbacks = own;
  is_library_loaded = !paths.empty();

  Tools::KokkosPDeviceInfo no_devices{};
  call_tool(tool.init, 0, interface_version, 0U, &no_devices);
  Tools::ToolSettings requested{.requires_global_fencing = true, .padding = {}};
  call_tool(tool.request_tool_settings, 1U, &requested);
  needs_fences = requested.requires_global_fencing;
  call_tool(tool.provide_tool_programming_interface, 1U,
            Tools::ToolProgrammingInterface{.fence = fence_for_tool, .padding = {}});

  std::vector<std::string> words = words_of(wanted.tools_args);
  words.emplace(words.begin(), program_invocation_name);
  if (wanted.tools_help) call_tool(tool.print_help, words[0].data());
  if (words.size() > 1) pass_arguments(std::move(words));
}

}  // namespace

LibraryLock::LibraryLock() {
  if (!is_library_loaded || held_lock != nullptr) return;
  static auto* const mutex = new ForkSafeMutex;
  lock_ = std::unique_lock<std::mutex>(*mutex);
  held_lock = &lock_;
}

LibraryLock::~LibraryLock() {
  if (held_lock == &lock_) held_lock = nullptr;
}

bool tool_needs_fences() { return needs_fences; }

void run_tool_for_help(const Settings& wanted) {
  start_tool(wanted);
  Tools::finalize();
}

void start_tool_libraries() {
  push_teardown("tool libraries", Tools::finalize);
  start_tool(settings());
  const Tools::declareMetadataFunction declare = Tools::get_callbacks().declare_metadata;
  call_tool(declare, "Cohort Version", COHORT_VERSION_STRING);
  call_tool(declare, "Default Device", COHORT_DEFAULT_SPACE_NAME);
}

}  // namespace cohort::detail

namespace cohort::Tools {

using namespace detail;

void initialize(const InitializationSettings& settings) {
  start_tool(parse_settings(settings, {}).values);
}

void initialize(int argc, char* argv[]) {
  start_tool(parse_settings({}, {argv, argv == nullptr ? argv : argv + argc}).values);
}

void finalize() {
  const std::optional<EventSet> own = std::exchange(programs_callbacks, {});
  if (!own) return;
  resume_tools();  // A paused tool still writes its results.
  const finalizeFunction finalize_tool = get_callbacks().finalize;
  if (is_library_loaded) set_callbacks(*own);
  call_tool(finalize_tool);
  is_library_loaded = false;
}

void parseArgs(int argc, char* argv[]) { call_tool(get_callbacks().parse_args, argc, argv); }

void parseArgs(std::string_view command_line) { pass_arguments(words_of(command_line)); }

bool printHelp(std::string_view command_line) {
  std::vector<std::string> words = words_of(command_line);
  words.emplace_back(program_invocation_name);  // For a command line without words.
  call_tool(get_callbacks().print_help, words[0].data());
  return get_callbacks().print_help != nullptr;
}

}  // namespace cohort::Tools
