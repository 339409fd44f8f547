// Marking parts of a program for the profile, the trace and other tools.
#pragma once

#include <cohort/core/tools/callbacks.hpp>

#include <cstdint>
#include <string>
#include <string_view>

namespace cohort {

/// Timers nest, on each thread: timer_stop() must name the innermost one. They go to the user's
/// timer callbacks if there are any, and otherwise to the profile and the other tools. When they
/// are measured, both calls first wait for all queued work.
void timer_start(std::string_view name);
void timer_stop(std::string_view name);

namespace Tools {

/// Regions nest, on each thread. They wait for queued work only if a callback wants that.
inline void pushRegion(std::string_view name) {
  if (detail::tools_attached()) detail::begin_event(detail::EventKind::region, name);
}
inline void popRegion() { detail::end_event(detail::EventKind::region); }

/// Sections need not nest, and may stop on another thread than they started on. Callbacks see
/// every call; the profile and the trace ignore a start or stop that changes nothing.
void createProfileSection(std::string_view name, std::uint32_t* id);
void startSection(std::uint32_t id);
void stopSection(std::uint32_t id);
void destroyProfileSection(std::uint32_t id);

// These reach callbacks only.
void markEvent(std::string_view name);
void declareMetadata(std::string_view key, std::string_view value);
void syncDualView(std::string_view label, const void* pointer, bool to_device);
void modifyDualView(std::string_view label, const void* pointer, bool on_device);

// For libraries that launch, wait, copy or allocate by their own means. Each end closes the
// innermost.
#define COHORT_FOREIGN_KERNEL(Pattern, kind)                                                      \
  inline void begin##Pattern(std::string_view name, std::uint32_t device_id, std::uint64_t* id) { \
    *id = detail::tools_attached() ? detail::begin_event(kind, name, device_id) : 0;              \
  }                                                                                               \
  inline void end##Pattern(std::uint64_t /*id*/) { detail::end_event(kind); }
COHORT_FOREIGN_KERNEL(ParallelFor, detail::EventKind::parallel_for)
COHORT_FOREIGN_KERNEL(ParallelReduce, detail::EventKind::parallel_reduce)
COHORT_FOREIGN_KERNEL(ParallelScan, detail::EventKind::parallel_scan)
COHORT_FOREIGN_KERNEL(Fence, detail::EventKind::fence)
#undef COHORT_FOREIGN_KERNEL

inline void beginDeepCopy(const SpaceHandle& dst_space, std::string_view dst_label, const void* dst,
                          const SpaceHandle& src_space, std::string_view src_label, const void* src,
                          std::uint64_t bytes) {
  if (!detail::tools_attached()) return;
  detail::begin_copy(dst_space.name, dst_label, dst, src_space.name, src_label, src, bytes);
}
inline void endDeepCopy() { detail::end_event(detail::EventKind::copy); }

inline void allocateData(const SpaceHandle& space, std::string_view label, const void* pointer,
                         std::uint64_t bytes) {
  detail::report_memory({space.name, std::string(label).c_str(), pointer, bytes, false});
}
inline void deallocateData(const SpaceHandle& space, std::string_view label, const void* pointer,
                           std::uint64_t bytes) {
  detail::report_memory({space.name, std::string(label).c_str(), pointer, bytes, true});
}

}  // namespace Tools

namespace Profiling {

using namespace Tools;

class [[nodiscard]] ScopedRegion {
 public:
  explicit ScopedRegion(std::string_view name) { pushRegion(name); }
  ScopedRegion(const ScopedRegion&) = delete;
  ScopedRegion& operator=(const ScopedRegion&) = delete;
  ~ScopedRegion() { popRegion(); }
};

class [[nodiscard]] ProfilingSection {
 public:
  explicit ProfilingSection(std::string_view name) { createProfileSection(name, &id_); }
  ProfilingSection(const ProfilingSection&) = delete;
  ProfilingSection& operator=(const ProfilingSection&) = delete;
  ~ProfilingSection() { destroyProfileSection(id_); }

  void start() const { startSection(id_); }
  void stop() const { stopSection(id_); }

 private:
  std::uint32_t id_ = 0;
};

}  // namespace Profiling
}  // namespace cohort
