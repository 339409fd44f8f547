// An order in which tasks that wait for each other can run, as a few parallel launches.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace cohort::detail {

/// Tasks that one launch runs. They wait only for those of earlier stages, unless they form a
/// chain, which one thread runs in order.
struct TaskStage {
  std::size_t first;  ///< A position in TaskOrder::tasks.
  std::size_t count;
  bool is_chain;
};

struct TaskOrder {
  std::vector<std::int64_t> tasks;
  std::vector<TaskStage> stages;
};

/// Puts each task in the earliest stage that it can have. Task `t` comes before those in
/// `successors[row_starts[t], row_starts[t + 1])`. Throws if that is malformed or has a cycle.
TaskOrder order_tasks(std::span<const std::int64_t> row_starts,
                      std::span<const std::int64_t> successors);

}  // namespace cohort::detail
