// Where a pool's chunks come from in one run, and the sizes that follow from that run's settings.
// For .cpp files only.
#pragma once

#include <cohort/memory_spaces/pool.hpp>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <string>

namespace cohort::detail {

struct Block;
class Source;

/// One allocation from upstream, which goes back when this is destroyed. That must happen without
/// the pool's lock: a driver's free may wait for a task that is itself freeing a View.
struct Chunk {
  Chunk() = default;
  Chunk(const Chunk&) = delete;
  Chunk& operator=(const Chunk&) = delete;
  ~Chunk();

  std::shared_ptr<const Source> source;
  void* base = nullptr;
  std::size_t bytes = 0;
  std::string label;

  std::uintptr_t begin = 0;  ///< Of the aligned part that blocks are cut from, like `size`.
  std::size_t size = 0;
  /// A closed chunk serves no further request, and goes back as soon as it is empty.
  bool is_closed = false;
  /// Whether several blocks may be cut from it. If not, it is always one block, so that no small
  /// allocation can keep it from going back.
  bool is_shared = true;
  Block* idle = nullptr;  ///< Its only block, once it is closed and empty.
  std::list<Chunk>::iterator position;
};

/// Needs no lock. It lives as long as any of its chunks.
class Source : public std::enable_shared_from_this<Source> {
 public:
  Source(const char* space_name, Upstream connection);

  /// A chunk with room for `bytes`: a smaller one than usual if need be, or none. With pools off,
  /// it is closed and of just that size.
  std::list<Chunk> fetch(const char* label, std::size_t bytes, bool is_first) const;

  /// For a request of `bytes`, rounded() is its size in the statistics, and footprint() adds
  /// alignment and any red zone. padding() is optional space after it, which staggers arrays.
  std::size_t rounded(std::size_t bytes) const;
  std::size_t footprint(std::size_t bytes) const;
  std::size_t padding(std::size_t footprint) const;

  bool shares_chunk(std::size_t bytes) const { return bytes <= largest_shared_; }

  /// The most memory that should lie idle, if the program has freed `swing` bytes and then taken
  /// them again, and upstream allows `most_idle`.
  std::size_t idle_limit(std::size_t swing, std::size_t most_idle) const {
    return std::max(chosen_bytes_, std::min(usual_idle_limit_ + swing, most_idle));
  }
  /// How much may lie idle without being offered to the system.
  std::size_t unoffered_limit() const { return usual_idle_limit_ / 2; }

  /// A driver is only called while it is known to be there, and never by a forked child.
  bool can_release(bool driver_is_up) const;

  /// Tells AddressSanitizer, if the program has it, whether a range may be touched.
  void guard(const void* pointer, std::size_t bytes, bool is_usable) const;

  std::string description() const;

  const Upstream upstream;

 private:
  std::size_t chosen_or(std::size_t chosen_mb, std::size_t default_bytes) const;
  bool fill(Chunk& chunk, std::size_t least, std::size_t wanted) const;

  std::string chunk_label_;
  unsigned generation_;
  bool is_pooling_;
  bool fits_chunks_to_requests_;
  std::size_t block_bytes_, alignment_, red_zone_;
  std::size_t initial_bytes_, grow_bytes_;
  std::size_t chosen_bytes_;  ///< The larger of those two if the settings give either, or else 0.
  std::size_t largest_shared_, usual_idle_limit_;
  /// Room to align a chunk is asked for only once upstream has shown the need. A GPU's driver would
  /// round those few bytes up to a page of 2 MiB.
  mutable std::atomic<bool> needs_aligning_ = false;
};

}  // namespace cohort::detail
