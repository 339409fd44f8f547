#include <cohort/core/tools/hooks.hpp>
#include <cohort/exec_spaces/host/instance.hpp>

#include <algorithm>
#include <memory>
#include <string>

namespace cohort::detail::host {
namespace {

using Copy = std::unique_ptr<void, void (*)(void*)>;

/// Points `object`, if there is one, at a copy.
Copy replace_with_copy(const void*& object, const Copier& copier) {
  Copy copy(object == nullptr ? nullptr : copier.copy(object), copier.drop);
  object = copy.get();
  return copy;
}

void run(Instance& instance, std::string_view label, Job& job) {
  if (job.code->copies_functor) return instance.run(label, job);
  const Copy shared = [&] {
    const Borrowing scope;
    return replace_with_copy(job.functor, job.code->functor);
  }();
  instance.run(label, job);
}

/// A job that waits in a queue, with all that it refers to.
struct Parcel {
  Job job;
  std::string label;
  ExecutionReport report;
  Copy functor = replace_with_copy(job.functor, job.code->functor);
  Copy reduction = replace_with_copy(job.reduction, job.code->reduction);
};

}  // namespace

void Job::set_box(int dimensions, bool is_left, const Axis* box, const std::int64_t* tile_sizes) {
  rank = dimensions;
  left_is_fastest = is_left;
  for (int r = 0; r != dimensions; ++r) {
    axes[r] = box[r];
    tile[r] = tile_sizes[r];
    is_tiled = is_tiled || tile[r] != 0;
  }
}

void submit(const Handle& space, std::string_view label, Job& job, bool waits) {
  Instance& instance = space.impl_instance();
  if (!instance.is_deferred()) return run(instance, label, job);

  // The queue's thread takes the only reference, so the copies are destroyed in its order.
  instance.in_order([&instance, parcel = std::shared_ptr<Parcel>(new Parcel{
                                    job, std::string(label),
                                    tools_attached() ? defer_timing(instance.id()) : nullptr})] {
    const std::int64_t began = parcel->report ? now_in_nanoseconds() : 0;
    run(instance, parcel->label, parcel->job);
    if (parcel->report) parcel->report(began, now_in_nanoseconds());
  });
  if (waits) instance.fence();
}

}  // namespace cohort::detail::host
