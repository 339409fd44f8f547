// Sources of 64 random bits. The XorShift recurrences are from Vigna, "An experimental exploration
// of Marsaglia's xorshift generators, scrambled" (2014).
#pragma once

#include <cohort/core/macros.hpp>

#include <cstdint>

namespace cohort::detail {

/// SplitMix64: a hash of a counter, so any place in the stream can be reached at once.
struct SplitMix {
  static constexpr std::uint64_t step = 0x9e3779b97f4a7c15U;
  std::uint64_t counter;

  COHORT_FUNCTION static std::uint64_t hash(std::uint64_t x) {
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9U;
    x = (x ^ (x >> 27)) * 0x94d049bb133111ebU;
    return x ^ (x >> 31);
  }
  /// The key of the `index`th stream that derives from `key`.
  COHORT_FUNCTION static std::uint64_t derive(std::uint64_t key, std::uint64_t index) {
    return hash(key + (index + 1) * step);
  }
  /// Advances by another odd number than `step`, so streams that start steps apart do not meet.
  COHORT_FUNCTION std::uint64_t next() {
    const std::uint64_t bits = hash(counter);
    counter += 0xd1b54a32d192ed03U;
    return bits;
  }
};

struct XorShift64 {
  static constexpr int bits = 64;
  std::uint64_t state;

  /// Zero is the one state that the recurrence never leaves.
  COHORT_FUNCTION static XorShift64 seeded(std::uint64_t seed) {
    return {seed == 0 ? SplitMix::step : seed};
  }

  /// Leaps to an unrelated part of the sequence. An odd factor cannot make the state zero.
  COHORT_FUNCTION void leap() { state *= SplitMix::step; }

  COHORT_FUNCTION void operator^=(const XorShift64& other) { state ^= other.state; }

  COHORT_FUNCTION std::uint64_t next() {
    state ^= state >> 12;
    state ^= state << 25;
    state ^= state >> 27;
    return state * 2685821657736338717U;
  }
};

struct XorShift1024 {
  static constexpr int bits = 1024;
  std::uint64_t words[16];
  unsigned position;

  COHORT_FUNCTION static XorShift1024 seeded(std::uint64_t seed) {
    XorShift1024 engine{};
    for (unsigned k = 0; k < 16; ++k) engine.words[k] = SplitMix::derive(seed, k);
    return engine;
  }

  COHORT_FUNCTION void leap() {
    for (std::uint64_t& word : words) word *= SplitMix::step;
  }

  COHORT_FUNCTION void operator^=(const XorShift1024& other) {
    for (unsigned k = 0; k < 16; ++k)
      words[(position + k) % 16] ^= other.words[(other.position + k) % 16];
  }

  COHORT_FUNCTION std::uint64_t next() {
    const std::uint64_t a = words[position];
    position = (position + 1) % 16;
    const std::uint64_t b = words[position] ^ (words[position] << 31);
    words[position] = a ^ b ^ (a >> 30) ^ (b >> 11);
    return words[position] * 1181783497276652981U;
  }
};

/// Doty-Humphrey's Small Fast Counting generator. Its counter rules out short cycles.
struct SFC64 {
  std::uint64_t a;
  std::uint64_t b;
  std::uint64_t c;
  std::uint64_t counter;

  COHORT_FUNCTION static SFC64 seeded(std::uint64_t seed) {
    return {SplitMix::derive(seed, 0), SplitMix::derive(seed, 1), SplitMix::derive(seed, 2), 1};
  }

  COHORT_FUNCTION void leap() {
    *this = {a * SplitMix::step, b * SplitMix::step, c * SplitMix::step, counter};
  }

  COHORT_FUNCTION std::uint64_t next() {
    const std::uint64_t bits = a + b + counter;
    *this = {b ^ (b >> 11), c + (c << 3), (c << 24 | c >> 40) + bits, counter + 1};
    return bits;
  }
};

}  // namespace cohort::detail
