// The handle that a team kernel receives on the host.
#pragma once

#include <cohort/core/patterns/team_collectives.hpp>
#include <cohort/memory_spaces/scratch_space.hpp>

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace cohort::detail::host {

struct Workplace;

/// A thread's place in its team, for the length of a launch.
struct Seat {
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

  /// Shows `value` to the team, and waits until all have shown theirs. It must stay as it is until
  /// the next barrier.
  void show(const void* value);
  const void* shown_by(int member) const;
};

template <class Space>
class TeamMember : public TeamCollectives<TeamMember<Space>> {
 public:
  using execution_space = Space;
  using scratch_memory_space = ScratchMemorySpace<Space>;
  using team_handle = TeamMember;

  TeamMember(Seat& seat, int league_size)
      : seat_(&seat),
        rank_(seat.rank),
        size_(seat.size),
        league_size_(league_size),
        team_scratch_(space_of(seat.team_scratch)),
        thread_scratch_(space_of(seat.thread_scratch)) {}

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
    COHORT_IF_ON_HOST((if (size_ != 1) seat_->barrier();))
  }

  template <class T>
  COHORT_FORCEINLINE_FUNCTION void impl_team_broadcast([[maybe_unused]] T& value,
                                                       [[maybe_unused]] int source) const {
    COHORT_IF_ON_HOST((if (size_ != 1) value = broadcast(*seat_, value, source);))
  }
  template <class T, class Join>
  COHORT_FORCEINLINE_FUNCTION void impl_team_reduce([[maybe_unused]] T& value,
                                                    [[maybe_unused]] const Join& join) const {
    COHORT_IF_ON_HOST((if (size_ != 1) value = combine<T>(*seat_, value, nullptr, join);))
  }
  template <class T, class Join>
  COHORT_FORCEINLINE_FUNCTION T impl_team_scan(T& value, const T& identity,
                                               [[maybe_unused]] const Join& join) const {
    T total = value;
    T prefix = identity;
    COHORT_IF_ON_HOST((if (size_ != 1) total = combine<T>(*seat_, value, &prefix, join);))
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
      std::is_trivially_copyable_v<T> && sizeof(T) <= Seat::message_bytes;

  static scratch_memory_space space_of(const Seat::Region (&levels)[2]) {
    return {levels[0].start, levels[0].bytes, levels[1].start, levels[1].bytes};
  }

  /// Returns the team's total, and joins the lower ranks' values into `prefix`, if there is one.
  template <class T, class Join>
  static T combine(Seat& seat, T value, T* prefix, Join join) {
    if constexpr (fits_message<T>) {
      struct Context {
        Join& join;
        T* prefix;
      } context{join, prefix};
      const auto step = [](void* raw, void* mine, const void* message, bool is_lower) {
        const auto& [operation, lower] = *static_cast<Context*>(raw);
        T& total = *static_cast<T*>(mine);
        T other = *static_cast<const T*>(message);
        if (!is_lower) return operation(total, other);
        if (lower != nullptr) {
          T extended = other;
          operation(extended, *lower);
          *lower = extended;
        }
        operation(other, total);
        total = other;
      };
      seat.exchange(&value, sizeof(T), step, &context);
      return value;
    } else {
      seat.show(&value);
      T total = *static_cast<const T*>(seat.shown_by(0));
      for (int member = 1; member != seat.size; ++member) {
        if (member == seat.rank && prefix != nullptr) *prefix = total;
        join(total, *static_cast<const T*>(seat.shown_by(member)));
      }
      seat.barrier();
      return total;
    }
  }

  template <class T>
  static T broadcast(Seat& seat, T value, int source) {
    struct Offer {
      T value;
      bool is_source;
    };
    if constexpr (fits_message<Offer>) {
      const auto choose = [](Offer& into, const Offer& from) {
        if (from.is_source) into = from;
      };
      return combine<Offer>(seat, {value, seat.rank == source}, nullptr, choose).value;
    } else {
      seat.show(&value);
      T result = *static_cast<const T*>(seat.shown_by(source));
      seat.barrier();
      return result;
    }
  }

  Seat* seat_;
  int rank_;
  int size_;
  int league_rank_ = 0;
  int league_size_;
  scratch_memory_space team_scratch_;
  scratch_memory_space thread_scratch_;
};

}  // namespace cohort::detail::host
