// The device space of this build, and what its suites share.
#pragma once

#include <cohort/cohort.hpp>

#include <gmock/gmock.h>

#include <stdexcept>
#include <vector>

namespace cohort_test {

using Gpu = cohort::COHORT_DEVICE_SPACE;
using Range = cohort::RangePolicy<Gpu>;
using Teams = cohort::TeamPolicy<Gpu>;
using Team = Teams::member_type;

template <class T>
using Vector = cohort::View<T*, Gpu>;
template <class T>
using Pinned = cohort::View<T*, cohort::SharedHostPinnedSpace>;

template <class T>
std::vector<T> contents(const Vector<T>& view) {
  const auto mirror = cohort::create_mirror_view_and_copy(cohort::HostSpace(), view);
  return {mirror.data(), mirror.data() + mirror.size()};
}

/// Matches a function that throws an error with all of `words` in it.
template <class... Words>
auto fails_with(const Words&... words) {
  return testing::ThrowsMessage<std::runtime_error>(testing::AllOf(testing::HasSubstr(words)...));
}

}  // namespace cohort_test
