// The emulator's seeded and lockstep orders: each shows a planted mistake, and passes its cure.
#include <device/large_values.hpp>

#include <cohort/algorithms/memory_pool.hpp>
#include <cohort/algorithms/random.hpp>
#include <cohort/algorithms/unordered_map.hpp>

#include <set>

namespace cohort_test {
namespace {

constexpr int count = 1000;

void restart(int seed, bool lockstep, int warp_size = 32) {
  cohort::finalize();
  cohort::initialize(cohort::InitializationSettings()
                         .set_emulator_seed(seed)
                         .set_emulator_lockstep(lockstep)
                         .set_emulator_warp_size(warp_size));
}

/// Has every thread call `increment(x)`, and returns x(0).
template <class Increment>
int total_of(const Increment& increment) {
  const Vector<int> x("x", 2);
  cohort::parallel_for("increment", Range(0, count), [=](int) { increment(x); });
  return to_vector(x)[0];
}

const auto atomically = [](const Vector<int>& x) { cohort::atomic_inc(&x(0)); };
const auto plainly = [](const Vector<int>& x) { x(0) += 1; };
const auto in_two_steps = [](const Vector<int>& x) {
  cohort::atomic_store(&x(0), cohort::atomic_load(&x(0)) + 1);
};
const auto under_a_lock = [](const Vector<int>& x) {
  while (cohort::atomic_compare_exchange(&x(1), 0, 1) != 0) continue;
  cohort::memory_fence();
  x(0) += 1;
  cohort::memory_fence();
  cohort::atomic_store(&x(1), 0);
};

TEST(Seeded, LosesUpdatesThatLackAnAtomic) {
  restart(0, false);
  EXPECT_EQ(total_of(plainly), count);
  EXPECT_EQ(total_of(in_two_steps), count);
  for (const int seed : {1, 2, 3}) {
    restart(seed, false);
    EXPECT_LT(total_of(plainly), count);
    EXPECT_LT(total_of(in_two_steps), count);
    EXPECT_EQ(total_of(atomically), count);
    EXPECT_EQ(total_of(under_a_lock), count);
  }
}

int total_in_scratch(bool is_atomic) {
  int total = 0;
  cohort::parallel_reduce(
      Teams(1, 64).set_scratch_size(0, cohort::PerTeam(64)),
      [=](const Team& team, int& sum) {
        const cohort::View<int*, Gpu::scratch_memory_space> x(team.team_scratch(0), 1);
        cohort::single(cohort::PerTeam(team), [&] { x(0) = 0; });
        team.team_barrier();
        if (is_atomic) cohort::atomic_inc(&x(0));
        if (!is_atomic) ++x(0);
        team.team_barrier();
        cohort::single(cohort::PerTeam(team), [&] { sum += x(0); });
      },
      total);
  return total;
}

TEST(Seeded, LosesThemInScratchMemoryToo) {
  restart(1, false);
  EXPECT_EQ(total_in_scratch(true), 64);
  EXPECT_LT(total_in_scratch(false), 64);
}

std::vector<int> tickets_with(int seed) {
  restart(seed, false);
  const Vector<int> tickets("tickets", count + 1);
  cohort::parallel_for(Range(0, count),
                       [=](int i) { tickets(i) = cohort::atomic_fetch_inc(&tickets(count)); });
  return to_vector(tickets);
}

TEST(Seeded, RepeatsTheOrderOfASeed) {
  EXPECT_EQ(tickets_with(1), tickets_with(1));
  EXPECT_NE(tickets_with(1), tickets_with(2));
}

TEST(Lockstep, ReportsALockInsideAWavefront) {
  for (const int width : {32, 64}) {
    restart(0, false, width);
    EXPECT_EQ(total_of(under_a_lock), count);
    restart(0, true, width);
    EXPECT_THAT([] { total_of(under_a_lock); }, FailsWith("\"increment\"", "lockstep"));
    EXPECT_EQ(total_of(atomically), count);
  }
}

TEST(Lockstep, AllowsALockThatOneLaneTakesForItsTeam) {
  restart(0, true, 64);
  const Vector<int> x("x", 2);
  cohort::parallel_for(Teams(50, 64), [=](const Team& team) {
    cohort::single(cohort::PerTeam(team), [&] { under_a_lock(x); });
  });
  EXPECT_EQ(to_vector(x)[0], 50);
}

/// Its threads go in the reverse of their order.
int turns_taken() {
  const Vector<int> turn("turn", 1);
  cohort::parallel_for(Teams(1, 4), [=](const Team& team) {
    while (cohort::atomic_fetch_xor(&turn(0), 0) != 3 - team.team_rank()) continue;
    cohort::atomic_inc(&turn(0));
  });
  return to_vector(turn)[0];
}

TEST(Lockstep, ReportsALaneThatWaitsForAnother) {
  restart(0, false);
  EXPECT_EQ(turns_taken(), 4);
  restart(0, true);
  EXPECT_THAT(turns_taken, FailsWith("lockstep"));
}

TEST(LockTable, ReachesCodeThatIsLoadedLater) {
  namespace detail = cohort::detail;
  restart(0, false);
  const auto lock_table_of = [](const Gpu& space, const auto& variable) {
    const Pinned<std::uintptr_t> seen("seen", 1);
    cohort::parallel_for(Range(space, 0, 1), [=, &variable](int) {
      seen(0) = reinterpret_cast<std::uintptr_t>(variable + 0);
    });
    space.fence();
    return seen(0);
  };
  const std::uintptr_t table = lock_table_of(Gpu(), detail::device_locks);
  // What loading a shared library does.
  COHORT_DEVICE_VARIABLE(unsigned*) late = {};
  const detail::LockPointer enlisted(&late);
  EXPECT_EQ(lock_table_of(Gpu(), late), table);
  const std::uintptr_t other = lock_table_of(Gpu::on_device(1), late);
  EXPECT_THAT(other, testing::AllOf(testing::Ne(0U), testing::Ne(table)));
  EXPECT_EQ(lock_table_of(Gpu::on_device(1), detail::device_locks), other);
}

/// Cohort's own locks, each fought over by whole wavefronts: the seed, lockstep and warp size.
class OwnLocks : public testing::TestWithParam<std::tuple<int, bool, int>> {
 protected:
  void SetUp() override { std::apply(restart, GetParam()); }
};

INSTANTIATE_TEST_SUITE_P(Orders, OwnLocks,
                         testing::Values(std::tuple(1, false, 32), std::tuple(0, true, 64),
                                         std::tuple(2, true, 64), std::tuple(3, true, 32)));

TEST_P(OwnLocks, OfAMapWhoseValuesTakeLocksToo) {
  const cohort::UnorderedMap<int, Triple, Gpu> map(64);
  int added = 0;
  cohort::parallel_reduce(
      Range(0, count),
      [=](int i, int& sum) {
        const auto result = map.insert(i % 50, Triple{});
        sum += result.success() ? 1 : 0;
        cohort::atomic_add(&map.value_at(map.find(i % 50)), {1, 0, 0});
      },
      added);
  EXPECT_EQ(added, 50);

  auto erasable = map;
  erasable.begin_erase();
  long erased = 0;
  cohort::parallel_reduce(
      Range(0, count),
      [=](int i, long& sum) {
        const unsigned slot = map.find(i % 50);
        if (map.erase(i % 50)) sum += map.value_at(slot).x;
      },
      erased);
  EXPECT_EQ(erased, count);
}

TEST_P(OwnLocks, OfAMemoryPool) {
  const cohort::MemoryPool<Gpu> pool(Gpu::memory_space(), 1 << 16, 64, 64, 4096);
  int kept = 0;
  cohort::parallel_reduce(
      Range(0, count),
      [=](int i, int& sum) {
        auto* const block = static_cast<int*>(pool.allocate(64));
        cohort::atomic_store(block, i);
        sum += cohort::atomic_load(block) == i ? 1 : 0;
        pool.deallocate(block, 64);
      },
      kept);
  EXPECT_EQ(kept, count);
}

/// Counts its calls in `counts(0)`, and in the others those that hold each value.
struct UseToken {
  explicit UseToken(int size) : token(size), counts("counts", 1 + size) {}

  void use() const {
    const cohort::AcquireUniqueToken<Gpu> held(token);
    if (cohort::atomic_fetch_inc(&counts(1 + held.value())) != 0) throw std::logic_error("shared");
    cohort::atomic_dec(&counts(1 + held.value()));
    cohort::atomic_inc(&counts(0));
  }
  template <class... Indices>
  void operator()(const Indices&...) const {
    use();
  }
  int take_calls() const {
    const int calls = to_vector(counts)[0];
    cohort::deep_copy(counts, 0);
    return calls;
  }

  cohort::UniqueToken<Gpu> token;
  Vector<int> counts;
};

TEST_P(OwnLocks, OfATokenWithFewerValuesThanThreads) {
  for (const int size : {1, 3, 63, 64, 100}) {
    SCOPED_TRACE(size);
    const UseToken user(size);
    cohort::parallel_for(Range(0, 600), user);
    EXPECT_EQ(user.take_calls(), 600);
    cohort::parallel_for(cohort::MDRangePolicy<Gpu, cohort::Rank<2>>({0, 0}, {20, 30}), user);
    EXPECT_EQ(user.take_calls(), 600);
    int sum = 0;
    cohort::parallel_reduce(Range(0, 600), [=](int, int& partial) { user.use(), ++partial; }, sum);
    EXPECT_EQ(sum + user.take_calls(), 1200);
    cohort::parallel_for(Teams(5, size < 64 ? size : 128), user);
    EXPECT_EQ(user.take_calls(), 5 * (size < 64 ? size : 128));
  }
}

TEST_P(OwnLocks, OfATokenThatWholeTeamsTake) {
  const UseToken user(2);
  cohort::parallel_for(Teams(20, 128), [=](const Team& team) {
    const cohort::AcquireTeamUniqueToken<Teams> held(user.token, team);
    if (team.team_rank() == 0) user.counts(1 + held.value()) += 1;
  });
  const std::vector<int> counts = to_vector(user.counts);
  EXPECT_EQ(counts[1] + counts[2], 20);
}

TEST(Lockstep, RefusesTokensThatCannotServeAWavefront) {
  restart(0, true, 64);
  const auto scan_with = [](const UseToken& user, int points) {
    cohort::parallel_scan("tally", Range(0, points), [=](int, int&, bool is_final) {
      if (is_final) user.use();
    });
    return user.take_calls();
  };
  const UseToken two(2);
  EXPECT_THAT([&] { scan_with(two, 600); }, FailsWith("\"tally\"", "UniqueToken of 2"));
  EXPECT_EQ(scan_with(two, 2), 2);
  EXPECT_EQ(scan_with(UseToken(64), 600), 600);

  cohort::parallel_for(Teams(1, 3), two);
  EXPECT_THAT([] { cohort::fence(); }, FailsWith("AcquireTeamUniqueToken"));
}

TEST_P(OwnLocks, OfARandomPool) {
  const cohort::Random_XorShift64_Pool<Gpu> pool(1);
  const Vector<std::uint64_t> numbers("numbers", 3 * Gpu().concurrency());
  cohort::parallel_for(Range(0, numbers.size()), [=](int i) {
    auto generator = pool.get_state();
    numbers(i) = generator.urand64();
    pool.free_state(generator);
  });
  const auto drawn = to_vector(numbers);
  EXPECT_EQ(std::set(drawn.begin(), drawn.end()).size(), drawn.size());
}

}  // namespace
}  // namespace cohort_test
