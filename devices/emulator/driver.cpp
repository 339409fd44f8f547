// The host half of the emulator's vendor table. A stream runs nothing until someone waits for it,
// and then runs on the thread that waits, so a missing fence shows up every time.
#include <cohort/devices/driver.hpp>

#include <cohort/core/error.hpp>
#include <cohort/core/runtime/queue.hpp>
#include <cohort/core/runtime/settings.hpp>
#include <cohort/core/view/tracker.hpp>
#include <cohort/devices/emulator/faults.hpp>
#include <cohort/devices/emulator/grid.hpp>
#include <cohort/devices/emulator/memory.hpp>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <cstring>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <random>
#include <thread>
#include <utility>
#include <vector>

namespace cohort::detail::vendor {
namespace {

using emulator::may_fail;

constexpr unsigned multiprocessors = 2;
constexpr std::size_t shared_bytes_per_block = 64 << 10;
/// Small, so that kernels of ordinary size already have to loop over their grid.
constexpr unsigned max_blocks = 61;
/// As on a GPU, the host can run only so far ahead.
constexpr std::uint64_t max_backlog = 4096;

unsigned chosen_warp_size() { return static_cast<unsigned>(settings().emulator_warp_size); }

using Operation = std::function<void(bool earlier_work_failed)>;
using Operations = std::vector<Operation>;

class StreamState : public std::enable_shared_from_this<StreamState> {
 public:
  explicit StreamState(int on_device) : device(on_device) {}

  const int device;

  void push(Operation operation) {
    std::unique_lock lock(mutex_);
    if (captured_) return captured_->push_back(std::move(operation));
    backlog_.push_back(std::move(operation));
    const std::uint64_t end = ++submitted_;
    lock.unlock();
    if (end > max_backlog) run_until(end - max_backlog);
  }

  std::uint64_t end() const { return submitted_; }
  bool has_reached(std::uint64_t position) const { return completed_ >= position; }

  void run_until(std::uint64_t position) {
    std::unique_lock lock(mutex_);
    while (true) {
      changed_.wait(lock, [&] { return completed_ >= position || !running_; });
      if (completed_ >= position) return;
      running_ = true;
      const Operation operation = std::move(backlog_.front());
      const bool has_failed = error_ != nullptr;
      backlog_.pop_front();
      lock.unlock();
      std::exception_ptr error;
      try {
        operation(has_failed);
      } catch (...) {
        error = std::current_exception();
      }
      lock.lock();
      if (!error_) error_ = error;
      running_ = false;
      ++completed_;
      changed_.notify_all();
    }
  }

  /// Whether it has work that no thread is running.
  bool is_stalled() {
    const std::lock_guard lock(mutex_);
    return !running_ && !backlog_.empty();
  }

  bool is_capturing() {
    const std::lock_guard lock(mutex_);
    return captured_.has_value();
  }

  /// While there is a `list`, operations go there. Returns the one before.
  std::optional<Operations> capture_into(std::optional<Operations> list) {
    const std::lock_guard lock(mutex_);
    return std::exchange(captured_, std::move(list));
  }

  void report_failure() {
    const std::lock_guard lock(mutex_);
    if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Operation> backlog_;
  std::atomic<std::uint64_t> submitted_ = 0;
  std::atomic<std::uint64_t> completed_ = 0;
  bool running_ = false;
  std::exception_ptr error_;
  std::optional<Operations> captured_;
};

/// An event: a position in a stream, which it keeps alive.
struct Mark {
  std::shared_ptr<StreamState> stream;
  std::uint64_t position = 0;
};

struct Streams {
  std::mutex mutex;
  std::vector<std::shared_ptr<StreamState>> all;  ///< Oldest first.
};

Streams& streams() {
  static Streams& instance = *new Streams;
  return instance;
}

StreamState& state_of(Stream stream) { return *static_cast<StreamState*>(stream.handle); }
Mark& mark_of(void* event) { return *static_cast<Mark*>(event); }

const emulator::EntryPoint& entry_point(Entry entry) {
  return *static_cast<const emulator::EntryPoint*>(entry);
}

/// A kernel's argument as a GPU gets it: bytes, which keep nothing alive.
struct alignas(256) Argument {
  char bytes[256];
};

/// As on a GPU, the Views in a kernel keep no counts.
class KernelFlags {
 public:
  explicit KernelFlags(const char* label) : was_inside_(std::exchange(inside_kernel, true)) {
    emulator::running_kernel = label;
    borrowing = true;
  }
  KernelFlags(const KernelFlags&) = delete;
  KernelFlags& operator=(const KernelFlags&) = delete;
  ~KernelFlags() {
    inside_kernel = was_inside_;
    emulator::running_kernel = nullptr;
    borrowing = false;
  }

 private:
  bool was_inside_;
};

/// `work` may touch the memory of `device`.
template <class Work>
Operation operation_on(int device, Work work) {
  return [device, work = std::move(work)](bool /*earlier_work_failed*/) {
    const emulator::DeviceAccess access(device);
    work();
  };
}

Operation copying(void* to, const void* from, std::size_t bytes) {
  return operation_on(emulator::every_device, [=] { std::memmove(to, from, bytes); });
}

Operation zeroing(void* address, std::size_t bytes) {
  return operation_on(emulator::every_device, [=] { std::memset(address, 0, bytes); });
}

Operation launching(int device, Entry entry, Shape shape, const void* argument, std::size_t bytes,
                    std::string_view label) {
  std::string text(label);
  if (shape.blocks == 0 || shape.blocks > max_blocks || shape.threads == 0 ||
      shape.threads > entry_point(entry).max_threads ||
      shape.shared_bytes > shared_bytes_per_block || bytes > max_argument_bytes) {
    fail("the kernel \"%s\" cannot have %u blocks of %u threads with %zu shared bytes",
         text.c_str(), shape.blocks, shape.threads, shape.shared_bytes);
  }
  std::vector<Argument> copy(bytes / sizeof(Argument) + 1);
  std::memcpy(copy.data(), argument, bytes);
  emulator::KernelLaunch queued{.entry = &entry_point(entry),
                                .shape = shape,
                                .label = std::move(text),
                                .device = device,
                                .stamp = next_stamp(),
                                .warp_size = chosen_warp_size(),
                                .in_lockstep = settings().emulator_lockstep,
                                .seed = static_cast<unsigned>(settings().emulator_seed)};
  return [copy = std::move(copy), queued = std::move(queued)](bool earlier_work_failed) {
    // As on a GPU, no kernel runs on what a failed one left behind.
    if (earlier_work_failed) return;
    const emulator::DeviceAccess access(queued.device);
    const KernelFlags flags(queued.label.c_str());
    emulator::run_grid(queued, copy.data());
  };
}

void push(const char* call, Stream stream, Operation operation) {
  may_fail(call);
  state_of(stream).push(std::move(operation));
}

struct GraphNode {
  Operations operations;
  std::size_t predecessors = 0;
  std::vector<GraphNode*> successors = {};
  std::size_t waits_for = 0;  ///< While a launch is being put in order.
};

struct GraphNodes {
  std::deque<GraphNode> all;
  unsigned launches = 0;
};

GraphNodes& nodes_of(void* graph) { return *static_cast<GraphNodes*>(graph); }

Graph::Node add_node(const char* call, void* graph, std::span<const Graph::Node> after,
                     Operations operations) {
  may_fail(call);
  GraphNode& node =
      nodes_of(graph).all.emplace_back(GraphNode{std::move(operations), after.size()});
  for (void* earlier : after) static_cast<GraphNode*>(earlier)->successors.push_back(&node);
  return &node;
}

void refuse_in_capture(const char* call, Stream stream) {
  if (is_capturing(stream)) fail("the emulator's %s is not allowed during a capture", call);
}

/// On a GPU the other streams would go on while this one waits.
void start_stalled_streams() {
  const std::lock_guard lock(streams().mutex);
  for (const auto& stream : streams().all) {
    if (stream->is_stalled()) std::thread([stream] { stream->run_until(stream->end()); }).detach();
  }
}

/// Sorts into the spare arrays.
template <class Word>
void sort_now(const SortArrays<Word>& arrays, std::size_t count) {
  std::vector<std::pair<Word, std::size_t>> order(count);
  for (std::size_t i = 0; i != count; ++i) order[i] = {arrays.words[i], i};
  std::sort(order.begin(), order.end());
  for (std::size_t i = 0; i != count; ++i) {
    arrays.spare_words[i] = order[i].first;
    if (arrays.positions != nullptr) arrays.spare_positions[i] = arrays.positions[order[i].second];
  }
}

}  // namespace

const char* const name = "Emulator";

int count_devices(const char*&) { return emulator::device_count; }

DeviceFacts describe_device(int) {
  may_fail("describe_device");
  return {.name = "emulated GPU",
          .multiprocessors = multiprocessors,
          .warp_size = chosen_warp_size(),
          .threads_per_multiprocessor =
              max_threads_per_block * emulator::resident_block_count / multiprocessors,
          .max_blocks = max_blocks,
          .shared_bytes = shared_bytes_per_block,
          .memory_bytes = emulator::capacity(),
          .locks_managed_memory = false,
          .has_gates = true,
          .runs_in_lockstep = settings().emulator_lockstep};
}

void select_device(int device) {
  may_fail("select_device");
  emulator::current_device = device;
}

void with_device(int device, const std::function<void()>& function) {
  may_fail("with_device");
  const struct Return {
    int previous;
    ~Return() { emulator::current_device = previous; }
  } at_end{std::exchange(emulator::current_device, device)};
  function();
}

// As on a GPU, no work is left running by a wait that fails.
void synchronize_device(int device) {
  std::unique_lock lock(streams().mutex);
  const auto all = streams().all;
  lock.unlock();
  for (const auto& stream : all) {
    if (stream->device == device) stream->run_until(stream->end());
  }
  may_fail("synchronize_device");
}

Stream create_stream(int device) {
  may_fail("create_stream");
  const std::lock_guard lock(streams().mutex);
  streams().all.push_back(std::make_shared<StreamState>(device));
  ++emulator::live_objects;
  return {streams().all.back().get(), device};
}

Stream adopt_stream(void* handle) {
  may_fail("adopt_stream");
  const std::lock_guard lock(streams().mutex);
  for (const auto& stream : streams().all) {
    if (stream.get() == handle) return {handle, stream->device};
  }
  fail("%p is not a stream of the emulator; take one from a live instance", handle);
}

void destroy(Stream stream) noexcept {
  drain(stream);
  const std::lock_guard lock(streams().mutex);
  std::erase_if(streams().all, [&](const auto& other) { return other.get() == stream.handle; });
  --emulator::live_objects;
}

void drain(Stream stream) noexcept { state_of(stream).run_until(state_of(stream).end()); }

void synchronize(Stream stream) {
  refuse_in_capture("synchronize", stream);
  drain(stream);
  state_of(stream).report_failure();
  may_fail("synchronize");
}

bool poll(Stream stream) {
  synchronize(stream);
  return true;
}

bool is_capturing(Stream stream) noexcept { return state_of(stream).is_capturing(); }

bool hides_writes_until_fence() { return false; }

Gate::Gate(Stream stream) : stream_(stream) {
  may_fail("Gate");
  word_ = new std::uint64_t(0);
  ++emulator::live_objects;
}

Gate::~Gate() {
  delete word_;
  --emulator::live_objects;
}

void Gate::hold_until(std::uint32_t number) {
  may_fail("hold_until");
  state_of(stream_).push([word = word_, number](bool) {
    // A task that takes this long may be waiting for another stream.
    constexpr int patience = 500;
    for (int naps = 1; __atomic_load_n(word, __ATOMIC_ACQUIRE) != number; ++naps) {
      if (naps % patience == 0) start_stalled_streams();
      std::this_thread::sleep_for(std::chrono::microseconds(50));
    }
  });
}

Event::Event(Stream stream) : stream_(stream) {
  may_fail("Event");
  handle_ = new Mark{state_of(stream).shared_from_this()};
  ++emulator::live_objects;
}

Event::~Event() {
  delete &mark_of(handle_);
  --emulator::live_objects;
}

void Event::record() {
  may_fail("record");
  refuse_in_capture("record", stream_);
  mark_of(handle_).position = state_of(stream_).end();
}

bool Event::reached() const noexcept {
  return mark_of(handle_).stream->has_reached(mark_of(handle_).position);
}

void Event::hold_back(Stream other) const {
  may_fail("hold_back");
  state_of(other).push([mark = mark_of(handle_)](bool) { mark.stream->run_until(mark.position); });
}

void copy(Stream stream, void* to, const void* from, std::size_t bytes) {
  push("copy", stream, copying(to, from, bytes));
}

void zero(Stream stream, void* address, std::size_t bytes) {
  push("zero", stream, zeroing(address, bytes));
}

bool set_pointer(Stream stream, const void* variable, void* value) {
  auto* const copies = static_cast<const emulator::PerDevice<void*>*>(variable)->values;
  std::memcpy(const_cast<void**>(copies + stream.device), &value, sizeof value);
  return true;
}

void call_on_host(Stream stream, std::function<void(bool)> function) {
  may_fail("call_on_host");
  refuse_in_capture("call_on_host", stream);
  state_of(stream).push(std::move(function));
}

template <class Word>
void sort(Stream stream, SortArrays<Word>& arrays, std::size_t count, void* workspace,
          std::size_t& bytes) {
  bytes = 1;
  if (workspace == nullptr) return;
  push("sort", stream, operation_on(stream.device, [arrays, count] { sort_now(arrays, count); }));
  arrays = {arrays.spare_words, arrays.words, arrays.spare_positions, arrays.positions};
}

template void sort(Stream, SortArrays<std::uint32_t>&, std::size_t, void*, std::size_t&);
template void sort(Stream, SortArrays<std::uint64_t>&, std::size_t, void*, std::size_t&);

void launch(Stream stream, Entry entry, Shape shape, const void* argument, std::size_t bytes,
            std::string_view label) {
  push("launch", stream, launching(stream.device, entry, shape, argument, bytes, label));
}

void begin_capture(Stream stream) {
  refuse_in_capture("begin_capture", stream);
  may_fail("begin_capture");
  state_of(stream).capture_into(Operations());
}

void abandon_capture(Stream stream) noexcept { state_of(stream).capture_into(std::nullopt); }

Graph::Graph(int device, void* adopted)
    : device_(device), is_adopted_(adopted != nullptr), handle_(adopted) {
  if (is_adopted_) return;
  may_fail("Graph");
  handle_ = new GraphNodes;
  ++emulator::live_objects;
}

Graph::~Graph() {
  if (is_adopted_) return;
  delete &nodes_of(handle_);
  --emulator::live_objects;
}

Graph::Node Graph::add_join(std::span<const Node> after) {
  return add_node("add_join", handle_, after, {});
}

Graph::Node Graph::add_kernel(Node after, int device, Entry entry, Shape shape,
                              const void* argument, std::size_t bytes, std::string_view label) {
  return add_node("add_kernel", handle_, {&after, 1},
                  {launching(device, entry, shape, argument, bytes, label)});
}

Graph::Node Graph::add_copy(Node after, int, void* to, const void* from, std::size_t bytes) {
  return add_node("add_copy", handle_, {&after, 1}, {copying(to, from, bytes)});
}

Graph::Node Graph::add_zero(Node after, int, void* address, std::size_t bytes) {
  return add_node("add_zero", handle_, {&after, 1}, {zeroing(address, bytes)});
}

Graph::Node Graph::add_call(Node after, void (*function)(void*), void* data) {
  const Operation call = [=](bool earlier_work_failed) {
    if (!earlier_work_failed) function(data);
  };
  return add_node("add_call", handle_, {&after, 1}, {call});
}

Graph::Node Graph::add_captured(Node after, Stream stream) {
  Operations captured = state_of(stream).capture_into(std::nullopt).value_or(Operations());
  if (captured.empty()) return nullptr;
  return add_node("add_captured", handle_, {&after, 1}, std::move(captured));
}

void Graph::instantiate() {
  may_fail("instantiate");
  executable_ = handle_;
}

// So that a missing edge shows, the first launch takes the latest node that is ready, the second
// the earliest, and the others any.
void Graph::launch(Stream stream) {
  may_fail("launch of a graph");
  auto& [all, launches] = nodes_of(executable_);
  std::mt19937 random(static_cast<unsigned>(settings().emulator_seed) * 65537 + ++launches);
  std::vector<GraphNode*> ready;
  for (GraphNode& node : all) {
    node.waits_for = node.predecessors;
    if (node.waits_for == 0) ready.push_back(&node);
  }
  while (!ready.empty()) {
    const std::size_t choice = launches == 1   ? ready.size() - 1
                               : launches == 2 ? 0
                                               : random() % ready.size();
    const GraphNode& node = *ready[choice];
    ready.erase(ready.begin() + static_cast<std::ptrdiff_t>(choice));
    for (const Operation& operation : node.operations) state_of(stream).push(operation);
    for (GraphNode* next : node.successors) {
      if (--next->waits_for == 0) ready.push_back(next);
    }
  }
}

KernelFacts prepare_kernel(int, Entry entry, std::size_t device_shared_bytes, std::string_view) {
  may_fail("prepare_kernel");
  return {entry_point(entry).max_threads, device_shared_bytes};
}

unsigned resident_blocks(int, Entry, Shape, std::string_view) {
  may_fail("resident_blocks");
  return emulator::resident_block_count / multiprocessors;
}

}  // namespace cohort::detail::vendor
