// The stable sort of words on a device.
#pragma once

#include <cohort/algorithms/sort/network.hpp>
#include <cohort/algorithms/std/executor.hpp>

#include <cstddef>
#include <cstdint>

namespace cohort::detail {

/// Words, and positions that move with them unless null. Each has a spare array of the same size,
/// with which the sort may exchange it.
template <class Word>
struct RadixArrays {
  Word* words;
  Word* spare_words;
  std::uint32_t* positions;
  std::uint32_t* spare_positions;
};

#if defined(COHORT_ENABLE_CUDA) || defined(COHORT_ENABLE_HIP)

/// CUB's or rocPRIM's radix sort. Without a workspace it only returns the bytes that one needs.
template <class Word>
std::size_t vendor_radix_sort(int device, void* stream, RadixArrays<Word>& arrays, Position n,
                              void* workspace, std::size_t bytes);

template <class Space, class Word>
void sort_words_on_device(const SpaceExecutor<Space>& run, RadixArrays<Word>& arrays, Position n) {
  const int device = run.space.device_id();
  const std::size_t bytes =
      detail::vendor_radix_sort(device, run.space.stream(), arrays, n, nullptr, 0);
  const auto workspace = run.template buffer<char>(static_cast<Position>(bytes + 1));
  detail::vendor_radix_sort(device, run.space.stream(), arrays, n, workspace.data(), bytes);
}

#else  // The emulator has no vendor library.

template <class Word>
struct RadixItems {
  using Item = pair<Word, std::uint32_t>;
  RadixArrays<Word> arrays;

  Item load(Position i) const {
    return {arrays.words[i], arrays.positions != nullptr ? arrays.positions[i] : 0};
  }
  void store(Position i, const Item& item) const {
    arrays.words[i] = item.first;
    if (arrays.positions != nullptr) arrays.positions[i] = item.second;
  }
  static bool before(const Item& a, const Item& b) { return a < b; }
};

template <class Space, class Word>
void sort_words_on_device(const SpaceExecutor<Space>& run, RadixArrays<Word>& arrays, Position n) {
  detail::network_sort(run, RadixItems<Word>{arrays}, n);
}

#endif

}  // namespace cohort::detail
