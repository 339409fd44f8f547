// A reduction in one kernel. Each block leaves its total in scratch, and the last one to finish
// joins those in block order. So the bits depend on the launch's shape, never on its timing.
#pragma once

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
/// written since.
COHORT_FORCEINLINE_FUNCTION bool is_last_block(unsigned long long* counter) {
  bool is_last = false;
  if (vendor::thread_index() == 0) {
    // The counter is relaxed. This fence releases the block's writes, and the next acquires all.
    hardware::fence();
    is_last = hardware::fetch_add(counter, 1ULL) + 1 == vendor::grid_size();
    if (is_last) {
      hardware::store(counter, 0ULL);
      hardware::fence();
    }
  }
  device::block_broadcast(is_last, 0);
  if (is_last) hardware::fence();  // On RDNA a block spans two caches.
  return is_last;
}

template <class Space, class Walk, class Functor, class Adapter>
struct ReduceKernel {
  using Value = typename Adapter::value_type;

  Functor functor;
  Adapter reduction;
  Walk walk = {};
  Delivery<Space, Adapter> delivery = {};
  Value* scratch = nullptr;  ///< A value for each block or, if not in registers, for each thread.
  unsigned long long* counter = nullptr;

  COHORT_FORCEINLINE_FUNCTION void operator()() const {
    if constexpr (fits_registers<Adapter>) {
      in_registers();
    } else {
      in_memory();
    }
  }

 private:
  COHORT_FORCEINLINE_FUNCTION void in_registers() const {
    const JoinValues<Adapter, Functor> join{reduction, functor};
    Value value;
    reduction.init(functor, &value);
    walk.visit(Accumulate<Adapter, Functor>{reduction, functor, &value});
    device::block_reduce(value, join, walk.lanes());
    if (vendor::grid_size() > 1) {
      if (vendor::thread_index() == 0) ::new (scratch + vendor::block_index()) Value(value);
      if (!is_last_block(counter)) return;
      reduction.init(functor, &value);
      const unsigned share = (vendor::grid_size() - 1) / vendor::block_size() + 1;
      const unsigned first = vendor::thread_index() * share;
      COHORT_KEEP_LOOP_ON_DEVICE
      for (unsigned block = first; block < first + share && block < vendor::grid_size(); ++block) {
        join(value, scratch[block]);
      }
      device::block_reduce(value, join);
    }
    conclude(&value);
  }

  COHORT_FORCEINLINE_FUNCTION void in_memory() const {
    const std::size_t count = reduction.count();
    const std::size_t per_block = count * vendor::block_size();
    Value* const value = scratch + global_thread_index() * count;
    reduction.init(functor, value);
    walk.visit(Accumulate<Adapter, Functor>{reduction, functor, value});
    collective_barrier();
    join_into_first(scratch + vendor::block_index() * per_block, count * walk.lanes(),
                    vendor::block_size() / walk.lanes());
    if (vendor::grid_size() > 1) {
      if (!is_last_block(counter)) return;
      join_into_first(scratch, per_block, vendor::grid_size());
    }
    conclude(scratch);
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
void reduce(Launch& launch, const Policy& policy, const Functor& functor,
            const Adapter& reduction) {
  using Walk = WalkFor<Policy, Functor, typename Adapter::arguments>;
  using Kernel = ReduceKernel<typename Policy::execution_space, Walk, Functor, Adapter>;
  const vendor::Entry entry = device::entry_of<Kernel, typename Walk::Bounds>();
  Kernel kernel{detail::borrowed_copy(functor), detail::borrowed_copy(reduction)};

  const std::size_t bytes = device::value_bytes(reduction);
  unsigned threads = launch.fit_to_tokens(flat_block_size<typename Policy::launch_bounds>);
  if constexpr (!fits_registers<Adapter>) {
    while (threads > affordable_values(bytes)) threads /= 2;
  }
  vendor::Shape shape = kernel.walk.plan(launch, entry, policy, functor, threads);
  if (shape.shared_bytes < staging_bytes) shape.shared_bytes = staging_bytes;
  shape.blocks = blocks_within(shape.blocks, launch.resident_blocks(entry, shape));
  std::uint64_t values = shape.blocks;
  if constexpr (!fits_registers<Adapter>) {
    shape.blocks = blocks_within(shape.blocks, affordable_values(bytes) / shape.threads);
    values = std::uint64_t{shape.blocks} * shape.threads;
  }

  kernel.scratch = static_cast<typename Kernel::Value*>(value_scratch(launch, values, bytes));
  kernel.counter = launch.signals(0).counter;
  kernel.delivery.prepare(launch, reduction);
  device::run(launch, entry, shape, kernel);
  kernel.delivery.receive(launch, reduction, Launch::Until::mail_arrives);
}

}  // namespace cohort::detail::device
