// Vectorised kernels give the values and the signals that scalar ones give.
#include <cohort/algorithms/scatter_view.hpp>
#include <cohort/cohort.hpp>

#include <gtest/gtest.h>

#include <xmmintrin.h>
#include <bit>
#include <cerrno>
#include <cfenv>
#include <cmath>
#include <csignal>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <utility>
#include <vector>

template <int Terms>
struct Sum {};

/// As large programs write a kernel: a member template of a class with external linkage.
template <class T>
struct Solver {
  const T* x;
  T* y;

  template <int Terms>
  void operator()(Sum<Terms> /*tag*/, const int& i) const {
    T total = 0;
#pragma GCC unroll 8
    for (int k = 0; k != Terms; ++k) total += x[i] > k ? sqrt(x[i] - k) : total / 2;
    y[i] = total;
  }
};

namespace {

using Space = cohort::DefaultHostExecutionSpace;
using Teams = cohort::TeamPolicy<Space>;

/// A View without the emulator's check on each access, which would keep kernels scalar.
template <class T>
struct Numbers : cohort::View<T*, cohort::HostSpace> {
  using cohort::View<T*, cohort::HostSpace>::View;
  T& operator()(int i) const { return this->data()[i]; }
};

constexpr int count = 1003;
constexpr int trapped = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW;

template <class T, class Function>
Numbers<T> tabulate(int size, const Function& function) {
  const Numbers<T> numbers("numbers", size);
  for (int i = 0; i != size; ++i) numbers(i) = static_cast<T>(function(i));
  return numbers;
}

/// -1, 0, 1, 2, -1 and so on.
Numbers<double> around_zero() {
  return tabulate<double>(count, [](int i) { return i % 4 - 1; });
}

std::uint64_t bits(double x) { return std::bit_cast<std::uint64_t>(x); }

/// Expects a kernel that calls `spelling` to match the C library on every pair of special values.
template <class T, class Spelling>
void expect_like(T (*function)(T, T), const Spelling& spelling) {
  T (*const volatile library)(T, T) = function;
  using Limits = std::numeric_limits<T>;
  const T special[] = {
      0, Limits::denorm_min(), 1, 2.5, Limits::max(), Limits::infinity(), Limits::quiet_NaN()};
  constexpr int kinds = 14;
  const auto kind = [&](int k) { return k % 2 == 0 ? special[k / 2] : -special[k / 2]; };
  const auto x = tabulate<T>(count, [&](int i) { return kind(i % kinds); });
  const auto y = tabulate<T>(count, [&](int i) { return kind(i / kinds % kinds); });
  const Numbers<T> result("result", count);
  cohort::parallel_for(cohort::RangePolicy<Space>(0, count),
                       [=](int i) { result(i) = spelling(x(i), y(i)); });
  for (int i = 0; i != count; ++i) {
    const T expected = library(x(i), y(i));
#ifdef __clang__
    // clang's own fmin and fmax choose the other of two zeros, and of two NaNs.
    if ((x(i) == 0 && y(i) == 0) || (std::isnan(x(i)) && std::isnan(y(i)))) continue;
#endif
    ASSERT_EQ(bits(result(i)), bits(expected)) << x(i) << ", " << y(i);
  }
}

template <class T, T (*function)(T)>
T of_first(T x, T /*y*/) {
  T (*const volatile hidden)(T) = function;
  return hidden(x);
}

#define SPELLED(...) [](auto x, [[maybe_unused]] auto y) { return __VA_ARGS__; }

TEST(Values, RootsAndFloorsAreTheCLibrarys) {
  expect_like<double>(of_first<double, sqrt>, SPELLED(sqrt(x)));
  expect_like<float>(of_first<float, sqrtf>, SPELLED(sqrtf(x)));
  expect_like<float>(of_first<float, sqrtf>, SPELLED(std::sqrt(x)));
  expect_like<double>(of_first<double, floor>, SPELLED(cohort::floor(x)));
}

TEST(Values, FminAndFmaxAreTheCLibrarys) {
  expect_like<double>(fmin, SPELLED(fmin(x, y)));
  expect_like<double>(fmax, SPELLED(cohort::fmax(x, y)));
  expect_like<float>(fminf, SPELLED(std::fmin(x, y)));
  expect_like<float>(fmaxf, SPELLED(fmaxf(x, y)));
}

TEST(Values, ARootOutsideKernelsSetsErrno) {
  const volatile float negative = -1;
  errno = 0;
  EXPECT_TRUE(std::isnan(std::sqrt(negative)));
  EXPECT_EQ(errno, EDOM);
}

/// Raises no exception unless a side that is not taken is computed.
double guarded(double x) {
  const float narrow = static_cast<float>(x);
  if (x <= 0) return std::fmin(narrow, 0.5F) + fmax(floor(x), -0.5);
  return 1 / x + sqrt(x) + std::sqrt(narrow) + std::fmax(x, 1);
}

/// Runs guarded() in each kind of loop, on `On`.
template <class On>
void run_guarded() {
  const auto x = around_zero();
  const Numbers<double> y("y", count);
  cohort::parallel_for(cohort::RangePolicy<On>(0, count), [=](int i) { y(i) = guarded(x(i)); });
  EXPECT_EQ(y(2), 4);
  double sum = 0;
  cohort::parallel_reduce(
      cohort::RangePolicy<On>(0, count), [=](int i, double& part) { part += guarded(x(i)); }, sum);
  EXPECT_GT(sum, count);
  cohort::parallel_for(cohort::TeamPolicy<On>(1, 1), [=](const auto& team) {
    cohort::parallel_for(cohort::ThreadVectorRange(team, count),
                         [&](int i) { y(i) = -guarded(x(i)); });
  });
  EXPECT_EQ(y(2), -4);
}

#if COHORT_CAN_SPECULATE && !defined(__AVX512F__)
// Without masks, only vector code computes the side that is not taken.
TEST(Speculation, VectorisesRootsGuardedDivisionsFloorFminAndFmax) {
  const auto x = around_zero();
  const Numbers<double> y("y", count);
  std::feclearexcept(FE_ALL_EXCEPT);
  cohort::parallel_for(cohort::RangePolicy<cohort::Serial>(0, count),
                       [=](int i) { y(i) = guarded(x(i)); });
  EXPECT_EQ(std::fetestexcept(trapped), FE_INVALID | FE_DIVBYZERO);
}

TEST(Speculation, VectorisesAKernelThatIsAMemberTemplate) {
  const auto x = around_zero();
  const Numbers<double> y("y", count);
  const Solver<double> solver{x.data(), y.data()};
  std::feclearexcept(FE_ALL_EXCEPT);
  cohort::parallel_for(cohort::RangePolicy<cohort::Serial, Sum<8>>(0, count), solver);
  EXPECT_EQ(std::fetestexcept(trapped), FE_INVALID);
}

TEST(Speculation, VectorisesTheRowsOfAShortRange) {
  const auto x = around_zero();
  const Numbers<double> y("y", 4 * count);
  std::feclearexcept(FE_ALL_EXCEPT);
  cohort::parallel_for(cohort::RangePolicy<cohort::Serial>(0, 4), [=](int row) {
    for (int i = 0; i != count; ++i) y(row * count + i) = guarded(x(i));
  });
  EXPECT_EQ(std::fetestexcept(trapped), FE_INVALID | FE_DIVBYZERO);
}

TEST(Speculation, VectorisesAKernelWithInnerLoopsAndASwitch) {
  constexpr int species = 18;
  const auto x = tabulate<double>(species * count, [](int i) { return i % 4; });
  const Numbers<double> y("y", count);
  const volatile bool chosen = true;
  std::feclearexcept(FE_ALL_EXCEPT);
  cohort::parallel_for(cohort::RangePolicy<cohort::Serial>(0, count), [=, adds = chosen](int i) {
    double total = 0;
    for (int s = 0; s != species; ++s) {
      const double amount = x(s * count + i);
      const double inverse = amount > 0 ? 1 / amount : 0;
      total = adds ? total + inverse : total * inverse;
    }
    y(i) = total;
  });
  EXPECT_EQ(std::fetestexcept(trapped), FE_DIVBYZERO);
}
#endif

// Without speculation.hpp, clang needs a flag of the user's to respect traps.
#if COHORT_CAN_SPECULATE || !defined(__clang__)

/// Expects `action`, in a process of its own, to end as `ends` says.
template <class Action, class Ends>
void expect_end(const Ends& ends, const Action& action) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT((action(), std::_Exit(testing::Test::HasFailure())), ends, "");
}

TEST(Traps, ABranchThatIsNotTakenRaisesNoSignal) {
  expect_end(testing::ExitedWithCode(0), [] {
    feenableexcept(trapped);
    run_guarded<Space>();
  });
}

TEST(Traps, TheVectorUnitsMasksCountByThemselves) {
  expect_end(testing::ExitedWithCode(0), [] {
    _MM_SET_EXCEPTION_MASK(_MM_MASK_MASK & ~_MM_MASK_DIV_ZERO);
    run_guarded<Space>();
  });
}

TEST(Traps, OtherThreadsMayTrapWhileTheCallerDoesNot) {
  expect_end(testing::ExitedWithCode(0), [] {
    const int threads = Space().concurrency();
    cohort::parallel_for(Teams(1, threads), [](const auto& /*team*/) { feenableexcept(trapped); });
    fedisableexcept(trapped);
    const auto x = around_zero();
    cohort::parallel_for(Teams(1, threads), [=](const auto& team) {
      cohort::parallel_for(cohort::TeamVectorRange(team, count),
                           [&](int i) { x(i) = guarded(x(i)); });
    });
  });
}

__attribute__((noinline)) void take_roots(double* x, int size) {
  for (int i = 0; i < size; ++i) {
    if (x[i] > 0) x[i] = 1 / sqrt(x[i]);
  }
}

TEST(Traps, CodeOutsideKernelsRaisesNoSignal) {
  expect_end(testing::ExitedWithCode(0), [] {
    feenableexcept(trapped);
    const auto x = around_zero();
    take_roots(x.data(), count);
    EXPECT_EQ(x(0), -1);
  });
}

template <class Function>
void run_with_traps(const Function& function) {
  const auto x = around_zero();
  feenableexcept(trapped);
  cohort::parallel_for(cohort::RangePolicy<Space>(0, count), [=](int i) { x(i) = function(x(i)); });
}

TEST(Traps, AQuietNanInFmaxRaisesNoSignal) {
  expect_end(testing::ExitedWithCode(0), [] {
    const volatile double hidden = NAN;
    run_with_traps([missing = hidden](double x) { return cohort::fmax(x, missing); });
  });
}

TEST(Traps, ARealFaultRaisesTheSignal) {
  const testing::KilledBySignal is_signalled(SIGFPE);
  expect_end(is_signalled, [] { run_with_traps([](double x) { return sqrt(x); }); });
  expect_end(is_signalled, [] { run_with_traps([](double x) { return x >= 0 ? 1 / x : 0; }); });
}

#endif

/// The product is fused into the sums only where both sides of the branch are computed.
template <class T>
T fusable(T a, T b) {
  const T product = a * b;
  return a > 0 ? product + b : (product - a) / 3;
}

template <class T>
Numbers<T> wave(int size) {
  return tabulate<T>(size + 1, [](int i) { return std::sin(i); });
}

/// Expects `run(Policy)` to return the same on one thread, on all, and under the dynamic schedule.
template <template <class...> class Policy, class... Traits, class Run>
void expect_same_however_cut(const Run& run) {
  using Dynamic = cohort::Schedule<cohort::Dynamic>;
  const auto alone = run(std::type_identity<Policy<cohort::Serial, Traits...>>());
  EXPECT_TRUE(run(std::type_identity<Policy<Space, Traits...>>()) == alone);
  EXPECT_TRUE(run(std::type_identity<Policy<Space, Dynamic, Traits...>>()) == alone);
}

/// Shorter ranges are cut anywhere.
constexpr int sizes[] = {513, 601, 1003, 3001, 4097, 30'001};

template <class T>
void expect_same_range(int size) {
  const auto a = wave<T>(size);
  expect_same_however_cut<cohort::RangePolicy>([&]<class Policy>(std::type_identity<Policy>) {
    std::vector<T> results(size);
    cohort::parallel_for(Policy(0, size),
                         [=, out = results.data()](int i) { out[i] = fusable(a(i), a(i + 1)); });
    return results;
  });
}

TEST(SameBits, ARangeRoundsAlikeWhereverItIsCut) {
  for (const int size : sizes) {
    SCOPED_TRACE(size);
    expect_same_range<double>(size);
    expect_same_range<float>(size);
  }
}

TEST(SameBits, ABoxRoundsAlikeWhereverItIsCut) {
  for (const int side : {23, 37, 135, 183, 201, 223}) {
    for (const int tile : {0, 5, 70}) {
      SCOPED_TRACE(testing::Message() << side << " in tiles of " << tile);
      const auto a = wave<double>(side * side);
      expect_same_however_cut<cohort::MDRangePolicy, cohort::Rank<2>>(
          [&]<class Policy>(std::type_identity<Policy>) {
            std::vector<double> results(a.size());
            cohort::parallel_for(Policy({0, 0}, {side, side}, {tile, tile}),
                                 [=, out = results.data()](int j, int i) {
                                   out[j * side + i] =
                                       fusable(a(j * side + i), a(j * side + i + 1));
                                 });
            return results;
          });
    }
  }
}

TEST(SameBits, ASumAndACountRoundAlikeWhereverTheyAreCut) {
  std::vector<int> lengths(std::begin(sizes), std::end(sizes));
#ifndef __AVX512F__  // With masks, g++ fuses across branches even without speculation.
  lengths.insert(lengths.end(), {13, 61, 301, 512});
#endif
  for (const int size : lengths) {
    SCOPED_TRACE(size);
    const auto a = wave<double>(size);
    const auto unfused = tabulate<double>(size, [&](int i) {
      const volatile double first = a(i);
      return fusable<double>(first, a(i + 1));
    });
    expect_same_however_cut<cohort::RangePolicy>([&]<class Policy>(std::type_identity<Policy>) {
      std::pair<double, long> differences;
      cohort::parallel_reduce(
          Policy(0, size), [=](int i, double& sum) { sum += fusable(a(i), a(i + 1)) - unfused(i); },
          differences.first);
      cohort::parallel_reduce(
          Policy(0, size), [=](int i, long& sum) { sum += fusable(a(i), a(i + 1)) != unfused(i); },
          differences.second);
      return differences;
    });
  }
}

TEST(VectorRange, UpdatesThatMayCollideAreAllMade) {
  const auto bin = tabulate<int>(count, [](int i) { return i % 3; });
  const Numbers<double> atomically("atomically", 3), singly("singly", 3), scattered("scattered", 3);
  const cohort::View<double*, cohort::HostSpace> target = scattered;
  const cohort::ScatterView<double*, cohort::LayoutRight, cohort::Serial> scatter(target);
  cohort::parallel_for(cohort::TeamPolicy<cohort::Serial>(1, 1), [=](const auto& team) {
    const auto range = cohort::ThreadVectorRange(team, 999);
    const auto access = scatter.access();
    cohort::parallel_for(range, [&](int i) { cohort::atomic_add(&atomically(bin(i)), 1.0); });
    cohort::parallel_for(range, [&](int i) { access(bin(i)) += 1.0; });
    cohort::parallel_for(range, [&](int i) {
      cohort::single(cohort::PerThread(team), [&] { singly(bin(i)) += 1; });
    });
  });
  cohort::contribute(target, scatter);
  for (const auto& sums : {atomically, singly, scattered}) {
    for (int k = 0; k != 3; ++k) EXPECT_EQ(sums(k), 333) << sums.label();
  }
}

}  // namespace
