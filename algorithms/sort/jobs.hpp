#pragma once

#include <cohort/algorithms/std/executor.hpp>

namespace cohort::detail {

/// Calls task(0..count) on a host space, each as a job large enough for a thread, and waits for
/// them.
template <class Space, class Task>
void run_jobs(const SpaceExecutor<Space>& run, Position count, const Task& task) {
  using Jobs = RangePolicy<Space, IndexType<Position>, Schedule<Dynamic>>;
  cohort::parallel_for(run.label, Jobs(run.space, 0, count, ChunkSize(1)), task);
  run.finish();
}

}  // namespace cohort::detail
