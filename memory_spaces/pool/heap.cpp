#include <cohort/memory_spaces/pool/heap.hpp>

#include <algorithm>
#include <bit>

namespace cohort::detail {
namespace {

constexpr std::size_t spare_node_limit = 64;
constexpr std::size_t least_counted_dirt = std::size_t{16} << 10;

std::size_t counted_dirt(const Block& block) {
  const std::size_t bytes = block.dirty_end - block.dirty_begin;
  return bytes >= least_counted_dirt ? bytes : 0;
}

}  // namespace

/// The row is the position of the highest bit, and the column is the bits that follow it.
std::size_t Heap::class_of(std::size_t size) {
  const int row = 63 - std::countl_zero(std::uint64_t{size} | columns);
  return static_cast<std::size_t>(row) * columns + (size >> (row - column_bits)) % columns;
}

Block* Heap::first_fit(std::size_t size) const {
  // Programs ask again for the sizes they free, so look in the size's own class first, although
  // only the classes above it are sure to fit.
  const std::size_t own = class_of(size);
  Block* candidate = classes_[own];
  for (int tries = 0; candidate != nullptr && tries < 8; ++tries) {
    if (candidate->size >= size) return candidate;
    candidate = candidate->in_class.next;
  }

  std::size_t row = own / columns;
  std::uint32_t larger = filled_columns_[row] & (~std::uint32_t{1} << own % columns);
  if (larger == 0) {
    const std::uint64_t larger_rows = filled_rows_ & (~std::uint64_t{1} << row);
    if (larger_rows == 0) return nullptr;
    row = static_cast<std::size_t>(std::countr_zero(larger_rows));
    larger = filled_columns_[row];
  }
  return classes_[row * columns + static_cast<std::size_t>(std::countr_zero(larger))];
}

void Heap::list(Block& block) {
  const std::size_t index = class_of(block.size);
  block.is_free = true;
  block.in_class = {nullptr, classes_[index]};
  if (classes_[index] != nullptr) classes_[index]->in_class.previous = &block;
  classes_[index] = &block;
  filled_columns_[index / columns] |= std::uint32_t{1} << index % columns;
  filled_rows_ |= std::uint64_t{1} << index / columns;

  if (counted_dirt(block) == 0) return;
  dirty_bytes_ += counted_dirt(block);
  block.by_age = {newest_, nullptr};
  (newest_ != nullptr ? newest_->by_age.next : oldest_) = &block;
  newest_ = &block;
}

void Heap::unlist(Block& block) {
  const std::size_t index = class_of(block.size);
  block.is_free = false;
  const auto [previous, next] = block.in_class;
  (previous != nullptr ? previous->in_class.next : classes_[index]) = next;
  if (next != nullptr) next->in_class.previous = previous;
  if (classes_[index] == nullptr) {
    filled_columns_[index / columns] &= ~(std::uint32_t{1} << index % columns);
    if (filled_columns_[index / columns] == 0) {
      filled_rows_ &= ~(std::uint64_t{1} << index / columns);
    }
  }

  if (counted_dirt(block) == 0) return;
  dirty_bytes_ -= counted_dirt(block);
  const auto [older, newer] = block.by_age;
  (older != nullptr ? older->by_age.next : oldest_) = newer;
  (newer != nullptr ? newer->by_age.previous : newest_) = older;
}

Block& Heap::make_block(std::uintptr_t address) {
  if (spare_nodes_.empty()) {
    spare_nodes_.reserve(spare_node_limit);  // Freeing must not need memory.
    return blocks_[address];
  }
  spare_nodes_.back().key() = address;
  Block& block = blocks_.insert(std::move(spare_nodes_.back())).position->second;
  spare_nodes_.pop_back();
  return block;
}

/// Returns the part above `size`, unlisted. If this throws, nothing has changed.
Block& Heap::split(Block& block, std::size_t size) {
  Block& rest = make_block(block.address + size);
  if (block.is_free) unlist(block);
  rest.address = block.address + size;
  rest.size = block.size - size;
  rest.chunk = block.chunk;
  rest.below = &block;
  rest.above = block.above;
  rest.dirty_begin = std::max(block.dirty_begin, rest.address);
  rest.dirty_end = std::max(block.dirty_end, rest.dirty_begin);
  if (block.above != nullptr) block.above->below = &rest;
  block.above = &rest;
  block.size = size;
  return rest;
}

/// Merges two unlisted neighbours.
void Heap::absorb_above(Block& block) {
  const Block& upper = *block.above;
  if (block.dirty_begin == block.dirty_end) block.dirty_begin = upper.dirty_begin;
  if (block.dirty_begin == upper.dirty_begin || upper.dirty_begin != upper.dirty_end) {
    block.dirty_end = upper.dirty_end;
  }
  block.size += upper.size;
  block.above = upper.above;
  if (block.above != nullptr) block.above->below = &block;
  auto node = blocks_.extract(upper.address);
  if (spare_nodes_.size() < spare_node_limit) spare_nodes_.push_back(std::move(node));
}

Block& Heap::add(Chunk& chunk, std::uintptr_t address, std::size_t size) {
  Block& block = make_block(address);
  block = {};
  block.address = block.dirty_begin = block.dirty_end = address;
  block.size = size;
  block.chunk = &chunk;
  return block;
}

void Heap::remove(Block& block) {
  unlist(block);
  blocks_.erase(std::uintptr_t{block.address});
}

Block* Heap::take(std::size_t size, std::size_t padding) {
  Block* block = first_fit(size);
  if (block == nullptr) return nullptr;
  if (block->size > size + padding) {
    list(split(*block, size + padding));
  } else {
    unlist(*block);
  }
  return block;
}

void Heap::shrink(Block& block, std::size_t size) {
  if (block.size > size) list(split(block, size));
}

Block& Heap::give(Block& block) {
  Block* merged = &block;
  block.dirty_begin = block.address;
  block.dirty_end = block.end();
  if (block.above != nullptr && block.above->is_free) {
    unlist(*block.above);
    absorb_above(block);
  }
  if (block.below != nullptr && block.below->is_free) {
    merged = block.below;
    unlist(*merged);
    absorb_above(*merged);
  }
  list(*merged);
  return *merged;
}

Block* Heap::find(std::uintptr_t address) {
  const auto found = blocks_.find(address);
  return found == blocks_.end() ? nullptr : &found->second;
}

void Heap::mark_clean(Block& block) {
  unlist(block);
  block.dirty_begin = block.dirty_end = block.address;
  list(block);
}

}  // namespace cohort::detail
