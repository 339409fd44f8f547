// What Kokkos programs write, and expect to work.

// Programs declare Kokkos's templates before they include anything.
namespace Kokkos {
template <class, class...>
class View;
}

#include <Kokkos_Core.hpp>

#include <cohort/exec_spaces/host/threads/topology.hpp>

#include <gmock/gmock.h>

#include <latch>
#include <thread>

struct Interval {
  int low = 0;
  int high = 0;

  KOKKOS_FUNCTION Interval& operator+=(const Interval& other) {
    low += other.low;
    high += other.high;
    return *this;
  }
};

namespace Kokkos {
template <>
struct reduction_identity<Interval> {
  KOKKOS_FUNCTION static Interval sum() { return {}; }
};
}  // namespace Kokkos

namespace {

using Host = Kokkos::DefaultHostExecutionSpace;
using Range = Kokkos::RangePolicy<Host>;

static_assert(KOKKOS_VERSION == 50100 && KOKKOS_VERSION_GREATER(4, 7, 99));
static_assert(Kokkos::Experimental::finite_max_v<short> == 32767);

template <class T>
using Rank = decltype(T::rank);
static_assert(Kokkos::is_detected_v<Rank, Kokkos::View<int*>> && !Kokkos::is_detected_v<Rank, int>);

struct Count {
  using execution_space = Host;

  template <class Index>
  KOKKOS_FUNCTION void operator()(const Index& /*i*/, int& count) const {
    ++count;
  }
  KOKKOS_FUNCTION void operator()(int /*i*/, int /*j*/, int& count) const { ++count; }
};

template <class Work>
int count(Work work) {
  int total = 0;
  Kokkos::parallel_reduce(work, Count(), total);
  return total;
}

struct AddInterval {
  KOKKOS_FUNCTION void operator()(int i, Interval& sum) const { sum += {i, 2 * i}; }
};

TEST(KokkosFront, UsesASpecialisationInItsNamespace) {
  Interval sum;
  Kokkos::parallel_reduce(Range(0, 5), AddInterval(), Kokkos::Sum<Interval>(sum));
  EXPECT_EQ(sum.low, 10);
  EXPECT_EQ(sum.high, 20);
}

TEST(KokkosFront, TakesCornersInDoubleBraces) {
  using Box = Kokkos::MDRangePolicy<Host, Kokkos::Rank<2>>;
  const std::size_t rows = 3;
  EXPECT_EQ(count(Box({{0, 0}}, {{3, 4}})), 12);
  EXPECT_EQ(count(Box({{0, 1}}, {{rows, 4}}, {{rows, 2}})), 9);
}

// A constant with no definition cannot be bound to a reference. This file is built without
// optimisation, so that doing so fails to link.
struct Sizes {
  static const int three = 3;
};

TEST(KokkosFront, TakesSizesByValue) {
  Kokkos::View<int**, Host> view("view", Sizes::three, Sizes::three);
  Kokkos::resize(view, Sizes::three, 4);
  EXPECT_EQ(view.stride_0(), 4);
  EXPECT_EQ(count(Range(Sizes::three, 7)), 4);
  EXPECT_EQ(count(Kokkos::TeamPolicy<Host>(Sizes::three, 1)), 3);
  EXPECT_EQ(count(Kokkos::MDRangePolicy<Host, Kokkos::Rank<2>>({0, 0}, {Sizes::three, 2})), 6);
  int total = 0;
  Kokkos::parallel_reduce(Sizes::three, Count(), total);
  EXPECT_EQ(total, 3);
}

TEST(KokkosFront, ALaunchOnAPartitionIsDoneOnReturn) {
  using namespace Kokkos::Experimental;
  const std::vector<Host> by_list = partition_space(Host(), std::vector{1, 1});
  const std::vector<Host> by_weights = partition_space(Host(), 1, 1);
  std::latch all_run_at_once(4);
  std::vector<std::jthread> drivers;
  for (const Host& part : {by_list[0], by_list[1], by_weights[0], by_weights[1]}) {
    drivers.emplace_back([&all_run_at_once, part] {
      bool is_done = false;
      Kokkos::parallel_for(Kokkos::RangePolicy<Host>(part, 0, 1), [&](int) {
        all_run_at_once.arrive_and_wait();
        std::this_thread::sleep_for(std::chrono::milliseconds(5));
        is_done = true;
      });
      EXPECT_TRUE(is_done);
    });
  }
}

TEST(KokkosFront, GivesPartitionsInEveryForm) {
  auto parts = Kokkos::Experimental::partition_space(Host(), 1, 1);
  const std::vector<Host>& as_vector = parts;
  const std::array<Host, 2> as_array = parts;
  const auto [first, second] = parts;
  EXPECT_EQ(&as_vector[1], &parts[1]);
  EXPECT_EQ(as_array[1], second);
  EXPECT_NE(first, second);
}

TEST(KokkosFront, APartitionCountsItsOwnThreads) {
  const auto parts = Kokkos::Experimental::partition_space(Host(), 1, 1000);
  EXPECT_EQ(Host().concurrency(), Kokkos::num_threads());
  EXPECT_EQ(parts[0].concurrency(), 1);
}

TEST(KokkosFront, KeepsTheGapsOfABlockInItsLayout) {
  using Matrix = Kokkos::View<int**, Kokkos::LayoutRight, Host>;
  const Matrix whole("whole", 4, 9);
  const auto block = Kokkos::subview(whole, Kokkos::ALL, std::pair(2, 5));
  const Matrix::uniform_const_type wrapped(block.data(), block.layout());
  EXPECT_EQ(&wrapped(3, 1), &whole(3, 3));
  EXPECT_EQ(Kokkos::create_mirror(block).span(), 12);
  const Kokkos::View<int**, Kokkos::LayoutRight, Kokkos::AnonymousSpace> anywhere = block;
  EXPECT_EQ(&anywhere(3, 1), &whole(3, 3));
}

/// Has none of the members that name a View.
struct Longest {
  using reducer = Longest;
  using value_type = int;
  int& result;

  KOKKOS_FUNCTION void init(int& value) const { value = -1; }
  KOKKOS_FUNCTION void join(int& into, const int& from) const { into = Kokkos::max(into, from); }
  KOKKOS_FUNCTION int& reference() const { return result; }
};

struct UseTeamToken {
  using Teams = Kokkos::TeamPolicy<Host>;
  Kokkos::Experimental::UniqueToken<Host> tokens;
  Kokkos::View<int*, Host> totals;

  KOKKOS_FUNCTION void operator()(const Teams::member_type& team) const {
    const Kokkos::Experimental::AcquireTeamUniqueToken<Teams> token(tokens, team);
    int longest = 0;
    Kokkos::parallel_reduce(
        Kokkos::TeamThreadRange(team, 8), [](int i, int& most) { most = Kokkos::max(most, i); },
        Longest{longest});
    if (team.team_rank() == team.team_size() - 1) totals(token.value()) += longest;
  }
};

TEST(KokkosFront, GivesEachTeamATokenAndTakesAMinimalReducer) {
  const UseTeamToken kernel{Kokkos::Experimental::UniqueToken<Host>(2),
                            Kokkos::View<int*, Host>("totals", 2)};
  Kokkos::parallel_for(UseTeamToken::Teams(50, std::min(2, Host().concurrency())), kernel);
  EXPECT_EQ(kernel.totals(0) + kernel.totals(1), 50 * 7);
}

TEST(KokkosFront, ReportsAllocationsToACallback) {
  static std::uint64_t seen = 0;
  Kokkos::Tools::Experimental::set_allocate_data_callback(
      [](Kokkos::Profiling::SpaceHandle, const char*, const void*, std::uint64_t bytes) {
        seen += bytes;
      });
  const Kokkos::View<double*, Host> view("view", 100);
  Kokkos::Tools::Experimental::set_allocate_data_callback(nullptr);
  EXPECT_EQ(seen, 800);
}

TEST(KokkosFront, AcceptsHints) {
  namespace KE = Kokkos::Experimental;
  const auto hinted = KE::require(Range(0, 9), KE::WorkItemProperty::HintLightWeight);
  EXPECT_EQ(count(KE::prefer(hinted, KE::DesiredOccupancy(50))), 9);
}

TEST(KokkosFront, HasTheOlderSpellings) {
  EXPECT_EQ(Kokkos::Experimental::popcount_builtin(7U), 3);
  EXPECT_EQ(Kokkos::Experimental::bit_cast_builtin<unsigned>(1.0F), 0x3f800000U);
  char copy[4] = {};
  Kokkos::Impl::DeepCopy<Kokkos::HostSpace, Kokkos::HostSpace>(copy, "abc", 3);
  EXPECT_STREQ(copy, "abc");
}

TEST(KokkosFront, DescribesNoMoreThreadsThanTheMachineHas) {
  namespace hwloc = Kokkos::hwloc;
  EXPECT_THAT(
      hwloc::get_available_numa_count() * hwloc::get_available_cores_per_numa() *
          hwloc::get_available_threads_per_core(),
      testing::AllOf(testing::Ge(1U), testing::Le(cohort::detail::host::machine_cpus().size())));
}

#ifndef NDEBUG
TEST(KokkosFrontDeathTest, AssertNamesItsConditionAndPlace) {
  const auto check = [](int i) { KOKKOS_ASSERT(i < 2); };
  check(1);
  EXPECT_DEATH(check(2), "front_test.cpp:[0-9]+: assertion failed: i < 2");
}
#endif

}  // namespace
