// The records of all processes of one run, joined. For .cpp files only.
#pragma once

#include <cohort/core/tools/effort.hpp>
#include <cohort/interop/advisor/command/binary.hpp>

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace cohort::detail::advisor {

/// A Frame, found in its file.
struct Place {
  auto operator<=>(const Place&) const = default;

  Binary* binary;
  std::uint64_t address;
  std::uint64_t function;
};

/// Innermost first.
using Sample = std::vector<Place>;

/// All host launches with one label.
struct Kernel {
  std::string label;
  bool is_scan = false;
  std::int64_t nanoseconds = 0;
  Effort effort;
  std::vector<Sample> samples;
};

struct Run {
  /// Reads every record in `folder`.
  explicit Run(const std::string& folder);

  int processes = 0;             ///< That started Cohort.
  unsigned vector_bits = 0;      ///< The narrowest of their processors'.
  std::vector<Kernel> kernels;   ///< Longest first.
  std::int64_t nanoseconds = 0;  ///< Of all kernels.
  /// What could not be read, each as a sentence.
  std::vector<std::string> problems;
  /// By path; null for those that could not be read.
  std::map<std::string, std::unique_ptr<Binary>, std::less<>> binaries;
};

}  // namespace cohort::detail::advisor
