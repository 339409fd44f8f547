#include <cohort/algorithms/random/jump.hpp>

#include <array>
#include <bitset>
#include <utility>

namespace cohort::detail {
namespace {

/// Bit k is the coefficient of x^k, modulo 2.
template <class Engine>
using Polynomial = std::bitset<Engine::bits + 1>;

/// The recurrence that all of an engine's bits obey, found by the Berlekamp-Massey algorithm.
template <class Engine>
Polynomial<Engine> characteristic_polynomial() {
  Engine engine = Engine::seeded(1);
  Polynomial<Engine> taps = 1;
  Polynomial<Engine> correction = 1;
  Polynomial<Engine> history;  // The latest bit first.
  for (int step = 0, length = 0; step != 2 * Engine::bits; ++step) {
    (history <<= 1)[0] = (engine.next() & 1) != 0;
    correction <<= 1;
    if ((taps & history).count() % 2 == 0) continue;
    const Polynomial<Engine> old = std::exchange(taps, taps ^ correction);
    if (2 * length > step) continue;
    length = step + 1 - length;
    correction = old;
  }
  Polynomial<Engine> reversed;
  for (int k = 0; k <= Engine::bits; ++k) reversed[k] = taps[Engine::bits - k];
  return reversed;
}

/// A jump over n steps is x^n modulo that polynomial, so each of these is the square of the last.
template <class Engine>
std::array<Jump<Engine>, 72> all_jumps() {
  const Polynomial<Engine> modulus = characteristic_polynomial<Engine>();
  std::array<Jump<Engine>, 72> jumps{};
  Polynomial<Engine> power = 2;
  for (Jump<Engine>& jump : jumps) {
    Polynomial<Engine> square;
    for (int k = Engine::bits - 1; k >= 0; --k) {
      jump.terms[k / 64] |= std::uint64_t{power[k]} << k % 64;
      if ((square <<= 1)[Engine::bits]) square ^= modulus;
      if (power[k]) square ^= power;
    }
    power = square;
  }
  return jumps;
}

}  // namespace

template <LinearEngine Engine>
const Jump<Engine>& Jump<Engine>::by_power_of_two(int exponent) {
  static const auto jumps = all_jumps<Engine>();
  return jumps[exponent];
}

template struct Jump<XorShift64>;
template struct Jump<XorShift1024>;

}  // namespace cohort::detail
