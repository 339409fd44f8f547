// All that a host back end supplies. For .cpp files only.
#pragma once

#include <cohort/exec_spaces/host/threads/placement.hpp>

#include <climits>
#include <cstdint>
#include <memory>

namespace cohort::detail::host {

/// The threads of one instance. Constructing this starts them, and destroying it stops them.
class Workers {
 public:
  struct Turn {
    int rank = 0;
    int threads = 1;          ///< How many threads take part. OpenMP may grant fewer than asked.
    std::uint32_t round = 0;  ///< As given to run().
  };
  /// It must not throw.
  using Function = void (*)(void* context, Turn turn);

  /// The placement outlives the workers.
  explicit Workers(const Placement& placement) : placement_(placement) {
    placement.move_caller_home();
  }
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;
  virtual ~Workers() = default;

  const Placement& placement() const { return placement_; }

  /// Calls `function` on each thread, the caller as rank 0, and waits for all. With `needs_all` it
  /// does its best to grant every thread. `round` tells one launch from the next.
  virtual void run(Function function, void* context, std::uint32_t round = 0,
                   bool needs_all = false) = 0;

 private:
  const Placement& placement_;
};

/// How a space gets its threads.
struct Threading {
  /// May be null for a space of one thread.
  std::unique_ptr<Workers> (*start)(const Placement& placement) = nullptr;
  /// The most threads that run() could grant now: to the calling thread, or else to a new one.
  int (*limit)(bool for_caller) = [](bool) { return INT_MAX; };
};

}  // namespace cohort::detail::host
