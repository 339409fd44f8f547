// Where the front ends tell tools what they do. Without a tool, a scope costs a load and a branch.
#pragma once

#include <cohort/config.hpp>

#include <cstdint>
#include <functional>
#include <string_view>

namespace cohort::detail {

extern bool any_tool;

/// Relaxed, because this only decides whether to look: the tools are then loaded with seq_cst.
inline bool tools_attached() noexcept {
  return __builtin_expect(__atomic_load_n(&any_tool, __ATOMIC_RELAXED), false);
}

/// Kernels, copies and fences come first: an EventScope begins and ends those.
enum class EventKind {
  parallel_for,
  parallel_reduce,
  parallel_scan,
  copy,
  fence,
  region,
  timer,
  section
};
using KernelKind = EventKind;

/// The labels of fences that the program gave none.
inline constexpr std::string_view unnamed_global_fence = "cohort::fence";
inline constexpr std::string_view unnamed_instance_fence = "cohort::instance::fence";

/// Kokkos Tools number the kinds of execution space by their position here. The last number is for
/// one that they do not know, which can only be this build's device.
inline constexpr std::string_view device_type_names[] = {
    "Serial", "OpenMP",  "Cuda", "HIP",     "OpenMPTarget",
    "HPX",    "Threads", "SYCL", "OpenACC", COHORT_DEVICE_SPACE_NAME};
inline constexpr int device_type_shift = 24;
inline constexpr int device_number_shift = 17;

constexpr std::uint32_t device_type_of(std::string_view space_name) {
  std::uint32_t type = 0;
  while (type + 1 < std::size(device_type_names) && device_type_names[type] != space_name) ++type;
  return type;
}

/// The `device_id` that the functions below take: the kind of space, then the instance.
template <class Space>
std::uint32_t tool_device_id(const Space& space) {
  constexpr std::uint32_t type = device_type_of(Space::name());
  return type << device_type_shift | space.impl_instance_id() % (1U << device_type_shift);
}

// Each thread keeps its open events on a stack in the library, so a scope needs only a flag.

/// Returns the id that the callbacks gave the event, or 0.
std::uint64_t begin_event(EventKind kind, std::string_view name, std::uint32_t device_id = 0);

/// `fallback_name` is a __PRETTY_FUNCTION__ that holds the types of the functor and the work tag,
/// which name a kernel that has no label.
void begin_kernel(KernelKind kind, std::string_view label, const char* fallback_name,
                  std::uint32_t device_id);
void begin_copy(const char* dst_space, std::string_view dst_label, const void* dst,
                const char* src_space, std::string_view src_label, const void* src,
                std::uint64_t bytes);
void begin_fence(std::string_view label, std::uint32_t device_id);

/// Each ends this thread's innermost event of a kind, if there is one.
void end_event(EventKind kind) noexcept;
void end_scope() noexcept;

template <auto Begin>
class EventScope {
 public:
  template <class... Arguments>
  explicit EventScope(Arguments... arguments) : has_begun_(tools_attached()) {
    if (has_begun_) Begin(arguments...);
  }
  EventScope(const EventScope&) = delete;
  EventScope& operator=(const EventScope&) = delete;
  ~EventScope() {
    if (has_begun_) end_scope();
  }

 private:
  bool has_begun_;
};

using KernelScope = EventScope<begin_kernel>;
using CopyScope = EventScope<begin_copy>;
using FenceScope = EventScope<begin_fence>;  ///< For fences that the user asked for.

struct MemoryChange {
  std::int64_t signed_bytes() const { return static_cast<std::int64_t>(is_freed ? -bytes : bytes); }

  const char* space;
  const char* label;
  const void* pointer;
  std::uint64_t bytes;
  bool is_freed;
};
void report_memory(const MemoryChange& change);

/// The clock of all tools.
std::int64_t now_in_nanoseconds();

/// Takes the times at which queued work really began and ended. Call it once, from any thread.
using ExecutionReport = std::function<void(std::int64_t begin, std::int64_t end)>;

/// For an instance that queues the kernel or copy being launched on this thread, rather than
/// running it: tools then show it when it runs, on the track of `device_id`. Call it only if
/// tools_attached(). The result is empty if no tool wants the times.
ExecutionReport defer_timing(std::uint32_t device_id);

}  // namespace cohort::detail
