#include <cohort/exec_spaces/device/timeline.hpp>

#include <cohort/memory_spaces/device/context.hpp>

#include <stdexcept>

namespace cohort::detail::device {

void Timeline::note_reached(std::uint64_t position) {
  std::uint64_t known = completed_;
  while (known < position && !completed_.compare_exchange_weak(known, position)) {
  }
}

void Timeline::mark_end() {
  const std::uint64_t position = end();
  try {
    if (event_.handle == nullptr) event_ = vendor::create_event(stream_.device);
    vendor::record(event_, stream_);
    marked_ = position;
  } catch (const std::runtime_error&) {
    // Destructors get here. Only a lost device refuses an event: it runs nothing any more, and the
    // next fence says why.
    note_reached(position);
  }
}

bool Timeline::reached(std::uint64_t position) {
  if (completed_ >= position) return true;
  if (!may_call_vendor()) return false;
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) return false;
  while (completed_ < position) {
    if (marked_ <= completed_) {
      mark_end();
    } else if (vendor::reached(event_)) {
      note_reached(marked_);
    } else {
      return false;
    }
  }
  return true;
}

void Timeline::await(std::uint64_t position) {
  if (completed_ >= position || !may_call_vendor()) return;
  const std::lock_guard lock(mutex_);
  if (marked_ < position && completed_ < position) mark_end();
  if (completed_ >= position) return;
  vendor::await(event_);
  note_reached(marked_);
}

void Timeline::close() {
  note_reached(UINT64_MAX);
  const std::lock_guard lock(mutex_);
  if (event_.handle != nullptr) vendor::destroy(event_);
  event_ = {};
}

}  // namespace cohort::detail::device
