// What each thread of an instance owns. For .cpp files only.
#pragma once

#include <cohort/exec_spaces/host/handle.hpp>
#include <cohort/exec_spaces/host/threads/waiting.hpp>
#include <cohort/exec_spaces/host/threads/workers.hpp>

#include <cstddef>
#include <cstdlib>
#include <memory>
#include <vector>

namespace cohort::detail::host {

/// `bytes` rounded up to whole cache lines. Sizes that no machine has stay far from overflow.
std::size_t in_whole_lines(std::size_t bytes);

/// One block for each thread, cut into the four regions of ScratchSizes.
class Scratch {
 public:
  explicit Scratch(int threads) : blocks_(static_cast<std::size_t>(threads)) {}

  const ScratchSizes& sizes() const { return sizes_; }

  bool holds(const ScratchSizes& wanted) const {
    return wanted.pool_reduce <= sizes_.pool_reduce && wanted.team_reduce <= sizes_.team_reduce &&
           wanted.team_shared <= sizes_.team_shared &&
           wanted.thread_private <= sizes_.thread_private;
  }

  /// Each of `workers`, if there are any, allocates and touches its own new block. The old blocks
  /// go only when all the new ones exist.
  void grow(const ScratchSizes& wanted, Workers* workers);
  void release();

  char* pool_reduce(int thread) const { return team_reduce(thread) + sizes_.team_reduce; }
  /// All zero when it is new.
  char* team_reduce(int thread) const { return blocks_[static_cast<std::size_t>(thread)].get(); }
  char* team_shared(int thread) const { return pool_reduce(thread) + sizes_.pool_reduce; }
  char* thread_private(int thread) const { return team_shared(thread) + sizes_.team_shared; }

 private:
  struct Free {
    void operator()(char* block) const { std::free(block); }
  };
  using Block = std::unique_ptr<char, Free>;

  ScratchSizes sizes_;
  std::vector<Block> blocks_;
};

}  // namespace cohort::detail::host
