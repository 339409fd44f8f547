// Collects a bounded number of reports from kernels.
#pragma once

#include <Kokkos_Core.hpp>

namespace cohort::Experimental {

template <class Report, class Space = DefaultExecutionSpace::device_type>
class ErrorReporter {
 public:
  using report_type = Report;
  using device_type = Space;
  using execution_space = typename Space::execution_space;

  ErrorReporter(const std::string& label, int capacity)
      : attempts_(label), reporters_(label, capacity), reports_(label, capacity) {}
  ErrorReporter(int capacity) : ErrorReporter("ErrorReporter", capacity) {}

  /// Stores the report if there is room, and says whether there was.
  COHORT_FUNCTION bool add_report(int reporter, Report report) const {
    const std::size_t slot = atomic_fetch_inc(&attempts_());
    if (slot >= reports_.extent(0)) return false;
    reporters_(slot) = reporter;
    reports_(slot) = report;
    return true;
  }

  int capacity() const { return reports_.extent_int(0); }
  int num_reports() const { return std::min(num_report_attempts(), capacity()); }
  int num_report_attempts() const {
    std::size_t attempts = 0;
    deep_copy(attempts, attempts_);
    return static_cast<int>(std::min<std::size_t>(attempts, INT_MAX));
  }
  bool full() const { return num_report_attempts() >= capacity(); }

  /// Who reported, and what.
  std::pair<std::vector<int>, std::vector<Report>> get_reports() const {
    return {stored(reporters_), stored(reports_)};
  }

  void clear() const { deep_copy(attempts_, 0); }
  /// Keeps the reports that fit. Growing forgets the attempts that were not stored.
  void resize(std::size_t capacity) {
    if (capacity > reports_.extent(0)) deep_copy(attempts_, num_reports());
    cohort::resize(reporters_, capacity);
    cohort::resize(reports_, capacity);
  }

  // Kokkos 4's spellings.
  int getCapacity() const { return capacity(); }
  int getNumReports() const { return num_reports(); }
  int getNumReportAttempts() const { return num_report_attempts(); }
  void getReports(std::vector<int>& reporters, std::vector<Report>& reports) const {
    std::tie(reporters, reports) = get_reports();
  }
  template <AnyView Reporters, AnyView Reports>
  void getReports(Reporters& reporters, Reports& reports) const {
    const std::pair used(0, num_reports());
    reporters = Reporters("reporters", used.second);
    reports = Reports("reports", used.second);
    deep_copy(reporters, subview(reporters_, used));
    deep_copy(reports, subview(reports_, used));
  }

 private:
  template <class T>
  std::vector<T> stored(const View<T*, Space>& all) const {
    const int count = num_reports();
    const auto on_host = create_mirror_view_and_copy(HostSpace(), all);
    return std::vector<T>(on_host.data(), on_host.data() + count);
  }

  View<std::size_t, Space> attempts_;
  View<int*, Space> reporters_;
  View<Report*, Space> reports_;
};

}  // namespace cohort::Experimental
