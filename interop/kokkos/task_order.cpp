#include <cohort/interop/kokkos/task_order.hpp>

#include <cohort/core/error.hpp>

#include <algorithm>
#include <cinttypes>
#include <iterator>

namespace cohort::detail {

TaskOrder order_tasks(std::span<const std::int64_t> row_starts,
                      std::span<const std::int64_t> successors) {
  if (row_starts.empty()) return {};
  if (row_starts.front() < 0 || row_starts.back() > std::ssize(successors) ||
      !std::ranges::is_sorted(row_starts)) {
    fail("WorkGraphPolicy: the graph's row_map must not fall, and must end within its %zu entries",
         successors.size());
  }
  const std::int64_t count = std::ssize(row_starts) - 1;
  const auto successors_of = [&](std::int64_t task) {
    return successors.subspan(row_starts[task], row_starts[task + 1] - row_starts[task]);
  };

  std::vector<std::int64_t> awaited(count);
  for (std::int64_t task = 0; task != count; ++task) {
    for (const std::int64_t next : successors_of(task)) {
      if (next < 0 || next >= count) {
        fail("WorkGraphPolicy: row %" PRId64 " names task %" PRId64
             ", but each entry must be the number of one of the %" PRId64 " rows",
             task, next, count);
      }
      ++awaited[next];
    }
  }

  TaskOrder order;
  order.tasks.reserve(count);
  for (std::int64_t task = 0; task != count; ++task) {
    if (awaited[task] == 0) order.tasks.push_back(task);
  }
  for (std::size_t done = 0; done != order.tasks.size();) {
    const std::size_t ready = order.tasks.size() - done;
    if (ready == 1 && !order.stages.empty() && order.stages.back().is_chain) {
      ++order.stages.back().count;
    } else {
      order.stages.push_back({done, ready, ready == 1});
    }
    for (const std::size_t end = done + ready; done != end; ++done) {
      for (const std::int64_t next : successors_of(order.tasks[done])) {
        if (--awaited[next] == 0) order.tasks.push_back(next);
      }
    }
  }

  const auto stuck = std::ranges::find_if(awaited, [](std::int64_t left) { return left != 0; });
  if (stuck != awaited.end()) {
    fail("WorkGraphPolicy: task %td can never run, because it waits for a cycle; remove that",
         stuck - awaited.begin());
  }
  return order;
}

}  // namespace cohort::detail
