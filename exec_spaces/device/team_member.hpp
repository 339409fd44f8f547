// The team handle of a device: a team is a block, and the lanes of a thread are neighbours in a
// warp.
#pragma once

#include <cohort/core/patterns/team_collectives.hpp>
#include <cohort/exec_spaces/device/collectives.hpp>
#include <cohort/exec_spaces/device/plans.hpp>
#include <cohort/memory_spaces/scratch_space.hpp>

#include <cstddef>

namespace cohort::detail::device {

template <class Space>
class TeamMember : public TeamCollectives<TeamMember<Space>> {
 public:
  using execution_space = Space;
  using scratch_memory_space = ScratchMemorySpace<Space>;
  using team_handle = TeamMember;

  COHORT_FORCEINLINE_FUNCTION TeamMember(const TeamLayout& layout, int league_rank)
      : league_rank_(league_rank),
        league_size_(layout.league_size),
        team_size_(layout.team_size),
        vector_bits_(layout.vector_bits) {
    const ScratchLayout& near = layout.scratch[0];
    const ScratchLayout& far = layout.scratch[1];
    char* const level_0 = vendor::shared_memory() + staging_bytes;
    char* const level_1 = layout.level_1 + vendor::block_index() * far.total;
    const auto rank = static_cast<std::size_t>(team_rank());
    team_scratch_ = {level_0, near.per_team, level_1, far.per_team};
    thread_scratch_ = {level_0 + near.first_thread + rank * near.thread_spacing, near.per_thread,
                       level_1 + far.first_thread + rank * far.thread_spacing, far.per_thread};
  }

  COHORT_FORCEINLINE_FUNCTION int league_rank() const { return league_rank_; }
  COHORT_FORCEINLINE_FUNCTION int league_size() const { return league_size_; }
  COHORT_FORCEINLINE_FUNCTION int team_size() const { return team_size_; }
  COHORT_FORCEINLINE_FUNCTION int team_rank() const {
    return static_cast<int>(vendor::thread_index() >> vector_bits_);
  }

  COHORT_FORCEINLINE_FUNCTION void team_barrier() const {
    vendor::block_barrier(vendor::Purpose::user);
  }

  COHORT_FORCEINLINE_FUNCTION const scratch_memory_space& team_scratch(int level) const {
    return team_scratch_.impl_at_level(level);
  }
  COHORT_FORCEINLINE_FUNCTION const scratch_memory_space& thread_scratch(int level) const {
    return thread_scratch_.impl_at_level(level);
  }

  // Where the lanes of a thread differ, as after single(PerThread), the first one counts.

  template <class T>
  COHORT_FORCEINLINE_FUNCTION void impl_team_broadcast(T& value, int rank) const {
    device::block_broadcast(value, static_cast<unsigned>(rank) << vector_bits_);
  }
  template <class T, class Join>
  COHORT_FORCEINLINE_FUNCTION void impl_team_reduce(T& value, const Join& join) const {
    device::block_reduce(value, join, vector_length());
  }
  template <class T, class Join>
  COHORT_FORCEINLINE_FUNCTION T impl_team_scan(T& value, const T& identity,
                                               const Join& join) const {
    T prefix = identity;
    T total = identity;
    device::block_scan(value, prefix, total, join, vector_length());
    impl_vector_broadcast(prefix, 0);
    value = prefix;
    return total;
  }

  COHORT_FORCEINLINE_FUNCTION int impl_vector_length() const { return 1 << vector_bits_; }
  COHORT_FORCEINLINE_FUNCTION int impl_vector_lane() const {
    return static_cast<int>(vendor::thread_index() & (vector_length() - 1));
  }
  COHORT_FORCEINLINE_FUNCTION void impl_vector_barrier() const {
    if (vector_bits_ != 0) vendor::warp_barrier(lanes());
  }
  template <class T>
  COHORT_FORCEINLINE_FUNCTION void impl_vector_broadcast(T& value, int lane) const {
    if (vector_bits_ == 0) return;
    impl_vector_barrier();
    value = device::shuffle(value, lanes().first + static_cast<unsigned>(lane), lanes());
  }
  template <class T, class Join>
  COHORT_FORCEINLINE_FUNCTION void impl_vector_reduce(T& value, const Join& join) const {
    device::lanes_scan(value, join, lanes());
    impl_vector_broadcast(value, impl_vector_length() - 1);
  }
  template <class T, class Join>
  COHORT_FORCEINLINE_FUNCTION T impl_vector_scan(T& value, const T& identity,
                                                 const Join& join) const {
    T total = value;
    device::lanes_scan(total, join, lanes());
    value = identity;
    if (vector_bits_ != 0) device::join_lower_lanes(value, total, join, lanes());
    impl_vector_broadcast(total, impl_vector_length() - 1);
    return total;
  }

 private:
  COHORT_FORCEINLINE_FUNCTION unsigned vector_length() const { return 1U << vector_bits_; }
  COHORT_FORCEINLINE_FUNCTION LaneGroup lanes() const {
    return {lane_index() & ~(vector_length() - 1), vector_length()};
  }

  int league_rank_;
  int league_size_;
  int team_size_;
  unsigned vector_bits_;
  scratch_memory_space team_scratch_;
  scratch_memory_space thread_scratch_;
};

}  // namespace cohort::detail::device
