// A stream with its scratch. For .cpp files only; headers see a Handle.
#pragma once

#include <cohort/core/runtime/queue.hpp>
#include <cohort/exec_spaces/device/handle.hpp>
#include <cohort/exec_spaces/device/timeline.hpp>

#include <atomic>
#include <exception>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <tuple>

namespace cohort::detail::device {

class Instance final : public Queue {
 public:
  enum class Role { default_instance, own_stream, users_owned_stream, users_stream };

  /// The default instance of the present run, started on first use.
  static Instance& get_default();
  /// Starts an instance with one reference. It stops with its last reference or at finalize.
  static Instance* start(vendor::Stream stream, Role role);

  void retain() { ++references_; }
  void release();

  std::uint32_t id() const { return id_; }
  vendor::Stream stream() const { return stream_; }
  const vendor::DeviceFacts& facts() const { return facts_; }
  Timeline& timeline() const { return *timeline_; }
  bool has_stopped() const { return stopped_; }
  void expose() { exposed_ = true; }

  void fence();
  void wait_for(Instance& other);
  void host_task(std::function<void()> task);

  void join_global_fence() override;
  void add_pending(std::vector<Milestone>& milestones) override;

 private:
  friend class Launch;

  /// Memory that grows on demand, and goes with the instance.
  struct Buffer {
    vendor::Memory kind = vendor::Memory::device;
    void* address = nullptr;
    std::size_t bytes = 0;
  };

  Instance(vendor::Stream stream, Role role);
  void stop();
  static void stop_all();

  /// Returns whether the buffer is a new one.
  bool reserve(Buffer& buffer, std::size_t bytes, std::string_view label);
  void discard(Buffer& buffer);
  /// Calls a vendor function that reports the errors of earlier kernels.
  template <class Wait>
  auto reporting(const Wait& wait);
  bool poll();

  const vendor::Stream stream_;
  const Role role_;
  const std::uint32_t id_;
  const vendor::DeviceFacts facts_;
  const std::shared_ptr<Timeline> timeline_;
  std::atomic<int> references_ = 1;
  std::atomic<bool> stopped_ = false;
  std::atomic<bool> exposed_;
  std::atomic<bool> signals_spoilt_ = false;  ///< A kernel ended early.

  std::mutex notes_mutex_;
  char latest_label_[128] = "";
  std::exception_ptr task_error_;

  /// Held by a Launch, and guards the rest. A functor's copy constructor may itself launch.
  std::recursive_mutex launch_mutex_;
  Buffer regions_[2];
  Buffer signals_;
  Buffer uploaded_;
  Buffer upload_staging_{vendor::Memory::pinned};
  Buffer mailbox_{vendor::Memory::pinned};
  std::uint64_t staging_free_at_ = 0;
  unsigned long long stamp_ = 0;
  std::map<vendor::Entry, vendor::KernelFacts> kernels_;
  std::map<std::tuple<vendor::Entry, unsigned, std::size_t>, unsigned> occupancies_;
};

}  // namespace cohort::detail::device
