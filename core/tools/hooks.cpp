#include <cohort/core/tools/hooks.hpp>

#include <cohort/core/error.hpp>
#include <cohort/core/runtime/text.hpp>
#include <cohort/core/tools/tool.hpp>

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

namespace cohort::detail {

constinit bool any_tool = false;

namespace {

constinit std::array<std::atomic<Tool*>, tool_slots> tools{};

/// Rises when a run ends, so that no event reaches a tool that has been reset since it began.
constinit std::atomic<unsigned> current_epoch = 0;

bool is_timed(const Event& event) {
  return event.is_seen_by(ToolSlot::trace) || event.is_seen_by(ToolSlot::profile);
}

/// Calls `tell` for each tool that saw `event` begin, last first.
template <class Tell>
void tell_witnesses(const Event& event, const Tell& tell) noexcept {
  if (event.epoch != current_epoch) return;
  for (std::size_t slot = tool_slots; slot-- > 0;) {
    Tool* tool = tools[slot];
    if (tool == nullptr || !event.is_seen_by(static_cast<ToolSlot>(slot))) continue;
    try {
      tell(*tool);
    } catch (...) {
      warn("a tool threw at the end of \"%s\": %s", event.name.c_str(),
           message_of(std::current_exception()).c_str());
    }
  }
}

/// The events open on one thread. Ended ones are kept, so that their strings are reused.
class OpenEvents {
 public:
  /// Not a plain thread_local, which would be gone before the destructors of statics run.
  static OpenEvents& of_this_thread() {
    static constinit thread_local OpenEvents* mine = nullptr;
    if (mine == nullptr) {
      static const pthread_key_t key = [] {
        pthread_key_t created{};
        pthread_key_create(&created, [](void*) { delete std::exchange(mine, nullptr); });
        return created;
      }();
      mine = new OpenEvents;
      pthread_setspecific(key, mine);
    }
    if (mine->epoch_ != current_epoch) {
      mine->epoch_ = current_epoch;
      mine->depth_ = 0;
    }
    return *mine;
  }

  /// `describe` fills in the rest of the event.
  template <class Describe>
  void begin(EventKind kind, std::string_view name, const Describe& describe) {
    if (depth_ == events_.size()) events_.push_back(std::make_unique<Event>());
    Event& event = *events_[depth_];
    event.kind = kind;
    if (event.name != name) event.name = name;
    describe(event);
    const Event* parent = depth_ == 0 ? nullptr : events_[depth_ - 1].get();
    ++depth_;  // First, since a callback may open events of its own.
    event.seen_by = 0;
    try {
      begin_event(event, parent);
    } catch (...) {
      end(&event);
      throw;
    }
  }

  template <class Matches>
  Event* innermost(const Matches& matches) const {
    for (std::size_t i = depth_; i-- > 0;) {
      if (matches(events_[i]->kind)) return events_[i].get();
    }
    return nullptr;
  }

  /// Regions and timers may cross each other, so `event` need not be the innermost.
  void end(const Event* event) noexcept {
    if (event == nullptr) return;
    end_event(*event);
    for (std::size_t i = depth_; i-- > 0;) {
      if (events_[i].get() != event) continue;
      for (--depth_; i < depth_; ++i) std::swap(events_[i], events_[i + 1]);
      return;
    }
  }

 private:
  std::vector<std::unique_ptr<Event>> events_;
  std::size_t depth_ = 0;
  unsigned epoch_ = 0;
};

bool is_scope(EventKind kind) { return kind <= EventKind::fence; }

/// The first template argument in "... [with F = Functor; ...]" (g++) or "... [F = Functor]".
std::string_view type_in(std::string_view signature) {
  const std::size_t equals = signature.find(" = ");
  if (equals == std::string_view::npos || !signature.ends_with(']')) return signature;
  signature = signature.substr(equals + 3, signature.size() - equals - 4);
  return signature.substr(0, signature.find("; "));
}

void set_tool(ToolSlot slot, Tool* tool) {
  static constinit std::mutex mutex;
  const std::lock_guard lock(mutex);
  tools[static_cast<std::size_t>(slot)] = tool;
  const bool any = std::ranges::any_of(tools, [](const auto& each) { return each != nullptr; });
  __atomic_store_n(&any_tool, any, __ATOMIC_RELAXED);
}

void report_change(const char* space, const char* label, const void* pointer, std::int64_t change) {
  for (Tool* tool : tools) {
    if (tool != nullptr) tool->allocated(space, label, pointer, change);
  }
}

}  // namespace

const char* name_of(EventKind kind) {
  static constexpr const char* names[] = {"for",   "reduce", "scan",  "copy",
                                          "fence", "region", "timer", "section"};
  return names[static_cast<std::size_t>(kind)];
}

void attach_tool(ToolSlot slot, Tool& tool) { set_tool(slot, &tool); }

void detach_tool(ToolSlot slot) { set_tool(slot, nullptr); }

std::int64_t now_in_nanoseconds() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void begin_event(Event& event, const Event* parent) {
  event.seen_by = 0;
  event.is_deferred = false;
  event.epoch = current_epoch;
  for (std::size_t slot = 0; slot < tool_slots; ++slot) {
    Tool* tool = tools[slot];
    if (tool == nullptr) continue;
    const bool knows_parent = parent != nullptr && parent->is_seen_by(static_cast<ToolSlot>(slot));
    tool->begin(event, knows_parent ? parent : nullptr);
    event.seen_by |= 1U << slot;
  }
  if (is_timed(event)) event.began_at = now_in_nanoseconds();
}

void end_event(const Event& event) noexcept {
  const bool ran_here = is_timed(event) && !event.is_deferred;
  const std::int64_t now = ran_here ? now_in_nanoseconds() : 0;
  tell_witnesses(event, [&](Tool& tool) {
    if (ran_here) tool.timed(event, event.began_at, now);
    tool.end(event);
  });
}

void begin_kernel(KernelKind kind, std::string_view label, const char* fallback_name,
                  std::uint32_t device_id) {
  OpenEvents::of_this_thread().begin(static_cast<EventKind>(kind),
                                     label.empty() ? type_in(fallback_name) : label,
                                     [&](Event& event) { event.device_id = device_id; });
}

void begin_copy(const char* dst_space, std::string_view dst_label, const void* dst,
                const char* src_space, std::string_view src_label, const void* src,
                std::uint64_t bytes) {
  std::string name(dst_label.empty() ? dst_space : dst_label);
  name.append(" <- ").append(src_label.empty() ? src_space : src_label);
  OpenEvents::of_this_thread().begin(EventKind::copy, name, [&](Event& event) {
    event.to = {dst_space, std::string(dst_label), dst};
    event.from = {src_space, std::string(src_label), src};
    event.bytes = bytes;
  });
}

void begin_fence(std::string_view label, std::uint32_t device_id) {
  OpenEvents::of_this_thread().begin(EventKind::fence, label,
                                     [&](Event& event) { event.device_id = device_id; });
}

void end_scope() noexcept {
  OpenEvents& open = OpenEvents::of_this_thread();
  open.end(open.innermost(is_scope));
}

void begin_named(EventKind kind, std::string_view name) {
  OpenEvents::of_this_thread().begin(kind, name, [](Event&) {});
}

const Event* innermost(EventKind kind) {
  return OpenEvents::of_this_thread().innermost([=](EventKind each) { return each == kind; });
}

void end_innermost(EventKind kind) { OpenEvents::of_this_thread().end(innermost(kind)); }

void end_open_events() {
  OpenEvents& open = OpenEvents::of_this_thread();
  while (const Event* event = open.innermost([](EventKind) { return true; })) open.end(event);
  ++current_epoch;
}

ExecutionReport defer_timing(std::uint32_t device_id) {
  Event* event = OpenEvents::of_this_thread().innermost(is_scope);
  if (event == nullptr || event->kind == EventKind::fence || !is_timed(*event)) return {};
  event->is_deferred = true;
  event->device_id = device_id;
  return [queued = *event](std::int64_t begin, std::int64_t end) {
    tell_witnesses(queued, [&](Tool& tool) { tool.timed(queued, begin, end); });
  };
}

void report_allocation(const char* space, const char* label, const void* pointer,
                       std::uint64_t bytes) {
  report_change(space, label, pointer, static_cast<std::int64_t>(bytes));
}

void report_deallocation(const char* space, const char* label, const void* pointer,
                         std::uint64_t bytes) {
  report_change(space, label, pointer, -static_cast<std::int64_t>(bytes));
}

}  // namespace cohort::detail
