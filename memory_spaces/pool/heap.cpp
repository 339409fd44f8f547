#include <cohort/memory_spaces/pool/heap.hpp>

#include <algorithm>
#include <bit>

namespace cohort::detail {
namespace {

/// The used bytes of a free block, if they can be decommitted and are worth a system call.
std::size_t dirt_of(const Block& block) {
  const std::size_t bytes = block.dirty_end - block.dirty_begin;
  return bytes >= 16 << 10 && block.chunk->source->upstream.decommit ? bytes : 0;
}

bool fills_chunk(const Block& block) { return block.below == nullptr && block.above == nullptr; }

/// The part of a free block that could go back upstream, with the margins of its chunk.
inline std::pair<std::uintptr_t, std::uintptr_t> idle_range(const Block& block) {
  const auto base = reinterpret_cast<std::uintptr_t>(block.chunk->base);
  const std::size_t granule = block.chunk->source->upstream.release_granule;
  // A whole granule lies inside any block of twice its size.
  if (!fills_chunk(block) && (granule == 0 || block.size < 2 * granule)) return {};
  const std::uintptr_t begin = block.below ? (block.address + granule - 1) & -granule : base;
  const std::uintptr_t end =
      block.above ? (block.address + block.size) & -granule : base + block.chunk->bytes;
  return {begin, std::max(begin, end)};
}

}  // namespace

/// The position of the highest bit, and then the bits that follow it.
inline std::size_t FreeLists::class_of(std::size_t size) {
  constexpr std::size_t columns = std::size_t{1} << column_bits;
  const int row = 63 - std::countl_zero(std::uint64_t{size} | columns);
  return static_cast<std::size_t>(row) * columns + (size >> (row - column_bits)) % columns;
}

inline void FreeLists::add(Block& block) {
  const std::size_t index = class_of(block.size);
  classes_[index].push(block);
  filled_[index / 64] |= std::uint64_t{1} << index % 64;
}

inline void FreeLists::remove(const Block& block) {
  const std::size_t index = class_of(block.size);
  classes_[index].remove(block);
  if (classes_[index].first == nullptr) filled_[index / 64] &= ~(std::uint64_t{1} << index % 64);
}

inline Block* FreeLists::find(std::size_t size, std::size_t most) const {
  // Programs ask again for the sizes they free, so look in the size's own class first, although
  // only the classes above it are sure to fit.
  const std::size_t own = class_of(size);
  Block* candidate = classes_[own].first;
  for (int tries = 0; candidate != nullptr && tries < 8; ++tries) {
    if (candidate->size >= size && candidate->size <= most) return candidate;
    candidate = candidate->peers.next;
  }
  std::size_t word = own / 64;
  std::uint64_t larger = filled_[word] & ~std::uint64_t{1} << own % 64;
  while (larger == 0) {
    if (++word == filled_.size()) return nullptr;
    larger = filled_[word];
  }
  candidate = classes_[word * 64 + static_cast<std::size_t>(std::countr_zero(larger))].first;
  return candidate->size <= most ? candidate : nullptr;
}

void Heap::list(Block& block) {
  Chunk& chunk = *block.chunk;
  block.is_free = true;
  if (chunk.is_closed) {
    if (!fills_chunk(block)) return;
    chunk.idle = &block;
    return spent_.splice(spent_.end(), draining_, chunk.position);
  }
  (chunk.is_shared ? shared_ : unshared_).add(block);
  const auto [begin, end] = idle_range(block);
  block.idle_bytes = end - begin;
  if (block.idle_bytes != 0) {
    idle_.push(block);
    idle_bytes_ += block.idle_bytes;
  }
  if (const std::size_t dirt = dirt_of(block); dirt != 0) {
    dirty_.push(block);
    dirty_bytes_ += dirt;
  }
}

void Heap::unlist(Block& block) {
  block.is_free = false;
  if (block.chunk->is_closed) return;
  (block.chunk->is_shared ? shared_ : unshared_).remove(block);
  if (block.idle_bytes != 0) {
    idle_.remove(block);
    idle_bytes_ -= block.idle_bytes;
  }
  if (const std::size_t dirt = dirt_of(block); dirt != 0) {
    dirty_.remove(block);
    dirty_bytes_ -= dirt;
  }
}

/// Two spare records are enough for any one request.
inline void Heap::stock_records() {
  while (spare_.first == spare_.last) spare_.push(records_.emplace_back());
}

/// Leaves an unlisted block its first `size` bytes, and returns the rest, also unlisted.
inline Block& Heap::split(Block& block, std::size_t size) {
  Block& rest = *spare_.first;
  spare_.remove(rest);
  rest.address = block.address + size;
  rest.size = std::exchange(block.size, size) - size;
  rest.chunk = block.chunk;
  rest.dirty_begin = std::max(block.dirty_begin, rest.address);
  rest.dirty_end = std::max(block.dirty_end, rest.dirty_begin);
  block.dirty_end = std::min(block.dirty_end, rest.address);
  block.dirty_begin = std::min(block.dirty_begin, block.dirty_end);
  rest.below = &block;
  rest.above = std::exchange(block.above, &rest);
  if (rest.above != nullptr) rest.above->below = &rest;
  return rest;
}

/// Frees what lies past the first `size` bytes of an unlisted block.
inline void Heap::cut(Block& block, std::size_t size) {
  if (block.size > size) list(split(block, size));
}

/// Merges two unlisted neighbours.
inline void Heap::absorb_above(Block& block) {
  Block& upper = *block.above;
  if (upper.dirty_begin != upper.dirty_end) {
    if (block.dirty_begin == block.dirty_end) block.dirty_begin = upper.dirty_begin;
    block.dirty_end = upper.dirty_end;
  }
  block.size += upper.size;
  block.above = upper.above;
  if (block.above != nullptr) block.above->below = &block;
  spare_.push(upper);
}

Block* Heap::take(std::size_t size, std::size_t padding) {
  Block* block = shared_.find(size, SIZE_MAX);
  if (block == nullptr) return nullptr;
  stock_records();
  unlist(*block);
  cut(*block, size + padding);
  return block;
}

Block* Heap::take_whole(std::size_t size, std::size_t most) {
  Block* block = unshared_.find(size, most);
  if (block != nullptr) unlist(*block);
  return block;
}

Block& Heap::take_from(std::list<Chunk>& fetched, std::size_t size) {
  stock_records();
  Chunk& chunk = fetched.front();
  Block& block = *spare_.first;
  spare_.remove(block);
  block = {};
  block.address = chunk.begin;
  block.size = chunk.size;
  block.chunk = &chunk;
  std::list<Chunk>& chunks = chunk.is_closed ? draining_ : open_;
  chunks.splice(chunk.is_shared ? chunks.begin() : chunks.end(), fetched);
  bytes_reserved_ += chunk.bytes;
  if (chunk.is_shared) cut(block, size);
  return block;
}

void Heap::give(Block& block) {
  block.chunk->source->guard(block.pointer(), block.size, false);
  block.dirty_begin = block.address;
  block.dirty_end = block.address + block.size;
  if (block.above != nullptr && block.above->is_free) {
    unlist(*block.above);
    absorb_above(block);
  }
  Block& merged = block.below != nullptr && block.below->is_free ? *block.below : block;
  if (&merged != &block) {
    unlist(merged);
    absorb_above(merged);
  }
  list(merged);
}

/// Makes `first`, which is not listed, and the blocks above it a chunk of their own.
void Heap::begin_chunk(Block& first, std::list<Chunk>& blanks) {
  Chunk& lower = *first.chunk;
  Chunk& upper = blanks.front();
  const std::size_t kept = first.address - reinterpret_cast<std::uintptr_t>(lower.base);
  upper.source = lower.source;
  upper.base = first.pointer();
  upper.bytes = std::exchange(lower.bytes, kept) - kept;
  upper.position = blanks.begin();
  open_.splice(open_.begin(), blanks, blanks.begin());
  std::exchange(first.below, nullptr)->above = nullptr;
  for (Block* each = &first; each != nullptr; each = each->above) each->chunk = &upper;
}

/// Closes the idle part of a free block, after cutting it out of its chunk if need be.
void Heap::close_idle(Block& block) {
  std::list<Chunk> blanks(fills_chunk(block) ? 0 : 2);
  if (!fills_chunk(block)) stock_records();
  const auto [begin, end] = idle_range(block);
  unlist(block);
  if (block.above != nullptr) {
    const bool has_rest = end != block.above->address;
    Block& first = has_rest ? split(block, end - block.address) : *block.above;
    begin_chunk(first, blanks);
    if (has_rest) list(first);
  }
  Block* idle = &block;
  if (block.below != nullptr) {
    if (begin != block.address) idle = &split(block, begin - block.address);
    begin_chunk(*idle, blanks);
    if (idle != &block) list(block);
  }
  idle->chunk->is_closed = true;
  idle->chunk->idle = idle;
  spent_.splice(spent_.end(), open_, idle->chunk->position);
}

void Heap::shed(std::size_t idle_bytes, std::size_t dirty_bytes) {
  for (Block* block = idle_.last; block != nullptr && idle_bytes_ > idle_bytes;) {
    try {
      close_idle(*std::exchange(block, block->among_idle.previous));
    } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch)
      // Destructors get here. The block stays as it was, and is decommitted below if need be.
    }
  }
  while (dirty_bytes_ > dirty_bytes) {
    Block& block = *dirty_.last;
    block.chunk->source->upstream.decommit(block.pointer(), block.size);
    dirty_.remove(block);
    dirty_bytes_ -= dirt_of(block);
    block.dirty_begin = block.dirty_end = block.address;
  }
}

void Heap::close_all() {
  shed(0, 0);
  for (Chunk& chunk : open_) chunk.is_closed = true;
  draining_.splice(draining_.end(), open_);
  shared_ = {};
  idle_ = {};
  idle_bytes_ = 0;
}

void Heap::shrink_if_empty() {
  if (bytes_reserved_ != 0) return;
  records_.clear();
  spare_ = {};
}

void Heap::collect(std::list<Chunk>& surplus, bool driver_is_up) {
  while (!spent_.empty() && spent_.front().source->can_release(driver_is_up)) {
    spare_.push(*spent_.front().idle);
    bytes_reserved_ -= spent_.front().bytes;
    surplus.splice(surplus.end(), spent_, spent_.begin());
  }
}

}  // namespace cohort::detail
