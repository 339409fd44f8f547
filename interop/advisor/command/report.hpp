// The advice on a run, for people and as JSON. For .cpp files only.
#pragma once

#include <cohort/interop/advisor/command/findings.hpp>
#include <cohort/interop/advisor/command/run.hpp>

#include <string>
#include <vector>

namespace cohort::detail::advisor {

/// Covers the longest kernels, up to nine tenths of the time in all kernels.
class Report {
 public:
  /// The program ran for `nanoseconds`.
  Report(const Run& run, std::int64_t nanoseconds);

  std::string text() const;
  std::string json() const;

 private:
  struct Entry {
    const Kernel* kernel;
    double share;
    std::vector<Finding> findings;
  };

  std::string summary() const;

  const Run& run_;
  std::int64_t nanoseconds_;
  std::vector<Entry> entries_;
};

}  // namespace cohort::detail::advisor
