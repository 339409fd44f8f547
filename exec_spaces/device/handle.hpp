// An instance of a device space, as headers see it. instance.cpp holds the streams and locks.
#pragma once

#include <cohort/core/view/tracker.hpp>
#include <cohort/devices/driver.hpp>

#include <cstdint>
#include <functional>
#include <string_view>

namespace cohort::detail::device {

struct Buffer;
struct Instance;

/// A counted reference to an instance. An empty one means the default instance of the present
/// run, so making it touches no device. Copies made in kernels count nothing.
class Handle {
 public:
  Handle() = default;
  // There is no move: it would leave a handle that names an instance without keeping it alive.
  Handle(const Handle&) = default;
  Handle& operator=(const Handle&) = default;

  /// A new instance with a stream of its own.
  static Handle on_device(int device);
  /// A new instance on the user's stream, which it destroys only if `owned`.
  static Handle on_stream(void* stream, bool owned);

  friend bool operator==(const Handle& a, const Handle& b) { return a.instance_ == b.instance_; }

  std::uint32_t id() const noexcept;
  int device() const;
  const vendor::DeviceFacts& facts() const;
  int concurrency() const;
  /// From now on the instance assumes that the stream may hold work of the user's.
  void* expose_stream() const;

  void fence() const;
  void wait_for(const Handle& other) const;
  void host_task(std::function<void()> task) const;
  void copy(void* to, const void* from, std::size_t bytes) const;
  void zero(void* address, std::size_t bytes) const;
  /// Gives `owner` to the graph that is being recorded, if any.
  static void keep_alive(const Tracker& owner);
  /// Calls `work`, which queues something that is no kernel of Cohort's. `action` names it in
  /// errors.
  void submit(const char* action, const std::function<void(vendor::Stream)>& work) const;

  /// Throws, naming `action`, if it cannot be used here and now.
  Instance& instance(const char* action, std::string_view label = {}) const;

 private:
  friend class Submission;
  Handle(vendor::Stream stream, bool owned);
  /// The same, for work that is about to be sent to it.
  Instance& use(const char* action, std::string_view label = {}) const;

  Tracker lease_;
  Instance* instance_ = nullptr;
};

}  // namespace cohort::detail::device
