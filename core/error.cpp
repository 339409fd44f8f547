#include <cohort/core/error.hpp>

#include <cohort/core/bad_alloc.hpp>
#include <cohort/core/runtime/settings.hpp>
#include <cohort/core/runtime/text.hpp>

#include <cstdarg>
#include <cstdlib>
#include <stdexcept>
#include <string>

namespace cohort::detail {
namespace {

/// The text of an exception. Under COHORT_ON_ERROR=abort, the program ends with it here.
std::string error_message(const char* format, std::va_list arguments) {
  std::string message = "Cohort: " + format_list(format, arguments);
  if (aborts_on_error()) abort_on_host(message.c_str());
  return message;
}

}  // namespace

void fail(const char* format, ...) {
  std::va_list arguments;
  va_start(arguments, format);
  const std::string message = error_message(format, arguments);
  va_end(arguments);
  throw std::runtime_error(message);
}

void fail_allocation(const char* space, std::size_t bytes, const char* label, const char* format,
                     ...) {
  std::va_list arguments;
  va_start(arguments, format);
  const std::string message = error_message(format, arguments);
  va_end(arguments);
  throw BadAlloc(message, space, bytes, label);
}

void rethrow(const std::exception_ptr& error, std::string_view label) {
  if (aborts_on_error()) {
    fail("an exception left \"%s\": %s", std::string(label).c_str(), message_of(error).c_str());
  }
  std::rethrow_exception(error);
}

void warn(const char* format, ...) {
  if (settings().disable_warnings) return;
  std::va_list arguments;
  va_start(arguments, format);
  const std::string message = format_list(format, arguments);
  va_end(arguments);
  std::fprintf(stderr, "Cohort warning: %s\n", message.c_str());
}

void abort_on_host(const char* message) {
  std::fflush(stdout);
  std::fprintf(stderr, "%s\n", message);
  std::abort();
}

}  // namespace cohort::detail
