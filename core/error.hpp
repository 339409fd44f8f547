// How Cohort reports errors, on the host and in kernels.
#pragma once

#include <cohort/core/macros.hpp>

#include <cstdio>
#include <exception>
#include <string_view>

namespace cohort {
namespace detail {

/// Throws std::runtime_error with a printf-style message, or prints it and aborts under
/// COHORT_ON_ERROR=abort. A message names the cause and the remedy.
[[noreturn]] __attribute__((cold, format(printf, 1, 2))) void fail(const char* format, ...);

/// Passes on an exception that left the kernel or task `label`, or prints it and aborts under
/// COHORT_ON_ERROR=abort.
[[noreturn]] void rethrow(const std::exception_ptr& error, std::string_view label);

/// Prints a warning on stderr, unless warnings are disabled.
__attribute__((cold, format(printf, 1, 2))) void warn(const char* format, ...);

[[noreturn]] void abort_on_host(const char* message);

}  // namespace detail

/// Prints `message` and stops the program, from host code or a kernel.
[[noreturn]] COHORT_INLINE_FUNCTION void abort(const char* message) {
  COHORT_IF_ON_HOST((detail::abort_on_host(message);))
  COHORT_IF_ON_DEVICE((COHORT_DEVICE_ABORT(message);))
}

/// std::printf for host code and kernels alike.
template <class... Args>
COHORT_INLINE_FUNCTION void printf(const char* format, Args... args) {
  if constexpr (sizeof...(Args) == 0) {
    ::printf("%s", format);
  } else {
    ::printf(format, args...);
  }
}

namespace detail {

/// fail() for code that may run in a kernel. A device cannot throw, so there it aborts.
[[noreturn]] COHORT_INLINE_FUNCTION void fail_anywhere(const char* message) {
  COHORT_IF_ON_HOST((fail("%s", message);))
  COHORT_IF_ON_DEVICE((cohort::abort(message);))
}

}  // namespace detail
}  // namespace cohort
