// Splitting an instance, and putting host work in an instance's order.
#pragma once

#include <cohort/core/concepts.hpp>
#include <cohort/core/runtime/lifecycle.hpp>

#include <array>
#include <cstddef>
#include <functional>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

namespace cohort {
namespace detail {

/// Throws unless there are weights, few enough, none negative and not all zero.
void check_weights(std::span<const double> weights);

template <class T>
concept Weight = std::is_arithmetic_v<T>;

template <Weight... Weights>
std::vector<double> as_shares(Weights... weights) {
  return {static_cast<double>(weights)...};
}

/// `weights` as an engine's partition() takes them, once `Space` has been found ready.
template <class Space, Weight T>
std::vector<double> checked_shares(const std::vector<T>& weights) {
  require_running("partition", Space::name());
  std::vector<double> shares(weights.begin(), weights.end());
  check_weights(shares);
  return shares;
}

}  // namespace detail

/// The most partitions that one call can make.
inline constexpr int max_partitions = 1024;

/// Splits `space` into one instance for each weight, with threads in proportion and at least one
/// each. An instance is an asynchronous queue: its kernels run in order, beside those of others.
/// They start after the work already sent to `space`.
template <ExecutionSpace Space, detail::Weight Weight>
std::vector<Space> partition_space(const Space& space, const std::vector<Weight>& weights) {
  return Space::engine::partition(space, detail::checked_shares<Space>(weights));
}

/// The instances of a partition_space with a fixed number of weights. It is a vector, as in
/// Kokkos 4, that also converts to an array and binds to `N` names, as in Kokkos 5.
template <class Space, std::size_t N>
struct Partitions : std::vector<Space> {
  template <std::size_t I>
  Space& get() {
    return (*this)[I];
  }
  template <std::size_t I>
  const Space& get() const {
    return (*this)[I];
  }
  operator std::array<Space, N>() const {
    std::array<Space, N> spaces;
    for (std::size_t i = 0; i != N; ++i) spaces[i] = (*this)[i];
    return spaces;
  }
};

template <ExecutionSpace Space, detail::Weight... Weights>
  requires(sizeof...(Weights) > 0)
Partitions<Space, sizeof...(Weights)> partition_space(const Space& space, Weights... weights) {
  return {cohort::partition_space(space, detail::as_shares(weights...))};
}

/// Calls `function` on the host after the work already sent to `space`, and before later work.
template <ExecutionSpace Space>
void host_task(const Space& space, std::function<void()> function) {
  detail::require_running("run a host task on", Space::name());
  Space::engine::host_task(space, std::move(function));
}

}  // namespace cohort

template <class Space, std::size_t N>
struct std::tuple_size<cohort::Partitions<Space, N>> : std::integral_constant<std::size_t, N> {};

template <std::size_t I, class Space, std::size_t N>
struct std::tuple_element<I, cohort::Partitions<Space, N>> : std::type_identity<Space> {};
