// The device space of this build, and what its suites share.
#pragma once

#include <support/process.hpp>
#include <support/spaces.hpp>

namespace cohort_test {

using Gpu = cohort::COHORT_DEVICE_SPACE;
using Range = cohort::RangePolicy<Gpu>;
using Teams = cohort::TeamPolicy<Gpu>;
using Team = Teams::member_type;

template <class T>
using Vector = cohort::View<T*, Gpu>;
template <class T>
using Pinned = cohort::View<T*, cohort::SharedHostPinnedSpace>;

}  // namespace cohort_test
