// Reading and writing the short texts of settings, messages and reports. For .cpp files only.
#pragma once

#include <cstdarg>
#include <cstdint>
#include <exception>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cohort::detail {

/// std::printf into a string.
__attribute__((format(printf, 1, 2))) std::string formatted(const char* format, ...);
__attribute__((format(printf, 1, 0))) std::string format_list(const char* format,
                                                              std::va_list arguments);

/// A size for people to read, such as "1.5 MiB".
std::string readable_bytes(std::uint64_t bytes);

/// The what() of any exception.
std::string message_of(const std::exception_ptr& error);

std::string_view trimmed(std::string_view text);
/// Trimmed, and without the quotes that job scripts and environment files often pass along.
std::string_view unquoted(std::string_view text);
std::string lower_case(std::string_view text);

/// How many letters must be added, dropped, changed or swapped to turn `a` into `b`.
std::size_t edit_distance(std::string_view a, std::string_view b);

/// The trimmed pieces between any of `separators`, empty ones included.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);

/// Nothing unless all of `text`, spaces aside, is one decimal integer.
std::optional<std::int64_t> parse_integer(std::string_view text);

/// The unquoted value of an environment variable; empty if it is unset.
std::string_view environment(const std::string& name);

}  // namespace cohort::detail
