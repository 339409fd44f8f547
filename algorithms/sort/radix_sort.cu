// Compiled by nvcc or hipcc, so that no user's file includes CUB or rocPRIM.
#include <cohort/algorithms/sort/radix_sort.hpp>

#if defined(COHORT_ENABLE_CUDA)
#include <cub/device/device_radix_sort.cuh>
#define COHORT_GPU(name) cuda##name
#else
#include <rocprim/device/device_radix_sort.hpp>
#define COHORT_GPU(name) hip##name
#endif

namespace cohort::detail {
namespace {

using Status = COHORT_GPU(Error_t);
using Stream = COHORT_GPU(Stream_t);

void check(Status status) {
  if (status != COHORT_GPU(Success))
    fail("sort failed on the device: %s", COHORT_GPU(GetErrorString)(status));
}

template <class Word>
Status sort_arrays(Stream stream, RadixArrays<Word>& arrays, Position n, void* workspace,
                   std::size_t& bytes) {
  constexpr int bits = 8 * sizeof(Word);
#if defined(COHORT_ENABLE_CUDA)
  cub::DoubleBuffer<Word> words(arrays.words, arrays.spare_words);
  cub::DoubleBuffer<std::uint32_t> positions(arrays.positions, arrays.spare_positions);
  const Status status =
      arrays.positions == nullptr
          ? cub::DeviceRadixSort::SortKeys(workspace, bytes, words, n, 0, bits, stream)
          : cub::DeviceRadixSort::SortPairs(workspace, bytes, words, positions, n, 0, bits, stream);
  arrays = {words.Current(), words.Alternate(), positions.Current(), positions.Alternate()};
#else
  rocprim::double_buffer<Word> words(arrays.words, arrays.spare_words);
  rocprim::double_buffer<std::uint32_t> positions(arrays.positions, arrays.spare_positions);
  const auto size = static_cast<unsigned>(n);
  const Status status =
      arrays.positions == nullptr
          ? rocprim::radix_sort_keys(workspace, bytes, words, size, 0, bits, stream)
          : rocprim::radix_sort_pairs(workspace, bytes, words, positions, size, 0, bits, stream);
  arrays = {words.current(), words.alternate(), positions.current(), positions.alternate()};
#endif
  return status;
}

}  // namespace

template <class Word>
std::size_t vendor_radix_sort(int device, void* stream, RadixArrays<Word>& arrays, Position n,
                              void* workspace, std::size_t bytes) {
  int callers_device = 0;
  check(COHORT_GPU(GetDevice)(&callers_device));
  check(COHORT_GPU(SetDevice)(device));
  const Status status = sort_arrays(static_cast<Stream>(stream), arrays, n, workspace, bytes);
  check(COHORT_GPU(SetDevice)(callers_device));
  check(status);
  return bytes;
}

template std::size_t vendor_radix_sort(int, void*, RadixArrays<std::uint32_t>&, Position, void*,
                                       std::size_t);
template std::size_t vendor_radix_sort(int, void*, RadixArrays<std::uint64_t>&, Position, void*,
                                       std::size_t);

}  // namespace cohort::detail
