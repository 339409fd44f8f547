// The instances of one host space. For .cpp files only.
#pragma once

#include <cohort/core/runtime/fork_safe_mutex.hpp>
#include <cohort/exec_spaces/host/instance.hpp>

#include <atomic>
#include <memory>
#include <vector>

namespace cohort::detail::host {

class Family {
 public:
  explicit Family(Kind kind) : kind_(kind) {}

  /// Makes the default instance, and pushes the step that ends it.
  void start(const char* name, Placement placement, Threading threading);

  const char* name() const { return name_; }
  Instance& default_instance();

  /// A partition lasts until it is retired or the run ends, and stays valid while it is held.
  std::shared_ptr<Instance> make_partition(Placement placement);
  void retire(Instance& partition);

 private:
  Instance& renew_after_fork();
  void stop();
  void stop_partitions();

  const Kind kind_;
  const char* name_ = "";
  Threading threading_;
  std::atomic<Instance*> default_ = nullptr;

  ForkSafeMutex mutex_;
  std::vector<std::shared_ptr<Instance>> partitions_;
  std::atomic<bool> has_partition_step_ = false;
  /// A forked child neither uses nor destroys what its parent made.
  std::vector<Instance*> inherited_;
};

/// Never destroyed.
Family& family(Kind kind);

}  // namespace cohort::detail::host
