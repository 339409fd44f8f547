// A stream with its scratch. For .cpp files only; headers see a Handle or a Submission.
#pragma once

#include <cohort/core/runtime/registry.hpp>
#include <cohort/exec_spaces/device/task_thread.hpp>
#include <cohort/exec_spaces/device/timeline.hpp>
#include <cohort/memory_spaces/device/context.hpp>

#include <atomic>
#include <exception>
#include <map>
#include <memory>
#include <mutex>
#include <tuple>
#include <utility>
#include <vector>

namespace cohort::detail::device {

/// Memory from the driver that grows on demand.
struct Buffer {
  vendor::Memory kind = vendor::Memory::device;
  void* address = nullptr;
  std::size_t bytes = 0;
  bool is_in_graph = false;  ///< A captured kernel has its address, and may run at any time.

  /// Frees the memory. No queued work may still use it.
  void discard(int device) {
    if (address != nullptr) vendor::release(kind, device, address);
    *this = {kind};
  }
};

/// The buffers and cached facts that the kernels of an instance reuse, one kernel after another.
struct Workspace {
  /// A Submission holds this to guard the rest. It is recursive, because a functor's copy
  /// constructor may itself launch a kernel.
  std::recursive_mutex mutex;
  Buffer regions[2];
  Buffer signals;
  Buffer uploaded;
  Buffer upload_staging{vendor::Memory::coherent};
  Buffer result{vendor::Memory::coherent};
  std::vector<Buffer> outgrown;  ///< Replaced buffers that graphs still use.
  std::uint64_t staging_free_at = 0;
  unsigned long long stamp = 0;
  std::map<vendor::Entry, vendor::KernelFacts> kernels;
  std::map<std::tuple<vendor::Entry, unsigned, std::size_t>, unsigned> occupancies;

  void discard(int device) {
    for (Buffer& region : regions) region.discard(device);
    for (Buffer* buffer : {&signals, &uploaded, &upload_staging, &result}) buffer->discard(device);
    for (Buffer& buffer : outgrown) buffer.discard(device);
  }
};

/// How many waits have reported a failure. A kernel that fails may leave its Signals nonzero, so a
/// graph zeroes its own again when this has risen.
extern constinit std::atomic<unsigned> failed_waits;

/// Marks the calling thread as running a host task of a stream.
class InsideTask {
 public:
  InsideTask() { inside_task = true; }
  ~InsideTask() {
    inside_task = false;
    inside_queue = was_inside_queue_;
    recorder = recorder_;
  }

 private:
  bool was_inside_queue_ = std::exchange(inside_queue, true);
  /// The emulator runs tasks on whichever thread waits.
  Recorder* recorder_ = std::exchange(recorder, nullptr);
};

struct Instance final : SpaceInstance {
  Instance(vendor::Stream its_stream, bool destroys_it, bool is_default);

  bool may_wait_here() const override;
  bool has_drained() override;
  void drain_and_free() noexcept override;
  void join_global_fence() override;
  void add_pending(std::vector<Milestone>& milestones) override;

  /// What tools know this instance by.
  std::uint32_t tool_id() const;

  void fence();
  /// Call it when a wait reports a failure.
  void note_failure();
  void host_task(std::function<void()> task);
  /// Queues `task` on the driver's own thread, where it must not wait for another task.
  void call_back(std::function<void()> task);
  /// Calls `work`, which puts one operation in the stream. Returns a position of the timeline that
  /// is reached once that operation has run.
  std::uint64_t append(const std::function<void(vendor::Stream)>& work);
  /// Calls `enqueue`, and tells tools when the operations that it appends begin and end.
  void timed(const std::function<void()>& enqueue);

  const vendor::Stream stream;
  const bool owns_stream;
  const vendor::DeviceFacts facts;
  const std::shared_ptr<Timeline> timeline;
  Workspace workspace;

  std::atomic<bool> is_exposed = false;  ///< The stream may hold work of the user's.
  /// The Signals need zeroing: they are new, or a kernel may have ended early.
  std::atomic<bool> signals_are_unset = true;

  std::mutex append_mutex;  ///< A host task takes two operations, and nothing may come between.
  std::mutex task_mutex;    ///< Guards the next two.
  std::shared_ptr<TaskThread> task_thread;  ///< It starts with the first task.
  std::exception_ptr task_error;
};

}  // namespace cohort::detail::device
