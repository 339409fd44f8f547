// Carves chunks into blocks, in constant time and without touching them.
// For .cpp files only.
#pragma once

#include <cohort/memory_spaces/pool/block.hpp>
#include <cohort/memory_spaces/pool/source.hpp>

#include <array>
#include <deque>
#include <list>

namespace cohort::detail {

/// A segregated fit, as in TLSF (Masmano and others, 2004): free blocks sit in one list for each
/// size class, and a bitmap finds the smallest class that is large enough.
class FreeLists {
 public:
  void add(Block& block);
  void remove(const Block& block);

  /// A block of `size` to `most` bytes that is among the smallest such, or null.
  Block* find(std::size_t size, std::size_t most) const;

 private:
  static constexpr int column_bits = 5;
  static constexpr std::size_t class_count = std::size_t{64} << column_bits;
  static std::size_t class_of(std::size_t size);

  std::array<BlockList<&Block::peers>, class_count> classes_;
  std::array<std::uint64_t, class_count / 64> filled_{};
};

/// It takes no locks. Only taking a block can throw, for want of memory, and then nothing has
/// changed. Idle memory is what could go back upstream: empty chunks and, where upstream takes
/// parts, the whole granules inside free blocks.
class Heap {
 public:
  /// A block of `size` bytes, and up to `padding` more if they are there. Null if none is free.
  Block* take(std::size_t size, std::size_t padding);

  /// The whole of an unshared chunk of `size` to `most` bytes. Null if none is free.
  Block* take_whole(std::size_t size, std::size_t most);

  /// Adopts the one chunk in `fetched`, and takes the first `size` bytes of it.
  Block& take_from(std::list<Chunk>& fetched, std::size_t size);

  void give(Block& block);

  /// Closes the oldest idle memory until at most `idle_bytes` are left, and decommits the
  /// oldest free blocks until at most `dirty_bytes` of the rest have been used.
  void shed(std::size_t idle_bytes, std::size_t dirty_bytes);

  /// Ends a run: what is freed in the present chunks is not handed out again.
  void close_all();

  /// Moves to `surplus` the closed, empty chunks that may go back upstream now.
  void collect(std::list<Chunk>& surplus, bool driver_is_up);

  /// Lets go of the records, which otherwise stay as many as they ever were.
  void shrink_if_empty();

  bool has_shared_chunks() const { return !open_.empty() && open_.front().is_shared; }
  std::size_t dirty_bytes() const { return dirty_bytes_; }
  std::size_t bytes_reserved() const { return bytes_reserved_; }

  /// Every block, among records that are waiting for reuse.
  const std::deque<Block>& records() const { return records_; }

 private:
  void stock_records();
  Block& split(Block& block, std::size_t size);
  void cut(Block& block, std::size_t size);
  void absorb_above(Block& block);
  void list(Block& block);
  void unlist(Block& block);
  void begin_chunk(Block& first, std::list<Chunk>& blanks);
  void close_idle(Block& block);

  std::list<Chunk> open_;              ///< The shared ones first.
  std::list<Chunk> draining_, spent_;  ///< Closed chunks, with and without blocks taken.
  std::size_t bytes_reserved_ = 0;

  std::deque<Block> records_;
  BlockList<&Block::peers> spare_;
  FreeLists shared_, unshared_;
  BlockList<&Block::among_idle> idle_;
  std::size_t idle_bytes_ = 0;
  BlockList<&Block::among_dirty> dirty_;
  std::size_t dirty_bytes_ = 0;
};

}  // namespace cohort::detail
