// One run's memory in one pool: how it grows, and how much of it may lie idle.
#pragma once

#include <cohort/memory_spaces/pool.hpp>
#include <cohort/memory_spaces/pool/heap.hpp>

#include <cstddef>
#include <list>
#include <memory>
#include <string>

namespace cohort::detail {

/// One allocation from upstream.
struct Chunk {
  void* base = nullptr;
  std::size_t bytes = 0;
  std::string label;
  std::shared_ptr<const Upstream> upstream;
  std::list<Chunk>::iterator position;
  Block* idle = nullptr;  ///< Its only block, if that is free.

  void release() const;
};

/// Takes no locks and leaves the slow calls, those that get and release chunks, to its owner.
class Arena {
 public:
  /// Reads the current settings.
  Arena(const char* space_name, Upstream upstream);

  /// Gets a chunk with room for `bytes`: a smaller one than usual if need be, or none. This is the
  /// one member that needs no lock.
  std::list<Chunk> fetch_chunk(const char* label, std::size_t bytes, bool is_first) const;

  /// A block with room for `bytes`, from a free one (or null) or from a fetched chunk.
  Block* take(std::size_t bytes);
  Block& take_from(std::list<Chunk>& fetched, std::size_t bytes);

  /// Whether a taken block is large enough for `bytes` and wastes little.
  bool suits(const Block& block, std::size_t bytes) const;

  /// A taken block is in use from occupy() to vacate(), and can be taken again after give().
  void occupy(Block& block, const char* label, std::size_t bytes);
  void vacate(Block& block);
  void give(Block& block);

  /// The allocation in use at `pointer`, or null.
  Block* find(const void* pointer);
  void for_each_live(const std::function<void(const Block&)>& visit) const;

  /// Gives up what is idle beyond the bounds, or all of it. The caller releases `surplus`.
  void shed(std::list<Chunk>& surplus);
  void shed_all(std::list<Chunk>& surplus);

  /// The most memory that should lie idle now.
  std::size_t idle_limit() const;

  /// Whether chunks may go back upstream. A driver is only called while it is known to be there,
  /// and never by a forked child.
  bool can_release(bool driver_is_up) const;

  bool is_empty() const { return chunks_.empty() && idle_chunks_.empty(); }
  const PoolStats& stats() const { return stats_; }
  std::string description() const;

 private:
  std::size_t rounded(std::size_t bytes) const;
  std::size_t footprint(std::size_t bytes) const;
  std::size_t padding(std::size_t size) const;
  void shed_down_to(std::size_t chunk_bytes, std::size_t dirty_bytes, std::list<Chunk>& surplus);

  std::shared_ptr<const Upstream> upstream_;
  std::string chunk_label_;
  unsigned fork_generation_;
  bool pooling_;
  bool fits_chunks_to_requests_;
  std::size_t block_bytes_;
  std::size_t alignment_;
  std::size_t red_zone_;
  std::size_t initial_bytes_;
  std::size_t grow_bytes_;
  std::size_t least_idle_limit_;

  Heap heap_;
  std::list<Chunk> chunks_;
  std::list<Chunk> idle_chunks_;  ///< Oldest first.
  std::size_t idle_chunk_bytes_ = 0;
  PoolStats stats_;
};

}  // namespace cohort::detail
