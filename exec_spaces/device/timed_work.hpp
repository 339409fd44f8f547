// Shows a stream's work to the profile and the trace when it runs. For .cpp files only.
#pragma once

#include <cohort/core/tools/hooks.hpp>
#include <cohort/exec_spaces/device/instance.hpp>

#include <memory>

namespace cohort::detail::device {

/// Puts a reading of the clock into the stream before and after what is queued during its life. It
/// does nothing unless a tool wants the times.
class TimedWork {
 public:
  explicit TimedWork(Instance& instance) : instance_(instance) {
    if (!tools_attached()) return;
    ExecutionReport report =
        defer_timing(device_type_of(vendor::name) << device_type_shift | instance.id());
    if (!report) return;
    span_ = std::make_shared<Span>(Span{std::move(report)});
    instance.host_task([span = span_] { span->began = now_in_nanoseconds(); });
  }

  /// Not the destructor, because queueing can fail.
  void end() {
    if (!span_) return;
    instance_.host_task([span = span_] { span->report(span->began, now_in_nanoseconds()); });
  }

 private:
  struct Span {
    ExecutionReport report;
    std::int64_t began = 0;
  };

  Instance& instance_;
  std::shared_ptr<Span> span_;
};

}  // namespace cohort::detail::device
