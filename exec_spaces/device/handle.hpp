// An instance of a device space, and the launch of a kernel on it. Nothing here is a template:
// instance.cpp holds the streams, locks and scratch.
#pragma once

#include <cohort/core/macros.hpp>
#include <cohort/memory_spaces/vendor/driver.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string_view>

namespace cohort::detail::device {

class Instance;

/// A counted reference to an instance. An empty one means the default instance of the present
/// run, so making it touches no device. Copies made in kernels count nothing.
class Handle {
 public:
  Handle() = default;
  COHORT_FUNCTION Handle(const Handle& other) noexcept : instance_(other.instance_) {
    COHORT_IF_ON_HOST((if (instance_ != nullptr) retain();))
  }
  COHORT_FUNCTION Handle& operator=(Handle other) noexcept {
    Instance* const old = instance_;
    instance_ = other.instance_;
    other.instance_ = old;
    return *this;
  }
  COHORT_FUNCTION ~Handle() { COHORT_IF_ON_HOST((if (instance_ != nullptr) release();)) }

  /// A new instance with a stream of its own.
  static Handle on_device(int device);
  /// A new instance on the user's stream, which it destroys only if `owned`.
  static Handle on_stream(void* stream, bool owned);

  friend bool operator==(const Handle&, const Handle&) = default;

  std::uint32_t id() const noexcept;
  int device() const;
  const vendor::DeviceFacts& facts() const;
  int concurrency() const;
  /// The Milestone::queue of this instance.
  const void* queue() const;
  /// From now on the instance assumes that the stream may hold work of the user's.
  void* expose_stream() const;

  void fence() const;
  void wait_for(const Handle& other) const;
  void host_task(std::function<void()> task) const;
  void copy(void* to, const void* from, std::size_t bytes) const;
  void zero(void* address, std::size_t bytes) const;

 private:
  friend class Launch;
  explicit Handle(Instance* adopted) : instance_(adopted) {}
  void retain() const noexcept;
  void release() const noexcept;
  Instance& use(const char* action, std::string_view label = {}) const;

  Instance* instance_ = nullptr;
};

/// Host memory that a kernel writes its result to, and then `stamp` to `*arrived`.
struct Mailbox {
  void* contents = nullptr;
  unsigned long long* arrived = nullptr;
  unsigned long long stamp = 0;
};

/// Words that the blocks of a grid signal each other with.
struct Signals {
  unsigned long long* counter;  ///< Zero at the start. The kernel must leave it so.
  unsigned long long* flags;    ///< None equals `stamp` at the start.
  unsigned long long stamp;
};

/// Holds an instance for one launch, so that several host threads can share its scratch.
class Launch {
 public:
  Launch(const Handle& handle, std::string_view label);
  Launch(const Launch&) = delete;
  Launch& operator=(const Launch&) = delete;
  ~Launch();

  std::string_view label() const { return label_; }
  const vendor::DeviceFacts& device() const { return device_; }

  vendor::KernelFacts kernel(vendor::Entry entry) const;
  /// How many blocks of this shape the whole device holds at once; at least 1.
  unsigned resident_blocks(vendor::Entry entry, vendor::Shape shape) const;

  /// Device memory for this kernel, aligned to 256 bytes.
  enum Region { values, team_scratch };
  void* scratch(Region region, std::size_t bytes) const;
  Signals signals(std::size_t flag_count) const;
  Mailbox mailbox(std::size_t bytes) const;

  /// Puts a kernel that is too large for an argument in device memory.
  const void* upload(const void* kernel, std::size_t bytes) const;

  void run(vendor::Entry entry, vendor::Shape shape, const void* argument, std::size_t bytes);

  /// Waits until the kernel has filled `mailbox`, which is sooner than a fence would return.
  void await(const Mailbox& mailbox) const;
  /// Waits until every thread of the kernel has ended.
  void await_end() const;

 private:
  Instance& instance_;
  const vendor::DeviceFacts& device_;
  std::string_view label_;
  std::uint64_t position_ = 0;  ///< All work up to here is done once the kernel is.
};

}  // namespace cohort::detail::device
