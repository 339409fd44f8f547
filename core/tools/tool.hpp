// What a client of the hooks implements. For .cpp files only.
#pragma once

#include <cohort/core/tools/effort.hpp>
#include <cohort/core/tools/hooks.hpp>

#include <array>
#include <cstdint>
#include <optional>
#include <string>

namespace cohort::detail {

const char* name_of(EventKind kind);

/// One slot for each kind of tool. Tools are told that an event begins in this order. The last
/// three are also told when it ran.
enum class ToolSlot { callbacks, vendor, trace, profile, advisor };
inline constexpr std::size_t tool_slots = 5;

/// What a tool notes at the beginning of an event, to find again at its end.
using Token = std::uint64_t;

/// Something with a beginning and an end.
struct Event {
  /// One side of a copy.
  struct Buffer {
    std::string space;
    std::string label;
    const void* pointer = nullptr;
  };

  Event(EventKind what, std::string_view label, std::uint32_t where = 0)
      : kind(what), name(label), id(where) {}

  EventKind kind;
  std::string name;
  std::uint32_t id;          ///< Of a kernel's or fence's device, or a tool library's section.
  bool is_deferred = false;  ///< It ran on its instance, apart from the thread that launched it.
  Buffer to, from;           ///< Of a copy, like `bytes`.
  std::uint64_t bytes = 0;
  Effort effort;  ///< Of its host launches; complete when tools are told its times.

  std::array<std::optional<Token>, tool_slots> tokens;  ///< From the tools that saw it begin.
  unsigned epoch = 0;
  std::int64_t began_at = 0;
  /// The time spent in other launches during this event, as when it makes a sweep run what it has
  /// recorded. The profile subtracts it.
  std::int64_t inner_time = 0;
  Event* outer = nullptr;  ///< The next of the events that are open on its thread.
};

/// Any thread may call any member. A tool is never destroyed, since threads may outlive a run.
class Tool {
 public:
  /// `outer` is this tool's token for the innermost event open on this thread, if it has one.
  virtual Token begin(const Event& /*event*/, std::optional<Token> /*outer*/) { return 0; }
  virtual void end(const Event& /*event*/, Token /*token*/) {}

  /// When the event, or one queued piece of it, ran.
  virtual void timed(const Event& /*event*/, Token /*token*/, std::int64_t /*began*/,
                     std::int64_t /*ended*/) {}

  /// Calls `share`, one thread's part in a launch of the event. Only the advisor's tool is asked.
  virtual void sample(Token /*token*/, const std::function<void()>& share) { share(); }

  virtual void memory_changed(const MemoryChange& /*change*/) {}

 protected:
  ~Tool() = default;
};

/// Null detaches the slot's tool.
void set_tool(ToolSlot slot, Tool* tool);

/// This thread's innermost open event of that kind, or null.
const Event* innermost(EventKind kind);
/// The same for a kernel, copy or fence.
const Event* innermost_scope();

/// The kernel or copy that this thread's next launch belongs to, if a tool wants its Effort.
Event* event_to_measure();

/// Calls `share`, through the advisor's tool if that saw `event` begin.
void run_sampled(const Event& event, const std::function<void()>& share);

/// Like defer_timing(), where a host thread will do the work: that thread passes the work to the
/// result, which calls it as a part of the event.
using DeferredRun = std::function<void(const std::function<void()>& work)>;
DeferredRun defer_run(std::uint32_t device_id);

/// Ends the regions and timers left open on this thread. Those of other threads are dropped without
/// telling the tools.
void end_open_events();

/// For events that need not nest, and that their owner keeps.
void announce_begin(Event& event);
void announce_end(Event& event) noexcept;

struct Settings;

/// Starts the tool that `wanted` names, which prints its help, and ends it.
void run_tool_for_help(const Settings& wanted);

// Steps of start-up.
void start_tool_libraries();
void start_timers();

}  // namespace cohort::detail
