// How far a stream has got, for the pools. For .cpp files only.
#pragma once

#include <cohort/devices/driver.hpp>

#include <atomic>
#include <cstdint>
#include <mutex>
#include <optional>

namespace cohort::detail::device {

/// Counts the operations of a stream. A launch only adds one to the count.
class Timeline {
 public:
  explicit Timeline(vendor::Stream stream) : stream_(stream) {}

  /// Call after an operation has entered the stream. Returns its position.
  std::uint64_t advance() { return ++submitted_; }
  std::uint64_t end() const { return submitted_; }

  /// Whether the stream is known to have passed `position`. This must make no vendor call: the
  /// pools ask while they hold locks that a host task may need, and a vendor call may wait for that
  /// task.
  bool reached(std::uint64_t position) const { return completed_ >= position; }
  void note_reached(std::uint64_t position);

  /// Polls an event to learn how far the stream has got, and then records it again at the stream's
  /// end.
  void update();
  /// Returns early where the vendor may not be called, and while the stream is captured.
  void await(std::uint64_t position);

  /// Call once the stream is idle, before it goes. Every position is reached from then on.
  void close();

 private:
  const vendor::Stream stream_;
  std::atomic<std::uint64_t> submitted_ = 0;
  std::atomic<std::uint64_t> completed_ = 0;
  std::mutex mutex_;  ///< Guards the rest, and keeps the stream from going.
  std::optional<vendor::Event> event_;
  std::uint64_t marked_ = 0;  ///< The position that event_ holds.
};

}  // namespace cohort::detail::device
