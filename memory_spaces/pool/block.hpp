// A pool's record of a run of bytes, and the containers that are threaded through such records.
// For .cpp files only.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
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
  void* pointer() const { return reinterpret_cast<void*>(address); }

  std::uintptr_t address = 0;
  std::size_t size = 0;
  Block* below = nullptr;
  Block* above = nullptr;
  Chunk* chunk = nullptr;
  Links peers;  ///< Those of its size class while it is free, and of its bucket while it is in use.
  bool is_free = false;

  // While it is free: a range that covers whatever has been used.
  std::uintptr_t dirty_begin = 0;
  std::uintptr_t dirty_end = 0;
  Links among_dirty;
  std::size_t idle_bytes = 0;  ///< How much of it could go back upstream.
  Links among_idle;

  // While it is in use: what the user asked for. Otherwise `bytes` is 0.
  std::size_t bytes = 0;
  std::uint64_t stamp = 0;  ///< When it was allocated, if that was by a queued task.
  std::string label;
};

/// Newest first.
template <Links Block::* Member>
struct BlockList {
  void push(Block& block) {
    block.*Member = {nullptr, first};
    (first != nullptr ? (first->*Member).previous : last) = &block;
    first = &block;
  }

  void remove(const Block& block) {
    const auto [previous, next] = block.*Member;
    (previous != nullptr ? (previous->*Member).next : first) = next;
    (next != nullptr ? (next->*Member).previous : last) = previous;
  }

  Block* first = nullptr;
  Block* last = nullptr;
};

/// The blocks in use, by address. Among many, each record visited is a cache miss, and a look-up in
/// std::unordered_map visits two more than this does.
class BlockIndex {
 public:
  /// If this throws, nothing has changed.
  void insert(Block& block) {
    if (2 * count_ >= buckets_.size()) {
      for (Block* each : std::exchange(buckets_, std::vector<Block*>(2 * buckets_.size()))) {
        while (each != nullptr) chain(*std::exchange(each, each->peers.next));
      }
    }
    chain(block);
    ++count_;
  }

  void remove(const Block& block) {
    link_to(block.address) = block.peers.next;
    --count_;
  }

  Block* find(const void* pointer) { return link_to(reinterpret_cast<std::uintptr_t>(pointer)); }

  void shrink_if_empty() {
    if (count_ != 0) return;
    buckets_.resize(fewest_buckets);
    buckets_.shrink_to_fit();
  }

 private:
  static constexpr std::size_t fewest_buckets = 256;

  /// Scatters windows of 8 KiB, and keeps the blocks within one together.
  Block*& bucket_of(std::uintptr_t address) {
    const std::uint64_t window = (address >> 13) * 0x9e3779b97f4a7c15;
    const int bits = std::countr_zero(buckets_.size());
    return buckets_[((window >> (64 - bits)) + (address >> 7)) & (buckets_.size() - 1)];
  }

  Block*& link_to(std::uintptr_t address) {
    Block** link = &bucket_of(address);
    while (*link != nullptr && (*link)->address != address) link = &(*link)->peers.next;
    return *link;
  }

  void chain(Block& block) { block.peers.next = std::exchange(bucket_of(block.address), &block); }

  std::vector<Block*> buckets_ = std::vector<Block*>(fewest_buckets);
  std::size_t count_ = 0;
};

}  // namespace cohort::detail
