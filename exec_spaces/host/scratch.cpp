#include <cohort/core/error.hpp>
#include <cohort/exec_spaces/host/scratch.hpp>

#include <algorithm>
#include <cstring>

namespace cohort::detail::host {
namespace {

/// More than any address space holds.
constexpr std::size_t impossible_bytes = std::size_t{1} << 60;

/// Beyond this much of a block, a page is first touched by the kernel that needs it.
constexpr std::size_t eagerly_touched_bytes = std::size_t{1} << 20;

}  // namespace

std::size_t in_whole_lines(std::size_t bytes) {
  return (std::min(bytes, impossible_bytes) + separate_lines - 1) / separate_lines * separate_lines;
}

void Scratch::grow(const ScratchSizes& wanted, Workers* workers) {
  if (holds(wanted)) return;
  struct Growth {
    ScratchSizes sizes;
    std::size_t bytes = 0;
    std::vector<Block> blocks;
  } growth;
  growth.blocks.resize(blocks_.size());
  for (const auto region : {&ScratchSizes::pool_reduce, &ScratchSizes::team_reduce,
                            &ScratchSizes::team_shared, &ScratchSizes::thread_private}) {
    growth.sizes.*region = std::max(in_whole_lines(wanted.*region), sizes_.*region);
    growth.bytes += growth.sizes.*region;
  }

  const Workers::Function allocate = [](void* context, Workers::Turn turn) {
    auto& [sizes, bytes, blocks] = *static_cast<Growth*>(context);
    for (auto thread = static_cast<std::size_t>(turn.rank); thread < blocks.size();
         thread += static_cast<std::size_t>(turn.threads)) {
      blocks[thread].reset(static_cast<char*>(std::aligned_alloc(separate_lines, bytes)));
      if (blocks[thread] == nullptr) return;
      std::memset(blocks[thread].get(), 0, std::min(bytes, eagerly_touched_bytes));
    }
  };
  // Sanitizers stop the program at a request that cannot be an address range at all.
  if (growth.bytes < impossible_bytes >> 20) {
    workers != nullptr ? workers->run(allocate, &growth) : allocate(&growth, {});
  }
  if (std::ranges::find(growth.blocks, Block()) != growth.blocks.end()) {
    fail("There is no memory for %zu bytes of scratch on each of %zu threads. Ask for less.",
         growth.bytes, blocks_.size());
  }
  sizes_ = growth.sizes;
  blocks_.swap(growth.blocks);
}

void Scratch::release() {
  sizes_ = {};
  for (Block& block : blocks_) block.reset();
}

}  // namespace cohort::detail::host
