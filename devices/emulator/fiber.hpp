// The fibers of the emulator's threads. Only one host thread may use them at a time.
// For .cpp files only.
#pragma once

#include <boost/context/fiber.hpp>

#include <cstddef>
#include <functional>

namespace cohort::detail::vendor::emulator {

/// A suspended thread of control, or none.
class Fiber {
 public:
  Fiber() = default;
  /// `body` takes the fiber that first resumes it, and returns the one to go on with.
  explicit Fiber(std::function<Fiber(Fiber)> body);
  Fiber(Fiber&&) = default;
  Fiber& operator=(Fiber&&) = default;
  /// Does not unwind a fiber that has not ended: device code need not be exception-safe.
  ~Fiber();

  explicit operator bool() const { return static_cast<bool>(context_); }

  /// Runs it. Returns the fiber that comes back here, or none if that has ended.
  Fiber resume() &&;

  /// Takes back the stacks of the fibers that never ended. No fiber may be left.
  static void reclaim_stacks();

 private:
  boost::context::fiber context_;
  // Its stack, as AddressSanitizer wants it.
  const void* bottom_ = nullptr;
  std::size_t bytes_ = 0;
};

}  // namespace cohort::detail::vendor::emulator
