// The device branches of the atomics, bits, maths and exact sum, against the host's.
#include <device/large_values.hpp>

#include <algorithm>
#include <bit>
#include <cmath>
#include <random>

namespace cohort_test {
namespace {

using Complex = cohort::complex<double>;
using Bits = unsigned long long;

/// Sixteen bytes that are not aligned for the hardware's widest swap.
struct Loose {
  Loose() = default;
  COHORT_FUNCTION Loose(int value) : x(value), y(-value) {}
  COHORT_FUNCTION Loose(long first, long second) : x(first), y(second) {}
  COHORT_FUNCTION Loose operator+(const Loose& other) const { return {x + other.x, y + other.y}; }
  COHORT_FUNCTION bool operator==(const Loose& other) const { return x == other.x && y == other.y; }

  long x, y;
};

std::vector<Bits> random_words(std::size_t count) {
  std::mt19937_64 random(1);
  std::vector<Bits> words{0, ~Bits{0}, Bits{1} << 63, Bits{1} << 31};
  while (words.size() != count) {
    const Bits word = random() >> random() % 64;
    words.push_back(word << random() % 64);
  }
  return words;
}

/// Puts `Function()(i, inputs)` in `outputs(i)`.
template <class Function, class In, class Out>
struct Tabulate {
  const In* inputs;
  Out* outputs;

  COHORT_FUNCTION void operator()(int i) const { outputs[i] = Function()(i, inputs); }
};

template <class Function, class In>
void expect_the_hosts_results(const std::vector<In>& inputs, int count) {
  const auto on_device = to_view<Gpu>(inputs);
  using Out = decltype(Function()(0, inputs.data()));
  const Vector<Out> outputs("outputs", count);
  cohort::parallel_for(Range(0, count),
                       Tabulate<Function, In, Out>{on_device.data(), outputs.data()});
  const std::vector<Out> found = to_vector(outputs);
  for (int i = 0; i != count; ++i) ASSERT_EQ(found[i], Function()(i, inputs.data())) << "at " << i;
}

/// One of the operations on `*target`, chosen by `word`. Its operand comes from there too.
template <class T>
COHORT_FUNCTION T operate(T* target, Bits word) {
  const auto small = static_cast<T>(static_cast<int>(word >> 8 & 7) - 3);
  switch (word % 5) {
    case 0:
      return cohort::atomic_fetch_add(target, small);
    case 1:
      return cohort::atomic_exchange(target, small);
    case 2:
      return cohort::atomic_compare_exchange(target, small, T(2));
    case 3:
      return cohort::atomic_store(target, small), cohort::atomic_load(target);
    default:
      break;
  }
  if constexpr (std::is_arithmetic_v<T>) {
    switch (word % 7) {
      case 0:
        return cohort::atomic_fetch_sub(target, small);
      case 1:
      case 2:
        return cohort::atomic_min_fetch(target, small);
      case 3:
      case 4:
        return cohort::atomic_fetch_max(target, small);
      default:
        break;
    }
  }
  if constexpr (std::is_integral_v<T>) {
    switch (word % 3) {
      case 0:
        return cohort::atomic_fetch_and(target, static_cast<T>(word));
      case 1:
        return cohort::atomic_fetch_or(target, small);
      default:
        return cohort::atomic_fetch_xor(target, small);
    }
  }
  return cohort::atomic_load(target);
}

/// Each thread has a target of its own, beside those of the others.
template <class T>
struct OperateInTurn {
  static constexpr int targets = 24, steps = 100;

  const Bits* words;
  T* values;  ///< The targets, then what each step returned.

  COHORT_FUNCTION void operator()(int target) const {
    for (int k = target * steps; k != (target + 1) * steps; ++k) {
      values[targets + k] = operate(values + target, words[k]);
    }
  }
};

template <class T>
void expect_the_hosts_atomics() {
  using Kernel = OperateInTurn<T>;
  std::vector<Bits> words(Kernel::targets * Kernel::steps);
  std::generate(words.begin(), words.end(), std::mt19937_64(sizeof(T)));
  std::vector<T> values(Kernel::targets + words.size(), T(0));
  const auto device_words = to_view<Gpu>(words);
  const auto device_values = to_view<Gpu>(values);
  cohort::parallel_for(Range(0, Kernel::targets),
                       Kernel{device_words.data(), device_values.data()});
  for (int target = 0; target != Kernel::targets; ++target) {
    Kernel{words.data(), values.data()}(target);
  }
  EXPECT_TRUE(to_vector(device_values) == values) << __PRETTY_FUNCTION__;
}

TEST(DeviceAtomics, GiveTheHostsResultsAtEveryWidth) {
  expect_the_hosts_atomics<signed char>();
  expect_the_hosts_atomics<unsigned short>();
  expect_the_hosts_atomics<int>();
  expect_the_hosts_atomics<unsigned>();
  expect_the_hosts_atomics<long>();
  expect_the_hosts_atomics<unsigned long>();
  expect_the_hosts_atomics<float>();
  expect_the_hosts_atomics<double>();
  expect_the_hosts_atomics<Complex>();
  expect_the_hosts_atomics<Loose>();
}

struct ThisFile;

TEST(DeviceAtomics, TakeTheSameLockInEverySourceFile) {
  const Vector<Triple> sum("sum", 1);
  const Pinned<std::uintptr_t> locks("locks", 2);
  const auto streams = cohort::partition_space(Gpu(), 1, 1);
  add_many<ThisFile>(streams[0], sum, {1, 2, 3}, &locks(0));
  add_many_in_another_file(streams[1], sum, {10, 20, 30}, &locks(1));
  cohort::fence();
  EXPECT_EQ(to_vector(sum)[0], (Triple{11'000, 22'000, 33'000}));
  EXPECT_EQ(locks(0), locks(1));
}

template <class T>
struct CountBits {
  COHORT_FUNCTION int operator()(int i, const Bits* words) const {
    const auto x = static_cast<T>(words[i]);
    return cohort::popcount(x) << 16 | cohort::countl_zero(x) << 8 | cohort::countr_zero(x);
  }
};

TEST(DeviceBits, AreCountedAsOnTheHost) {
  const std::vector<Bits> words = random_words(500);
  expect_the_hosts_results<CountBits<unsigned char>>(words, 500);
  expect_the_hosts_results<CountBits<unsigned short>>(words, 500);
  expect_the_hosts_results<CountBits<unsigned>>(words, 500);
  expect_the_hosts_results<CountBits<Bits>>(words, 500);
}

/// Takes each pair of eight numbers, and gives a bit for each answer.
struct Compare {
  COHORT_FUNCTION int operator()(int i, const double* numbers) const {
    const double x = numbers[i / 8], y = numbers[i % 8];
    const bool answers[] = {cohort::isgreater(x, y),     cohort::isgreaterequal(x, y),
                            cohort::isless(x, y),        cohort::islessequal(x, y),
                            cohort::islessgreater(x, y), cohort::isunordered(x, y),
                            cohort::fmin(x, y) == x,     cohort::fmin(x, y) == y,
                            cohort::fmax(x, y) == x,     cohort::fmax(x, y) == y};
    int bits = 0;
    for (const bool answer : answers) bits = 2 * bits + (answer ? 1 : 0);
    return bits;
  }
};

/// Rounded, because a GPU may be off in the last places.
struct InverseRoots {
  COHORT_FUNCTION long operator()(int i, const int* numbers) const {
    return cohort::lround(1e12 * cohort::rsqrt(numbers[i])) +
           cohort::lround(1e3F * cohort::rsqrt(static_cast<float>(numbers[i])));
  }
};

TEST(DeviceMath, AgreesWithTheHost) {
  expect_the_hosts_results<Compare, double>({NAN, -INFINITY, -1, -0.0, 0, 1e-310, 2, INFINITY}, 64);
  expect_the_hosts_results<InverseRoots, int>({1, 2, 3, 4, 1000}, 5);
}

/// The bits of the sum of `i` terms, half of them by way of a second accumulator.
struct SumExactly {
  COHORT_FUNCTION Bits operator()(int i, const double* terms) const {
    cohort::ExactAccumulator sums[2];
    for (int k = 0; k != i; ++k) sums[k % 2] += terms[k];
    sums[0] += sums[1];
    return cohort::bit_cast<Bits>(sums[0].value());
  }
};

TEST(DeviceExactSum, HasTheHostsBits) {
  std::vector<double> terms;
  for (const Bits word : random_words(100)) {
    const auto term = std::bit_cast<double>(word);
    if (std::isfinite(term)) terms.insert(terms.end(), {term, 0.1, -term});
  }
  terms.insert(terms.end(), {INFINITY, 1, -INFINITY, NAN});
  expect_the_hosts_results<SumExactly>(terms, static_cast<int>(terms.size()) + 1);
}

/// Terms that the host has only collected so far.
struct Finish {
  COHORT_FUNCTION double operator()(int, const cohort::ExactAccumulator* sum) const {
    return sum->value();
  }
};

TEST(DeviceExactSum, FinishesWhatTheHostBegan) {
  std::vector<cohort::ExactAccumulator> sum(1);
  for (const double term : {1e100, 0.5, -1e100}) sum[0] += term;
  expect_the_hosts_results<Finish>(sum, 1);
}

}  // namespace
}  // namespace cohort_test
