// What a client of the hooks implements. For .cpp files only.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace cohort::detail {

/// The first three are those of KernelKind.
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

const char* name_of(EventKind kind);

/// Each tool has its own place, and sees an event begin before those that follow it here.
enum class ToolSlot { callbacks, vendor, trace, profile };
inline constexpr std::size_t tool_slots = 4;

/// One side of a copy.
struct Buffer {
  std::string space;
  std::string label;
  const void* pointer = nullptr;
};

/// Something with a beginning and an end.
struct Event {
  /// What a tool notes at the beginning, to find again at the end.
  union Token {
    std::uint64_t number;
    void* pointer;
  };

  Token& token(ToolSlot slot) { return tokens[static_cast<std::size_t>(slot)]; }
  Token token(ToolSlot slot) const { return tokens[static_cast<std::size_t>(slot)]; }
  bool is_seen_by(ToolSlot slot) const { return (seen_by >> static_cast<int>(slot) & 1) != 0; }

  EventKind kind = EventKind::region;
  std::string name;
  std::uint32_t device_id = 0;
  bool is_deferred = false;  ///< It ran on its instance, apart from the thread that launched it.
  Buffer to, from;           ///< Of a copy, like `bytes`.
  std::uint64_t bytes = 0;

  std::array<Token, tool_slots> tokens{};
  unsigned seen_by = 0;
  unsigned epoch = 0;
  std::int64_t began_at = 0;
};

/// Any thread may call any member. A tool is never destroyed, since threads may outlive a run.
class Tool {
 public:
  /// `parent` is the innermost event open on this thread that this tool has seen, or null.
  virtual void begin(Event& /*event*/, const Event* /*parent*/) {}
  virtual void end(const Event& /*event*/) {}

  /// When the event, or one queued piece of it, ran. Only the trace and the profile are told.
  virtual void timed(const Event& /*event*/, std::int64_t /*begin*/, std::int64_t /*end*/) {}

  /// `change` is negative when memory is freed.
  virtual void allocated(const char* /*space*/, const char* /*label*/, const void* /*pointer*/,
                         std::int64_t /*change*/) {}

 protected:
  ~Tool() = default;
};

void attach_tool(ToolSlot slot, Tool& tool);
void detach_tool(ToolSlot slot);

/// Ends the regions and timers left open on this thread, and disowns those of other threads.
void end_open_events();

/// Opens a region or a timer on this thread.
void begin_named(EventKind kind, std::string_view name);

/// This thread's innermost open event of that kind, or null.
const Event* innermost(EventKind kind);
void end_innermost(EventKind kind);

/// For events that need not nest, and that their owner keeps.
void begin_event(Event& event, const Event* parent = nullptr);
void end_event(const Event& event) noexcept;

// Steps of start-up.
void start_tool_libraries();
void start_timers();

}  // namespace cohort::detail
