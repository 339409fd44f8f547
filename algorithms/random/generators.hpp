// Generators, which turn an engine's bits into uniform and normal deviates.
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

  /// The top of 64 bits times the range, whose bias is below 2^-32.
  COHORT_FUNCTION std::uint32_t urand(std::uint32_t range = MAX_URAND) {
    const std::uint64_t bits = engine_.next();
    return static_cast<std::uint32_t>(
        ((bits >> 32) * range + ((bits & 0xffffffffU) * range >> 32)) >> 32);
  }
  /// Lemire's method, which rejects the few products that would bias the result.
  COHORT_FUNCTION std::uint64_t urand64(std::uint64_t range = MAX_URAND64) {
    __extension__ using Product = unsigned __int128;
    while (true) {
      const Product product = static_cast<Product>(engine_.next()) * range;
      const auto low = static_cast<std::uint64_t>(product);
      if (low >= range || low >= (0 - range) % range)
        return static_cast<std::uint64_t>(product >> 64);
    }
  }
  COHORT_FUNCTION std::uint32_t urand(std::uint32_t start, std::uint32_t end) {
    return between(start, end);
  }
  COHORT_FUNCTION std::uint64_t urand64(std::uint64_t start, std::uint64_t end) {
    return between(start, end);
  }

#define COHORT_UNIFORM(name, T, max)                                     \
  COHORT_FUNCTION T name(T range = max) { return between(T{0}, range); } \
  COHORT_FUNCTION T name(T start, T end) { return between(start, end); }
  COHORT_UNIFORM(rand, int, MAX_RAND)
  COHORT_UNIFORM(rand64, std::int64_t, MAX_RAND64)
  COHORT_UNIFORM(frand, float, 1)
  COHORT_UNIFORM(drand, double, 1)
#undef COHORT_UNIFORM

  /// By Marsaglia's polar method.
  COHORT_FUNCTION double normal(double mean = 0, double deviation = 1) {
    while (true) {
      const double x = drand(-1, 1);
      const double y = drand(-1, 1);
      const double square = x * x + y * y;
      if (square < 1 && square > 0)
        return mean + deviation * x * std::sqrt(-2 * std::log(square) / square);
    }
  }

 private:
  template <class>
  friend class RandomPool;

  template <std::integral T>
  COHORT_FUNCTION T between(T start, T end) {
    using Unsigned = std::make_unsigned_t<T>;
    const Unsigned range =
        end < start ? 0 : static_cast<Unsigned>(end) - static_cast<Unsigned>(start);
    if constexpr (sizeof(T) == 8) {
      return static_cast<T>(static_cast<Unsigned>(start) + urand64(range));
    } else {
      return static_cast<T>(static_cast<Unsigned>(start) + urand(range));
    }
  }

  /// From 63 bits even for a float, so that zero is too rare to break a log(). A value that
  /// rounding took out of the range is replaced.
  template <std::floating_point T>
  COHORT_FUNCTION T between(T start, T end) {
    const T unit =
        static_cast<T>(static_cast<std::int64_t>(engine_.next() >> 1)) * static_cast<T>(0x1p-63);
    const T value = start * (1 - unit) + end * unit;  // end - start could overflow.
    const T middle = start / 2 + end / 2;
    const T inside = middle == end ? start : middle;
    return (start < end ? start <= value && value < end : end < value && value <= start) ? value
                                                                                         : inside;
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
  COHORT_FUNCTION static T draw(Generator& generator, T range = max()) {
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

/// A float's draw, rounded to the nearest half. One that would round to `end` is drawn again.
template <class Generator, detail::AnyHalf T>
struct rand<Generator, T> {
  COHORT_FUNCTION static constexpr T max() { return 1; }
  COHORT_FUNCTION static T draw(Generator& generator, T range = max()) {
    return draw(generator, T{0}, range);
  }
  COHORT_FUNCTION static T draw(Generator& generator, T start, T end) {
    if (start == end || !cohort::isfinite(start) || !cohort::isfinite(end)) return start;
    while (true) {
      const T value = generator.frand(start, end);
      if (value != end) return value;
    }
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
