// What the profile, the trace and the advisor write alike. For .cpp files only.
#pragma once

#include <cohort/core/tools/effort.hpp>

#include <cstdint>
#include <string>
#include <string_view>

namespace cohort::detail {

/// Such as "1.250 ms".
std::string readable_time(double nanoseconds);

/// `label`, with control characters and bytes that are not UTF-8 spelt as \x0a, so that it cannot
/// break a table or command the terminal.
std::string printable(std::string_view label);

/// Bytes that are not UTF-8 become U+FFFD, since JSON has no way to hold them.
void append_json_string(std::string& out, std::string_view text);

/// The columns of a table that describe launches which took `nanoseconds` in all, and their titles.
std::string effort_columns(const Effort& effort, std::int64_t nanoseconds);
std::string effort_titles();

/// "run.json" is "run.rank3.json" for rank 3 of several.
std::string path_of_this_rank(const std::string& path);

}  // namespace cohort::detail
