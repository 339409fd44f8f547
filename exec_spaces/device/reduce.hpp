// A reduction in one kernel. Each block leaves its total in scratch, and the last one to finish
// joins those in block order. So the bits depend on the launch's shape, never on its timing.
#pragma once

#include <cohort/core/patterns/device_calls.hpp>
#include <cohort/core/patterns/nested.hpp>
#include <cohort/exec_spaces/device/collectives.hpp>
#include <cohort/exec_spaces/device/delivery.hpp>
#include <cohort/exec_spaces/device/walks.hpp>

#include <cstddef>
#include <cstdint>
#include <new>

namespace cohort::detail::device {

/// True in the one block that gets here last, which then sees what all the others wrote before.
/// Every thread calls it, after a barrier that follows the block's writes; only thread 0 may have
/// written since. It leaves `finished_blocks` zero.
COHORT_FORCEINLINE_FUNCTION bool is_last_block(unsigned long long* finished_blocks) {
  bool is_last = false;
  if (vendor::thread_index() == 0) {
    hardware::release_fence();
    is_last = hardware::fetch_add(finished_blocks, 1ULL) + 1 == vendor::grid_size();
    if (is_last) {
      hardware::acquire_peeked(finished_blocks);
      hardware::store(finished_blocks, 0ULL);
    }
  }
  device::block_broadcast(is_last, 0);
  // On AMD's RDNA a block's threads may have different caches, so each needs the fence.
  COHORT_HOST_CUDA_OR_HIP((), (), (if (is_last) hardware::acquire_fence();))
  return is_last;
}

/// A value of fixed size that is too large for registers still fits a thread's own stack. The
/// hardware interleaves the stacks of a warp, so its lanes share cache lines there.
template <class Adapter>
inline constexpr bool fits_stack =
    !Adapter::is_array && sizeof(typename Adapter::value_type) <= 1024;

template <class Space, class Walk, class Functor, class Adapter>
struct ReduceKernel {
  using Value = typename Adapter::value_type;

  Functor functor;
  Adapter reduction;
  Walk walk = {};
  Delivery<Space, Adapter> delivery = {};
  ValueSlots slots = {};
  unsigned totals_per_thread = 1;  ///< What each thread of the last block joins in registers.
  Value* scratch = nullptr;
  unsigned long long* finished_blocks = nullptr;

  COHORT_FORCEINLINE_FUNCTION void operator()() const {
    detail::require_device_rules(reduction);
    if constexpr (fits_registers<Adapter>) {
      in_registers();
    } else if constexpr (fits_stack<Adapter>) {
      on_stacks();
    } else {
      in_slots();
    }
  }

 private:
  COHORT_FORCEINLINE_FUNCTION void accumulate(Value* value) const {
    const DeviceCall<Functor> call{functor};
    reduction.init(functor, value);
    walk.visit(Accumulate<Adapter, DeviceCall<Functor>>{reduction, call, value});
  }

  COHORT_FORCEINLINE_FUNCTION void in_registers() const {
    const JoinValues<Adapter, const Functor&> join{reduction, functor};
    Value value;
    accumulate(&value);
    device::block_reduce(value, join, walk.lanes());
    if (vendor::grid_size() > 1) {
      if (vendor::thread_index() == 0) ::new (scratch + vendor::block_index()) Value(value);
      if (!is_last_block(finished_blocks)) return;
      reduction.init(functor, &value);
      const unsigned first = vendor::thread_index() * totals_per_thread;
      const unsigned end = first + totals_per_thread;
      COHORT_KEEP_LOOP_ON_DEVICE
      for (unsigned block = first; block < end && block < vendor::grid_size(); ++block) {
        join(value, scratch[block]);
      }
      device::block_reduce(value, join);
    }
    conclude(&value);
  }

  COHORT_FORCEINLINE_FUNCTION void on_stacks() const {
    Value value;
    accumulate(&value);
    join_into_first_slot(value);
    if (vendor::grid_size() > 1) {
      if (!leave_total()) return;
      reduction.init(functor, &value);
      for (unsigned block = member(); block < vendor::grid_size(); block += members()) {
        reduction.join(functor, &value, total_of(block));
      }
      collective_barrier();  // The first slot may be this block's total.
      join_into_first_slot(value);
    }
    conclude(slot(0));
  }

  COHORT_FORCEINLINE_FUNCTION void in_slots() const {
    accumulate(slot(vendor::thread_index()));
    collective_barrier();
    join_into_first(slot(0), slots.spacing * walk.lanes(), members());
    if (vendor::grid_size() == 1) return conclude(slot(0));
    if (!leave_total()) return;
    join_into_first(scratch, slots.scratch_per_block, vendor::grid_size());
    conclude(scratch);
  }

  // The lanes of a team's thread have the same value, and count as one member of the block.
  COHORT_FORCEINLINE_FUNCTION unsigned member() const {
    return vendor::thread_index() / walk.lanes();
  }
  COHORT_FORCEINLINE_FUNCTION unsigned members() const {
    return vendor::block_size() / walk.lanes();
  }

  COHORT_FORCEINLINE_FUNCTION Value* total_of(unsigned block) const {
    return scratch + block * slots.scratch_per_block;
  }

  COHORT_FORCEINLINE_FUNCTION Value* slot(unsigned number) const {
    void* const shared = vendor::shared_memory() + slots.shared_offset;
    Value* const first =
        slots.shared_offset != 0 ? static_cast<Value*>(shared) : total_of(vendor::block_index());
    return first + number * slots.spacing;
  }

  /// Makes the first slot this block's total, and tells whether the block was the last to do so.
  COHORT_FORCEINLINE_FUNCTION bool leave_total() const {
    if (slots.shared_offset != 0) {
      for (std::size_t k = vendor::thread_index(); k < reduction.count();
           k += vendor::block_size()) {
        ::new (total_of(vendor::block_index()) + k) Value(slot(0)[k]);
      }
      collective_barrier();
    }
    return is_last_block(finished_blocks);
  }

  /// There are fewer slots than members, so those take turns.
  COHORT_FORCEINLINE_FUNCTION void join_into_first_slot(const Value& value) const {
    const bool is_first_lane = vendor::thread_index() % walk.lanes() == 0;
    COHORT_KEEP_LOOP_ON_DEVICE
    for (unsigned first = 0; first < members(); first += slots.count) {
      if (is_first_lane && member() - first < slots.count) {
        if (first == 0) reduction.init(functor, slot(member()));
        reduction.join(functor, slot(member() - first), &value);
      }
      collective_barrier();
    }
    join_into_first(slot(0), slots.spacing, slots.count);
  }

  /// The block joins `size` values, `spacing` elements apart, as a binary tree.
  COHORT_FORCEINLINE_FUNCTION void join_into_first(Value* values, std::size_t spacing,
                                                   unsigned size) const {
    for (std::size_t distance = 1; distance < size; distance *= 2) {
      for (std::size_t k = 2 * distance * vendor::thread_index(); k + distance < size;
           k += 2 * distance * vendor::block_size()) {
        reduction.join(functor, values + k * spacing, values + (k + distance) * spacing);
      }
      collective_barrier();
    }
  }

  COHORT_FORCEINLINE_FUNCTION void conclude(Value* total) const {
    if (vendor::thread_index() != 0) return;
    reduction.finish(functor, total);
    delivery.send(reduction, total);
  }
};

template <class Policy, class Functor, class Adapter>
class PreparedReduce {
  using Walk = WalkFor<Policy, Functor, typename Adapter::arguments>;
  using Kernel = ReduceKernel<typename Policy::execution_space, Walk, Functor, Adapter>;
  using Value = typename Adapter::value_type;

 public:
  static PreparedReduce prepare(const Submission& submission, const Policy& policy,
                                const Functor& functor, const Adapter& reduction) {
    return PreparedReduce(submission, policy, functor, reduction);
  }

  void enqueue(Submission& submission) {
    kernel_.scratch = static_cast<Value*>(
        value_scratch(submission, shape_.blocks, kernel_.slots.scratch_per_block, sizeof(Value)));
    kernel_.finished_blocks = submission.signals(0).finished_blocks;
    kernel_.delivery.expect(submission, kernel_.reduction);
    walk_.for_each_grid(submission, shape_, [&](const Walk& walk, vendor::Shape shape) {
      kernel_.walk = walk;
      device::run_grid(submission, entry_, shape, kernel_);
    });
  }

  /// After enqueue(), waits for the results that the host must store, if there are any.
  void receive(const Submission& submission) const {
    kernel_.delivery.receive(submission, kernel_.reduction, Submission::Until::result_arrives);
  }

 private:
  PreparedReduce(const Submission& submission, const Policy& policy, const Functor& functor,
                 const Adapter& reduction)
      : kernel_{detail::borrowed_copy(functor), detail::borrowed_copy(reduction)} {
    const ValueSize size{reduction.count(), sizeof(Value), alignof(Value), fits_stack<Adapter>};
    unsigned threads = submission.fit_to_tokens(flat_block_size<typename Policy::launch_bounds>);
    if constexpr (!fits_stack<Adapter>) threads = threads_for(submission.device(), size, threads);
    shape_ = walk_.plan(submission, device::entry_of<Kernel, typename Walk::Bounds>(), policy,
                        functor, threads);
    entry_ = device::entry_for<Kernel, typename Walk::Bounds>(shape_.threads);
    if (shape_.shared_bytes < staging_bytes) shape_.shared_bytes = staging_bytes;
    if constexpr (!fits_registers<Adapter>) {
      kernel_.slots = plan_slots(submission, entry_, size, walk_.lanes(), shape_);
    }
    shape_.blocks = blocks_within(shape_.blocks, submission.resident_blocks(entry_, shape_));
    kernel_.totals_per_thread = static_cast<unsigned>(pieces_of(shape_.blocks, shape_.threads));
  }

  Kernel kernel_;
  Walk walk_;
  vendor::Shape shape_;
  vendor::Entry entry_ = nullptr;
};

}  // namespace cohort::detail::device
