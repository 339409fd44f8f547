#include <cohort/memory_spaces/pool/arena.hpp>

#include <cohort/core/runtime/fork_safe_mutex.hpp>
#include <cohort/core/runtime/lifecycle.hpp>
#include <cohort/core/runtime/text.hpp>

#include <algorithm>
#include <bit>
#include <new>

// Weak, so that a program built with AddressSanitizer is guarded by a library built without it.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" __attribute__((weak)) void __asan_poison_memory_region(const volatile void*,
                                                                  std::size_t);
extern "C" __attribute__((weak)) void __asan_unpoison_memory_region(const volatile void*,
                                                                    std::size_t);
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace cohort::detail {
namespace {

constexpr std::size_t mebibyte = std::size_t{1} << 20;
constexpr std::size_t page = 4096;

std::size_t round_up(std::size_t value, std::size_t step) {
  if (std::has_single_bit(step)) return (value + step - 1) & ~(step - 1);
  return (value + step - 1) / step * step;
}

bool is_guarded(const Upstream& upstream) {
  return upstream.host_accessible && __asan_poison_memory_region != nullptr;
}

std::size_t chosen_or(const Upstream& upstream, std::size_t chosen_mb, std::size_t default_bytes) {
  return chosen_mb != 0 ? std::min(chosen_mb * mebibyte, upstream.most_chosen_bytes)
                        : default_bytes;
}

}  // namespace

void Chunk::release() const {
  if (is_guarded(*upstream)) __asan_unpoison_memory_region(base, bytes);
  upstream->release(base, bytes, label.c_str());
}

Arena::Arena(const char* space_name, Upstream upstream)
    : upstream_(std::make_shared<const Upstream>(std::move(upstream))),
      chunk_label_(formatted("Cohort %s pool", space_name)),
      fork_generation_(fork_generation()),
      pooling_(settings().pool_enabled),
      fits_chunks_to_requests_(upstream_->decommit && settings().pool_grow_mb == 0),
      block_bytes_(settings().pool_block_bytes),
      alignment_(
          std::clamp<std::size_t>(std::size_t{1} << std::countr_zero(block_bytes_), 64, page)),
      red_zone_(pooling_ && is_guarded(*upstream_) ? alignment_ : 0),
      initial_bytes_(chosen_or(*upstream_, settings().pool_initial_mb, upstream_->initial_bytes)),
      grow_bytes_(chosen_or(*upstream_, settings().pool_grow_mb,
                            upstream_->grow_bytes != 0 ? upstream_->grow_bytes : initial_bytes_)),
      least_idle_limit_(std::max({256 * mebibyte / static_cast<std::size_t>(local_rank().count),
                                  initial_bytes_, grow_bytes_})) {}

std::size_t Arena::rounded(std::size_t bytes) const {
  return pooling_ ? round_up(bytes, block_bytes_) : bytes;
}

std::size_t Arena::footprint(std::size_t bytes) const {
  return pooling_ ? round_up(rounded(bytes), alignment_) + red_zone_ : bytes;
}

/// Arrays that start at the same offset in a page compete for the same cache sets, all the more on
/// huge pages. Padding moves each next one on by an odd number of 128-byte lines.
std::size_t Arena::padding(std::size_t size) const {
  if (!pooling_ || !upstream_->staggers_arrays || alignment_ > 128) return 0;
  if (size >= 32 * page) return (array_stagger - size) % page;
  return size % (page / 2) == 0 ? 128 : 0;
}

std::list<Chunk> Arena::fetch_chunk(const char* label, std::size_t bytes, bool is_first) const {
  std::size_t least = bytes;
  std::size_t size = bytes;
  if (pooling_) {
    const std::size_t slack = alignment_ + red_zone_;
    const std::size_t each = footprint(bytes) + padding(footprint(bytes));
    least = each + slack;
    size = std::max(least, is_first ? initial_bytes_ : grow_bytes_);
    // An end too short for one more such array would waste address space, which may be limited.
    if (fits_chunks_to_requests_ && !is_first) size -= (size - slack) % each;
  }

  std::list<Chunk> fetched(1);
  Chunk& chunk = fetched.front();
  chunk.label = pooling_ ? chunk_label_ : label;
  chunk.upstream = upstream_;
  chunk.position = fetched.begin();
  for (;; size = std::max(least, size / 2)) {
    try {
      chunk.base = upstream_->allocate(size, chunk.label.c_str());
    } catch (const std::bad_alloc&) {
      chunk.base = nullptr;
    }
    chunk.bytes = size;
    if (chunk.base != nullptr) return fetched;
    if (size == least) return {};
  }
}

Block* Arena::take(std::size_t bytes) {
  if (!pooling_) return nullptr;
  const std::size_t size = footprint(bytes);
  Block* block = heap_.take(size, padding(size));
  if (block != nullptr && block->chunk->idle != nullptr) {
    block->chunk->idle = nullptr;
    idle_chunk_bytes_ -= block->chunk->bytes;
    chunks_.splice(chunks_.end(), idle_chunks_, block->chunk->position);
  }
  return block;
}

Block& Arena::take_from(std::list<Chunk>& fetched, std::size_t bytes) {
  Chunk& chunk = fetched.front();
  std::uintptr_t begin = reinterpret_cast<std::uintptr_t>(chunk.base);
  std::size_t size = chunk.bytes;
  if (pooling_) {
    const std::size_t skipped = round_up(begin, alignment_) + red_zone_ - begin;
    begin += skipped;
    size = (size - skipped) / alignment_ * alignment_;
  }
  Block& block = heap_.add(chunk, begin, size);
  chunks_.splice(chunks_.end(), fetched);
  stats_.bytes_reserved += chunk.bytes;
  if (red_zone_ != 0) __asan_poison_memory_region(chunk.base, chunk.bytes);
  try {
    heap_.shrink(block, footprint(bytes) + padding(footprint(bytes)));
  } catch (...) {
    give(block);
    throw;
  }
  return block;
}

bool Arena::suits(const Block& block, std::size_t bytes) const {
  const std::size_t size = footprint(bytes);
  return pooling_ && block.size >= size && block.size <= size + size / 4 + padding(size);
}

void Arena::occupy(Block& block, const char* label, std::size_t bytes) {
  try {
    block.label = label;
    if (bytes >= large_block_bytes && upstream_->prepare_large) {
      upstream_->prepare_large(block.pointer(), bytes);
    }
  } catch (...) {
    give(block);
    throw;
  }
  block.bytes = bytes;
  stats_.bytes_in_use += rounded(bytes);
  stats_.high_water_bytes = std::max(stats_.high_water_bytes, stats_.bytes_in_use);
  if (red_zone_ != 0) __asan_unpoison_memory_region(block.pointer(), bytes);
}

void Arena::vacate(Block& block) {
  stats_.bytes_in_use -= rounded(block.bytes);
  block.bytes = 0;
}

void Arena::give(Block& block) {
  if (red_zone_ != 0) __asan_poison_memory_region(block.pointer(), block.size);
  Block& merged = heap_.give(block);
  if (!merged.fills_chunk()) return;
  merged.chunk->idle = &merged;
  idle_chunk_bytes_ += merged.chunk->bytes;
  idle_chunks_.splice(idle_chunks_.end(), chunks_, merged.chunk->position);
}

Block* Arena::find(const void* pointer) {
  Block* block = heap_.find(reinterpret_cast<std::uintptr_t>(pointer));
  return block != nullptr && block->bytes != 0 ? block : nullptr;
}

void Arena::for_each_live(const std::function<void(const Block&)>& visit) const {
  for (const auto& [address, block] : heap_.blocks()) {
    if (block.bytes != 0) visit(block);
  }
}

std::size_t Arena::idle_limit() const { return std::max(least_idle_limit_, stats_.bytes_in_use); }

bool Arena::can_release(bool driver_is_up) const {
  return upstream_->works_after_finalize || (driver_is_up && fork_generation_ == fork_generation());
}

void Arena::shed_down_to(std::size_t chunk_bytes, std::size_t dirty_bytes,
                         std::list<Chunk>& surplus) {
  while (idle_chunk_bytes_ > chunk_bytes) {
    const Chunk& chunk = idle_chunks_.front();
    heap_.remove(*chunk.idle);
    idle_chunk_bytes_ -= chunk.bytes;
    stats_.bytes_reserved -= chunk.bytes;
    surplus.splice(surplus.end(), idle_chunks_, idle_chunks_.begin());
  }
  while (heap_.dirty_bytes() > dirty_bytes && upstream_->decommit) {
    Block& block = *heap_.oldest_dirty();
    upstream_->decommit(block.pointer(), block.size);
    heap_.mark_clean(block);
  }
}

void Arena::shed(std::list<Chunk>& surplus) {
  // However the free blocks lie, resident memory stays within an eighth of the peak.
  const std::size_t peak = stats_.high_water_bytes;
  const std::size_t headroom = peak + peak / 8 + mebibyte - stats_.bytes_in_use;
  shed_down_to(pooling_ ? idle_limit() : 0, std::min(idle_limit(), headroom), surplus);
}

void Arena::shed_all(std::list<Chunk>& surplus) { shed_down_to(0, 0, surplus); }

std::string Arena::description() const {
  if (!pooling_) return "off";
  return formatted("starts at %s, grows by %s, blocks of %zu bytes",
                   readable_bytes(initial_bytes_).c_str(), readable_bytes(grow_bytes_).c_str(),
                   block_bytes_);
}

}  // namespace cohort::detail
