// Copying and zeroing memory with an instance's threads.
#include <cohort/exec_spaces/host/engine.hpp>
#include <cohort/exec_spaces/host/plan.hpp>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <algorithm>
#include <cstdint>
#include <cstring>

namespace cohort::detail::host {
namespace {

constexpr std::size_t page_bytes = 4096;

/// From this size on, the destination would not stay in the cache anyway.
constexpr std::size_t streaming_bytes = std::size_t{16} << 20;

/// Copies from `from`, or zeroes if that is null.
void write_cached(char* to, const char* from, std::size_t bytes) {
  if (from != nullptr) {
    std::memmove(to, from, bytes);
  } else {
    std::memset(to, 0, bytes);
  }
}

/// The same with stores that bypass the cache, which saves reading each line before writing it.
void write_streaming(char* to, const char* from, std::size_t bytes) {
  std::size_t done = 0;
#ifdef __SSE2__
  constexpr std::size_t line = 64;
  done = std::min(-reinterpret_cast<std::uintptr_t>(to) % line, bytes);
  write_cached(to, from, done);
  for (; done + line <= bytes; done += line) {
    for (std::size_t at = done; at != done + line; at += sizeof(__m128i)) {
      const __m128i value = from != nullptr
                                ? _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + at))
                                : _mm_setzero_si128();
      _mm_stream_si128(reinterpret_cast<__m128i*>(to + at), value);
    }
  }
  _mm_sfence();
#endif
  write_cached(to + done, from != nullptr ? from + done : nullptr, bytes - done);
}

/// A kernel whose points are runs of `unit` bytes.
struct Transfer {
  char* to;
  const char* from;
  std::size_t bytes;
  std::size_t unit;

  static void work(const Job& job, Share& share) {
    const auto [to, from, bytes, unit] = *static_cast<const Transfer*>(job.functor);
    const auto write = bytes >= streaming_bytes && unit != bytes ? write_streaming : write_cached;
    while (share.next()) {
      const std::size_t start = share.first * unit;
      write(to + start, from != nullptr ? from + start : nullptr,
            std::min(share.last * unit, bytes) - start);
    }
  }

  static constexpr Code code = {.pattern = Pattern::for_each, .work = work};
};

void transfer(const Handle& space, const Transfer& what) {
  Instance& instance = space.impl_instance();
  if (what.bytes <= 2 * page_bytes && !is_deferred(instance)) {
    return write_cached(what.to, what.from, what.bytes);
  }
  Job job;
  job.points = divide_up(what.bytes, what.unit);
  submit<Transfer>(instance, "cohort::deep_copy", job, what);
}

}  // namespace

void Engine::copy_bytes(const Handle& space, void* to, const void* from, std::size_t bytes) {
  if (bytes == 0) return;
  const auto a = reinterpret_cast<std::uintptr_t>(to);
  const auto b = reinterpret_cast<std::uintptr_t>(from);
  const bool overlaps = std::max(a, b) - std::min(a, b) < bytes;
  transfer(space, {static_cast<char*>(to), static_cast<const char*>(from), bytes,
                   overlaps ? bytes : page_bytes});
}

void Engine::zero_bytes(const Handle& space, void* to, std::size_t bytes) {
  if (bytes != 0) transfer(space, {static_cast<char*>(to), nullptr, bytes, page_bytes});
}

}  // namespace cohort::detail::host
