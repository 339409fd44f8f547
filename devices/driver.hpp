// The host half of the vendor table: devices, memory, streams and launches. A build links one
// definition of it, gpu_driver.cpp for CUDA and HIP or emulator/driver.cpp.
//
// A call that fails throws through detail::fail; one that releases something only warns. A device
// that the user has made current on a thread stays so.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>

namespace cohort::detail::vendor {

/// The name of the execution space.
extern const char* const name;

struct DeviceFacts {
  char name[256];
  unsigned multiprocessors;
  unsigned warp_size;
  unsigned threads_per_multiprocessor;
  unsigned max_blocks;       ///< In one launch, whatever their size.
  std::size_t shared_bytes;  ///< The most that one block can have.
  std::size_t memory_bytes;
  bool locks_managed_memory;  ///< The host may not touch it while any kernel runs.
  bool has_gates;             ///< Its streams can have a Gate.
  bool runs_in_lockstep;      ///< No lane of a warp can wait for another.
};

/// The number of devices. With none, `why_none` says what is missing.
int count_devices(const char*& why_none);
DeviceFacts describe_device(int device);
/// Sends the user's own vendor calls on this thread to `device`, which is the default from now on.
void select_device(int device);
/// Calls `function` with `device` current.
void with_device(int device, const std::function<void()>& function);
/// Waits for all work on `device`, the user's own included.
void synchronize_device(int device);

/// Coherent memory is pinned memory in which the host sees what a running kernel writes.
enum class Memory { device, managed, pinned, coherent };

/// Null when the memory is exhausted.
void* allocate(Memory kind, int device, std::size_t bytes);
void release(Memory kind, int device, void* address) noexcept;
std::size_t free_bytes(int device);
/// The device whose own memory holds `address`, or -1.
int device_of(const void* address);
/// Lets the kernels of `device` reach the memory of `peer`, if the hardware can.
void enable_peer_access(int device, int peer);
/// Whether there is managed or pinned memory in which the host sees what kernels wrote only after
/// synchronize(), drain() or an Event.
bool hides_writes_until_fence();

struct Stream {
  void* handle = nullptr;
  int device = 0;
};

Stream create_stream(int device);
/// Finds the device of a stream that the user made.
Stream adopt_stream(void* handle);
void destroy(Stream stream) noexcept;
/// Waits for the stream's work, and throws if any failed.
void synchronize(Stream stream);
/// Waits for the stream's work, and leaves a failure for the next synchronize() or poll().
void drain(Stream stream) noexcept;
/// Whether the stream has finished. Polling makes it advance, and reports its errors.
bool poll(Stream stream);
/// Whether the user is recording the stream into a graph, so that its work does not run now.
bool is_capturing(Stream stream) noexcept;

/// A point in the order of one stream.
class Event {
 public:
  explicit Event(Stream stream);
  Event(const Event&) = delete;
  Event& operator=(const Event&) = delete;
  ~Event();

  /// Moves the point to the end of the stream.
  void record();
  /// Never blocks. Work that has failed counts as finished.
  bool reached() const noexcept;
  /// Later work on `other` waits for the present point, whatever then becomes of this event.
  void hold_back(Stream other) const;

 private:
  Stream stream_;
  void* handle_;
};

/// Stops a stream until the host lets it go on, and occupies no thread meanwhile.
class Gate {
 public:
  explicit Gate(Stream stream);
  Gate(const Gate&) = delete;
  Gate& operator=(const Gate&) = delete;
  ~Gate();

  /// Later work in the stream waits for open(number). The first number is not 0.
  void hold_until(std::uint32_t number);
  /// Makes no call that could wait.
  void open(std::uint32_t number) noexcept {
    __atomic_store_n(word_, std::uint64_t{number}, __ATOMIC_RELEASE);
  }

 private:
  Stream stream_;
  std::uint64_t* word_ = nullptr;
};

// These take effect in the stream's order.

/// May wait for the stream if one side is host memory that is not pinned.
void copy(Stream stream, void* to, const void* from, std::size_t bytes);
void zero(Stream stream, void* address, std::size_t bytes);
/// Sets a COHORT_DEVICE_VARIABLE(T*), unless its file has no code that this device can run. Returns
/// false if the file is still being loaded, so that the vendor has not yet registered the variable.
bool set_pointer(Stream stream, const void* variable, void* value);
/// `function` runs once, and must make no vendor call. All streams may share the thread that runs
/// it.
void call_on_host(Stream stream, std::function<void(bool earlier_work_failed)> function);

/// Words, and positions that move with them unless null. Each has a spare array of the same size,
/// with which a sort may exchange it.
template <class Word>
struct SortArrays {
  Word* words;
  Word* spare_words;
  std::uint32_t* positions;
  std::uint32_t* spare_positions;
};

/// A stable sort of 32-bit or 64-bit words. Without a `workspace` it only sets `bytes` to the size
/// of one, which is above 0.
template <class Word>
void sort(Stream stream, SortArrays<Word>& arrays, std::size_t count, void* workspace,
          std::size_t& bytes);

/// A kernel's entry point, from entry_of<>() in the kernel half of the table.
using Entry = const void*;

/// Names the allocation that holds `address`, for a report of a fault. The pools set it.
extern std::string (*label_at)(int device, const void* address);

struct Shape {
  unsigned blocks = 1;
  unsigned threads = 1;
  std::size_t shared_bytes = 0;
};

inline constexpr unsigned max_threads_per_block = 1024;

/// Copies the bytes of `argument` and queues the kernel.
void launch(Stream stream, Entry entry, Shape shape, const void* argument, std::size_t bytes,
            std::string_view label);

/// Until Graph::add_captured() or abandon_capture(), work in the stream is recorded and not run.
void begin_capture(Stream stream);
void abandon_capture(Stream stream) noexcept;

/// Operations, each of which runs after the nodes that it names.
class Graph {
 public:
  using Node = void*;

  /// A new graph, or else the user's `adopted` one, which this does not destroy.
  Graph(int device, void* adopted);
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;
  ~Graph();

  /// A node that does nothing. None may be named twice.
  Node add_join(std::span<const Node> after);
  /// Copies the bytes of `argument`.
  Node add_kernel(Node after, int device, Entry entry, Shape shape, const void* argument,
                  std::size_t bytes, std::string_view label);
  Node add_copy(Node after, int device, void* to, const void* from, std::size_t bytes);
  Node add_zero(Node after, int device, void* address, std::size_t bytes);
  /// `function` must neither throw nor make a vendor call.
  Node add_call(Node after, void (*function)(void*), void* data);
  /// Ends the capture of `stream`, even if this fails. Null if it held nothing.
  Node add_captured(Node after, Stream stream);

  /// Call it once, after the last node and before the first launch.
  void instantiate();
  void launch(Stream stream);

  void* handle() const { return handle_; }
  void* executable() const { return executable_; }

 private:
  [[maybe_unused]] int device_;
  bool is_adopted_;
  void* handle_;
  void* executable_ = nullptr;
};

struct KernelFacts {
  unsigned max_threads;      ///< What its registers and launch bounds allow in a block.
  std::size_t shared_bytes;  ///< What is left for Shape::shared_bytes.
};

/// Also lets the kernel use all the shared memory that it reports.
KernelFacts prepare_kernel(int device, Entry entry, std::size_t device_shared_bytes,
                           std::string_view label);
/// How many blocks of this shape one multiprocessor holds at once.
unsigned resident_blocks(int device, Entry entry, Shape shape, std::string_view label);

}  // namespace cohort::detail::vendor
