// Skipping ahead in a XorShift sequence, so that threads can share the work of one stream. See
// Haramoto et al., "Efficient jump ahead for F2-linear random number generators" (2008).
#pragma once

#include <cohort/algorithms/random/engines.hpp>
#include <cohort/core/macros.hpp>

#include <cstdint>

namespace cohort::detail {

/// An engine whose step is linear in the bits of its state.
template <class Engine>
concept LinearEngine = requires(Engine engine) { engine ^= engine; };

/// Any later state is the XOR of some of the next `Engine::bits` ones. A Jump has a bit for each.
template <LinearEngine Engine>
struct Jump {
  std::uint64_t terms[Engine::bits / 64];

  /// The jump over 2^`exponent` steps, for an exponent below 72.
  static const Jump& by_power_of_two(int exponent);

  COHORT_FUNCTION Engine operator()(Engine engine) const {
    each<1>(&engine, &engine);
    return engine;
  }

  /// Makes `Count` jumps at once, in vectors.
  template <int Count>
  COHORT_FUNCTION void each(const Engine* from, Engine* to) const {
    Engine engines[Count], sums[Count] = {};
    for (int i = 0; i != Count; ++i) engines[i] = from[i];
    for (int k = 0; k != Engine::bits; ++k) {
      if ((terms[k / 64] >> k % 64 & 1) != 0) {
        for (int i = 0; i != Count; ++i) sums[i] ^= engines[i];
      }
      for (Engine& engine : engines) engine.next();
    }
    for (int i = 0; i != Count; ++i) to[i] = sums[i];
  }
};

/// Cuts a stream into blocks of 2^`exponent` steps, for a kernel to find the start of each.
template <LinearEngine Engine>
class StreamBlocks {
  static constexpr int number_bits = 16;

 public:
  /// Covers `steps` with at most `most` blocks, unless they would be too short to repay a jump.
  StreamBlocks(std::uint64_t steps, std::uint64_t most, bool on_host) {
    if (most > 1 << number_bits) most = 1 << number_bits;
    while (length() < Engine::bits * (on_host ? 128U : 2U) || length() * most < steps) ++exponent_;
    if (steps > length()) count_ = static_cast<std::int64_t>((steps - 1) / length() + 1);
    for (int k = 0; (count_ - 1) >> k != 0; ++k)
      jumps_[k] = Jump<Engine>::by_power_of_two(exponent_ + k);
  }

  COHORT_FUNCTION std::int64_t count() const { return count_; }
  COHORT_FUNCTION std::uint64_t length() const { return std::uint64_t{1} << exponent_; }

  /// The engine at the start of `block`, from the one at the start of the stream.
  COHORT_FUNCTION Engine start_of(std::int64_t block, Engine engine) const {
    for (int k = 0; block >> k != 0; ++k) {
      if ((block >> k & 1) != 0) engine = jumps_[k](engine);
    }
    return engine;
  }

 private:
  int exponent_ = 0;
  std::int64_t count_ = 1;
  Jump<Engine> jumps_[number_bits] = {};
};

}  // namespace cohort::detail
