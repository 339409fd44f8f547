// Filling a View with the numbers that one thread would draw from a pool's first generator, as
// Kokkos does on one thread. Here threads share the work, each jumping to its part of the stream.
#pragma once

#include <cohort/algorithms/random/generators.hpp>
#include <cohort/algorithms/random/jump.hpp>
#include <cohort/algorithms/std/executor.hpp>

#include <cstdint>
#include <type_traits>

namespace cohort::detail {

/// Each step of an engine waits for the one before, so a host thread follows several parts of a
/// stream at once, in vectors.
template <class Engine>
struct StreamLanes {
  static constexpr int count = 16;
  /// Fewer steps in all do not repay the jumps.
  static constexpr int fewest_steps = 1024;

  Engine engines[count];

  /// The parts have `steps` each, a power of two.
  StreamLanes(const Engine& first, std::uint64_t steps) : engines{first} {
    double_up<1>(cohort::countr_zero(steps));
  }

 private:
  /// The first `Known` lanes jump over all their parts, which gives as many more.
  template <int Known>
  void double_up(int exponent) {
    Jump<Engine>::by_power_of_two(exponent).template each<Known>(engines, engines + Known);
    if constexpr (2 * Known != count) double_up<2 * Known>(exponent + 1);
  }
};

/// An engine of one step, which another has already taken.
struct TakenStep {
  std::uint64_t bits;

  COHORT_FUNCTION std::uint64_t next() const { return bits; }
};

/// The `n` draws from [start, end) that go to `out`.
template <class Out, class T>
struct Draws {
  /// A draw of an integer skips the steps that would bias it. Whether it skips one does not depend
  /// on those before, so each block of a stream can count its own draws.
  static constexpr bool may_skip = std::is_integral_v<T>;
  static constexpr int least_steps = is_complex<T> ? 2 : 1;

  Out out;
  Position n;
  T start;
  T end;

  /// Stores those from `first` up to `last`, and returns the engine after them.
  template <class Engine>
  COHORT_FUNCTION Engine write(Engine engine, Position first, Position last) const {
    const Draws own = *this;  // No store can change a local copy.
    if constexpr (std::is_floating_point_v<T> && Engine::bits == 64) {
      COHORT_IF_ON_HOST((while (last - first >= StreamLanes<Engine>::fewest_steps) {
        first += own.write_in_lanes(engine, first, last);
      }))
    }
    if constexpr (std::is_floating_point_v<T>) {
      COHORT_IF_ON_HOST((engine = own.write_in_batches(engine, first, last); first = last;))
    }
    Deviates<Engine> generator(engine);
    for (Position i = first; i < last; ++i) own.out[i] = own.draw(generator);
    return generator.impl_engine();
  }

  /// Takes the steps one by one, but turns them into numbers in vectors.
  template <class Engine>
  Engine write_in_batches(Engine engine, Position first, Position last) const {
    constexpr Position batch = 64;
    for (; first < last; first += batch) {
      const Position count = cohort::min(batch, last - first);
      TakenStep steps[batch];
      for (Position k = 0; k != count; ++k) steps[k].bits = engine.next();
      for (Position k = 0; k != count; ++k) {
        Deviates<TakenStep> generator(steps[k]);
        out[first + k] = draw(generator);
      }
    }
    return engine;
  }

  /// Stores a power of two of draws, and returns how many.
  template <class Engine>
  Position write_in_lanes(Engine& engine, Position first, Position last) const {
    constexpr int lanes = StreamLanes<Engine>::count;
    constexpr int rows = 16;
    const auto part = static_cast<Position>(cohort::bit_floor(std::uint64_t(last - first)) / lanes);
    auto [engines] = StreamLanes<Engine>(engine, part);
    for (Position i = first; i != first + part; i += rows) {
      T tile[rows][lanes];
      for (auto& row : tile) {
        COHORT_KEEP_LOOP_ON_HOST
        for (int lane = 0; lane != lanes; ++lane) {
          Deviates<Engine> generator(engines[lane]);
          row[lane] = draw(generator);
          engines[lane] = generator.impl_engine();
        }
      }
      for (int lane = 0; lane != lanes; ++lane) {
        for (int row = 0; row != rows; ++row) out[i + lane * part + row] = tile[row][lane];
      }
    }
    engine = engines[lanes - 1];
    return part * lanes;
  }

  COHORT_FUNCTION auto integers() const { return IntegerRange<DrawnAs<T>>(start, end); }

  /// How many are complete within `steps`, a power of two.
  template <class Engine>
  COHORT_FUNCTION Position count_within(Engine engine, std::uint64_t steps) const {
    if constexpr (Engine::bits == 64) {
      COHORT_IF_ON_HOST((if (steps >= StreamLanes<Engine>::fewest_steps) {
        const std::uint64_t part = steps / StreamLanes<Engine>::count;
        return count_fair(StreamLanes<Engine>(engine, part).engines, part);
      }))
    }
    Engine only[] = {engine};
    return count_fair(only, steps);
  }

  /// Of the next `steps` of each engine, how many are not skipped.
  template <class Engine, int Lanes>
  COHORT_FUNCTION Position count_fair(const Engine (&firsts)[Lanes], std::uint64_t steps) const {
    const auto range = integers();
    const std::uint64_t last_fair = range.last_fair_bits();
    Engine engines[Lanes];
    Position counts[Lanes] = {};
    for (int lane = 0; lane != Lanes; ++lane) engines[lane] = firsts[lane];
    for (; steps != 0; --steps) {
      COHORT_KEEP_LOOP_ON_HOST
      for (int lane = 0; lane != Lanes; ++lane) {
        counts[lane] += range.next_bits(engines[lane]) <= last_fair;
      }
    }
    Position count = 0;
    for (const Position each : counts) count += each;
    return count;
  }

  /// It decides only how well the work is shared.
  std::uint64_t expected_steps() const {
    if constexpr (may_skip) {
      return static_cast<std::uint64_t>(static_cast<double>(n) * integers().steps_per_draw());
    } else {
      return n * least_steps;
    }
  }

  template <class Generator>
  COHORT_FUNCTION T draw(Generator& generator) const {
    return rand<Generator, T>::draw(generator, start, end);
  }
};

template <class Pool, class AllDraws>
struct FillAlone {
  Pool pool;
  AllDraws draws;

  COHORT_FUNCTION void operator[](Position /*only*/) const {
    auto generator = pool.impl_first_state();
    generator.impl_engine() = draws.write(generator.impl_engine(), 0, draws.n);
    pool.free_state(generator);
  }
};

struct CountsToFirsts {
  Position* values;

  COHORT_FUNCTION void operator()(Position i, Position& before, bool is_final) const {
    const Position count = values[i];
    if (is_final) values[i] = before;
    before += count;
  }
};

/// The kernels of a fill that threads share, in their order.
template <class Pool, class AllDraws, class Memory>
struct FillInBlocks {
  using Engine = typename Pool::generator_type::engine_type;
  struct Borrow {};
  struct Count {};
  struct Write {};
  struct GiveBack {};
  struct Ends {
    Engine first;
    Engine last;
  };

  Pool pool;
  AllDraws draws;
  StreamBlocks<Engine> blocks;
  View<Ends*, Memory> ends;
  View<Position*, Memory> firsts;  ///< Each block's first draw, if draws may skip steps.

  /// Another thread may launch a kernel between ours. It must not get our numbers.
  COHORT_FUNCTION void operator()(Borrow, Position /*only*/) const {
    auto generator = pool.impl_first_state();
    ends(0).first = generator.impl_engine();
    generator.impl_engine().leap();
    pool.free_state(generator);
  }

  COHORT_FUNCTION void operator()(Count, [[maybe_unused]] Position block) const {
    if constexpr (AllDraws::may_skip) {
      firsts(block) = draws.count_within(blocks.start_of(block, ends(0).first), blocks.length());
    }
  }

  /// The last block goes on for as long as it takes.
  COHORT_FUNCTION void operator()(Write, Position block) const {
    const Position first = first_draw(block);
    const Position last = block + 1 == blocks.count() ? draws.n : first_draw(block + 1);
    if (first == last) return;
    const Engine after = draws.write(blocks.start_of(block, ends(0).first), first, last);
    if (last == draws.n) ends(0).last = after;
  }

  COHORT_FUNCTION void operator()(GiveBack, Position /*only*/) const {
    auto generator = pool.impl_first_state();
    Engine left = ends(0).first;
    left.leap();
    const bool is_untouched = Engine(generator.impl_engine()).next() == left.next();
    if (is_untouched) generator.impl_engine() = ends(0).last;
    pool.free_state(generator);
  }

  COHORT_FUNCTION Position first_draw(Position block) const {
    const auto per_block = static_cast<Position>(blocks.length()) / draws.least_steps;
    return cohort::min(draws.n, draws.may_skip ? firsts(block) : block * per_block);
  }
};

template <class Space, class Pool, class AllDraws>
void fill_from_stream(const SpaceExecutor<Space>& run, const Pool& pool, const AllDraws& draws) {
  using Fill = FillInBlocks<Pool, AllDraws, typename Space::memory_space>;
  const std::uint64_t threads = run.space.concurrency();
  // Blocks have a power of two of steps, so it takes many to give each thread a like share.
  const decltype(Fill::blocks) blocks(draws.expected_steps(), threads == 1 ? 1 : 16 * threads,
                                      Space::runs_on_host);
  if (blocks.count() == 1) return run.visit(1, FillAlone<Pool, AllDraws>{pool, draws});

  const Fill fill{pool, draws, blocks, run.template buffer<typename Fill::Ends>(1),
                  run.template buffer<Position>(draws.may_skip ? blocks.count() : 0)};
  const auto launch = [&]<class Tag>(Tag /*kernel*/, Position count) {
    cohort::parallel_for(run.label, RangePolicy<Space, Tag>(run.space, 0, count), fill);
  };
  launch(typename Fill::Borrow(), 1);
  if constexpr (AllDraws::may_skip) {
    launch(typename Fill::Count(), blocks.count());
    cohort::parallel_scan(run.label, RangePolicy<Space>(run.space, 0, blocks.count()),
                          CountsToFirsts{fill.firsts.data()});
  }
  launch(typename Fill::Write(), blocks.count());
  launch(typename Fill::GiveBack(), 1);
}

}  // namespace cohort::detail
