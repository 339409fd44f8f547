// The vendor table's sort for CUDA and HIP. It is compiled here so that no user's file includes CUB
// or rocPRIM.
#include <cohort/core/error.hpp>
#include <cohort/devices/driver.hpp>
#include <cohort/devices/gpu_api.hpp>

#if defined(COHORT_ENABLE_CUDA)
#include <cub/device/device_radix_sort.cuh>
#else
#include <rocprim/device/device_radix_sort.hpp>
#endif

namespace cohort::detail::vendor {
namespace {

template <class Word>
GPU(Error_t)
radix_sort(GPU(Stream_t) stream, SortArrays<Word>& arrays, std::size_t n, void* workspace,
           std::size_t& bytes) {
  constexpr int bits = 8 * sizeof(Word);
#if defined(COHORT_ENABLE_CUDA)
  cub::DoubleBuffer<Word> words(arrays.words, arrays.spare_words);
  cub::DoubleBuffer<std::uint32_t> positions(arrays.positions, arrays.spare_positions);
  const auto status =
      arrays.positions == nullptr
          ? cub::DeviceRadixSort::SortKeys(workspace, bytes, words, n, 0, bits, stream)
          : cub::DeviceRadixSort::SortPairs(workspace, bytes, words, positions, n, 0, bits, stream);
  arrays = {words.Current(), words.Alternate(), positions.Current(), positions.Alternate()};
#else
  rocprim::double_buffer<Word> words(arrays.words, arrays.spare_words);
  rocprim::double_buffer<std::uint32_t> positions(arrays.positions, arrays.spare_positions);
  const auto status =
      arrays.positions == nullptr
          ? rocprim::radix_sort_keys(workspace, bytes, words, n, 0, bits, stream)
          : rocprim::radix_sort_pairs(workspace, bytes, words, positions, n, 0, bits, stream);
  arrays = {words.current(), words.alternate(), positions.current(), positions.alternate()};
#endif
  return status;
}

}  // namespace

template <class Word>
void sort(Stream stream, SortArrays<Word>& arrays, std::size_t count, void* workspace,
          std::size_t& bytes) {
  with_device(stream.device, [&] {
    // Both libraries would take an old error of the user's for their own, and stop half way.
    static_cast<void>(GPU(GetLastError)());
    const auto status =
        radix_sort(static_cast<GPU(Stream_t)>(stream.handle), arrays, count, workspace, bytes);
    if (status != GPU(Success)) fail("sort failed on the device: %s", GPU(GetErrorString)(status));
  });
  if (bytes == 0) bytes = 1;
}

template void sort(Stream, SortArrays<std::uint32_t>&, std::size_t, void*, std::size_t&);
template void sort(Stream, SortArrays<std::uint64_t>&, std::size_t, void*, std::size_t&);

}  // namespace cohort::detail::vendor
