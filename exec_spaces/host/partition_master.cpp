// partition_master: a thread for each partition, on which that partition is the default instance.
#include <cohort/core/error.hpp>
#include <cohort/exec_spaces/host/instance.hpp>

#include <algorithm>
#include <deque>
#include <future>
#include <thread>
#include <vector>

namespace cohort::detail::host {

constinit thread_local Instance* stand_in = nullptr;

/// No global fence covers these partitions: their launches are synchronous, and only their own
/// threads can reach them. Each thread takes the caller's place in the order of queued work, so a
/// fence there waits for what the caller's would.
void Handle::impl_partition_master(const std::function<void(int, int)>& function, int count,
                                   int size) const {
  if (count < 0 || size < 0) {
    fail("partition_master: the count is %d and the size %d. Give 0 or more.", count, size);
  }
  if (inside_kernel) fail("partition_master was called in a kernel. Call it outside.");
  Instance& parent = impl_instance();
  const int threads = parent.placement().threads();
  count = std::clamp(count != 0 ? count : threads / std::max(size, 1), 1, threads);
  size = std::min(size != 0 ? size : threads, threads / count);

  expect_wait("cohort::partition_master");
  parent.fence();
  std::deque<Instance> partitions;
  for (int id = 0; Placement & part : parent.placement().split(count, size)) {
    partitions.emplace_back(parent, std::move(part), id++ * size, Launches::synchronous);
  }
  std::vector<std::exception_ptr> errors(partitions.size());
  const auto lead = [&, queue = Instance::own_partition, task = current_task,
                     is_queued = inside_queue](int id, const std::shared_future<bool>& go) {
    if (!go.get()) return;
    Instance::own_partition = queue;
    current_task = task;
    inside_queue = is_queued;
    inside_partition_master = true;
    stand_in = &partitions[id];
    stand_in->placement().place_thread(0);
    try {
      function(id, count);
    } catch (...) {
      errors[id] = std::current_exception();
    }
    stand_in->stop();
  };

  {
    // The functions may wait for each other, so none starts until all can.
    std::vector<std::jthread> leaders;
    std::promise<bool> all_started;
    const std::shared_future<bool> go = all_started.get_future().share();
    try {
      for (int id = 0; id != count; ++id) leaders.emplace_back(lead, id, go);
    } catch (const std::exception& error) {
      all_started.set_value(false);
      fail("A partition's thread could not be started (%s). Use fewer partitions.", error.what());
    }
    all_started.set_value(true);
  }
  for (const std::exception_ptr& error : errors) {
    if (error) detail::rethrow(error, "partition_master");
  }
}

}  // namespace cohort::detail::host
