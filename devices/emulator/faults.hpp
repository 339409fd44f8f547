// Lets a test play a driver that refuses calls, and see what is left behind.
#pragma once

#include <cohort/core/error.hpp>

#include <atomic>

namespace cohort::detail::vendor::emulator {

/// Each call that a driver could refuse takes 1 off this, and the one that brings it to 0 fails.
extern constinit std::atomic<long> calls_until_failure;

/// The streams, events and allocations that exist.
extern constinit std::atomic<long> live_objects;

inline bool is_refused() { return calls_until_failure > 0 && --calls_until_failure == 0; }

inline void may_fail(const char* call) {
  if (is_refused()) fail("the emulator's %s failed, as a test asked it to", call);
}

}  // namespace cohort::detail::vendor::emulator
