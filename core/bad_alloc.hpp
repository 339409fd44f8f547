// The exception for an allocation that cannot be had.
#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>
#include <utility>

namespace cohort {

/// What a View's constructor or kokkos_malloc throws when its memory space has no room.
class BadAlloc : public std::runtime_error {
 public:
  BadAlloc(const std::string& message, std::string space, std::size_t bytes, std::string label)
      : runtime_error(message), space_(std::move(space)), bytes_(bytes), label_(std::move(label)) {}

  const std::string& memory_space_name() const noexcept { return space_; }
  /// The bytes that were asked for.
  std::size_t allocation_size() const noexcept { return bytes_; }
  const std::string& label() const noexcept { return label_; }

 private:
  std::string space_;
  std::size_t bytes_;
  std::string label_;
};

namespace detail {

/// fail(), with a BadAlloc as the exception.
[[noreturn]] __attribute__((cold, format(printf, 4, 5))) void fail_allocation(
    const char* space, std::size_t bytes, const char* label, const char* format, ...);

}  // namespace detail
}  // namespace cohort
