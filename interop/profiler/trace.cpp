// COHORT_TRACE: a Chrome trace, streamed to its file so that a long run needs no more memory.
#include <cohort/interop/profiler/profiler.hpp>

#include <cohort/core/error.hpp>
#include <cohort/core/runtime/fork_safe_mutex.hpp>
#include <cohort/core/runtime/mpi_environment.hpp>
#include <cohort/core/runtime/settings.hpp>
#include <cohort/core/runtime/text.hpp>
#include <cohort/core/tools/callbacks.hpp>
#include <cohort/core/tools/tool.hpp>
#include <cohort/interop/profiler/format.hpp>

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstring>
#include <map>
#include <utility>

namespace cohort::detail {
namespace {

constexpr std::size_t flush_bytes = std::size_t{256} << 10;
constexpr std::string_view closing = "\n]}\n";

/// In integers, which keep every digit and ignore the locale.
void append_microseconds(std::string& out, std::int64_t nanoseconds) {
  nanoseconds = std::max<std::int64_t>(nanoseconds, 0);
  out += std::to_string(nanoseconds / 1000);
  out += std::to_string(1000 + nanoseconds % 1000).replace(0, 1, 1, '.');
}

/// Threads are numbered from 1, in the order of their first event.
int this_thread_number() {
  static constinit std::atomic<int> threads = 0;
  static constinit thread_local int number = 0;
  if (number == 0) number = ++threads;
  return number;
}

std::string instance_name(std::uint32_t device_id) {
  const auto [type, device, instance] = Tools::identifier_from_devid(device_id);
  const std::size_t index =
      std::min(static_cast<std::size_t>(type), std::size(device_type_names) - 1);
  std::string name(device_type_names[index]);
  if (device != 0) name += formatted(" device %u", device);
  return name + formatted(" instance %u", instance);
}

class Trace final : public Tool {
 public:
  /// A later run of the same process goes on with the same trace, rather than wiping it.
  void start(const std::string& path) {
    const std::lock_guard lock(mutex_);
    if (generation_ != fork_generation() && !path_.empty() && path == path_) return;
    generation_ = fork_generation();
    file_ = open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | O_APPEND, 0666);
    if (file_ < 0) fail_to_write(path, errno);
    error_ = 0;
    const bool continues = path == path_ && lseek(file_, 0, SEEK_END) == written_ &&
                           ftruncate(file_, written_ - std::ssize(closing)) == 0;
    if (continues) {
      written_ -= std::ssize(closing);
      return;
    }

    // Pipes and terminals cannot be truncated, and need not be.
    if (ftruncate(file_, 0) != 0 && errno != EINVAL) error_ = errno;
    path_ = path;
    written_ = 0;
    origin_ = now_in_nanoseconds();
    tracks_.clear();
    const int rank = world_rank().rank;
    process_ = formatted(R"("pid":%d,)", rank);
    buffer_ = R"({"displayTimeUnit":"ns","traceEvents":[)"
              "\n{" +
              process_ +
              formatted(R"("ph":"M","name":"process_name","args":{"name":"Rank %d"}})", rank);
    flush();
    if (error_ != 0) finish();
  }

  void stop() {
    const std::lock_guard lock(mutex_);
    if (is_open()) finish();
  }

  void timed(const Event& event, Token /*token*/, std::int64_t began, std::int64_t ended) override {
    const std::lock_guard lock(mutex_);
    if (!is_open()) return;
    const int track = track_of(event);
    open_record('X', event.name);
    buffer_.append(R"(,"cat":")").append(name_of(event.kind));
    buffer_.append(R"(","tid":)").append(std::to_string(track)).append(R"(,"ts":)");
    append_microseconds(buffer_, began - origin_);
    buffer_ += R"(,"dur":)";
    append_microseconds(buffer_, ended - began);
    if (event.kind == EventKind::copy) {
      buffer_.append(R"(,"args":{"bytes":)").append(std::to_string(event.bytes));
      append_json_string(buffer_.append(R"(,"from":)"), event.from.space);
      append_json_string(buffer_.append(R"(,"to":)"), event.to.space);
      buffer_ += '}';
    }
    close_record();
  }

  void memory_changed(const MemoryChange& change) override {
    const std::lock_guard lock(mutex_);
    if (!is_open()) return;
    std::int64_t& bytes = memory_[change.space];
    bytes = std::max<std::int64_t>(bytes + change.signed_bytes(), 0);
    open_record('C', std::string(change.space) + " memory");
    append_microseconds(buffer_.append(R"(,"ts":)"), now_in_nanoseconds() - origin_);
    buffer_.append(R"(,"args":{"bytes":)").append(std::to_string(bytes)).append("}");
    close_record();
  }

 private:
  /// Events on one track must nest. So what threads run by themselves is kept apart by thread, and
  /// timers and sections, which may cross regions, are kept apart from those.
  struct Track {
    EventKind kind;
    std::uint32_t device_id;
    int thread;
    std::string section;
    auto operator<=>(const Track&) const = default;
  };

  int track_of(const Event& event) {
    const bool on_instance =
        event.kind < EventKind::fence && (event.kind != EventKind::copy || event.is_deferred);
    Track track{EventKind::region, 0, this_thread_number(), {}};
    if (on_instance) {
      track = {EventKind::parallel_for, event.id, event.is_deferred ? 0 : track.thread, {}};
    } else if (event.kind == EventKind::section) {
      track = {event.kind, 0, 0, event.name};
    } else if (event.kind == EventKind::timer) {
      track.kind = event.kind;
    }
    const auto [found, is_new] = tracks_.try_emplace(track, static_cast<int>(tracks_.size()) + 1);
    if (!is_new) return found->second;

    std::string name = formatted("Host thread %d", track.thread);
    if (track.kind == EventKind::timer) name += ", timers";
    if (track.kind == EventKind::section) name = "Section " + event.name;
    if (on_instance) name = instance_name(event.id);
    if (on_instance && track.thread > 1) name += formatted(", from host thread %d", track.thread);
    open_record('M', "thread_name");
    append_json_string(buffer_.append(formatted(R"(,"tid":%d,"args":{"name":)", found->second)),
                       name);
    buffer_ += '}';
    close_record();
    return found->second;
  }

  /// A forked child leaves its parent's file alone.
  bool is_open() const { return file_ >= 0 && generation_ == fork_generation(); }

  void open_record(char phase, std::string_view name) {
    buffer_.append(",\n{").append(process_).append(R"("ph":")").append(1, phase);
    append_json_string(buffer_.append(R"(","name":)"), name);
  }

  void close_record() {
    buffer_ += '}';
    if (buffer_.size() >= flush_bytes) flush();
  }

  /// A failure, such as a full disk, does not stop the run; finish() reports it.
  void flush() {
    for (std::string_view rest = buffer_; !rest.empty() && error_ == 0;) {
      const ssize_t count = write(file_, rest.data(), rest.size());
      if (count < 0 && errno != EINTR) error_ = errno;
      if (count < 0) continue;
      rest.remove_prefix(static_cast<std::size_t>(count));
      written_ += count;
    }
    buffer_.clear();
  }

  void finish() {
    buffer_ += closing;
    flush();
    if (close(std::exchange(file_, -1)) != 0 && error_ == 0) error_ = errno;
    if (error_ != 0) fail_to_write(std::exchange(path_, ""), error_);
  }

  [[noreturn]] static void fail_to_write(const std::string& path, int error) {
    fail("the trace \"%s\" cannot be written (%s); give COHORT_TRACE another file", path.c_str(),
         std::strerror(error));
  }

  ForkSafeMutex mutex_;
  unsigned generation_ = 0;
  std::string path_;
  int file_ = -1;
  int error_ = 0;
  off_t written_ = 0;
  std::string buffer_;
  std::string process_;
  std::int64_t origin_ = 0;
  std::map<Track, int> tracks_;
  std::map<std::string, std::int64_t> memory_;
};

Trace& trace() {
  static auto* const instance = new Trace;
  return *instance;
}

}  // namespace

void start_trace(const std::string& path) {
  trace().start(path_of_this_rank(path));
  set_tool(ToolSlot::trace, &trace());
}

void stop_trace() {
  set_tool(ToolSlot::trace, nullptr);
  trace().stop();
}

}  // namespace cohort::detail
