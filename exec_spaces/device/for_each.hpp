// parallel_for on a device.
#pragma once

#include <cohort/core/patterns/device_calls.hpp>
#include <cohort/exec_spaces/device/walks.hpp>

namespace cohort::detail::device {

template <class Walk, class Tag, class Functor>
struct ForKernel {
  Functor functor;
  Walk walk = {};

  COHORT_FORCEINLINE_FUNCTION void operator()() const {
    const DeviceCall<Functor> call{functor};
    walk.visit(Untagged<Tag, DeviceCall<Functor>>{call});
  }
};

template <class Policy, class Functor>
class PreparedFor {
  using Walk = WalkFor<Policy, Functor>;
  using Kernel = ForKernel<Walk, typename Policy::work_tag, Functor>;

 public:
  static PreparedFor prepare(const Submission& submission, const Policy& policy,
                             const Functor& functor) {
    return PreparedFor(submission, policy, functor);
  }

  void enqueue(Submission& submission) {
    if (is_empty_) return;
    walk_.for_each_grid(submission, shape_, [&](const Walk& walk, vendor::Shape shape) {
      kernel_.walk = walk;
      device::run_grid(submission, entry_, shape, kernel_);
    });
  }

  /// The version of the kernel that allows the largest blocks.
  static vendor::Entry widest_entry() { return device::entry_of<Kernel, typename Walk::Bounds>(); }

 private:
  PreparedFor(const Submission& submission, const Policy& policy, const Functor& functor)
      : kernel_{detail::borrowed_copy(functor)},
        shape_(
            walk_.plan(submission, widest_entry(), policy, functor,
                       submission.fit_to_tokens(flat_block_size<typename Policy::launch_bounds>))),
        entry_(device::entry_for<Kernel, typename Walk::Bounds>(shape_.threads)),
        is_empty_(device::is_empty(policy)) {}

  Kernel kernel_;
  Walk walk_;
  vendor::Shape shape_;
  vendor::Entry entry_;
  bool is_empty_;
};

}  // namespace cohort::detail::device
