// A fixed arena from which kernels allocate.
#pragma once

#include <cohort/cohort.hpp>

#include <cstddef>
#include <cstdint>

namespace cohort {

/// The arena is cut into superblocks. Each holds blocks of one power-of-two size for as long as any
/// of them is in use, and is then free for another size. Copies share the arena.
template <class Device>
class MemoryPool {
 public:
  using memory_space = typename Device::memory_space;

  struct usage_statistics {
    std::size_t capacity_bytes;
    std::size_t superblock_bytes;
    std::size_t max_block_bytes;
    std::size_t min_block_bytes;
    std::size_t capacity_superblocks;
    std::size_t consumed_superblocks;  ///< Those with a block in use.
    std::size_t consumed_blocks;
    std::size_t consumed_bytes;
    std::size_t reserved_blocks;  ///< The free blocks of consumed superblocks.
    std::size_t reserved_bytes;
  };

  MemoryPool() = default;

  /// Sizes are rounded up to powers of two. Zero picks blocks of 64 to 4096 bytes and superblocks
  /// of up to a megabyte, as far as the total allows.
  MemoryPool(const memory_space& space, std::size_t total_bytes, std::size_t min_block_bytes = 0,
             std::size_t max_block_bytes = 0, std::size_t superblock_bytes = 0) {
    const std::size_t limit =
        cohort::bit_floor(superblock_bytes != 0 ? superblock_bytes : total_bytes);
    if (max_block_bytes == 0)
      max_block_bytes = cohort::max(min_block_bytes, cohort::min<std::size_t>(4096, limit));
    if (min_block_bytes == 0) min_block_bytes = cohort::min<std::size_t>(64, max_block_bytes);
    if (superblock_bytes == 0)
      superblock_bytes =
          cohort::max(max_block_bytes, cohort::min<std::size_t>(1 << 20, limit / 256));
    min_shift_ = shift_for(min_block_bytes);
    max_shift_ = shift_for(max_block_bytes);
    superblock_shift_ = shift_for(superblock_bytes);
    if (min_block_bytes == 0 || min_block_bytes > max_block_bytes ||
        max_block_bytes > superblock_bytes || superblock_bytes > total_bytes ||
        superblock_shift_ > 31 || superblock_shift_ - min_shift_ >= count_bits ||
        total_bytes >> superblock_shift_ >= 1U << 31) {
      detail::fail(
          "MemoryPool: need 0 < smallest block (%zu) <= largest block (%zu) <= superblock (%zu) <= "
          "total (%zu), with at most 2^31 bytes "
          "and 2^25 blocks in a superblock and fewer than 2^31 of those",
          min_block_bytes, max_block_bytes, superblock_bytes, total_bytes);
    }
    const std::size_t count = ((total_bytes - 1) >> superblock_shift_) + 1;
    arena_ = decltype(arena_)(view_alloc(space, WithoutInitializing, "MemoryPool"),
                              count << superblock_shift_);
    states_ = Words(view_alloc(space, "MemoryPool::states"), count);
    taken_ = Words(view_alloc(space, "MemoryPool::taken"), count * words_for(min_shift_));
    // Each region keeps a superblock open for each size, and those must stay a small part of the
    // pool.
    regions_ = cohort::clamp<unsigned>(
        static_cast<unsigned>(count / 8 / (max_shift_ - min_shift_ + 1)), 1, 256);
    hints_ = Words(view_alloc(space, "MemoryPool::hints"), 32 * regions_);
  }

  COHORT_FUNCTION std::size_t capacity() const { return arena_.size(); }
  COHORT_FUNCTION std::size_t min_block_size() const { return std::size_t{1} << min_shift_; }
  COHORT_FUNCTION std::size_t max_block_size() const { return std::size_t{1} << max_shift_; }
  COHORT_FUNCTION int number_of_superblocks() const { return states_.extent_int(0); }

  /// The size of the block that would serve `bytes`, or 0 if it is too many.
  COHORT_FUNCTION std::size_t allocate_block_size(std::size_t bytes) const {
    return bytes > max_block_size() ? 0 : std::size_t{1} << block_shift(bytes);
  }

  /// For kernels. Null if `bytes` is zero or above max_block_size(), or no block is free.
  COHORT_FUNCTION void* allocate(std::size_t bytes, int attempts = 1) const {
    if (bytes == 0 || bytes > max_block_size() || capacity() == 0) return nullptr;
    const unsigned shift = block_shift(bytes);
    const auto count = static_cast<unsigned>(states_.extent(0));
    // Threads start in different regions, so that they seldom update the same superblock.
    const unsigned region = Device::execution_space::engine::thread_index() % regions_;
    const unsigned length = count / regions_;
    unsigned* const hint = &hints_(32 * region + shift);
    do {
      // A partly used superblock of the region, then any empty one, then any that has room.
      for (const Fit fit : {Fit::same_size, Fit::empty, Fit::larger}) {
        const unsigned reach = fit == Fit::same_size ? length : count;
        unsigned step = cohort::atomic_load(hint);
        for (unsigned tried = 0; tried < reach; ++tried) {
          const unsigned superblock =
              region * length + step - (region * length + step < count ? 0 : count);
          if (const unsigned state = reserve(superblock, shift, fit); state != 0) {
            if (tried > 0) cohort::atomic_store(hint, step);
            return take(superblock, state);
          }
          step = step + 1 < reach ? step + 1 : 0;
        }
      }
    } while (--attempts > 0);
    return nullptr;
  }

  /// For kernels. Stops at a pointer that is not in use.
  COHORT_FUNCTION void deallocate(void* block, std::size_t /*bytes*/) const {
    if (block == nullptr) return;
    const std::size_t offset =
        reinterpret_cast<std::uintptr_t>(block) - reinterpret_cast<std::uintptr_t>(arena_.data());
    if (offset < capacity()) {
      const std::size_t superblock = offset >> superblock_shift_;
      const unsigned shift = cohort::atomic_load(&states_(superblock)) >> count_bits;
      const std::size_t index = (offset - (superblock << superblock_shift_)) >> shift;
      const unsigned bit = 1U << index % 32;
      if (shift >= min_shift_ && offset % (std::size_t{1} << shift) == 0 &&
          change(bitmap(superblock) + index / 32, [&](unsigned word) {
            return word & ~bit;
          }).changed) {
        change(&states_(superblock), [](unsigned state) { return state - 1; });
        return;
      }
    }
    detail::fail_anywhere(
        "MemoryPool::deallocate: this block is not in use; free each block once, in its own pool");
  }

  /// Writes a line about what is in use to a std::ostream. For host code.
  template <class Stream>
  void print_state(Stream& out) const {
    usage_statistics use;
    get_usage_statistics(use);
    out << "MemoryPool: " << use.consumed_bytes << " of " << use.capacity_bytes << " bytes in "
        << use.consumed_blocks << " blocks and " << use.consumed_superblocks << " superblocks\n";
  }

  /// For host code.
  void get_usage_statistics(usage_statistics& stats) const {
    const auto states = cohort::create_mirror_view_and_copy(HostSpace(), states_);
    cohort::fence("cohort::MemoryPool");
    stats = {capacity(),
             std::size_t{1} << superblock_shift_,
             max_block_size(),
             min_block_size(),
             states.size(),
             0,
             0,
             0,
             0,
             0};
    for (std::size_t i = 0; i < states.size(); ++i) {
      const unsigned shift = states(i) >> count_bits;
      const std::size_t used = states(i) & count_mask;
      if (used == 0) continue;
      ++stats.consumed_superblocks;
      stats.consumed_blocks += used;
      stats.consumed_bytes += used << shift;
      stats.reserved_blocks += blocks_for(shift) - used;
    }
    stats.reserved_bytes = (stats.consumed_superblocks << superblock_shift_) - stats.consumed_bytes;
  }

 private:
  using Words = View<unsigned*, Device>;
  enum class Fit { same_size, empty, larger };

  /// A superblock's state is the log of its block size, above the count of blocks in use.
  static constexpr unsigned count_bits = 26;
  static constexpr unsigned count_mask = (1U << count_bits) - 1;

  COHORT_FUNCTION static unsigned shift_for(std::size_t bytes) {
    return bytes <= 1 ? 0 : static_cast<unsigned>(cohort::bit_width(bytes - 1));
  }
  COHORT_FUNCTION unsigned block_shift(std::size_t bytes) const {
    return cohort::max(min_shift_, shift_for(bytes));
  }
  COHORT_FUNCTION unsigned blocks_for(unsigned shift) const {
    return 1U << (superblock_shift_ - shift);
  }
  COHORT_FUNCTION unsigned words_for(unsigned shift) const { return (blocks_for(shift) + 31) / 32; }
  COHORT_FUNCTION unsigned* bitmap(std::size_t superblock) const {
    return &taken_(superblock * words_for(min_shift_));
  }

  struct Change {
    unsigned before;
    unsigned after;
    bool changed;
  };

  /// Updates a word atomically. It also orders a block's last use before its next owner's first.
  template <class Update>
  COHORT_FUNCTION static Change change(unsigned* word, const Update& update) {
    for (unsigned seen = cohort::atomic_load(word);;) {
      const unsigned wanted = update(seen);
      if (wanted == seen) return {seen, seen, false};
      const unsigned found = detail::hardware::compare_exchange_ordered(word, seen, wanted);
      if (found == seen) return {seen, wanted, true};
      seen = found;
    }
  }

  /// Counts one more block as used and returns the new state, or returns 0.
  COHORT_FUNCTION unsigned reserve(unsigned superblock, unsigned shift, Fit fit) const {
    const Change result = change(&states_(superblock), [&](unsigned state) {
      const unsigned used = state & count_mask;
      const unsigned present = state >> count_bits;
      if (used == 0)
        return fit != Fit::same_size || present == shift ? shift << count_bits | 1 : state;
      const bool suits = fit == Fit::larger ? present >= shift : present == shift;
      return suits && used < blocks_for(present) ? state + 1 : state;
    });
    return result.changed ? result.after : 0;
  }

  /// Marks a free block as taken. The reservation guarantees that there is one.
  COHORT_FUNCTION void* take(unsigned superblock, unsigned state) const {
    const unsigned shift = state >> count_bits;
    const unsigned usable = blocks_for(shift) < 32 ? (1U << blocks_for(shift)) - 1 : ~0U;
    for (unsigned w = ((state & count_mask) - 1) / 32;; w = (w + 1) & (words_for(shift) - 1)) {
      const Change result = change(bitmap(superblock) + w,
                                   [&](unsigned word) { return (word | (word + 1)) & usable; });
      if (!result.changed) continue;
      const std::size_t index =
          w * 32 + static_cast<unsigned>(cohort::countr_zero(result.before ^ result.after));
      return arena_.data() + (std::size_t{superblock} << superblock_shift_) + (index << shift);
    }
  }

  View<char*, Device> arena_;
  Words states_;
  Words taken_;  ///< A bit for each block.
  Words hints_;  ///< For each region and block size, how far in the last room was found.
  unsigned regions_ = 1;
  unsigned min_shift_ = 0;
  unsigned max_shift_ = 0;
  unsigned superblock_shift_ = 0;
};

}  // namespace cohort
