// All that a host back end supplies. For .cpp files only.
#pragma once

#include <cohort/exec_spaces/host/placement.hpp>

#include <cstdint>
#include <memory>

namespace cohort::detail::host {

/// The threads of one instance. Constructing this starts them, and destroying it stops them.
class Workers {
 public:
  struct Turn {
    int rank = 0;
    int threads = 1;          ///< How many were granted.
    std::uint32_t round = 0;  ///< Counts the calls of run().
  };
  /// It must not throw.
  using Function = void (*)(void* context, Turn turn);

  /// The placement outlives the workers.
  explicit Workers(const Placement& placement) : placement_(placement) { placement.seat_caller(); }
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;
  virtual ~Workers() = default;

  const Placement& placement() const { return placement_; }

  /// The most threads that run() could grant the calling thread now.
  virtual int available() const = 0;

  /// Calls `function` on each thread, the caller as rank 0, and waits for all. With `needs_all` it
  /// does its best to grant every available thread.
  virtual void run(Function function, void* context, bool needs_all) = 0;

 private:
  const Placement& placement_;
};

using MakeWorkers = std::unique_ptr<Workers> (*)(const Placement& placement);

}  // namespace cohort::detail::host
