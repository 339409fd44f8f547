// Finds the Views inside an object of any type, by watching a copy of it. For .cpp files only.
#pragma once

#include <cohort/core/view/tracker.hpp>

#include <array>
#include <cstddef>
#include <span>

namespace cohort::detail {

/// While this lives, it notes each allocation that this thread takes a reference to.
class Census {
 public:
  Census();
  Census(const Census&) = delete;
  Census& operator=(const Census&) = delete;
  ~Census();

  /// The allocations, in the order that they were met. Taking a reference must not throw, so the
  /// list has a fixed size, and drops the rest once is_full().
  std::span<const SharedAllocation* const> found() const { return {found_.data(), count_}; }
  bool is_full() const { return count_ == found_.size(); }

 private:
  friend class SharedAllocation;

  std::array<const SharedAllocation*, 1024> found_;
  std::size_t count_ = 0;
};

}  // namespace cohort::detail
