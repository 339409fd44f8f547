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

  /// Points the source files at the table that do not know of it yet. It does not wait for kernels.
  /// Returns false if one of them is still being loaded, and so needs another call.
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
