// The spaces that suites are typed over, and what their tests share.
#pragma once

#include <cohort/cohort.hpp>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <exception>
#include <string>
#include <vector>

namespace cohort_test {

using HostSpaces = testing::Types<
#ifdef COHORT_ENABLE_THREADS
    cohort::Threads,
#endif
#ifdef COHORT_ENABLE_OPENMP
    cohort::OpenMP,
#endif
    cohort::Serial>;

/// Every enabled space. GPU compilers are slow, so their builds leave the host's to other builds.
#if defined(COHORT_DEVICE_SPACE) && !defined(COHORT_ENABLE_EMULATOR)
using Spaces = testing::Types<cohort::COHORT_DEVICE_SPACE>;
#else
using Spaces = testing::Types<
#ifdef COHORT_ENABLE_EMULATOR
    cohort::Emulator,
#endif
#ifdef COHORT_ENABLE_THREADS
    cohort::Threads,
#endif
#ifdef COHORT_ENABLE_OPENMP
    cohort::OpenMP,
#endif
    cohort::Serial>;
#endif

/// The base of a typed suite.
template <class Space>
class SpaceTest : public testing::Test {};

/// Declares the suite `Name`, typed over `TypeList`.
#define COHORT_TYPED_SUITE(Name, TypeList)              \
  template <class Space>                                \
  class Name : public cohort_test::SpaceTest<Space> {}; \
  TYPED_TEST_SUITE(Name, cohort_test::TypeList, )

template <class View>
auto on_host(const View& view) {
  return cohort::create_mirror_view_and_copy(cohort::HostSpace(), view);
}

/// The elements of a View of rank 1.
template <class View>
auto to_vector(const View& view) {
  const auto host = cohort_test::on_host(view);
  std::vector<typename View::non_const_value_type> values(view.size());
  for (std::size_t i = 0; i != values.size(); ++i) values[i] = host(i);
  return values;
}

template <class Space, class T>
cohort::View<T*, Space> to_view(const std::vector<T>& values) {
  const cohort::View<T*, Space> view("values", values.size());
  cohort::deep_copy(view, cohort::View<const T*, cohort::HostSpace>(values.data(), values.size()));
  return view;
}

/// The message of what `action` throws, or "nothing was thrown".
template <class Action>
std::string error_of(const Action& action) {
  try {
    action();
  } catch (const std::exception& error) {
    return error.what();
  }
  return "nothing was thrown";
}

/// Expects `statement` to throw with `text` in its message.
#define EXPECT_ERROR(text, ...) \
  EXPECT_THAT(cohort_test::error_of([&] { __VA_ARGS__; }), testing::HasSubstr(text))

}  // namespace cohort_test
