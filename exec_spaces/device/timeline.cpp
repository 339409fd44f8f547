#include <cohort/exec_spaces/device/timeline.hpp>

#include <cohort/memory_spaces/device/context.hpp>

#include <exception>

namespace cohort::detail::device {

void Timeline::note_reached(std::uint64_t position) {
  std::uint64_t known = completed_;
  while (known < position && !completed_.compare_exchange_weak(known, position)) {
  }
}

void Timeline::update() {
  if (reached(end()) || !may_call_vendor()) return;
  const std::unique_lock lock(mutex_, std::try_to_lock);
  // Recording an event during a capture would put it in the graph.
  if (!lock || vendor::is_capturing(stream_)) return;
  if (!reached(marked_) && !event_->reached()) return;
  note_reached(marked_);
  const std::uint64_t position = end();
  if (reached(position)) return;
  try {
    if (!event_) event_.emplace(stream_);
    event_->record();
    marked_ = position;
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // Destructors get here. The next fence tells how far the stream has got.
  }
}

void Timeline::await(std::uint64_t position) {
  if (reached(position) || !may_call_vendor()) return;
  const std::lock_guard lock(mutex_);
  if (reached(position) || vendor::is_capturing(stream_)) return;
  const std::uint64_t present_end = end();
  vendor::drain(stream_);
  note_reached(present_end);
}

void Timeline::close() {
  const std::lock_guard lock(mutex_);
  note_reached(UINT64_MAX);
  event_.reset();
}

}  // namespace cohort::detail::device
