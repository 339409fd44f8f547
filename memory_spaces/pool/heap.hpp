// Carves address ranges into blocks, in constant time and without touching them.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

namespace cohort::detail {

struct Block;
struct Chunk;

struct Links {
  Block* previous = nullptr;
  Block* next = nullptr;
};

/// A run of bytes in a chunk. Two free blocks are never neighbours.
struct Block {
  void* pointer() const { return reinterpret_cast<void*>(address); }  // NOLINT(*-int-to-ptr)
  std::uintptr_t end() const { return address + size; }
  bool fills_chunk() const { return below == nullptr && above == nullptr; }

  std::uintptr_t address = 0;
  std::size_t size = 0;
  bool is_free = false;
  Block* below = nullptr;
  Block* above = nullptr;
  Chunk* chunk = nullptr;

  // While it is free: its size class, and a range that covers whatever has been used.
  Links in_class;
  Links by_age;
  std::uintptr_t dirty_begin = 0;
  std::uintptr_t dirty_end = 0;

  // While it is allocated: what the user asked for. Otherwise `bytes` is 0.
  std::size_t bytes = 0;
  std::uint64_t stamp = 0;  ///< When it was allocated, if that was by a queued task.
  std::string label;
};

/// A two-level segregated fit (Masmano and others, 2004): free blocks sit in one list for each
/// size class, and two levels of bitmaps find the smallest class that is large enough.
class Heap {
 public:
  /// Adds a range as a single block, already taken.
  Block& add(Chunk& chunk, std::uintptr_t address, std::size_t size);

  /// Takes a free block that fills its chunk out of the heap.
  void remove(Block& block);

  /// A block of `size` bytes, and up to `padding` more if they are there. Null if none is free.
  Block* take(std::size_t size, std::size_t padding);

  /// Frees what lies past the first `size` bytes of a block that add() returned.
  void shrink(Block& block, std::size_t size);

  /// Frees a block, and returns the one that it has merged into.
  Block& give(Block& block);

  /// The block that starts at `address`, or null.
  Block* find(std::uintptr_t address);

  /// The used bytes of free blocks, counting only ranges large enough to be worth a system call.
  std::size_t dirty_bytes() const { return dirty_bytes_; }

  /// Of the blocks that dirty_bytes() counts, the one that has been free for longest.
  Block* oldest_dirty() const { return oldest_; }
  void mark_clean(Block& block);

  const auto& blocks() const { return blocks_; }

 private:
  static constexpr int column_bits = 5;
  static constexpr std::size_t columns = std::size_t{1} << column_bits;
  static constexpr std::size_t rows = 64;
  using Blocks = std::unordered_map<std::uintptr_t, Block>;

  static std::size_t class_of(std::size_t size);
  Block* first_fit(std::size_t size) const;
  Block& make_block(std::uintptr_t address);
  Block& split(Block& block, std::size_t size);
  void absorb_above(Block& block);
  void list(Block& block);
  void unlist(Block& block);

  Blocks blocks_;
  std::vector<Blocks::node_type> spare_nodes_;  ///< So that a steady state never calls malloc.
  std::uint64_t filled_rows_ = 0;
  std::array<std::uint32_t, rows> filled_columns_{};
  std::array<Block*, rows * columns> classes_{};
  Block* oldest_ = nullptr;
  Block* newest_ = nullptr;
  std::size_t dirty_bytes_ = 0;
};

}  // namespace cohort::detail
