#include <cohort/memory_spaces/pool/source.hpp>

#include <cohort/core/error.hpp>
#include <cohort/core/runtime/fork_safe_mutex.hpp>
#include <cohort/core/runtime/mpi_environment.hpp>
#include <cohort/core/runtime/settings.hpp>
#include <cohort/core/runtime/text.hpp>

#include <algorithm>
#include <new>

// Weak, so that a program built with AddressSanitizer is guarded by a library built without it.
extern "C" [[gnu::weak, gnu::visibility("default")]] void __asan_poison_memory_region(
    const volatile void*, std::size_t);
extern "C" [[gnu::weak, gnu::visibility("default")]] void __asan_unpoison_memory_region(
    const volatile void*, std::size_t);

namespace cohort::detail {
namespace {

constexpr std::size_t page = 4096;

std::size_t round_up(std::size_t value, std::size_t step) {
  if ((step & (step - 1)) == 0) return (value + step - 1) & ~(step - 1);
  return (value + step - 1) / step * step;
}

}  // namespace

Chunk::~Chunk() {
  if (base == nullptr) return;
  source->guard(base, bytes, true);
  try {
    source->upstream.release(base, bytes, label.c_str());
  } catch (...) {
    warn("releasing \"%s\" failed: %s", label.c_str(),
         message_of(std::current_exception()).c_str());
  }
}

Source::Source(const char* space_name, Upstream connection)
    : upstream(std::move(connection)),
      chunk_label_(formatted("Cohort %s pool", space_name)),
      generation_(fork_generation()),
      is_pooling_(settings().pool_enabled),
      fits_chunks_to_requests_(settings().pool_grow_mb == 0),
      block_bytes_(is_pooling_ ? settings().pool_block_bytes : 1),
      alignment_(is_pooling_ ? std::clamp<std::size_t>(block_bytes_ & -block_bytes_, 64, page) : 1),
      red_zone_(upstream.host_accessible && __asan_poison_memory_region != nullptr
                    ? std::max<std::size_t>(alignment_, 128)
                    : 0),
      initial_bytes_(chosen_or(settings().pool_initial_mb, upstream.initial_bytes)),
      grow_bytes_(chosen_or(settings().pool_grow_mb,
                            upstream.grow_bytes != 0 ? upstream.grow_bytes : initial_bytes_)),
      chosen_bytes_(settings().pool_initial_mb + settings().pool_grow_mb != 0
                        ? std::max(initial_bytes_, grow_bytes_)
                        : 0),
      largest_shared_(std::max(upstream.largest_shared, chosen_bytes_)),
      // The unused end of a chunk counts as idle where it could be released.
      usual_idle_limit_(usual_idle_bytes / static_cast<std::size_t>(local_rank().count) +
                        (upstream.release_granule != 0 ? grow_bytes_ : 0)) {}

std::size_t Source::chosen_or(std::size_t chosen_mb, std::size_t default_bytes) const {
  return chosen_mb != 0 ? std::min(chosen_mb << 20, upstream.most_chosen_bytes) : default_bytes;
}

std::size_t Source::rounded(std::size_t bytes) const { return round_up(bytes, block_bytes_); }

std::size_t Source::footprint(std::size_t bytes) const {
  return round_up(rounded(bytes), alignment_) + red_zone_;
}

/// Arrays that start at the same offset in a page compete for the same cache sets, all the more on
/// huge pages. Padding moves each next one on by an odd number of 128-byte lines.
std::size_t Source::padding(std::size_t footprint) const {
  if (!is_pooling_ || !upstream.staggers_arrays || alignment_ > 128) return 0;
  if (footprint >= 32 * page) return (array_stagger - footprint) % page;
  return footprint % (page / 2) == 0 ? 128 : 0;
}

/// Gives `chunk` the `wanted` bytes, or fewer down to `least`. False if upstream has not even that.
bool Source::fill(Chunk& chunk, std::size_t least, std::size_t wanted) const {
  for (chunk.bytes = wanted;; chunk.bytes = std::max(least, chunk.bytes / 2)) {
    try {
      chunk.base = upstream.allocate(chunk.bytes, chunk.label.c_str());
    } catch (const std::bad_alloc&) {
      chunk.base = nullptr;
    }
    if (chunk.base != nullptr) return true;
    if (chunk.bytes == least) return false;
  }
}

std::list<Chunk> Source::fetch(const char* label, std::size_t bytes, bool is_first) const {
  std::list<Chunk> fetched(1);
  Chunk& chunk = fetched.front();
  chunk.source = shared_from_this();
  chunk.label = is_pooling_ ? chunk_label_ : label;
  chunk.is_closed = !is_pooling_;
  chunk.is_shared = is_pooling_ && shares_chunk(bytes);
  chunk.position = fetched.begin();

  const bool can_align = needs_aligning_;
  const std::size_t slack = (can_align ? alignment_ : 0) + red_zone_;
  const std::size_t each = footprint(bytes) + padding(footprint(bytes));
  std::size_t wanted = each + slack;
  if (chunk.is_shared) wanted = std::max(wanted, is_first ? initial_bytes_ : grow_bytes_);
  // An end too short for one more such array would be wasted.
  if (fits_chunks_to_requests_ && !is_first) wanted -= (wanted - slack) % each;
  if (!fill(chunk, each + slack, wanted)) return {};

  const auto base = reinterpret_cast<std::uintptr_t>(chunk.base);
  if (base % alignment_ != 0 && !can_align) {
    needs_aligning_ = true;
    fetched.clear();
    return fetch(label, bytes, is_first);
  }
  chunk.begin = round_up(base, alignment_) + red_zone_;
  chunk.size = (base + chunk.bytes - chunk.begin) / alignment_ * alignment_;
  guard(chunk.base, chunk.bytes, false);
  return fetched;
}

bool Source::can_release(bool driver_is_up) const {
  return upstream.works_after_finalize || (driver_is_up && generation_ == fork_generation());
}

void Source::guard(const void* pointer, std::size_t bytes, bool is_usable) const {
  if (red_zone_ == 0) return;
  (is_usable ? __asan_unpoison_memory_region : __asan_poison_memory_region)(pointer, bytes);
}

std::string Source::description() const {
  if (!is_pooling_) return "off";
  return formatted("starts at %s, grows by %s, blocks of %zu bytes",
                   readable_bytes(initial_bytes_).c_str(), readable_bytes(grow_bytes_).c_str(),
                   block_bytes_);
}

}  // namespace cohort::detail
