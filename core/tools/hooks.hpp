// Where the front ends tell tools what they do. Without a tool, a scope costs a load and a branch.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

namespace cohort::detail {

extern bool any_tool;

inline bool tools_attached() noexcept {
  return __builtin_expect(__atomic_load_n(&any_tool, __ATOMIC_RELAXED), false);
}

enum class KernelKind { parallel_for, parallel_reduce, parallel_scan };

/// The device id of a global fence.
inline constexpr std::uint32_t all_devices = 1;

/// Kokkos Tools number the kinds of execution space by their position here.
inline constexpr std::string_view device_type_names[] = {
    "Serial", "OpenMP",  "Cuda", "HIP",     "OpenMPTarget",
    "HPX",    "Threads", "SYCL", "OpenACC", "Emulator"};
inline constexpr int device_type_shift = 24;
inline constexpr int device_number_shift = 17;

constexpr std::uint32_t device_type_of(std::string_view space_name) {
  std::uint32_t type = 0;
  while (type + 1 < std::size(device_type_names) && device_type_names[type] != space_name) ++type;
  return type;
}

/// The `device_id` that the scopes below take: the kind of space, then the instance.
template <class Space>
std::uint32_t tool_device_id(const Space& space) {
  constexpr std::uint32_t type = device_type_of(Space::name());
  return type << device_type_shift | space.impl_instance_id() % (1U << device_type_shift);
}

// Scopes nest on each thread, so their state is kept out of line, on a stack.
void begin_kernel(KernelKind kind, std::string_view label, const char* fallback_name,
                  std::uint32_t device_id);
void begin_copy(const char* dst_space, std::string_view dst_label, const void* dst,
                const char* src_space, std::string_view src_label, const void* src,
                std::uint64_t bytes);
void begin_fence(std::string_view label, std::uint32_t device_id);
void end_scope() noexcept;

/// Memory spaces call these if tools_attached().
void report_allocation(const char* space, const char* label, const void* pointer,
                       std::uint64_t bytes);
void report_deallocation(const char* space, const char* label, const void* pointer,
                         std::uint64_t bytes);

/// The clock of all tools.
std::int64_t now_in_nanoseconds();

/// Takes the times at which queued work really began and ended. Call it once, from any thread.
using ExecutionReport = std::function<void(std::int64_t begin, std::int64_t end)>;

/// For an instance that queues the kernel or copy being launched on this thread, rather than
/// running it: tools then show it when it runs, on the track of `device_id`. Call it only if
/// tools_attached(). The result is empty if no tool wants the times.
ExecutionReport defer_timing(std::uint32_t device_id);

/// Ends the event that a derived scope began.
class EventScope {
 public:
  EventScope(const EventScope&) = delete;
  EventScope& operator=(const EventScope&) = delete;

 protected:
  EventScope() = default;
  ~EventScope() {
    if (begun_) end_scope();
  }

  bool begun_ = false;
};

/// Spans the launch of a kernel. `fallback_name` is a __PRETTY_FUNCTION__ that holds the functor's
/// type, which names a kernel that has no label.
class KernelScope : EventScope {
 public:
  KernelScope(KernelKind kind, std::string_view label, const char* fallback_name,
              std::uint32_t device_id) {
    if (!tools_attached()) return;
    begin_kernel(kind, label, fallback_name, device_id);
    begun_ = true;
  }
};

/// Spans a deep_copy.
class CopyScope : EventScope {
 public:
  CopyScope(const char* dst_space, std::string_view dst_label, const void* dst,
            const char* src_space, std::string_view src_label, const void* src,
            std::uint64_t bytes) {
    if (!tools_attached()) return;
    begin_copy(dst_space, dst_label, dst, src_space, src_label, src, bytes);
    begun_ = true;
  }
};

/// Spans a fence that the user asked for.
class FenceScope : EventScope {
 public:
  FenceScope(std::string_view label, std::uint32_t device_id) {
    if (!tools_attached()) return;
    begin_fence(label, device_id);
    begun_ = true;
  }
};

}  // namespace cohort::detail
