// Hashing and comparing plain keys by their bytes.
#pragma once

#include <cohort/core/macros.hpp>

#include <cstddef>
#include <cstdint>

namespace cohort {
namespace detail {

/// Bytes [offset, offset + 8) of `key`, padded with zeros.
template <class T>
COHORT_INLINE_FUNCTION std::uint64_t key_word(const T& key, std::size_t offset) {
  std::uint64_t word = 0;
  // Unless it is told the alignment, nvcc loads one byte at a time.
  const char* const bytes =
      static_cast<const char*>(__builtin_assume_aligned(&key, alignof(T))) + offset;
  offset + 8 <= sizeof(T) ? __builtin_memcpy(&word, bytes, sizeof(T) < 8 ? 0 : 8)
                          : __builtin_memcpy(&word, bytes, sizeof(T) % 8);
  return word;
}

}  // namespace detail

/// A key with padding needs a hash and an equality of its own, or padding that is always zero.
template <class T>
struct pod_hash {
  COHORT_FUNCTION std::uint32_t operator()(const T& key, std::uint32_t seed = 0) const {
    std::uint64_t hash = seed;
    for (std::size_t offset = 0; offset < sizeof(T); offset += 8) {
      // Every bit of the key reaches the upper half of the product, which is folded back down.
      __extension__ using Product = unsigned __int128;
      const Product product =
          Product{(hash + 0x2d358dccaa6c78a5U) ^ detail::key_word(key, offset)} *
          0x8bb84b93962eacc9U;
      hash = static_cast<std::uint64_t>(product ^ product >> 64);
    }
    return static_cast<std::uint32_t>(hash ^ hash >> 32);
  }
};

template <class T>
struct pod_equal_to {
  COHORT_FUNCTION bool operator()(const T& a, const T& b) const {
    std::uint64_t difference = 0;
    for (std::size_t offset = 0; offset < sizeof(T); offset += 8) {
      difference |= detail::key_word(a, offset) ^ detail::key_word(b, offset);
    }
    return difference == 0;
  }
};

}  // namespace cohort
