// The handle that a team kernel receives on the host.
#pragma once

#include <cohort/core/patterns/reducers.hpp>
#include <cohort/core/patterns/team_collectives.hpp>
#include <cohort/core/policy/team_policy.hpp>
#include <cohort/memory_spaces/scratch_space.hpp>

#include <bit>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <vector>

namespace cohort::detail::host {

struct Workplace;

/// A thread's place in its team, for the length of a launch.
struct TeamState {
  /// The largest value that travels in the same cache line as the news of its arrival.
  static constexpr std::size_t message_bytes = 56;

  struct Region {
    char* start = nullptr;
    std::size_t bytes = 0;
  };

  /// Joins a teammate's `message` into `value`. It stands for lower or else for higher ranks.
  using Combine = void (*)(void* context, void* value, const void* message, bool is_lower);

  int rank = 0;
  int size = 1;
  Region team_scratch[2];
  Region thread_scratch[2];

  Workplace* workplace = nullptr;
  std::uint32_t round = 0;
  int leader = 0;  ///< The instance's thread that has rank 0 in this team.
  std::uint32_t exchanges = 0;

  /// Every member's `value` becomes the combination of all, in log2(size) rounds.
  void exchange(void* value, std::size_t bytes, Combine combine, void* context);
  void barrier();
};

/// As in Kokkos, a kernel may take as a team the bytes that it asked for as threads, and the
/// reverse. So each region gets room for the whole request.
inline ScratchRequest takeable_either_way(ScratchRequest request, int team_size) {
  const auto threads = static_cast<std::size_t>(team_size);
  for (const int level : {0, 1}) {
    const std::size_t whole = request.per_team[level] + threads * request.per_thread[level];
    if (whole == 0) continue;
    // Neither may shrink, so a sum that has wrapped round is still refused.
    if (whole > request.per_team[level]) request.per_team[level] = whole;
    if (whole / threads > request.per_thread[level]) request.per_thread[level] = whole / threads;
  }
  return request;
}

template <class Space>
class TeamMember : public TeamCollectives<TeamMember<Space>> {
 public:
  using execution_space = Space;
  using scratch_memory_space = ScratchMemorySpace<Space>;
  using team_handle = TeamMember;

  TeamMember(TeamState& team, int league_size)
      : team_(&team),
        rank_(team.rank),
        size_(team.size),
        league_size_(league_size),
        team_scratch_(space_of(team.team_scratch)),
        thread_scratch_(space_of(team.thread_scratch)) {}

  COHORT_FORCEINLINE_FUNCTION int league_rank() const { return league_rank_; }
  COHORT_FORCEINLINE_FUNCTION int league_size() const { return league_size_; }
  COHORT_FORCEINLINE_FUNCTION int team_rank() const { return rank_; }
  COHORT_FORCEINLINE_FUNCTION int team_size() const { return size_; }

  COHORT_FORCEINLINE_FUNCTION const scratch_memory_space& team_scratch(int level) const {
    return team_scratch_.impl_at_level(level);
  }
  COHORT_FORCEINLINE_FUNCTION const scratch_memory_space& thread_scratch(int level) const {
    return thread_scratch_.impl_at_level(level);
  }

  /// Waits for the whole team. What each member wrote before it, all can read after it.
  COHORT_FORCEINLINE_FUNCTION void team_barrier() const {
    COHORT_IF_ON_HOST((if (size_ != 1) team_->barrier();))
  }

  template <class T>
  COHORT_FORCEINLINE_FUNCTION void impl_team_broadcast([[maybe_unused]] T& value,
                                                       [[maybe_unused]] int source) const {
    COHORT_IF_ON_HOST((if (size_ != 1) value = broadcast<T>(*team_, value, source);))
  }
  template <class T, class Join>
  COHORT_FORCEINLINE_FUNCTION void impl_team_reduce([[maybe_unused]] T& value,
                                                    [[maybe_unused]] const Join& join) const {
    COHORT_IF_ON_HOST((if (size_ != 1) value = combine<T>(*team_, value, nullptr, join);))
  }
  template <class T, class Join>
  COHORT_FORCEINLINE_FUNCTION T impl_team_scan(T& value, const T& identity,
                                               [[maybe_unused]] const Join& join) const {
    T total = value;
    T prefix = identity;
    COHORT_IF_ON_HOST((if (size_ != 1) total = combine<T>(*team_, value, &prefix, join);))
    value = prefix;
    return total;
  }

  COHORT_ALWAYS_INLINE TeamMember impl_at(int league_rank) const {
    TeamMember member = *this;
    member.league_rank_ = league_rank;
    return member;
  }

 private:
  template <class T>
  static constexpr bool fits_message =
      std::is_trivially_copyable_v<T> && sizeof(T) <= TeamState::message_bytes;

  /// A small value is copied, so that the kernel's own can stay in registers.
  template <class T>
  using Passed = std::conditional_t<is_bulky<T>, const T&, T>;

  static scratch_memory_space space_of(const TeamState::Region (&levels)[2]) {
    return {levels[0].start, levels[0].bytes, levels[1].start, levels[1].bytes};
  }

  /// Returns the team's total, and joins the lower ranks' values into `prefix`, if there is one.
  template <class T, class Join>
  static T combine(TeamState& team, Passed<T> value, T* prefix, Join join) {
    if constexpr (fits_message<T>) {
      T total = value;
      exchange(team, total, [&](T& mine, T other, bool is_lower) {
        if (!is_lower) return static_cast<void>(join(mine, other));
        if (prefix != nullptr) {
          T extended = other;
          join(extended, *prefix);
          *prefix = extended;
        }
        join(other, mine);
        mine = other;
      });
      return total;
    } else {
      // Addresses travel instead, so each stage's total is kept until all have read it.
      std::vector<T> kept;
      kept.reserve(2 * std::bit_width(static_cast<unsigned>(team.size)));
      const auto joined = [&](const T& left, const T& right) -> const T& {
        join(kept.emplace_back(left), right);
        return kept.back();
      };
      const T* total = &value;
      exchange(team, total, [&](const T*& mine, const T* other, bool is_lower) {
        if (is_lower && prefix != nullptr) *prefix = joined(*other, *prefix);
        mine = is_lower ? &joined(*other, *mine) : &joined(*mine, *other);
      });
      team.barrier();
      return *total;
    }
  }

  template <class T>
  static T broadcast(TeamState& team, Passed<T> value, int source) {
    struct Offer {
      T value;
      bool is_source;
    };
    if constexpr (fits_message<Offer>) {
      Offer offer{value, team.rank == source};
      exchange(team, offer, [](Offer& mine, const Offer& other, bool /*is_lower*/) {
        if (other.is_source) mine = other;
      });
      return offer.value;
    } else {
      T result = *broadcast<const T*>(team, &value, source);
      team.barrier();
      return result;
    }
  }

  /// TeamState::exchange with `step(mine, other, is_lower)` for each stage.
  template <class Message, class Step>
  static void exchange(TeamState& team, Message& mine, Step step) {
    const auto erased = [](void* context, void* own, const void* other, bool is_lower) {
      (*static_cast<Step*>(context))(*static_cast<Message*>(own),
                                     *static_cast<const Message*>(other), is_lower);
    };
    team.exchange(&mine, sizeof(Message), erased, &step);
  }

  TeamState* team_;
  int rank_;
  int size_;
  int league_rank_ = 0;
  int league_size_;
  scratch_memory_space team_scratch_;
  scratch_memory_space thread_scratch_;
};

}  // namespace cohort::detail::host
