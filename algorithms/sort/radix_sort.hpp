// The stable sort of words on a device.
#pragma once

#include <cohort/algorithms/std/executor.hpp>
#include <cohort/devices/driver.hpp>

#include <cstddef>

namespace cohort::detail {

template <class Word>
using RadixArrays = vendor::SortArrays<Word>;

template <class Space, class Word>
void sort_words_on_device(const SpaceExecutor<Space>& run, RadixArrays<Word>& arrays, Position n) {
  std::size_t bytes = 0;
  const auto sort_with = [&](void* workspace) {
    run.space.impl_handle().submit("sort on", [&](vendor::Stream stream) {
      vendor::sort(stream, arrays, static_cast<std::size_t>(n), workspace, bytes);
    });
  };
  sort_with(nullptr);
  sort_with(run.template buffer<char>(static_cast<Position>(bytes)).data());
}

}  // namespace cohort::detail
