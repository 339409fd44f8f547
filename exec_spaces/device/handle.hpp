// An instance of a device space, as headers see it. instance.cpp holds the streams and locks.
#pragma once

#include <cohort/core/macros.hpp>
#include <cohort/devices/driver.hpp>

#include <cstdint>
#include <functional>
#include <string_view>

namespace cohort::detail::device {

struct Instance;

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
  /// From now on the instance assumes that the stream may hold work of the user's.
  void* expose_stream() const;

  void fence() const;
  void wait_for(const Handle& other) const;
  void host_task(std::function<void()> task) const;
  /// Calls `work`, which queues something that is no kernel of Cohort's. `action` names it in
  /// errors.
  void submit(const char* action, const std::function<void(vendor::Stream)>& work) const;

 private:
  friend class Launch;
  explicit Handle(Instance* adopted) : instance_(adopted) {}
  void retain() const noexcept;
  void release() const noexcept;
  Instance& use(const char* action, std::string_view label = {}) const;

  Instance* instance_ = nullptr;
};

}  // namespace cohort::detail::device
