// RangePolicy on a team, so that one function can run on an execution space or inside a kernel.
#pragma once

#include <cohort/core/policy/nested_ranges.hpp>
#include <cohort/core/policy/range_policy.hpp>

#include <cstdint>

namespace cohort {
namespace detail {

template <class Handle, class... Properties>
using RangeOnTeam =
    NestedRange<Handle, among_both, typename PolicyTraits<Properties..., std::int64_t>::index_type,
                1, true, false>;

}  // namespace detail

/// The patterns share it out as they do TeamVectorRange(team, begin, end).
template <TeamHandle Handle, class... Properties>
class RangePolicy<Handle, Properties...> : public detail::RangeOnTeam<Handle, Properties...> {
  using Base = detail::RangeOnTeam<Handle, Properties...>;

 public:
  using execution_type = Handle;
  using execution_space = typename Handle::execution_space;
  using member_type = typename Base::index_type;

  template <detail::IndexLike Begin, detail::IndexLike End>
  COHORT_FORCEINLINE_FUNCTION RangePolicy(const Handle& handle, Begin begin, End end)
      : Base{handle, {detail::nested_axis(begin, end)}} {}

  COHORT_FUNCTION const Handle& space() const { return this->team; }
  COHORT_FUNCTION member_type begin() const {
    return static_cast<member_type>(this->axes[0].begin);
  }
  COHORT_FUNCTION member_type end() const {
    return static_cast<member_type>(this->axes[0].begin + this->axes[0].extent);
  }
  COHORT_FUNCTION static int chunk_size() { return 1; }
};

template <TeamHandle Handle, detail::IndexLike Begin, detail::IndexLike End>
COHORT_FUNCTION RangePolicy(const Handle&, Begin, End) -> RangePolicy<Handle>;

}  // namespace cohort
