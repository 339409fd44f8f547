// Kokkos's advice on how to launch a kernel. Cohort accepts it, and decides for itself.
#pragma once

#include <cohort/core/policy/traits.hpp>
#include <cohort/core/view/layout.hpp>

#include <concepts>
#include <type_traits>

namespace cohort {

/// The index that an MDRangePolicy runs fastest on `Space`, unless its Rank says otherwise.
template <class Space>
struct default_inner_direction {
  using type = Iterate;
  static constexpr Iterate value =
      std::same_as<typename Space::array_layout, LayoutLeft> ? Iterate::Left : Iterate::Right;
};
template <class Space>
struct default_outer_direction : default_inner_direction<Space> {};

namespace Experimental {

/// A policy's template argument: how many indices a GPU thread should take.
template <unsigned Indices = 1>
struct StaticBatchSize {
  static_assert(Indices > 0, "A StaticBatchSize is 1 or more");
  using ignored_property = StaticBatchSize;
  using type = StaticBatchSize;
  static constexpr unsigned batch_size = Indices;
};

/// How much of a GPU a kernel should fill.
struct MaximizeOccupancy {
  using ignored_property = MaximizeOccupancy;
};
struct DesiredOccupancy {
  using ignored_property = DesiredOccupancy;
  explicit constexpr DesiredOccupancy(int percent = 100) : percent_(percent) {}
  constexpr int value() const { return percent_; }

 private:
  int percent_;
};

template <ExecutionPolicy Policy, class Hint>
  requires std::same_as<Hint, MaximizeOccupancy> || std::same_as<Hint, DesiredOccupancy>
Policy prefer(const Policy& policy, Hint /*hint*/) {
  return policy;
}

template <class T>
struct is_work_item_property : detail::is_hint<std::remove_cv_t<T>> {};
template <class T>
inline constexpr bool is_work_item_property_v = is_work_item_property<T>::value;

}  // namespace Experimental
}  // namespace cohort
