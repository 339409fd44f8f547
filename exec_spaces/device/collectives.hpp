// Scans, reductions and broadcasts among the lanes of a warp and the threads of a block, for values
// of any size. Values are joined in thread order, so `join(lower, higher)` need not commute.
#pragma once

#include <cohort/devices/kernel.hpp>

#include <cstddef>
#include <type_traits>

namespace cohort::detail::device {

using vendor::LaneGroup;

/// The start of a block's shared memory, which the block collectives use.
inline constexpr std::size_t staging_bytes = 1024;
inline constexpr unsigned max_warps = vendor::max_threads_per_block / 32;

COHORT_FORCEINLINE_FUNCTION void collective_barrier() {
  vendor::block_barrier(vendor::Purpose::collective);
}

COHORT_FORCEINLINE_FUNCTION unsigned lane_index() {
  return vendor::thread_index() % vendor::warp_size();
}
COHORT_FORCEINLINE_FUNCTION unsigned warp_index() {
  return vendor::thread_index() / vendor::warp_size();
}
COHORT_FORCEINLINE_FUNCTION unsigned warp_count() {
  return (vendor::block_size() + vendor::warp_size() - 1) / vendor::warp_size();
}

/// The lanes that warp `warp` of the block really has.
COHORT_FORCEINLINE_FUNCTION LaneGroup lanes_of_warp(unsigned warp) {
  const unsigned left = vendor::block_size() - warp * vendor::warp_size();
  return {0, left < vendor::warp_size() ? left : vendor::warp_size()};
}

/// The bytes of a `T` as words, which is how values travel between threads.
template <class T>
struct Words {
  using Word = std::conditional_t<sizeof(T) % 8 == 0, unsigned long long, unsigned>;
  static constexpr unsigned count = (sizeof(T) + sizeof(Word) - 1) / sizeof(Word);

  COHORT_FORCEINLINE_FUNCTION explicit Words(const T& value) {
    __builtin_memcpy(words, static_cast<const void*>(&value), sizeof(T));
  }
  COHORT_FORCEINLINE_FUNCTION void store(T& value) const {
    __builtin_memcpy(static_cast<void*>(&value), words, sizeof(T));
  }

  // Shared memory serves one type after another, so it is never read through a typed pointer.
  COHORT_FORCEINLINE_FUNCTION void stage(unsigned word, unsigned slot) const {
    __builtin_memcpy(staging(slot), &words[word], sizeof(Word));
  }
  COHORT_FORCEINLINE_FUNCTION void unstage(unsigned word, unsigned slot) {
    __builtin_memcpy(&words[word], staging(slot), sizeof(Word));
  }
  COHORT_FORCEINLINE_FUNCTION static Word* staging(unsigned slot) {
    return static_cast<Word*>(static_cast<void*>(vendor::shared_memory())) + slot;
  }

  Word words[count] = {};
};

// Shared memory after the staging area, as an array of `T`.

template <class T>
constexpr std::size_t shared_bytes_for(unsigned count) {
  return staging_bytes + count * sizeof(Words<T>);
}
template <class T>
COHORT_FORCEINLINE_FUNCTION void put_shared(unsigned position, const T& value) {
  const Words<T> bytes(value);
  const unsigned first = staging_bytes / sizeof(bytes.words[0]) + position * bytes.count;
  for (unsigned word = 0; word != bytes.count; ++word) bytes.stage(word, first + word);
}
template <class T>
COHORT_FORCEINLINE_FUNCTION T get_shared(unsigned position) {
  T value = T();
  Words<T> bytes(value);
  const unsigned first = staging_bytes / sizeof(bytes.words[0]) + position * bytes.count;
  for (unsigned word = 0; word != bytes.count; ++word) bytes.unstage(word, first + word);
  bytes.store(value);
  return value;
}

/// The `value` of lane `from`.
template <class T>
COHORT_FORCEINLINE_FUNCTION T shuffle(T value, unsigned from, LaneGroup lanes) {
  Words<T> bytes(value);
  for (auto& word : bytes.words) word = vendor::shuffle_word(word, from, lanes);
  bytes.store(value);
  return value;
}

/// Joins into `value` those of the lanes `stride`, 2 * `stride`, ... below this one.
template <class T, class Join>
COHORT_FORCEINLINE_FUNCTION void lanes_scan(T& value, const Join& join, LaneGroup lanes,
                                            unsigned stride = 1) {
  const unsigned lane = lane_index();
  for (unsigned distance = stride; distance < lanes.count; distance *= 2) {
    const bool has_lower = lane - lanes.first >= distance;
    T lower = device::shuffle(value, has_lower ? lane - distance : lane, lanes);
    if (has_lower) {
      join(lower, value);
      value = lower;
    }
  }
}

/// Gives every lane the join of all their values.
template <class T, class Join>
COHORT_FORCEINLINE_FUNCTION void lanes_reduce(T& value, const Join& join, LaneGroup lanes) {
  device::lanes_scan(value, join, lanes);
  value = device::shuffle(value, lanes.first + lanes.count - 1, lanes);
}

/// After lanes_scan, joins into `prefix` what lies below this lane.
template <class T, class Join>
COHORT_FORCEINLINE_FUNCTION void join_lower_lanes(T& prefix, const T& inclusive, const Join& join,
                                                  LaneGroup lanes, unsigned stride = 1) {
  const unsigned lane = lane_index();
  const bool has_lower = lane - lanes.first >= stride;
  const T lower = device::shuffle(inclusive, has_lower ? lane - stride : lane, lanes);
  if (has_lower) join(prefix, lower);
}

/// Gives every thread of the block the `value` of thread `from`.
template <class T>
COHORT_FORCEINLINE_FUNCTION void block_broadcast(T& value, unsigned from) {
  Words<T> bytes(value);
  constexpr unsigned capacity = staging_bytes / sizeof(bytes.words[0]);
  for (unsigned first = 0; first < bytes.count; first += capacity) {
    const unsigned end = first + capacity < bytes.count ? first + capacity : bytes.count;
    if (vendor::thread_index() == from) {
      for (unsigned word = first; word < end; ++word) bytes.stage(word, word - first);
    }
    collective_barrier();
    for (unsigned word = first; word < end; ++word) bytes.unstage(word, word - first);
    collective_barrier();
  }
  bytes.store(value);
}

/// On every thread, calls `visit(warp, value)` for each warp in order, with the `value` of the lane
/// that is `stride` from that warp's end.
template <class T, class Visit>
COHORT_FORCEINLINE_FUNCTION void visit_warp_totals(const T& value, unsigned stride,
                                                   const Visit& visit) {
  T total = value;
  if constexpr (sizeof(Words<T>) * max_warps <= staging_bytes) {
    Words<T> bytes(value);
    if (lane_index() + stride == lanes_of_warp(warp_index()).count) {
      for (unsigned w = 0; w < bytes.count; ++w) bytes.stage(w, warp_index() * bytes.count + w);
    }
    collective_barrier();
    COHORT_KEEP_LOOP_ON_DEVICE
    for (unsigned warp = 0; warp < warp_count(); ++warp) {
      for (unsigned w = 0; w < bytes.count; ++w) bytes.unstage(w, warp * bytes.count + w);
      bytes.store(total);
      visit(warp, total);
    }
    collective_barrier();
  } else {
    COHORT_KEEP_LOOP_ON_DEVICE
    for (unsigned warp = 0; warp < warp_count(); ++warp) {
      total = value;
      device::block_broadcast(total,
                              warp * vendor::warp_size() + lanes_of_warp(warp).count - stride);
      visit(warp, total);
    }
  }
}

/// Gives every thread the join of the values of threads 0, `stride`, 2 * `stride`, ... The stride
/// is a power of two that divides the warp and the block.
template <class T, class Join>
COHORT_FORCEINLINE_FUNCTION void block_reduce(T& value, const Join& join, unsigned stride = 1) {
  T inclusive = value;
  device::lanes_scan(inclusive, join, lanes_of_warp(warp_index()), stride);
  device::visit_warp_totals(inclusive, stride, [&](unsigned warp, const T& total) {
    if (warp == 0) {
      value = total;
    } else {
      join(value, total);
    }
  });
}

/// As block_reduce, but joins into `prefix` the values of the threads below this one, and into
/// `total` all of them. Only threads at multiples of `stride` get a meaningful prefix.
template <class T, class Join>
COHORT_FORCEINLINE_FUNCTION void block_scan(T value, T& prefix, T& total, const Join& join,
                                            unsigned stride = 1) {
  const LaneGroup lanes = lanes_of_warp(warp_index());
  device::lanes_scan(value, join, lanes, stride);
  device::visit_warp_totals(value, stride, [&](unsigned warp, const T& warp_total) {
    if (warp < warp_index()) join(prefix, warp_total);
    join(total, warp_total);
  });
  device::join_lower_lanes(prefix, value, join, lanes, stride);
}

}  // namespace cohort::detail::device
