// The ways in which work reaches a host instance. Each goes to the thread's Recorder if there is
// one, and otherwise runs now or waits in the instance's queue. For .cpp files only.
#pragma once

#include <cohort/core/runtime/recorder.hpp>
#include <cohort/exec_spaces/host/kernel/job.hpp>

#include <functional>
#include <memory>
#include <string>
#include <string_view>

namespace cohort::detail::host {

/// What a Copier has made, with the function that drops it.
using OwnedCopy = std::unique_ptr<void, void (*)(void*)>;

/// A job with all that it refers to, which can therefore outlive the call that made it.
class OwnedJob {
 public:
  OwnedJob(std::string_view label, const Job& job);

  const std::string& label() const { return label_; }
  /// Its Views borrow from this object's, so any number of threads can run it as it is.
  const Job& job() const { return job_; }
  /// Whether the functor holds a RankBound.
  bool is_rank_bound() const { return is_rank_bound_; }

 private:
  std::string label_;
  Job job_;
  bool is_rank_bound_ = false;
  OwnedCopy functor_;
  OwnedCopy reduction_;
  OwnedCopy shared_functor_;  ///< Null if each thread makes its own.
};

void enqueue(Instance& instance, std::string_view label, const Job& job, bool waits);
/// `label` names the step in errors.
void enqueue_step(Instance& instance, std::string_view label, Step step);
void enqueue_task(Instance& instance, std::function<void()> task);
/// Calls a host task now. Its exceptions are passed on as a kernel's are.
void run_task(const std::function<void()>& task);
/// Keeps the memory of `owner` until the work sent to `instance` so far is done.
void enqueue_owner(Instance& instance, const Tracker& owner);

}  // namespace cohort::detail::host
