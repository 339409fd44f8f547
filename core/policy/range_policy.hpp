// A one-dimensional range of indices.
#pragma once

#include <cohort/core/policy/box.hpp>
#include <cohort/core/policy/traits.hpp>

#include <cstdint>
#include <type_traits>

namespace cohort {
namespace detail {

/// What every policy holds: the instance that it runs on, and a chunk size.
template <class Policy, class... Properties>
class PolicyBase : public PolicyTraits<Properties...> {
 public:
  using traits = PolicyTraits<Properties...>;
  using execution_policy = Policy;
  using typename traits::execution_space;

  PolicyBase() = default;
  explicit PolicyBase(const execution_space& space, int chunk = 1)
      : space_(space), chunk_size_(chunk < 1 ? 1 : chunk) {}

  COHORT_FUNCTION const execution_space& space() const { return space_; }
  COHORT_FUNCTION int chunk_size() const { return chunk_size_; }
  Policy& set_chunk_size(int chunk) {
    chunk_size_ = chunk < 1 ? 1 : chunk;
    return static_cast<Policy&>(*this);
  }

 private:
  execution_space space_;
  int chunk_size_ = 1;
};

}  // namespace detail

/// The indices [begin, end). A reversed range is empty.
template <class... Properties>
class RangePolicy : public detail::PolicyBase<RangePolicy<Properties...>, Properties...> {
  using Base = detail::PolicyBase<RangePolicy, Properties...>;

 public:
  using typename Base::execution_space;
  using typename Base::index_type;
  using execution_type = execution_space;
  using member_type = index_type;
  static constexpr int rank = 1;
  static constexpr bool impl_left_is_fastest = true;

  RangePolicy() = default;

  template <detail::IndexLike Begin, detail::IndexLike End>
  RangePolicy(const execution_space& space, Begin begin, End end, ChunkSize chunk = 1)
      : Base(space, chunk.value),
        axis_(detail::axis_between(detail::to_bound(begin), detail::to_bound(end))) {
    if constexpr (Base::impl_index_type_given) detail::require_fit<index_type>(axis_);
  }
  template <detail::IndexLike Begin, detail::IndexLike End>
  RangePolicy(Begin begin, End end, ChunkSize chunk = 1)
      : RangePolicy(execution_space(), begin, end, chunk) {}

  template <class... Others>
  RangePolicy(const RangePolicy<Others...>& other)
      : Base(other.space(), other.chunk_size()), axis_(*other.impl_axes()) {}

  COHORT_FUNCTION member_type begin() const { return static_cast<member_type>(axis_.begin); }
  COHORT_FUNCTION member_type end() const {
    return static_cast<member_type>(axis_.begin + axis_.extent);
  }

  COHORT_FUNCTION const detail::Axis* impl_axes() const { return &axis_; }
  COHORT_FUNCTION std::uint64_t impl_points() const {
    return static_cast<std::uint64_t>(axis_.extent);
  }

 private:
  detail::Axis axis_;
};

template <detail::IndexLike Begin, detail::IndexLike End, class... Chunk>
RangePolicy(Begin, End, Chunk...) -> RangePolicy<>;
template <ExecutionSpace Space, detail::IndexLike Begin, detail::IndexLike End, class... Chunk>
  requires(!std::is_same_v<Space, DefaultExecutionSpace>)
RangePolicy(Space, Begin, End, Chunk...) -> RangePolicy<Space>;

}  // namespace cohort
