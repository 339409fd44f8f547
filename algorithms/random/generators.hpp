// Generators, which turn an engine's bits into uniform and normal deviates. They do it as Kokkos
// 5.0 does, to the bit, so that programs can check their stored results.
#pragma once

#include <cohort/algorithms/random/engines.hpp>
#include <cohort/cohort.hpp>

#include <concepts>
#include <cstdint>
#include <type_traits>

namespace cohort {
namespace detail {

template <class Generator>
class RandomPool;

/// The 32 or 64 bits that one step of `engine` gives.
template <class Word, class Engine>
COHORT_FUNCTION Word draw_word(Engine& engine) {
  return static_cast<Word>(sizeof(Word) == 8 ? engine.next() - 1 : engine.next() >> 16);
}

/// How an engine's steps become integers in [start, end): as the remainders of some of their bits.
/// Bits from the last, incomplete multiple of the range would bias those, and are skipped.
template <std::integral T>
class IntegerRange {
  using Unsigned = std::make_unsigned_t<T>;
  static constexpr Unsigned most = sizeof(T) == 8 ? finite_max_v<T> - 1 : finite_max_v<T>;

 public:
  COHORT_FUNCTION IntegerRange(T start, T end)
      : start_(static_cast<Unsigned>(start)),
        size_(end > start ? static_cast<Unsigned>(end) - start_ : 1),
        dropped_(std::is_signed_v<T> && size_ <= most ? 1 : 0),
        limit_(dropped_ == 1 || std::is_unsigned_v<T> ? most : finite_max_v<Unsigned>) {}

  template <class Engine>
  COHORT_FUNCTION Unsigned next_bits(Engine& engine) const {
    return draw_word<Unsigned>(engine) >> dropped_;
  }

  /// Greater bits are skipped.
  COHORT_FUNCTION Unsigned last_fair_bits() const {
    return size_ > limit_ ? finite_max_v<Unsigned> : limit_ - limit_ % size_ - 1;
  }

  /// In the mean.
  double steps_per_draw() const {
    const auto top = static_cast<double>(finite_max_v<Unsigned> >> dropped_);
    return (top + 1) / (static_cast<double>(last_fair_bits()) + 1);
  }

  template <class Engine>
  COHORT_FUNCTION T draw(Engine& engine) const {
    Unsigned bits = next_bits(engine);
    // The first test usually decides, without a division.
    while (bits > limit_ - size_ && bits > last_fair_bits()) bits = next_bits(engine);
    return static_cast<T>(start_ + bits % size_);
  }

 private:
  Unsigned start_;
  Unsigned size_;
  int dropped_;  ///< A signed type draws one bit less, if that covers the range.
  Unsigned limit_;
};

/// The integer whose draws serve for a `T`.
template <std::integral T>
using DrawnAs =
    std::conditional_t<sizeof(T) == 8,
                       std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>,
                       std::conditional_t<std::is_signed_v<T>, std::int32_t, std::uint32_t>>;

/// Each draw is uniform over [0, MAX), [0, range) or [start, end). Real draws have a MAX of 1, and
/// an empty range gives its start.
template <class Engine>
class Deviates {
 public:
  using engine_type = Engine;
  static constexpr std::uint32_t MAX_URAND = finite_max_v<std::uint32_t>;
  static constexpr std::uint64_t MAX_URAND64 = finite_max_v<std::uint64_t> - 1;
  static constexpr std::int32_t MAX_RAND = finite_max_v<std::int32_t>;
  static constexpr std::int64_t MAX_RAND64 = finite_max_v<std::int64_t> - 1;

  COHORT_FUNCTION explicit Deviates(const Engine& engine, int state_index = 0)
      : engine_(engine), state_index_(state_index) {}

  COHORT_FUNCTION std::uint32_t urand() { return draw_word<std::uint32_t>(engine_); }
  COHORT_FUNCTION std::uint64_t urand64() { return draw_word<std::uint64_t>(engine_); }
  COHORT_FUNCTION int rand() { return static_cast<int>(urand() / 2); }
  COHORT_FUNCTION std::int64_t rand64() { return static_cast<std::int64_t>(urand64() / 2); }
  COHORT_FUNCTION float frand() { return below_one<float>(); }
  COHORT_FUNCTION double drand() { return below_one<double>(); }

#define COHORT_UNIFORM(name, T)                                    \
  COHORT_FUNCTION T name(T range) { return between(T{0}, range); } \
  COHORT_FUNCTION T name(T start, T end) { return between(start, end); }
  COHORT_UNIFORM(urand, std::uint32_t)
  COHORT_UNIFORM(urand64, std::uint64_t)
  COHORT_UNIFORM(rand, int)
  COHORT_UNIFORM(rand64, std::int64_t)
  COHORT_UNIFORM(frand, float)
  COHORT_UNIFORM(drand, double)
#undef COHORT_UNIFORM

  /// By the Box-Muller transform.
  COHORT_FUNCTION double normal() {
    const double radius = std::sqrt(-2 * std::log(cohort::max(drand(), 0x1p-64)));
    return radius * std::cos(drand() * (2 * numbers::pi));
  }
  COHORT_FUNCTION double normal(double mean, double deviation = 1) {
    return mean + normal() * deviation;
  }

  COHORT_FUNCTION Engine& impl_engine() { return engine_; }

 private:
  template <class>
  friend class RandomPool;

  template <std::integral T>
  COHORT_FUNCTION T between(T start, T end) {
    return IntegerRange<T>(start, end).draw(engine_);
  }

  /// From 64 bits even for a float, so that zero is too rare to break a log().
  template <std::floating_point T>
  COHORT_FUNCTION T unit() {
    return static_cast<T>(urand64()) * static_cast<T>(0x1p-64);
  }

  template <std::floating_point T>
  COHORT_FUNCTION T below_one() {
    return cohort::min(unit<T>(), 1 - epsilon_v<T> / 2);
  }

  /// start + (end - start) * unit. The powers of two change no bit of that. They keep the
  /// difference from overflowing, and leave only exact products for a compiler to fuse with a sum.
  template <std::floating_point T>
  COHORT_FUNCTION T between(T start, T end) {
    const T value = ((end / 2 - start / 2) * (unit<T>() / 4) * 4 + start / 2) * 2;
    // Rounding may take that out of the range. With no branch here, loops of draws vectorise.
    const T up = std::copysign(T{1}, end / 2 - start / 2);
    const auto if_inside = [=](T x, T otherwise) {
      using Word = hardware::Word<T>;
      const Word mask = Word{0} - ((start * up <= x * up) & (x * up < end * up));
      return from_word<T>((to_word(x) & mask) | (to_word(otherwise) & ~mask));
    };
    const T last = end - up * cohort::abs(end) * epsilon_v<T>;
    return if_inside(value, if_inside(last, start));
  }

  Engine engine_;
  int state_index_;
};

template <class Engine, class Device>
class SeededGenerator : public Deviates<Engine> {
 public:
  using device_type = typename Device::device_type;

  using Deviates<Engine>::Deviates;
  /// The seed is hashed, so that seeds such as 1, 2, 3 give unrelated streams.
  COHORT_FUNCTION SeededGenerator(std::uint64_t seed, int state_index = 0)
      : Deviates<Engine>(Engine::seeded(SplitMix::derive(seed, 0)), state_index) {}
};

}  // namespace detail

/// xorshift64*, with a period of 2^64 - 1.
template <class Device = DefaultExecutionSpace>
class Random_XorShift64 : public detail::SeededGenerator<detail::XorShift64, Device> {
 public:
  using detail::SeededGenerator<detail::XorShift64, Device>::SeededGenerator;
};

/// xorshift1024*, with a period of 2^1024 - 1.
template <class Device = DefaultExecutionSpace>
class Random_XorShift1024 : public detail::SeededGenerator<detail::XorShift1024, Device> {
 public:
  using detail::SeededGenerator<detail::XorShift1024, Device>::SeededGenerator;
};

/// SFC64, with a period of at least 2^64 and about 2^255 in the mean.
template <class Device = DefaultExecutionSpace>
class Random_SFC64 : public detail::SeededGenerator<detail::SFC64, Device> {
 public:
  using detail::SeededGenerator<detail::SFC64, Device>::SeededGenerator;
};

/// Uniform draws of a `T`, for generic code. Users may specialise it for their own types.
template <class Generator, class T>
struct rand;

template <class Generator, detail::Arithmetic T>
struct rand<Generator, T> {
  COHORT_FUNCTION static constexpr T max() {
    if constexpr (std::is_floating_point_v<T>) return 1;
    return sizeof(T) == 8 ? finite_max_v<T> - 1 : finite_max_v<T>;
  }
  COHORT_FUNCTION static T draw(Generator& generator) {
    if constexpr (std::is_floating_point_v<T>) {
      return std::is_same_v<T, float> ? static_cast<T>(generator.frand())
                                      : static_cast<T>(generator.drand());
    } else if constexpr (sizeof(T) == 8) {
      return static_cast<T>(std::is_signed_v<T> ? generator.rand64() : generator.urand64());
    } else if constexpr (std::is_signed_v<T>) {
      return static_cast<T>(generator.rand() & max());
    } else {
      return static_cast<T>(generator.urand() & max());
    }
  }
  COHORT_FUNCTION static T draw(Generator& generator, T range) {
    return draw(generator, T{0}, range);
  }
  COHORT_FUNCTION static T draw(Generator& generator, T start, T end) {
    if constexpr (std::is_same_v<T, float>) {
      return generator.frand(start, end);
    } else if constexpr (std::is_floating_point_v<T>) {
      return generator.drand(static_cast<double>(start), static_cast<double>(end));
    } else if constexpr (sizeof(T) == 8) {
      return std::is_signed_v<T> ? static_cast<T>(generator.rand64(start, end))
                                 : static_cast<T>(generator.urand64(start, end));
    } else {
      return std::is_signed_v<T> ? static_cast<T>(generator.rand(start, end))
                                 : static_cast<T>(generator.urand(start, end));
    }
  }
};

/// A float's draw, rounded to the nearest half in the range. To draw again in place of `end` would
/// narrow the range, and bias the mean and the variance.
template <class Generator, detail::AnyHalf T>
struct rand<Generator, T> {
  COHORT_FUNCTION static constexpr T max() { return 1; }
  COHORT_FUNCTION static T draw(Generator& generator, T range = max()) {
    return draw(generator, T{0}, range);
  }
  COHORT_FUNCTION static T draw(Generator& generator, T start, T end) {
    const T value = generator.frand(start, end);
    return value == end ? cohort::nextafter(end, start) : value;
  }
};

/// The parts are drawn independently.
template <class Generator, class T>
struct rand<Generator, complex<T>> {
  COHORT_FUNCTION static constexpr complex<T> max() { return {1, 1}; }
  COHORT_FUNCTION static complex<T> draw(Generator& generator, const complex<T>& range = max()) {
    return draw(generator, {}, range);
  }
  COHORT_FUNCTION static complex<T> draw(Generator& generator, const complex<T>& start,
                                         const complex<T>& end) {
    return {rand<Generator, T>::draw(generator, start.real(), end.real()),
            rand<Generator, T>::draw(generator, start.imag(), end.imag())};
  }
};

}  // namespace cohort
