// Shared by the tests of algorithms and containers.
#pragma once

#include <cohort/cohort.hpp>

#include <gtest/gtest.h>

#include <cstddef>
#include <random>
#include <vector>

namespace cohort_test {

/// Algorithms have one path for the host and one for devices, so one space of each kind covers
/// them.
#if defined(COHORT_ENABLE_CUDA)
using SpaceKinds = testing::Types<cohort::DefaultHostExecutionSpace, cohort::Cuda>;
#elif defined(COHORT_ENABLE_HIP)
using SpaceKinds = testing::Types<cohort::DefaultHostExecutionSpace, cohort::HIP>;
#elif defined(COHORT_ENABLE_EMULATOR)
using SpaceKinds = testing::Types<cohort::DefaultHostExecutionSpace, cohort::Emulator>;
#else
using SpaceKinds = testing::Types<cohort::DefaultHostExecutionSpace>;
#endif

#define COHORT_SUITE_FOR_SPACE_KINDS(Suite) \
  template <class Space>                    \
  class Suite : public testing::Test {};    \
  TYPED_TEST_SUITE(Suite, cohort_test::SpaceKinds, )

template <class T, class Space>
using Strided = cohort::View<T*, cohort::LayoutStride, Space>;

/// A View of `values` in `Space`, with `stride` elements from each to the next.
template <class Space, class T>
Strided<T, Space> upload(const std::vector<T>& values, std::size_t stride = 1) {
  const cohort::View<T*, Space> all("values", values.size() * stride);
  const auto host = cohort::create_mirror_view(all);
  for (std::size_t i = 0; i < values.size(); ++i) host(i * stride) = values[i];
  cohort::deep_copy(all, host);
  const cohort::View<T**, cohort::LayoutRight, Space> shape(all.data(), values.size(), stride);
  const cohort::View<T**, cohort::LayoutRight, Space> rows(all.impl_track(), all.data(),
                                                           shape.impl_map());
  return cohort::subview(rows, cohort::ALL, 0);
}

template <class V>
std::vector<typename V::non_const_value_type> download(const V& view) {
  using T = typename V::non_const_value_type;
  const cohort::View<const T*, typename V::device_type> all(view.data(), view.span());
  const auto host = cohort::create_mirror_view_and_copy(cohort::HostSpace(), all);
  std::vector<T> values(view.extent(0));
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = host(i * view.stride(0));
  return values;
}

/// `n` values from [0, range).
template <class T = int>
std::vector<T> draw(std::size_t n, unsigned range, unsigned seed = 1) {
  std::mt19937 random(seed);
  std::vector<T> values(n);
  for (T& value : values) value = static_cast<T>(random() % range);
  return values;
}

/// The largest team up to `wanted` that a kernel on `Space` can have.
template <class Space>
int team_size_up_to(int wanted) {
  return cohort::min(wanted, Space().concurrency());
}

}  // namespace cohort_test
