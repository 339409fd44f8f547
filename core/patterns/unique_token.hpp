// Small integers that no two running threads hold at once, for indexing per-thread storage.
#pragma once

#include <cohort/core/atomics/atomics.hpp>
#include <cohort/core/patterns/device_tokens.hpp>
#include <cohort/core/patterns/team_collectives.hpp>
#include <cohort/core/runtime/thread_state.hpp>
#include <cohort/core/view/view.hpp>

#include <cstdint>
#include <type_traits>

namespace cohort {

enum class UniqueTokenScope {
  Instance,  ///< Unique within a kernel.
  Global,    ///< Unique across all the kernels that use this token, on any instance.
};

namespace detail {

/// The base of an object that keeps state for each rank of a host kernel, such as a token or a
/// random pool. Two kernels that ran at once would share that state. So a graph runs the kernels
/// that hold one in turn, and a sweep does not interleave them with others.
struct RankBound {
  RankBound() = default;
  COHORT_FUNCTION RankBound(const RankBound& /*other*/) noexcept {
    COHORT_IF_ON_HOST((rank_bound_copied = true;))
  }
  RankBound& operator=(const RankBound&) = default;
  ~RankBound() = default;
};

/// A UniqueToken's values on the host. If there is a value for each rank of one instance, the rank
/// is the value. Otherwise a flag for each value says whether it is taken.
template <class Space, UniqueTokenScope Scope>
class HostTokens : RankBound {
 public:
  HostTokens() = default;
  HostTokens(int size, const Space& space) : size_(size) {
    if (Scope == UniqueTokenScope::Global || size < space.concurrency()) {
      held_ = Flags("cohort::UniqueToken", size);
    }
  }

  COHORT_FUNCTION int size() const { return size_; }

  COHORT_FUNCTION int acquire() const {
    unsigned index = Space::engine::thread_index();
    // Each partition starts its search at a different value, so the result does not depend on
    // timing.
    if constexpr (Scope == UniqueTokenScope::Global) {
      COHORT_IF_ON_HOST((index = whole_rank(rank_key);))
    }
    auto value = static_cast<int>(index < unsigned(size_) ? index : index % unsigned(size_));
    if (held_.data() == nullptr) return value;
    while (cohort::atomic_load(&held_(value, 0)) != 0 ||
           cohort::atomic_exchange(&held_(value, 0), 1) != 0) {
      value = value + 1 == size_ ? 0 : value + 1;
    }
    cohort::memory_fence();
    return value;
  }

  COHORT_FUNCTION void release(int value) const noexcept {
    if (held_.data() == nullptr) return;
    cohort::memory_fence();
    cohort::atomic_store(&held_(value, 0), 0);
  }

 private:
  using Flags = View<int* [16], LayoutRight, Space>;  // Each has a cache line to itself.

  int size_ = 0;
  Flags held_;
};

}  // namespace detail

template <class Space = DefaultExecutionSpace, UniqueTokenScope Scope = UniqueTokenScope::Instance>
class UniqueToken {
 public:
  using execution_space = Space;
  using size_type = std::int32_t;

  /// As many values as `space` has threads.
  explicit UniqueToken(const Space& space = Space()) : UniqueToken(space.concurrency(), space) {}

  /// With fewer values than threads, acquire() waits for one to be released.
  explicit UniqueToken(size_type count, const Space& space = Space()) {
    if (count < 1) detail::fail("UniqueToken: its size is %d. Give one of 1 or more.", count);
    tokens_ = Tokens(count, space);
  }

  /// No values and no allocation, for a member that is assigned later.
  explicit UniqueToken(detail::Absent /*none*/) {}

  COHORT_FUNCTION size_type size() const noexcept { return tokens_.size(); }

  /// A value in [0, size()).
  COHORT_FUNCTION size_type acquire() const { return tokens_.acquire(); }
  COHORT_FUNCTION void release(size_type value) const noexcept { tokens_.release(value); }

 private:
  using Tokens = std::conditional_t<Space::runs_on_host, detail::HostTokens<Space, Scope>,
                                    detail::DeviceTokens<Space>>;

  Tokens tokens_;
};

/// Holds a value of a UniqueToken for as long as it lives.
template <class Space, UniqueTokenScope Scope = UniqueTokenScope::Instance>
class AcquireUniqueToken {
 public:
  using token_type = UniqueToken<Space, Scope>;
  using size_type = typename token_type::size_type;

  COHORT_FUNCTION AcquireUniqueToken(const token_type& token)
      : token_(token), value_(token.acquire()) {}
  AcquireUniqueToken(const AcquireUniqueToken&) = delete;
  AcquireUniqueToken& operator=(const AcquireUniqueToken&) = delete;
  COHORT_FUNCTION ~AcquireUniqueToken() { token_.release(value_); }

  COHORT_FUNCTION size_type value() const { return value_; }

 private:
  token_type token_;
  size_type value_;
};

/// Holds one value for a whole team. All its threads must construct and destroy this together.
template <class Policy>
class AcquireTeamUniqueToken {
 public:
  using token_type = UniqueToken<typename Policy::execution_space>;
  using size_type = typename token_type::size_type;
  using team_member_type = typename Policy::member_type;

  COHORT_FUNCTION AcquireTeamUniqueToken(const token_type& token, const team_member_type& team)
      : token_(token), team_(team) {
    single(PerTeam(team_), [&](size_type& value) { value = token_.acquire(); }, value_);
  }
  AcquireTeamUniqueToken(const AcquireTeamUniqueToken&) = delete;
  AcquireTeamUniqueToken& operator=(const AcquireTeamUniqueToken&) = delete;
  COHORT_FUNCTION ~AcquireTeamUniqueToken() {
    team_.team_barrier();
    single(PerTeam(team_), [&] { token_.release(value_); });
  }

  COHORT_FUNCTION size_type value() const { return value_; }
  /// It needs no scratch memory.
  static std::size_t shmem_size() { return 0; }

 private:
  token_type token_;
  const team_member_type& team_;
  size_type value_ = 0;
};

}  // namespace cohort
