// Marking parts of a program for the profile, the trace and other tools.
#pragma once

#include <cohort/core/tools/callbacks.hpp>

#include <cstdint>
#include <string_view>

namespace cohort {

/// Timers nest, on each thread: timer_stop() must name the innermost one. They go to the user's
/// timer callbacks if there are any, and otherwise to the profile and the other tools. When they
/// are measured, both calls first wait for all queued work.
void timer_start(std::string_view name);
void timer_stop(std::string_view name);

namespace Tools {

/// Regions nest, on each thread, and never wait.
void pushRegion(std::string_view name);
void popRegion();

/// Sections need not nest, and may stop on another thread than they started on.
void createProfileSection(std::string_view name, std::uint32_t* id);
void startSection(std::uint32_t id);
void stopSection(std::uint32_t id);
void destroyProfileSection(std::uint32_t id);

// These reach callbacks only.
void markEvent(std::string_view name);
void declareMetadata(std::string_view key, std::string_view value);
void syncDualView(std::string_view label, const void* pointer, bool to_device);
void modifyDualView(std::string_view label, const void* pointer, bool on_device);

// For libraries that launch, copy or allocate by their own means. Each end closes the innermost.
void beginParallelFor(std::string_view name, std::uint32_t device_id, std::uint64_t* id);
void beginParallelReduce(std::string_view name, std::uint32_t device_id, std::uint64_t* id);
void beginParallelScan(std::string_view name, std::uint32_t device_id, std::uint64_t* id);
void endParallelFor(std::uint64_t id);
void endParallelReduce(std::uint64_t id);
void endParallelScan(std::uint64_t id);
void beginDeepCopy(const SpaceHandle& dst_space, std::string_view dst_label, const void* dst,
                   const SpaceHandle& src_space, std::string_view src_label, const void* src,
                   std::uint64_t bytes);
void endDeepCopy();
void allocateData(const SpaceHandle& space, std::string_view label, const void* pointer,
                  std::uint64_t bytes);
void deallocateData(const SpaceHandle& space, std::string_view label, const void* pointer,
                    std::uint64_t bytes);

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
