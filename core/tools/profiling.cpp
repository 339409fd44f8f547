#include <cohort/core/tools/profiling.hpp>

#include <cohort/core/error.hpp>
#include <cohort/core/runtime/fork_safe_mutex.hpp>
#include <cohort/core/runtime/lifecycle.hpp>
#include <cohort/core/tools/library.hpp>
#include <cohort/core/tools/tool.hpp>

#include <unordered_map>

namespace cohort {

using namespace detail;

namespace {

struct Section {
  Event event;
  bool is_started = false;
};

struct Sections {
  ForkSafeMutex mutex;
  std::unordered_map<std::uint32_t, Section> by_id;
  std::uint32_t last_id = 0;
};

Sections& sections() {
  static auto* const instance = new Sections;
  return *instance;
}

Section* find_section(std::uint32_t id) {
  const std::lock_guard lock(sections().mutex);
  const auto found = sections().by_id.find(id);
  return found == sections().by_id.end() ? nullptr : &found->second;
}

}  // namespace

void detail::start_timers() {
  if (settings().timer_init) settings().timer_init();
  push_teardown("timers", [] {
    end_open_events();
    if (settings().timer_finalize) settings().timer_finalize();
  });
}

void timer_start(std::string_view name) {
  require_running("start timer", name);
  if (settings().timer_start || settings().profile) wait_quietly();
  if (settings().timer_start) return settings().timer_start(std::string(name).c_str());
  begin_event(EventKind::timer, name);
}

void timer_stop(std::string_view name) {
  require_running("stop timer", name);
  if (settings().timer_stop || settings().profile) wait_quietly();
  if (settings().timer_stop) return settings().timer_stop(std::string(name).c_str());
  const Event* timer = innermost(EventKind::timer);
  if (timer == nullptr) {
    fail("timer_stop(\"%s\") has no timer_start on this thread", std::string(name).c_str());
  }
  if (timer->name != name) {
    fail("timer_stop(\"%s\") comes while \"%s\" is the innermost timer; stop that first",
         std::string(name).c_str(), timer->name.c_str());
  }
  end_event(EventKind::timer);
}

void Tools::createProfileSection(std::string_view name, std::uint32_t* id) {
  Event event(EventKind::section, name);
  call_tool(get_callbacks().create_profile_section, event.name.c_str(), &event.id);
  const std::lock_guard lock(sections().mutex);
  *id = ++sections().last_id;
  sections().by_id.emplace(*id, Section{std::move(event)});
}

void Tools::startSection(std::uint32_t id) {
  Section* section = tools_attached() ? find_section(id) : nullptr;
  if (section == nullptr) return;
  if (section->is_started)
    return call_tool(get_callbacks().start_profile_section, section->event.id);
  announce_begin(section->event);
  section->is_started = true;
}

void Tools::stopSection(std::uint32_t id) {
  Section* section = find_section(id);
  if (section == nullptr) return;
  if (std::exchange(section->is_started, false)) return announce_end(section->event);
  call_tool(get_callbacks().stop_profile_section, section->event.id);
}

void Tools::destroyProfileSection(std::uint32_t id) {
  const Section* section = find_section(id);
  if (section == nullptr) return;
  call_tool(get_callbacks().destroy_profile_section, section->event.id);
  const std::lock_guard lock(sections().mutex);
  sections().by_id.erase(id);
}

void Tools::markEvent(std::string_view name) {
  if (tools_attached()) call_tool(get_callbacks().profile_event, std::string(name).c_str());
}

void Tools::declareMetadata(std::string_view key, std::string_view value) {
  call_tool(get_callbacks().declare_metadata, std::string(key).c_str(), std::string(value).c_str());
}

void Tools::syncDualView(std::string_view label, const void* pointer, bool to_device) {
  if (!tools_attached()) return;
  call_tool(get_callbacks().sync_dual_view, std::string(label).c_str(), pointer, to_device);
}

void Tools::modifyDualView(std::string_view label, const void* pointer, bool on_device) {
  if (!tools_attached()) return;
  call_tool(get_callbacks().modify_dual_view, std::string(label).c_str(), pointer, on_device);
}

}  // namespace cohort
