#include <cohort/core/tools/hooks.hpp>

#include <cohort/core/error.hpp>
#include <cohort/core/runtime/text.hpp>
#include <cohort/core/runtime/thread_state.hpp>
#include <cohort/core/tools/tool.hpp>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <memory>
#include <mutex>
#include <utility>

namespace cohort::detail {

constinit bool any_tool = false;

namespace {

constinit std::array<std::atomic<Tool*>, tool_slots> tools{};

/// Rises when a run ends, so that no event reaches a tool that has been reset since it began.
constinit std::atomic<unsigned> current_epoch = 0;

/// The event of the queued work that this thread is running, if any.
constinit thread_local Event* resumed_event = nullptr;

const std::optional<Token>& token_of(const Event& event, ToolSlot slot) {
  return event.tokens[static_cast<std::size_t>(slot)];
}

bool is_measured(const Event& event) {
  return token_of(event, ToolSlot::profile) || token_of(event, ToolSlot::advisor);
}

bool is_timed(const Event& event) { return token_of(event, ToolSlot::trace) || is_measured(event); }

bool is_scope(EventKind kind) { return kind <= EventKind::fence; }

/// Calls `tell` for each tool that saw `event` begin, last first.
template <class Tell>
void tell_witnesses(const Event& event, const Tell& tell) noexcept {
  if (event.epoch != current_epoch) return;
  for (std::size_t slot = tool_slots; slot-- > 0;) {
    try {
      if (Tool* tool = tools[slot]; tool && event.tokens[slot]) tell(*tool, *event.tokens[slot]);
    } catch (...) {
      warn("a tool threw at the end of \"%s\": %s", event.name.c_str(),
           message_of(std::current_exception()).c_str());
    }
  }
}

/// This thread's innermost event of the present run. A plain pointer, because an object would be
/// gone before the destructors of statics run.
Event*& open_events() {
  static constinit thread_local Event* top = nullptr;
  while (top != nullptr && top->epoch != current_epoch) delete std::exchange(top, top->outer);
  return top;
}

/// Regions and timers may cross each other, so the one sought need not be on top.
template <class Matches>
Event*& link_to(const Matches& matches) {
  Event** link = &open_events();
  while (*link != nullptr && !matches((*link)->kind)) link = &(*link)->outer;
  return *link;
}

void close_event(Event*& link) noexcept {
  if (link == nullptr) return;
  const std::unique_ptr<Event> event(std::exchange(link, link->outer));
  announce_end(*event);
}

const Event& open_event(std::unique_ptr<Event> event) {
  event->outer = open_events();
  // Tools hear of recorded work when its graph runs.
  if (inside_capture && is_scope(event->kind)) {
    event->epoch = current_epoch;
  } else {
    announce_begin(*event);
  }
  event->outer = open_events();  // A callback may have opened or closed events of its own.
  return *(open_events() = event.release());
}

/// The kernel or copy that this thread is launching, if a tool wants its times.
Event* launching_event() {
  Event* event = link_to(is_scope);
  return event != nullptr && event->kind != EventKind::fence && is_timed(*event) ? event : nullptr;
}

/// Marks that event as one that will run on the instance `device_id`.
const Event* defer_event(std::uint32_t device_id) {
  Event* event = launching_event();
  if (event == nullptr) return nullptr;
  event->is_deferred = true;
  event->id = device_id;
  return event;
}

void tell_times(const Event& event, std::int64_t began, std::int64_t ended) {
  tell_witnesses(event, [&](Tool& tool, Token token) { tool.timed(event, token, began, ended); });
}

/// "Functor" or "Functor/Tag", from "... [with Functor = F; Tag = T]" (g++) or "... [Functor = F,
/// Tag = T]".
std::string type_in(std::string_view signature) {
  constexpr std::string_view equals = " = ", tag_equals = " Tag = ";
  const std::size_t functor_at = signature.find(equals);
  const std::size_t tag_at = signature.rfind(tag_equals);
  if (tag_at == std::string_view::npos || functor_at > tag_at || !signature.ends_with(']')) {
    return std::string(signature);
  }
  signature.remove_suffix(1);
  std::string name(signature.substr(0, tag_at - 1).substr(functor_at + equals.size()));
  const std::string_view tag = signature.substr(tag_at + tag_equals.size());
  return tag == "void" ? name : name.append("/").append(tag);
}

}  // namespace

const char* name_of(EventKind kind) {
  static constexpr const char* names[] = {"for",   "reduce", "scan",  "copy",
                                          "fence", "region", "timer", "section"};
  return names[static_cast<std::size_t>(kind)];
}

void set_tool(ToolSlot slot, Tool* tool) {
  static constinit std::mutex mutex;
  const std::lock_guard lock(mutex);
  tools[static_cast<std::size_t>(slot)] = tool;
  const bool any = std::ranges::any_of(tools, [](const auto& each) { return each != nullptr; });
  __atomic_store_n(&any_tool, any, __ATOMIC_SEQ_CST);
}

std::int64_t now_in_nanoseconds() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void announce_begin(Event& event) {
  event.epoch = current_epoch;
  const auto outer = event.outer != nullptr ? event.outer->tokens : decltype(event.tokens)();
  try {
    for (std::size_t slot = 0; slot < tool_slots; ++slot) {
      if (Tool* tool = tools[slot]) event.tokens[slot] = tool->begin(event, outer[slot]);
    }
  } catch (...) {
    tell_witnesses(event, [&](Tool& tool, Token token) { tool.end(event, token); });
    event.tokens = {};
    throw;
  }
  if (is_timed(event)) event.began_at = now_in_nanoseconds();
}

void announce_end(Event& event) noexcept {
  const bool ran_here = is_timed(event) && !event.is_deferred;
  const std::int64_t now = ran_here ? now_in_nanoseconds() : 0;
  if (ran_here && event.effort.launches != 0) {
    for (Event* outer = event.outer; outer != nullptr; outer = outer->outer) {
      outer->inner_time += now - event.began_at - event.inner_time;
    }
  }
  tell_witnesses(event, [&](Tool& tool, Token token) {
    if (ran_here) tool.timed(event, token, event.began_at, now);
    tool.end(event, token);
  });
  event.tokens = {};
}

std::uint64_t begin_event(EventKind kind, std::string_view name, std::uint32_t device_id) {
  const Event& event = open_event(std::make_unique<Event>(kind, name, device_id));
  return token_of(event, ToolSlot::callbacks).value_or(0);
}

void begin_kernel(KernelKind kind, std::string_view label, const char* fallback_name,
                  std::uint32_t device_id) {
  begin_event(kind, label.empty() ? std::string_view(type_in(fallback_name)) : label, device_id);
}

void begin_copy(const char* dst_space, std::string_view dst_label, const void* dst,
                const char* src_space, std::string_view src_label, const void* src,
                std::uint64_t bytes) {
  auto event = std::make_unique<Event>(EventKind::copy, dst_label.empty() ? dst_space : dst_label);
  event->name.append(" <- ").append(src_label.empty() ? src_space : src_label);
  event->to = {dst_space, std::string(dst_label), dst};
  event->from = {src_space, std::string(src_label), src};
  event->bytes = bytes;
  open_event(std::move(event));
}

void begin_fence(std::string_view label, std::uint32_t device_id) {
  begin_event(EventKind::fence, label, device_id);
}

const Event* innermost(EventKind kind) {
  return link_to([=](EventKind each) { return each == kind; });
}

const Event* innermost_scope() { return link_to(is_scope); }

void end_event(EventKind kind) noexcept {
  close_event(link_to([=](EventKind each) { return each == kind; }));
}

void end_scope() noexcept { close_event(link_to(is_scope)); }

void end_open_events() {
  while (open_events() != nullptr) close_event(open_events());
  ++current_epoch;
}

ExecutionReport defer_timing(std::uint32_t device_id) {
  const Event* event = defer_event(device_id);
  if (event == nullptr) return {};
  return std::bind_front(tell_times, *event);
}

DeferredRun defer_run(std::uint32_t device_id) {
  const Event* event = defer_event(device_id);
  if (event == nullptr) return {};
  return [queued = *event](const std::function<void()>& work) mutable {
    const struct Scope {
      Event* outer;
      ~Scope() { resumed_event = outer; }
    } scope{std::exchange(resumed_event, &queued)};
    const std::int64_t began = now_in_nanoseconds();
    work();
    tell_times(queued, began, now_in_nanoseconds());
  };
}

Event* event_to_measure() {
  Event* event = resumed_event != nullptr ? resumed_event : launching_event();
  return event != nullptr && is_measured(*event) ? event : nullptr;
}

void run_sampled(const Event& event, const std::function<void()>& share) {
  Tool* const advisor = tools[static_cast<std::size_t>(ToolSlot::advisor)];
  const std::optional<Token>& token = token_of(event, ToolSlot::advisor);
  advisor != nullptr&& token ? advisor->sample(*token, share) : share();
}

void report_memory(const MemoryChange& change) {
  for (Tool* tool : tools) {
    if (tool != nullptr) tool->memory_changed(change);
  }
}

}  // namespace cohort::detail
