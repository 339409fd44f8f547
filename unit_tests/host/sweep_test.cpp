// Sweeps give the bits of separate launches, in each mode and at any thread count.
#include <cohort/algorithms/offset_view.hpp>
#include <cohort/algorithms/random.hpp>
#include <cohort/algorithms/std_algorithms.hpp>
#include <cohort/cohort.hpp>
#include <cohort/exec_spaces/host/sweep/pass.hpp>
#include <cohort/graph.hpp>
#include <cohort/simd.hpp>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstdlib>
#include <functional>
#include <random>
#include <stdexcept>
#include <string>
#include <string_view>
#include <thread>
#include <tuple>
#include <vector>

namespace {

namespace host = cohort::detail::host;

using Space = cohort::DefaultHostExecutionSpace;
using Range = cohort::RangePolicy<Space>;
using Box = cohort::MDRangePolicy<Space, cohort::Rank<2>>;
using Line = cohort::View<double*, cohort::HostSpace>;
using Grid = cohort::View<double**, cohort::HostSpace>;
using Total = cohort::View<double, cohort::HostSpace>;

class Sweep : public testing::TestWithParam<std::tuple<const char*, int>> {
 protected:
  void SetUp() override {
    setenv("COHORT_SWEEP", std::get<0>(GetParam()), 1);
    cohort::initialize(cohort::InitializationSettings().set_num_threads(std::get<1>(GetParam())));
  }
  void TearDown() override { cohort::finalize(); }

  static bool is_thin() { return std::string(std::get<0>(GetParam())) == " Thin"; }
  static bool is_off() { return std::string(std::get<0>(GetParam())) == "no"; }
};

INSTANTIATE_TEST_SUITE_P(Modes, Sweep,
                         testing::Values(std::tuple("on", 1), std::tuple("on", 2),
                                         std::tuple("on", 3), std::tuple("no", 2),
                                         std::tuple(" Thin", 1), std::tuple(" Thin", 2),
                                         std::tuple(" Thin", 7)));

template <class V>
std::vector<double> values_of(const V& view) {
  return {view.data(), view.data() + view.size()};
}

/// Its product is fused into the sums only in vector code.
double blend(double a, double b) {
  const double product = a * b;
  return a > 0 ? 0.3 * (product + b) - 0.2 : (product - a) / 3 + 0.1;
}

/// A random chain of stencils, fills, copies and reductions over `rows` of `columns` points. With
/// no columns, it is over ranges.
template <class Array>
class Chain {
 public:
  Chain(unsigned seed, int rows, int columns) : random_(seed), rows_(rows), columns_(columns) {
    for (Array& array : arrays_) {
      if constexpr (is_range) {
        array = Array("array", rows);
      } else {
        array = Array("array", rows, columns);
      }
      const int phase = draw(0, 99);
      for (std::size_t k = 0; k != array.size(); ++k) {
        array.data()[k] = static_cast<double>((k * k + phase) % 201) / 101 - 1;
      }
    }
    reach = draw(0, 3);
  }

  void launch(const Space& space) {
    for (int count = draw(2, 12); count != 0; --count) {
      const int target = draw(0, 3);
      const Array to = arrays_[target];
      const Array from = arrays_[(target + draw(1, 3)) % 4];
      switch (draw(0, 11)) {
        case 0:
          cohort::deep_copy(space, to, 0.25 * draw(0, 2));
          break;
        case 1:
          cohort::deep_copy(space, to, from);
          break;
        case 2:
        case 3:
          reduce(space, to, from);
          break;
        case 4:
        case 5:
          over_packs(space, to, from);
          break;
        default:
          cohort::parallel_for(policy(space), stencil(to, from));
      }
    }
  }

  std::vector<std::vector<double>> state() const {
    std::vector<std::vector<double>> all;
    for (const Array& array : arrays_) all.push_back(values_of(array));
    all.push_back(values_of(sums_));
    all.push_back(values_of(counts_));
    return all;
  }

  int reach;

 private:
  static constexpr bool is_range = Array::rank() == 1;

  int draw(int least, int most) { return std::uniform_int_distribution(least, most)(random_); }

  /// Mostly all the rows that the reach allows; otherwise any run of them.
  auto policy(const Space& space) {
    int first = reach;
    int last = std::max(rows_ - reach, first);
    if (draw(0, 2) == 0) {
      first = draw(first, last);
      last = draw(first, draw(0, 1) == 0 ? last : std::min(first + 2, last));
    }
    if constexpr (is_range) {
      return Range(space, first, last);
    } else {
      const int tile = draw(0, 3) == 0 ? 8 : 0;
      return Box(space, {first, draw(0, 1)}, {last, columns_}, {tile, tile});
    }
  }

  auto stencil(const Array& to, const Array& from) {
    return [=, up = draw(0, reach), down = reach](int j, auto... i) {
      to(j, i...) = blend(from(j + up, i...), from(j - down, i...)) + to(j, i...) / 4;
    };
  }

  void over_packs(const Space& space, const Array& to, const Array& from) {
    using Index = cohort::simd_index<double, 4>;
    using Real = cohort::simd<double, 4>;
    const auto packs = cohort::vectorized<double, 4>(policy(space));
    const int down = reach;
    const auto sum = cohort::subview(sums_, results_++);
    if constexpr (is_range) {
      cohort::parallel_for(packs,
                           [=](Index j) { to(j) = 0.3 * Real(from(j - down)) + from(j + down); });
      cohort::parallel_reduce(packs, [=](Index j, Real& part) { part += Real(to(j + down)); }, sum);
    } else {
      cohort::parallel_for(packs, [=](int j, Index i) {
        to(j, i) = 0.3 * Real(from(j - down, i)) + from(j + down, i);
      });
      cohort::parallel_reduce(
          packs, [=](int j, Index i, Real& part) { part += Real(to(j + down, i)); }, sum);
    }
  }

  void reduce(const Space& space, const Array& to, const Array& from) {
    const auto write = stencil(to, from);
    const auto sum = cohort::subview(sums_, results_++);
    const auto count = cohort::subview(counts_, results_++);
    if constexpr (is_range) {
      cohort::parallel_reduce(
          policy(space), [=](int j, double& part) { write(j), part += to(j); }, sum);
      cohort::parallel_reduce(policy(space), [=](int j, long& part) { part += to(j) > 0; }, count);
    } else {
      cohort::parallel_reduce(
          policy(space), [=](int j, int i, double& part) { write(j, i), part += to(j, i); }, sum);
      cohort::parallel_reduce(
          policy(space), [=](int j, int i, long& part) { part += to(j, i) > 0; }, count);
    }
  }

  std::mt19937 random_;
  int rows_;
  int columns_;
  std::array<Array, 4> arrays_;
  // Making a View would end a pass.
  Line sums_{"sums", 24};
  cohort::View<long*, cohort::HostSpace> counts_{"counts", 24};
  int results_ = 0;
};

void run_as_sweep(const Space& space, int reach, const std::function<void()>& launches) {
  cohort::sweep(space, reach, launches);
}

template <class Array, class Run = decltype(&run_as_sweep)>
void expect_like_separate_launches(const Space& space, unsigned seed, int rows, int columns = 0,
                                   const Run& run = &run_as_sweep) {
  Chain<Array> separate(seed, rows, columns), swept(seed, rows, columns);
  separate.launch(space);
  space.fence();
  run(space, swept.reach, [&] { swept.launch(space); });
  EXPECT_TRUE(swept.state() == separate.state())
      << "seed " << seed << ", " << rows << " by " << columns;
}

constexpr int shapes[][2] = {{7, 5}, {40, 33}, {9, 700}, {300, 3}, {150, 97}};
constexpr int lengths[] = {9, 300, 1'003, 5'000, 20'011};

TEST_P(Sweep, RandomChainsGiveTheSameBits) {
  for (unsigned seed = 0; seed != 30; ++seed) {
    expect_like_separate_launches<Grid>(Space(), seed, shapes[seed % 5][0], shapes[seed % 5][1]);
    expect_like_separate_launches<Line>(Space(), seed, lengths[seed % 5]);
  }
  for (unsigned seed = 0; seed != 3; ++seed) {
    expect_like_separate_launches<Grid>(Space(), seed, 511, 417);
    expect_like_separate_launches<Line>(Space(), seed, 210'001);
  }
}

/// Runs each chain of launches that a sweep could take as one pass, in the blocks that it is given.
struct Passes final : cohort::detail::Recorder {
  Passes(int chain_reach, const host::Blocking& given) : reach(chain_reach), blocking(given) {}

  void run() {
    blocking.stages = all.size();
    if (!all.empty()) host::run_pass(Space().impl_instance(), "pass", all, reach, blocking);
    all.clear();
  }

  void take_job(host::Instance& instance, std::string_view label, const host::Job& job,
                bool waits) override {
    if (host::Stage::can_be(job)) {
      all.emplace_back(label, job);
      if (job.code->pattern == host::Pattern::reduce) run();
    } else {
      run();
      host::enqueue(instance, label, job, waits);
    }
  }
  void take_step(host::Instance&, std::string_view, host::Step) override { FAIL(); }
  void take_task(host::Instance&, std::function<void()>) override { FAIL(); }
  void take_owner(host::Instance&, const cohort::detail::Tracker&) override {}
  void expect_wait(std::string_view) override {}

  int reach;
  host::Blocking blocking;
  std::vector<host::Stage> all;
};

TEST_P(Sweep, AnyBlockingGivesTheSameBits) {
  for (unsigned seed = 0; seed != 40; ++seed) {
    const auto pass_over = [&](int indices) {
      return [=](const Space& /*space*/, int reach, const std::function<void()>& launches) {
        Passes passes(reach, {.block = 1 + indices / static_cast<int>(1 + seed % 13),
                              .grain = 64,
                              .is_shared = seed % 2 == 0,
                              .domain = {0, indices}});
        passes.record(launches);
        passes.run();
      };
    };
    const auto [rows, columns] = shapes[seed % 5];
    const int length = lengths[seed % 5];
    expect_like_separate_launches<Grid>(Space(), seed, rows, columns, pass_over(rows));
    expect_like_separate_launches<Line>(Space(), seed, length, 0, pass_over(length));
  }
}

TEST_P(Sweep, IsCompleteOnReturnOnAPartition) {
  const auto parts = cohort::partition_space(Space(), 1, 2);
  for (unsigned seed = 0; seed != 4; ++seed) {
    expect_like_separate_launches<Grid>(parts[1], seed, 511, 417);
  }
}

constexpr int size = 200'000;

void set_to_index(const Line& x) {
  cohort::parallel_for(Range(0, size), [=](int i) { x(i) = i; });
}

void reverse_into(const Line& to, const Line& from) {
  cohort::parallel_for(Range(0, size), [=](int i) { to(i) = from(size - 1 - i); });
}

TEST_P(Sweep, ThinBlocksShowAReachThatIsTooSmall) {
  // The broken promise would be a race between threads, unless the launches are separate.
  const Space space = is_off() ? Space() : cohort::partition_space(Space(), 1, 99)[0];
  const Line x("x", size), y("y", size);
  cohort::sweep(space, 0, [&] {
    cohort::parallel_for(Range(space, 0, size), [=](int i) { x(i) = i; });
    cohort::parallel_for(Range(space, 0, size - 1), [=](int i) { y(i) = x(i + 1); });
  });
  int stale = 0;
  for (int i = 0; i != size - 1; ++i) stale += y(i) != i + 1;
  if (is_thin()) {
    EXPECT_GT(stale, size / 10);
  } else if (is_off()) {
    EXPECT_EQ(stale, 0);
  }
}

// The caller reaches its border first. A kernel that ends near there needs the most of the next
// part.
TEST_P(Sweep, WaitsForASlowNeighbourWhereverAKernelEnds) {
  constexpr int rows = 12, columns = 520, reach = 1;
  for (int end = 1; end <= rows - reach; ++end) {
    const Grid x("x", rows, columns), y("y", end, columns);
    cohort::sweep(Space(), reach, [&] {
      cohort::parallel_for(Box({0, 0}, {rows, columns}),
                           [=, caller = std::this_thread::get_id()](int j, int i) {
                             if (i == 0 && std::this_thread::get_id() != caller) {
                               std::this_thread::sleep_for(std::chrono::milliseconds(1));
                             }
                             x(j, i) = 1;
                           });
      cohort::parallel_for(Box({0, 0}, {end, columns}),
                           [=](int j, int i) { y(j, i) = x(j + reach, i); });
    });
    ASSERT_EQ(std::count(y.data(), y.data() + y.size(), 1), end * columns) << "end " << end;
  }
}

TEST_P(Sweep, AnyReachIsAllowedButANegativeOne) {
  const Line x("x", size), y("y", size);
  cohort::sweep(Space(), INT64_MAX, [&] { set_to_index(x), reverse_into(y, x); });
  EXPECT_EQ(y(0), size - 1);
  EXPECT_THAT([] { cohort::sweep(Space(), -1, [] {}); },
              testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr("0 or more")));
}

// Each of these reads far beyond the reach, or writes what the next kernel reads that way.
TEST_P(Sweep, WhatItCannotCutRunsAfterWhatIsRecordedAndBeforeTheRest) {
  const Space space;
  const Line x("x", size), y("y", size), z("z", size);
  const auto reversed = [=](int i) { y(i) = x(size - 1 - i); };
  const auto half = [](const Line& line, int which) {
    return cohort::subview(line, cohort::pair(which * size / 2, (which + 1) * size / 2));
  };
  const std::vector<std::function<void()>> reversals = {
      [&] { space.fence(), reverse_into(y, x), cohort::fence(); },
      [&] {
        double sum = 0;
        cohort::parallel_reduce(Range(0, size), [=](int i, double&) { reversed(i); }, sum);
      },
      [&] { cohort::parallel_scan(Range(0, size), [=](int i, double&, bool) { reversed(i); }); },
      [&] { cohort::parallel_for(Box({0, 0}, {size, 1}), [=](int i, int) { reversed(i); }); },
      [&] {
        cohort::parallel_for(cohort::TeamPolicy<Space>(size, 1),
                             [=](const auto& team) { reversed(team.league_rank()); });
      },
      [&] { cohort::parallel_for(cohort::RangePolicy<cohort::Serial>(0, size), reversed); },
      [&] { cohort::reverse_copy(space, x, y); },
  };
  for (std::size_t k = 0; k != reversals.size(); ++k) {
    for (const Line& line : {x, y, z}) cohort::deep_copy(line, -1);
    cohort::sweep(space, 0, [&] {
      set_to_index(x);
      reversals[k]();
      cohort::parallel_for(Range(0, size), [=](int i) { z(i) = y(i), x(i) = -2; });
    });
    for (int i = 0; i != size; ++i) ASSERT_EQ(z(i), size - 1 - i) << "case " << k;
  }

  cohort::sweep(space, 0, [&] {
    set_to_index(x);
    cohort::deep_copy(space, half(y, 0), half(x, 1));
    cohort::deep_copy(space, x, y);
  });
  for (int i = 0; i != size / 2; ++i) ASSERT_EQ(x(i), size / 2 + i);
}

TEST_P(Sweep, AnOffsetViewIsFilledInItsOwnIndices) {
  const cohort::OffsetView<double*, cohort::HostSpace> x("x", {-size, -1});
  cohort::sweep(Space(), 0, [&] {
    cohort::deep_copy(Space(), x, 1.0);
    cohort::parallel_for(cohort::RangePolicy<Space, int>(-size, 0), [=](int i) { x(i) += 1; });
  });
  EXPECT_THAT(values_of(x), testing::Each(2));
}

TEST_P(Sweep, AKernelCanUseAnEarlierReductionsResult) {
  const Line x("x", size);
  const Total greatest("greatest");
  const auto read_through = [&](auto result) {
    greatest() = 0;
    cohort::sweep(Space(), 0, [&] {
      set_to_index(x);
      cohort::parallel_reduce(
          Range(0, size), [=](int i, double& most) { most = std::max(most, x(i)); },
          cohort::Max<double, cohort::HostSpace>(greatest));
      cohort::parallel_for(Range(0, size), [=](int i) { x(i) -= result(); });
    });
    for (int i = 0; i != size; ++i) ASSERT_EQ(x(i), i - (size - 1));
  };
  read_through(greatest);
  read_through(Total(greatest.data()));
}

TEST_P(Sweep, AGeneratorGivesTheSameNumbers) {
  const auto draw = [](const std::function<void(const std::function<void()>&)>& run) {
    const cohort::Random_XorShift64_Pool<Space> pool(7);
    const Line x("x", size);
    run([&] {
      set_to_index(x);
      for (int round = 0; round != 2; ++round) {
        cohort::parallel_for(Range(0, size), [=](int i) {
          auto generator = pool.get_state();
          x(i) = x(i) / 2 + generator.drand();
          pool.free_state(generator);
        });
      }
    });
    return values_of(x);
  };
  EXPECT_TRUE(draw([](const auto& launches) { cohort::sweep(Space(), 1, launches); }) ==
              draw([](const auto& launches) { launches(); }));
}

TEST_P(Sweep, TemporariesLiveLongEnoughAndDoNotPileUp) {
  constexpr int length = 1 << 18;
  const Line sum("sum", length);
  cohort::sweep(Space(), 0, [&] {
    for (int step = 0; step != 6; ++step) {
      const Line term(cohort::view_alloc("term", cohort::WithoutInitializing), length);
      cohort::deep_copy(Space(), term, step);
      cohort::parallel_for(Range(0, size), [=](int i) { sum(i) += term(i); });
      EXPECT_LE(sum.use_count(), 3);
    }
  });
  EXPECT_EQ(sum(size - 1), 15);
}

TEST_P(Sweep, ExceptionsReachTheCallerAndLeaveItUsable) {
  const Line x("x", size);
  for (const int failing : {0, size / 2, size - 1}) {
    const auto launches = [&] {
      set_to_index(x);
      cohort::parallel_for(Range(0, size), [=](int i) {
        if (x(i) == failing) throw std::logic_error("kernel");
      });
    };
    EXPECT_THROW(cohort::sweep(Space(), 1, launches), std::logic_error);
  }
  cohort::deep_copy(x, 0);
  EXPECT_THROW(cohort::sweep(Space(), 1, [&] { set_to_index(x), throw std::domain_error("host"); }),
               std::domain_error);
  EXPECT_EQ(x(size - 1), size - 1);
  expect_like_separate_launches<Grid>(Space(), 1, 511, 417);
}

TEST_P(Sweep, CanBeNestedAndLong) {
  const Grid x("x", 100, 500);
  const auto count = [&] {
    cohort::parallel_for(Box({0, 0}, {100, 500}), [=](int j, int i) { x(j, i) += 1; });
  };
  cohort::sweep(Space(), 1, [&] {
    count();
    cohort::sweep(Space(), 0, [&] {
      for (int step = 0; step != 300; ++step) count();
    });
    count();
  });
  EXPECT_THAT(values_of(x), testing::Each(302));
}

TEST_P(Sweep, OverPacksCanBeANodeOfAGraph) {
  using Index = cohort::simd_index<double>;
  using Real = cohort::simd<double>;
  const Line x("x", size);
  const Total sum("sum");
  const auto packs = cohort::vectorized<double>(size);
  const auto count = [=](Index i) { x(i) += 1.0; };
  const auto graph = cohort::create_graph(Space(), [&](const auto& root) {
    root.then_parallel_for(packs, count)
        .then_capture(Space(),
                      [&](const Space& space) {
                        cohort::sweep(space, 0, [&] {
                          for (int step = 0; step != 2; ++step) {
                            cohort::parallel_for(cohort::vectorized<double>(Range(0, size)), count);
                          }
                        });
                      })
        .then_parallel_reduce(packs, [=](Index i, Real& part) { part += x(i); }, sum);
  });
  graph.submit();
  graph.submit();
  cohort::fence();
  EXPECT_EQ(sum(), 6.0 * size);
}

/// The passes for Jacobi steps on four threads, each with 1 MiB of its own cache and 8 MiB more.
std::vector<host::Blocking> passes_for(int rows, int columns, int steps) {
  const cohort::ScopeGuard guard;
  const Grid u(cohort::view_alloc("u", cohort::WithoutInitializing), rows, columns);
  const Grid v(cohort::view_alloc("v", cohort::WithoutInitializing), rows, columns);
  const auto kernel = [=](int j, int i) { v(j, i) = u(j, i); };
  std::vector<host::Stage> stages;
  for (int step = 0; step != steps; ++step) {
    stages.emplace_back("step", host::Engine::prepare_for(Box({0, 0}, {rows, columns}), kernel));
  }
  return host::plan_passes(stages, {1, 4, {1 << 20, 8 << 20}, false});
}

TEST(SweepPlans, SuitTheChainAndTheDomain) {
  using host::Blocking;
  using testing::AllOf, testing::Each, testing::ElementsAre, testing::Field, testing::Gt,
      testing::Lt;
  const auto has = [](auto stages, bool is_shared) {
    return AllOf(Field(&Blocking::stages, stages), Field(&Blocking::is_shared, is_shared));
  };
  EXPECT_THAT(passes_for(3000, 3000, 8), ElementsAre(has(8, false)));
  EXPECT_THAT(passes_for(3000, 3000, 200), Each(has(AllOf(Gt(4), Lt(100)), false)));
  EXPECT_THAT(passes_for(22, 200'000, 4), ElementsAre(has(4, true)));
  EXPECT_THAT(passes_for(4, 4'000'000, 4), Each(has(1, false))) << "no row fits the cache";
  EXPECT_THAT(passes_for(40, 2000, 8), Each(has(1, false))) << "all fits the cache";
}

}  // namespace

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
