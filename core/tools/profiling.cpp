#include <cohort/core/tools/profiling.hpp>

#include <cohort/core/error.hpp>
#include <cohort/core/runtime/fork_safe_mutex.hpp>
#include <cohort/core/runtime/lifecycle.hpp>
#include <cohort/core/tools/tool.hpp>

#include <memory>
#include <unordered_map>

namespace cohort {
namespace detail {
namespace {

struct Section {
  Event event;
  bool is_started = false;
};

class Sections {
 public:
  static Sections& instance() {
    static auto* const sections = new Sections;
    return *sections;
  }

  std::uint32_t add(std::shared_ptr<Section> section) {
    const std::lock_guard lock(mutex_);
    by_id_[++last_id_] = std::move(section);
    return last_id_;
  }

  std::shared_ptr<Section> find(std::uint32_t id) {
    const std::lock_guard lock(mutex_);
    const auto found = by_id_.find(id);
    return found == by_id_.end() ? nullptr : found->second;
  }

  void remove(std::uint32_t id) {
    const std::lock_guard lock(mutex_);
    by_id_.erase(id);
  }

 private:
  ForkSafeMutex mutex_;
  std::unordered_map<std::uint32_t, std::shared_ptr<Section>> by_id_;
  std::uint32_t last_id_ = 0;
};

void begin_foreign_kernel(KernelKind kind, std::string_view name, std::uint32_t device_id,
                          std::uint64_t* id) {
  *id = 0;
  if (!tools_attached()) return;
  begin_kernel(kind, name, "", device_id);
  const Event* event = innermost(static_cast<EventKind>(kind));
  if (event->is_seen_by(ToolSlot::callbacks)) *id = event->token(ToolSlot::callbacks).number;
}

void end_if_attached(EventKind kind) {
  if (tools_attached()) end_innermost(kind);
}

}  // namespace

void start_timers() {
  if (settings().timer_init) settings().timer_init();
  push_teardown("timers", [] {
    end_open_events();
    if (settings().timer_finalize) settings().timer_finalize();
  });
}

}  // namespace detail

using detail::EventKind;
using detail::KernelKind;

void timer_start(std::string_view name) {
  detail::require_running("start timer", name);
  const detail::Settings& settings = detail::settings();
  if (settings.timer_start || settings.profile) detail::wait_quietly();
  if (settings.timer_start) return settings.timer_start(std::string(name).c_str());
  detail::begin_named(EventKind::timer, name);
}

void timer_stop(std::string_view name) {
  detail::require_running("stop timer", name);
  const detail::Settings& settings = detail::settings();
  if (settings.timer_stop || settings.profile) detail::wait_quietly();
  if (settings.timer_stop) return settings.timer_stop(std::string(name).c_str());
  const detail::Event* running = detail::innermost(EventKind::timer);
  if (running == nullptr) {
    detail::fail("timer_stop(\"%s\") has no timer_start on this thread", std::string(name).c_str());
  }
  if (running->name != name) {
    detail::fail("timer_stop(\"%s\") comes while \"%s\" is the innermost timer; stop that first",
                 std::string(name).c_str(), running->name.c_str());
  }
  detail::end_innermost(EventKind::timer);
}

namespace Tools {

void pushRegion(std::string_view name) {
  if (detail::tools_attached()) detail::begin_named(EventKind::region, name);
}

void popRegion() { detail::end_if_attached(EventKind::region); }

void createProfileSection(std::string_view name, std::uint32_t* id) {
  const auto section = std::make_shared<detail::Section>();
  section->event.kind = EventKind::section;
  section->event.name = name;
  std::uint32_t tool_id = 0;
  if (const auto create = get_callbacks().create_profile_section) {
    create(section->event.name.c_str(), &tool_id);
  }
  section->event.token(detail::ToolSlot::callbacks).number = tool_id;
  *id = detail::Sections::instance().add(section);
}

void startSection(std::uint32_t id) {
  if (!detail::tools_attached()) return;
  const auto section = detail::Sections::instance().find(id);
  if (!section || section->is_started) return;
  detail::begin_event(section->event);
  section->is_started = true;
}

void stopSection(std::uint32_t id) {
  if (!detail::tools_attached()) return;
  const auto section = detail::Sections::instance().find(id);
  if (!section || !section->is_started) return;
  section->is_started = false;
  detail::end_event(section->event);
}

void destroyProfileSection(std::uint32_t id) {
  const auto section = detail::Sections::instance().find(id);
  if (!section) return;
  detail::Sections::instance().remove(id);
  if (const auto destroy = get_callbacks().destroy_profile_section) {
    destroy(static_cast<std::uint32_t>(section->event.token(detail::ToolSlot::callbacks).number));
  }
}

void beginParallelFor(std::string_view name, std::uint32_t device_id, std::uint64_t* id) {
  detail::begin_foreign_kernel(KernelKind::parallel_for, name, device_id, id);
}

void beginParallelReduce(std::string_view name, std::uint32_t device_id, std::uint64_t* id) {
  detail::begin_foreign_kernel(KernelKind::parallel_reduce, name, device_id, id);
}

void beginParallelScan(std::string_view name, std::uint32_t device_id, std::uint64_t* id) {
  detail::begin_foreign_kernel(KernelKind::parallel_scan, name, device_id, id);
}

void endParallelFor(std::uint64_t /*id*/) { detail::end_if_attached(EventKind::parallel_for); }

void endParallelReduce(std::uint64_t /*id*/) {
  detail::end_if_attached(EventKind::parallel_reduce);
}

void endParallelScan(std::uint64_t /*id*/) { detail::end_if_attached(EventKind::parallel_scan); }

void beginDeepCopy(const SpaceHandle& dst_space, std::string_view dst_label, const void* dst,
                   const SpaceHandle& src_space, std::string_view src_label, const void* src,
                   std::uint64_t bytes) {
  if (!detail::tools_attached()) return;
  detail::begin_copy(dst_space.name, dst_label, dst, src_space.name, src_label, src, bytes);
}

void endDeepCopy() { detail::end_if_attached(EventKind::copy); }

void allocateData(const SpaceHandle& space, std::string_view label, const void* pointer,
                  std::uint64_t bytes) {
  if (!detail::tools_attached()) return;
  detail::report_allocation(space.name, std::string(label).c_str(), pointer, bytes);
}

void deallocateData(const SpaceHandle& space, std::string_view label, const void* pointer,
                    std::uint64_t bytes) {
  if (!detail::tools_attached()) return;
  detail::report_deallocation(space.name, std::string(label).c_str(), pointer, bytes);
}

}  // namespace Tools
}  // namespace cohort
