// Every operation on packs against the same on each lane, with seeded random operands. This file is
// built for each instruction set.
#include <cohort/simd.hpp>

#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <random>
#include <span>

namespace {

using cohort::simd;

/// A register of each kind of number. The conversions below reach half a register and two.
template <class T>
using Register = simd<T, COHORT_REGISTER_BYTES / sizeof(T)>;
using Packs = testing::Types<Register<double>, Register<float>, Register<std::int32_t>,
                             Register<std::uint64_t>>;

template <class Pack>
class Packed : public testing::Test {
 protected:
  using Lane = typename Pack::value_type;

  /// Few different values, so that lanes often tie. None is 0.
  Pack random() {
    std::array<Lane, Pack::size()> lanes;
    for (Lane& lane : lanes) {
      const int size = 1 + static_cast<int>(engine_() % 12);
      lane = static_cast<Lane>(engine_() % 2 == 0 ? size : -size);
      if constexpr (std::is_floating_point_v<Lane>) lane *= Lane(0.3);
    }
    return Pack(lanes.data());
  }

 private:
  std::mt19937 engine_{17};
};
TYPED_TEST_SUITE(Packed, Packs, );

/// The bits of a number, with all NaNs alike.
template <class T>
std::uint64_t bits_of(T x) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::isnan(x) ? 1 : std::bit_cast<std::uint64_t>(static_cast<double>(x));
  } else {
    return static_cast<std::uint64_t>(x);
  }
}

void expect_bits(const char* what, std::uint64_t found, std::uint64_t expected) {
  EXPECT_EQ(found, expected) << what;
}

template <class Function, class... Pack>
void expect_lanes(const char* what, const Function& function, const Pack&... operands) {
  const auto result = function(operands...);
  static_assert(std::is_same_v<decltype(result[0]), decltype(function(operands[0]...))>);
  for (std::size_t lane = 0; lane != result.size(); ++lane) {
    expect_bits(what, bits_of(result[lane]), bits_of(function(operands[lane]...)));
  }
}

/// Expects an expression in the packs `a` and `b` to give in each lane what it gives for numbers.
#define EXPECT_LANES(...)                                                                         \
  expect_lanes(                                                                                   \
      #__VA_ARGS__, []([[maybe_unused]] auto a, [[maybe_unused]] auto b) { return __VA_ARGS__; }, \
      x, y)

TYPED_TEST(Packed, ComputesAsEachLaneWould) {
  using T = typename TypeParam::value_type;
  for (int round = 0; round != 50; ++round) {
    const TypeParam x = this->random(), y = this->random();
    EXPECT_LANES(-(a + b) / (b * 3));
    EXPECT_LANES(2.5 / a - b);
    EXPECT_LANES((a *= b, a /= 2, a -= b / 3, a));
    EXPECT_LANES(T(2) / cohort::min(a, b) + cohort::max(a, b));
    using std::max;
    EXPECT_LANES(decltype(a)(max(a, b)));
    EXPECT_LANES(cohort::clamp(a, T(2), T(3)));
    EXPECT_LANES(cohort::condition(a <= b, a, 7));
    EXPECT_LANES((cohort::where(a > b, a) /= b, cohort::where(a == b, a) = 5, a));
    EXPECT_LANES((a < b && !(a != 3)) || a >= 2.5);
    if constexpr (std::is_signed_v<T>) EXPECT_LANES(cohort::abs(a));
    if constexpr (std::is_integral_v<T>) {
      EXPECT_LANES((a % b) ^ (~a & (b | 4)));
      EXPECT_LANES((a >> (b & 15)) + (a << 3) - (b >> 1) + (1 << (a & 7)));
    }
  }
}

TYPED_TEST(Packed, MasksCombineAndReduce) {
  using Mask = typename TypeParam::mask_type;
  constexpr std::size_t size = Mask::size();
  for (std::size_t count = 0; count <= size; ++count) {
    const Mask x([&](std::size_t lane) { return lane < count; });
    const Mask y([](std::size_t lane) { return lane % 2 == 0; });
    EXPECT_EQ(any_of(x), count != 0);
    EXPECT_EQ(all_of(x), count == size);
    EXPECT_EQ(none_of(!x), count == size);
    EXPECT_LANES((a == b) != (a < b));
    EXPECT_LANES((a >= b) == (a > b || b <= !a));
    const cohort::basic_simd_mask<float, typename Mask::abi_type> narrow = x;
    const cohort::basic_simd_mask<double, typename Mask::abi_type> wide = narrow;
    for (std::size_t lane = 0; lane != size; ++lane) EXPECT_EQ(wide[lane], lane < count);
  }
}

template <class U, class Pack>
void expect_conversion(const Pack& x) {
  const cohort::rebind_simd_t<U, Pack> converted(x);
  for (std::size_t lane = 0; lane != x.size(); ++lane) {
    expect_bits("conversion", bits_of(converted[lane]), bits_of(static_cast<U>(x[lane])));
  }
}

TYPED_TEST(Packed, Converts) {
  const TypeParam x = this->random();
  expect_conversion<float>(x);
  expect_conversion<double>(x);
  expect_conversion<std::int32_t>(x);
  expect_conversion<std::int64_t>(x);
  expect_conversion<std::uint32_t>(x * x);
}

TYPED_TEST(Packed, ReducesItsLanes) {
  using T = typename TypeParam::value_type;
  using Identity = cohort::reduction_identity<T>;
  for (int round = 0; round != 20; ++round) {
    const TypeParam x(cohort::rebind_simd_t<int, TypeParam>(this->random() * 4) & 63);
    const auto mask = round == 0 ? x != x : x > 30;
    T sum = 0, least = Identity::min(), masked_sum = 0, masked_greatest = Identity::max();
    for (std::size_t lane = 0; lane != x.size(); ++lane) {
      sum += x[lane];
      least = std::min(least, x[lane]);
      if (!mask[lane]) continue;
      masked_sum += x[lane];
      masked_greatest = std::max(masked_greatest, x[lane]);
    }
    expect_bits("sum", bits_of(reduce(x)), bits_of(sum));
    expect_bits("by numbers", bits_of(reduce(x, [](T a, T b) { return a + b; })), bits_of(sum));
    expect_bits("least", bits_of(reduce_min(x)), bits_of(least));
    expect_bits("masked sum", bits_of(reduce(x, mask)), bits_of(masked_sum));
    expect_bits("masked greatest", bits_of(reduce_max(x, mask)), bits_of(masked_greatest));
  }
}

/// A page of memory, and then one that faults.
class Cliff {
 public:
  Cliff() { mprotect(start_ + page_, page_, PROT_NONE); }
  Cliff(const Cliff&) = delete;
  Cliff& operator=(const Cliff&) = delete;
  ~Cliff() { munmap(start_, 2 * page_); }

  template <class T>
  T* last(std::size_t count) const {
    return reinterpret_cast<T*>(start_ + page_) - count;
  }

 private:
  std::size_t page_ = sysconf(_SC_PAGESIZE);
  char* start_ = static_cast<char*>(
      mmap(nullptr, 2 * page_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
};

TYPED_TEST(Packed, TouchesNoMemoryOutsideAMaskOrARow) {
  using T = typename TypeParam::value_type;
  using Index = cohort::basic_simd_index<T, typename TypeParam::abi_type>;
  const Cliff cliff;
  for (int count = 1; count <= static_cast<int>(TypeParam::size()); ++count) {
    T* const memory = cliff.last<T>(count);
    const TypeParam x = this->random();
    const Index i(0, count);
    simd_partial_store(x, memory, i.mask());
    EXPECT_TRUE(
        all_of(simd_partial_load(memory, i.mask()) == condition(i < count && i.mask(), x, 0)));

    const cohort::View<T*, cohort::HostSpace> view(memory, count);
    view(i) *= 2;
    where(i == 0, view(i)) = 1;
    const TypeParam loaded = view(i);
    for (std::size_t lane = 0; lane != x.size(); ++lane) {
      expect_bits("element", bits_of(loaded[lane]), bits_of(i[lane] == 0 ? 1 : 2 * x[i[lane]]));
    }
  }
}

TYPED_TEST(Packed, GathersAndScatters) {
  using T = typename TypeParam::value_type;
  constexpr int size = TypeParam::size();
  const cohort::rebind_simd_t<int, TypeParam> odd([](int lane) { return 2 * (size - lane) - 1; });
  const TypeParam x = this->random();
  const Cliff cliff;
  const std::span<T> memory(cliff.last<T>(2 * size), 2 * size);
  unchecked_scatter_to(x, memory, odd);
  for (int lane = 0; lane != size; ++lane) EXPECT_TRUE(memory[odd[lane]] == x[lane]);
  EXPECT_TRUE(all_of(unchecked_gather_from(memory, odd) == x));

  // Now the last lane's index is negative, and then the first's is too large.
  EXPECT_TRUE(all_of(partial_gather_from(memory, odd - 2) ==
                     TypeParam([&](int lane) { return lane + 1 == size ? 0 : x[lane + 1]; })));
  partial_scatter_to(x, memory, x > 2, odd + 1);
  EXPECT_TRUE(
      all_of(partial_gather_from(memory, odd + 1) == condition(x > 2 && odd + 1 < 2 * size, x, 0)));
}

TYPED_TEST(Packed, MathsHasTheBitsOfTheScalarFunctions) {
  using T = typename TypeParam::value_type;
  if constexpr (std::is_floating_point_v<T>) {
    using Limits = std::numeric_limits<T>;
    const T special[] = {0,
                         -T(0),
                         T(0.5),
                         T(2.5),
                         T(1e22),
                         Limits::denorm_min(),
                         Limits::infinity(),
                         Limits::quiet_NaN()};
    for (int round = 0; round != 200; ++round) {
      const TypeParam x =
          condition(this->random() > 2, special[round % 8], this->random() / this->random());
      const TypeParam y = condition(this->random() > 2, -special[round / 8 % 8], this->random());
#define EXPECT_OF_ONE(name) EXPECT_LANES(cohort::name(a))
#define EXPECT_OF_TWO(name) EXPECT_LANES(cohort::name(a, b))
      EXPECT_OF_ONE(exp), EXPECT_OF_ONE(log), EXPECT_OF_ONE(sin), EXPECT_OF_ONE(cos);
      EXPECT_OF_ONE(tanh), EXPECT_OF_ONE(erf), EXPECT_OF_ONE(cbrt), EXPECT_OF_ONE(sqrt);
      EXPECT_OF_ONE(floor), EXPECT_OF_ONE(ceil), EXPECT_OF_ONE(trunc), EXPECT_OF_ONE(rint);
      EXPECT_OF_ONE(fabs), EXPECT_OF_ONE(isfinite), EXPECT_OF_ONE(tan);
      EXPECT_OF_TWO(pow), EXPECT_OF_TWO(atan2), EXPECT_OF_TWO(hypot);
      EXPECT_OF_TWO(min), EXPECT_OF_TWO(max);
      EXPECT_LANES(cohort::copysign(a, cohort::fmin(b, T(1))));
      // C leaves open which of two zeros wins.
      EXPECT_LANES(cohort::fmax(a, b) + 0);
      EXPECT_LANES(cohort::fma(a, b, a));
      EXPECT_LANES(cohort::pow(a, T(-1)));
    }
    EXPECT_TRUE(all_of(cohort::round(TypeParam(2.5)) == 2));
  }
}

}  // namespace
