// Pools that lend each running thread a generator of its own: on the host, that of its rank.
#pragma once

#include <cohort/algorithms/containers/rank_slots.hpp>
#include <cohort/algorithms/random/generators.hpp>
#include <cohort/algorithms/random/jump.hpp>
#include <cohort/algorithms/std/executor.hpp>
#include <cohort/cohort.hpp>

#include <cstdint>
#include <type_traits>

namespace cohort {
namespace detail {

/// On the host each state has its own cache lines. On a device neighbours load theirs together.
template <class Engine, bool on_host>
struct alignas(on_host ? 128 : alignof(Engine)) PooledState {
  Engine engine;
};

/// Seeds XorShift states as Kokkos does: one after another, from a generator that starts at the
/// seed.
template <class State>
struct SeedInTurn {
  using Engine = decltype(State::engine);
  static constexpr int steps_per_state = Engine::bits / 16;

  State* states;
  Position count;
  XorShift64 source;
  StreamBlocks<XorShift64> blocks;

  /// The states are those of a larger pool, from `first` on.
  SeedInTurn(State* all, Position n, std::uint64_t seed, std::uint64_t first, bool on_host)
      : states(all),
        count(n),
        source{seed == 0 ? 1318319 : seed},
        blocks(n * steps_per_state, n, on_host) {
    for (int step = 0; step != 17; ++step) source.next();
    for (int k = cohort::countr_zero(unsigned{steps_per_state}); first != 0; first /= 2, ++k) {
      if (first % 2 == 1) source = Jump<XorShift64>::by_power_of_two(k)(source);
    }
  }

  COHORT_FUNCTION void operator[](Position block) const {
    Deviates<XorShift64> generator(blocks.start_of(block, source));
    const auto word = [&] {
      std::uint64_t bits = 0;
      for (int k = 0; k != 64; k += 16) bits |= std::uint64_t(generator.rand() & 0xffff) << k;
      return bits;
    };
    const auto length = static_cast<Position>(blocks.length()) / steps_per_state;
    for (Position i = block * length; i < cohort::min(count, (block + 1) * length); ++i) {
      Engine& engine = states[i].engine = {};
      if constexpr (Engine::bits == 64) {
        engine = XorShift64::seeded(word());
      } else {
        for (std::uint64_t& each : engine.words) each = word();
      }
    }
  }
};

/// The `numbered` states take the streams from `first` on. The others take private ones.
template <class State>
struct SeedByHash {
  State* states;
  std::uint64_t key;
  std::uint64_t first;
  std::uint64_t numbered;
  std::uint64_t private_key;

  COHORT_FUNCTION void operator[](Position position) const {
    const auto i = static_cast<std::uint64_t>(position);
    states[i].engine = decltype(State::engine)::seeded(
        SplitMix::derive(i < numbered ? key : key + private_key, first + i));
  }
};

/// Copies share their states. A pool holds at least one for each thread that can run at once.
template <class Generator>
class RandomPool {
 public:
  using generator_type = Generator;
  using device_type = typename Generator::device_type;
  using execution_space = typename device_type::execution_space;

  RandomPool() = default;
  RandomPool(std::uint64_t seed, std::uint64_t num_states = 0) { init(seed, num_states); }
  /// Seeds the states in the order of `space`'s other work.
  RandomPool(const execution_space& space, std::uint64_t seed, std::uint64_t num_states = 0) {
    seed_states(space, seed, num_states);
  }

  /// State i is state `first_stream` + i of a pool with this seed, so processes can split one
  /// pool's streams. The states beyond `num_states`, and fill_random, repeat no other part's
  /// numbers.
  RandomPool(std::uint64_t seed, std::uint64_t first_stream, std::uint64_t num_states)
      : RandomPool(execution_space(), seed, first_stream, num_states) {
    execution_space().fence("cohort::RandomPool");
  }
  RandomPool(const execution_space& space, std::uint64_t seed, std::uint64_t first_stream,
             std::uint64_t num_states) {
    seed_states(space, seed, num_states, first_stream, SplitMix::hash(~first_stream));
  }

  /// Starts again from `seed`, with states that earlier copies do not share.
  void init(std::uint64_t seed, std::uint64_t num_states = 0) {
    const execution_space space;
    seed_states(space, seed, num_states);
    space.fence("cohort::RandomPool");
  }

  /// A generator that no other thread holds. Give it back with free_state.
  COHORT_FUNCTION Generator get_state() const {
    if constexpr (execution_space::runs_on_host) {
      const int index = tokens_.acquire(sizeof(State), [&](int slot) { seed_if_spare(slot); });
      Engine& engine = lent_state(index);
      const Generator generator(engine, index);
      // A rank that asks again before giving back gets the same slot, but not the same numbers.
      engine.leap();
      return generator;
    } else {
      state(0);  // Stops at an unseeded pool.
      const int index = tokens_.acquire();
      return Generator(lent_state(index), index);
    }
  }
  /// The generator at `index`, which the caller must keep from other threads.
  COHORT_FUNCTION Generator get_state(int index) const { return Generator(state(index), ~index); }

  /// Stores the generator's progress and frees its state for other threads.
  COHORT_FUNCTION void free_state(const Generator& generator) const {
    const int index = generator.state_index_;
    (index < 0 ? state(~index) : lent_state(index)) = generator.engine_;
    if (index >= 0) tokens_.release(index);
  }

  /// Whether a kernel of one iteration on `space` may call impl_first_state.
  template <class Space>
  bool impl_lends_first_state(const Space& space) const {
    return has_default_instance_ && space == Space();
  }
  COHORT_FUNCTION Generator impl_first_state() const {
    return execution_space::runs_on_host ? get_state() : get_state(0);
  }

  /// A key that depends only on the seed and on how many were taken before it.
  std::uint64_t take_key() const {
    if (!key_.is_allocated()) fail("this random pool has no seed: construct it with one");
    return SplitMix::hash(cohort::atomic_add_fetch(key_.data(), SplitMix::step));
  }

 private:
  using Engine = typename Generator::engine_type;
  using State = PooledState<Engine, execution_space::runs_on_host>;
  using Tokens = std::conditional_t<execution_space::runs_on_host, RankSlots<execution_space>,
                                    UniqueToken<execution_space, UniqueTokenScope::Global>>;

  COHORT_FUNCTION Engine& state(int index) const {
    if (static_cast<std::size_t>(index) >= states_.extent(0)) {
      fail_anywhere(
          "this random pool has no such state: construct it with a seed and enough states");
    }
    return states_(index).engine;
  }

  COHORT_FUNCTION Engine& lent_state(int index) const {
    if constexpr (execution_space::runs_on_host) {
      if (__builtin_expect(index < tokens_.size(), 1)) return states_(index).engine;
      return static_cast<State*>(tokens_[index].payload())->engine;
    } else {
      return state(index + 1);  // The first is kept for fills.
    }
  }

  COHORT_FUNCTION void seed_if_spare(int slot) const {
    if (slot < tokens_.size() || tokens_[slot].in_use) return;
    ::new (tokens_[slot].payload()) State{Engine::seeded(SplitMix::derive(spare_key_, slot))};
    tokens_[slot].in_use = true;
  }

  void seed_states(const execution_space& space, std::uint64_t seed, std::uint64_t num_states,
                   std::uint64_t first_stream = 0, std::uint64_t private_key = 0) {
    if (num_states > static_cast<std::uint64_t>(finite_max_v<int>)) {
      fail("a random pool cannot number %llu states: ask for fewer than 2^31",
           static_cast<unsigned long long>(num_states));
    }
    tokens_ = Tokens(space);
    key_ = View<std::uint64_t, HostSpace>(view_alloc(WithoutInitializing, "RandomPool::key"));
    key_() = SplitMix::hash(seed);
    has_default_instance_ = space == execution_space();
    const auto numbered = static_cast<Position>(num_states);
    const Position count = cohort::max<Position>(
        numbered, static_cast<Position>(tokens_.size()) + (execution_space::runs_on_host ? 0 : 1));
    states_ = View<State*, device_type>(
        view_alloc(space, WithoutInitializing, "RandomPool::states"), count);
    const auto run = detail::executor(space, "cohort::RandomPool");
    const SeedByHash<State> by_hash{states_.data(), take_key(), first_stream, num_states,
                                    private_key};
    if (!LinearEngine<Engine> || private_key != 0) run.visit(count, by_hash);
    if constexpr (LinearEngine<Engine>) {
      const SeedInTurn<State> in_turn(states_.data(), private_key != 0 ? numbered : count, seed,
                                      first_stream, run.on_host);
      run.visit(in_turn.blocks.count(), in_turn);
    }
    detail::keep_alive(space, states_.impl_track());
    key_() += private_key;
    spare_key_ = SplitMix::hash(~key_());
  }

  Tokens tokens_{Absent()};  ///< An unseeded pool may be made before initialize().
  View<State*, device_type> states_;
  View<std::uint64_t, HostSpace> key_;
  std::uint64_t spare_key_ = 0;        ///< Seeds the states of spare slots.
  bool has_default_instance_ = false;  ///< Whether that is where the states were seeded.
};

}  // namespace detail

template <class Device = DefaultExecutionSpace>
class Random_XorShift64_Pool : public detail::RandomPool<Random_XorShift64<Device>> {
 public:
  using detail::RandomPool<Random_XorShift64<Device>>::RandomPool;
};

template <class Device = DefaultExecutionSpace>
class Random_XorShift1024_Pool : public detail::RandomPool<Random_XorShift1024<Device>> {
 public:
  using detail::RandomPool<Random_XorShift1024<Device>>::RandomPool;
};

template <class Device = DefaultExecutionSpace>
class Random_SFC64_Pool : public detail::RandomPool<Random_SFC64<Device>> {
 public:
  using detail::RandomPool<Random_SFC64<Device>>::RandomPool;
};

}  // namespace cohort
