// Copying and filling memory with an instance's threads.
#include <cohort/core/runtime/own_launches.hpp>
#include <cohort/core/view/copy_plan.hpp>
#include <cohort/exec_spaces/host/instance.hpp>
#include <cohort/exec_spaces/host/kernel/engine.hpp>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <utility>

namespace cohort::detail::host {
namespace {

constexpr std::size_t line_bytes = 64;
constexpr std::size_t page_bytes = 4096;

/// From this size on, the destination would not stay in the cache anyway.
constexpr std::size_t streaming_bytes = std::size_t{16} << 20;

/// Stores a line past the cache, which saves reading it first. `to` is aligned to a line.
void stream_line(char* to, const char* from) {
#ifdef __SSE2__
  for (std::size_t at = 0; at != line_bytes; at += sizeof(__m128i)) {
    _mm_stream_si128(reinterpret_cast<__m128i*>(to + at),
                     _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + at)));
  }
#else
  std::memcpy(to, from, line_bytes);
#endif
}

/// Streamed stores are not ordered with others, such as the one that reports a thread done.
void finish_streaming() {
#ifdef __SSE2__
  _mm_sfence();
#endif
}

/// The bytes from `address` up to the start of a line.
std::size_t bytes_to_line(const char* address) {
  return -reinterpret_cast<std::uintptr_t>(address) % line_bytes;
}

/// Stores `line` `count` times, in vectors of `Width` bytes.
template <std::size_t Width>
COHORT_ALWAYS_INLINE void store_vectors(char* to, std::size_t count, const char* line) {
  using Vector [[gnu::vector_size(Width), gnu::may_alias]] = std::int32_t;
  Vector parts[line_bytes / Width];
  std::memcpy(parts, line, line_bytes);
  COHORT_UNROLL_BY_4
  for (std::size_t k = 0; k != count; ++k) {
    for (std::size_t part = 0; part != line_bytes / Width; ++part) {
      *reinterpret_cast<Vector*>(to + k * line_bytes + part * Width) = parts[part];
    }
  }
}

#ifdef __x86_64__
[[gnu::target("avx512f")]] void store_avx512(char* to, std::size_t count, const char* line) {
  store_vectors<64>(to, count, line);
}
[[gnu::target("avx")]] void store_avx(char* to, std::size_t count, const char* line) {
  store_vectors<32>(to, count, line);
}
#endif

/// With the processor's widest stores, whatever the library's flags. `to` is aligned to a line.
void store_lines(char* to, std::size_t count, const char* line) {
#ifdef __x86_64__
  // Processors without VBMI2 lower their clock for 512-bit instructions.
  if (__builtin_cpu_supports("avx512vbmi2")) return store_avx512(to, count, line);
  if (__builtin_cpu_supports("avx")) return store_avx(to, count, line);
#endif
  store_vectors<16>(to, count, line);
}

/// A source has write(), for `count` bytes from `offset` on, and stream(), for whole lines.
struct Copied {
  const char* from;

  void write(char* to, std::size_t offset, std::size_t count) const {
    std::memmove(to + offset, from + offset, count);
  }
  void stream(char* to, std::size_t start, std::size_t end) const {
    for (; start != end; start += line_bytes) stream_line(to + start, from + start);
  }
};

/// One line over and over.
struct Repeats {
  /// The line twice, so that a whole one starts at each byte of the first.
  std::array<char, 2 * line_bytes> pattern = {};
  bool is_zero = true;

  const char* line_at(std::size_t offset) const { return &pattern[offset % line_bytes]; }
  void write(char* to, std::size_t offset, std::size_t count) const {
    if (is_zero) {
      std::memset(to + offset, 0, count);
      return;
    }
    const std::size_t head = std::min(bytes_to_line(to + offset), count);
    std::memcpy(to + offset, line_at(offset), head);
    offset += head;
    const std::size_t tail = (count - head) % line_bytes;
    store_lines(to + offset, (count - head) / line_bytes, line_at(offset));
    std::memcpy(to + offset + (count - head - tail), line_at(offset), tail);
  }
  void stream(char* to, std::size_t start, std::size_t end) const {
    char line[line_bytes];
    std::memcpy(line, line_at(start), line_bytes);
    for (; start != end; start += line_bytes) stream_line(to + start, line);
  }
};

/// A kernel whose points are runs of `unit` bytes.
template <class Source>
struct Transfer {
  char* to;
  Source source;
  std::size_t bytes;
  std::size_t unit = page_bytes;

  void write(std::size_t start, std::size_t end, bool is_swept) const {
    if (bytes >= streaming_bytes && unit != bytes && !is_swept) {
      const std::size_t head = std::min(bytes_to_line(to + start), end - start);
      source.write(to, start, head);
      start += head;
      const std::size_t tail = end - (end - start) % line_bytes;
      source.stream(to, std::exchange(start, tail), tail);
      finish_streaming();
    }
    source.write(to, start, end - start);
  }

  static void work(const void* transfer, const Job& /*job*/, Share& share) {
    const Transfer self = *static_cast<const Transfer*>(transfer);
    while (share.next()) {
      self.write(share.first * self.unit, std::min(share.last * self.unit, self.bytes),
                 share.is_swept);
    }
  }

  /// Makes the View's elements the points, for a sweep to cut as it does those of a box.
  void take_shape(const WholeView& view, Job& job) {
    unit = bytes / view.elements;
    job.points = view.elements;
    job.rank = view.rank;
    job.left_is_fastest = view.left_is_fastest;
    std::fill_n(job.axes, view.rank, Axis{0, 1});
    Axis& fastest = job.axes[view.left_is_fastest ? 0 : view.rank - 1];
    Axis& slowest = job.axes[view.left_is_fastest ? view.rank - 1 : 0];
    fastest.extent = static_cast<std::int64_t>(view.elements / view.slowest_extent);
    slowest.extent = static_cast<std::int64_t>(view.slowest_extent);
  }

  void run_on(const Handle& space) {
    if (bytes == 0) return;
    if (bytes <= 2 * page_bytes && recorder == nullptr && !space.impl_instance().is_deferred()) {
      return source.write(to, 0, bytes);
    }
    static constexpr Code code = {Pattern::for_each, {work, work}, copier_of<Transfer>, true};
    static constinit Site site;
    Job job{.code = &code, .site = &site, .functor = this, .points = divide_up(bytes, unit)};
    if (own_launches != nullptr && own_launches->view().rank != 0)
      take_shape(own_launches->view(), job);
    enqueue(space, "cohort::deep_copy", job, false);
  }
};

}  // namespace

void Engine::copy_bytes(const Handle& space, void* to, const void* from, std::size_t bytes) {
  const auto a = reinterpret_cast<std::uintptr_t>(to);
  const auto b = reinterpret_cast<std::uintptr_t>(from);
  const bool overlaps = std::max(a, b) - std::min(a, b) < bytes;
  Transfer<Copied>{static_cast<char*>(to),
                   {static_cast<const char*>(from)},
                   bytes,
                   overlaps ? bytes : page_bytes}
      .run_on(space);
}

void Engine::zero_bytes(const Handle& space, void* to, std::size_t bytes) {
  Transfer<Repeats>{static_cast<char*>(to), {}, bytes}.run_on(space);
}

void Engine::fill_bytes(const Handle& space, void* to, std::size_t bytes, const void* value,
                        std::size_t value_bytes) {
  Repeats repeats{.is_zero = is_all_zero(value, value_bytes)};
  char* const pattern = repeats.pattern.data();
  std::memcpy(pattern, value, value_bytes);
  for (std::size_t done = value_bytes; done != repeats.pattern.size(); done *= 2) {
    std::memcpy(pattern + done, pattern, done);
  }
  Transfer<Repeats>{static_cast<char*>(to), repeats, bytes}.run_on(space);
}

}  // namespace cohort::detail::host
