#include <cohort/core/error.hpp>
#include <cohort/core/tools/tool.hpp>
#include <cohort/exec_spaces/host/enqueue.hpp>
#include <cohort/exec_spaces/host/instance.hpp>

#include <utility>

namespace cohort::detail::host {
namespace {

/// Points `object`, if there is one, at a copy.
OwnedCopy replace_with_copy(const void*& object, const Copier& copier) {
  OwnedCopy copy(object == nullptr ? nullptr : copier.copy(object), copier.drop);
  object = copy.get();
  return copy;
}

OwnedCopy own_functor(Job& job, bool& is_rank_bound) {
  rank_bound_copied = false;
  OwnedCopy copy = replace_with_copy(job.functor, job.code->functor);
  is_rank_bound = rank_bound_copied;
  return copy;
}

/// Makes the one copy of the functor that all threads share, if they do not make their own.
OwnedCopy share_functor(Job& job) {
  if (job.code->copies_functor) return {nullptr, nullptr};
  const Borrowing scope;
  return replace_with_copy(job.functor, job.code->functor);
}

void run_with_shared_functor(Instance& instance, std::string_view label, Job job) {
  const OwnedCopy shared = share_functor(job);
  instance.run(label, job);
}

void post(Instance& instance, std::string_view label, const Job& job) {
  // The queue's thread takes the only reference, so the copies are destroyed in its order.
  instance.in_order(
      [&instance, owned = std::make_shared<const OwnedJob>(label, job),
       for_tools = tools_attached() ? defer_run(instance.id()) : nullptr] {
        const auto run = [&] { instance.run(owned->label(), owned->job()); };
        for_tools ? for_tools(run) : run();
      },
      true);
}

}  // namespace

OwnedJob::OwnedJob(std::string_view label, const Job& job)
    : label_(label),
      job_(job),
      functor_(own_functor(job_, is_rank_bound_)),
      reduction_(replace_with_copy(job_.reduction, job.code->reduction)),
      shared_functor_(share_functor(job_)) {}

void enqueue(const Handle& space, std::string_view label, const Job& job, bool waits) {
  enqueue(space.impl_instance(), label, job, waits);
}

void enqueue(Instance& instance, std::string_view label, const Job& job, bool waits) {
  if (recorder != nullptr) [[unlikely]] {
    Recorder::tell(&Recorder::take_job, instance, label, job, waits);
  } else if (instance.is_deferred()) {
    post(instance, label, job);
    if (waits) instance.fence();
  } else if (job.code->copies_functor) {
    instance.run(label, job);
  } else {
    run_with_shared_functor(instance, label, job);
  }
}

void enqueue_step(Instance& instance, std::string_view label, Step step) {
  if (recorder != nullptr) {
    return Recorder::tell(&Recorder::take_step, instance, label, std::move(step));
  }
  if (!instance.is_deferred()) return step(instance);
  instance.in_order([&instance, step = std::move(step)] { step(instance); }, true);
}

void enqueue_task(Instance& instance, std::function<void()> task) {
  if (recorder != nullptr) return Recorder::tell(&Recorder::take_task, instance, std::move(task));
  instance.in_order([task = std::move(task)] { run_task(task); });
}

void run_task(const std::function<void()>& task) {
  try {
    task();
  } catch (...) {
    detail::rethrow(std::current_exception(), "host_task");
  }
}

void enqueue_owner(Instance& instance, const Tracker& owner) {
  if (recorder != nullptr) return Recorder::tell(&Recorder::take_owner, instance, owner);
  // The task does nothing, but it is destroyed in the queue's order.
  if (instance.is_deferred()) instance.in_order([owner] {});
}

}  // namespace cohort::detail::host
