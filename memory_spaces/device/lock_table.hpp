// A device's locks for atomics on large values; see core/atomics/locks.hpp.
// For .cpp files only.
#pragma once

#include <cstdint>
#include <memory>

namespace cohort::detail::device {

class LockTable {
 public:
  /// Allocates the locks and shares them.
  explicit LockTable(int device);

  /// Each source file has its own device pointer to the table. This sets those that are not yet
  /// set, and does not wait for kernels. Returns false if a file is still being loaded, and so
  /// needs another call.
  bool share();

 private:
  struct Release {
    int device;
    void operator()(void* locks) const noexcept;
  };

  int device_;
  std::unique_ptr<void, Release> locks_;
  std::uint64_t served_ = 0;  ///< Of LockPointer::arrivals().
};

}  // namespace cohort::detail::device
