// The policies and reducers that only Kokkos programs have.
#include <Kokkos_Core.hpp>
#include <Kokkos_Functional.hpp>

#include <support/spaces.hpp>

#include <random>

namespace {

using cohort_test::to_vector;
using cohort_test::to_view;
using testing::Each;
using testing::ElementsAre;

COHORT_TYPED_SUITE(WorkGraph, Spaces);
COHORT_TYPED_SUITE(OnATeam, Spaces);

template <class Space>
using Tasks = Kokkos::WorkGraphPolicy<int, Space>;
using Rows = std::vector<std::vector<int>>;

template <class Space>
auto graph_of(const Rows& rows) {
  std::vector<int> starts = {0};
  std::vector<int> entries;
  for (const auto& row : rows) {
    entries.insert(entries.end(), row.begin(), row.end());
    starts.push_back(static_cast<int>(entries.size()));
  }
  return typename Tasks<Space>::graph_type(to_view<Space>(starts), to_view<Space>(entries));
}

struct Tag {};

/// A task's depth is right only if all those before it have run, and it runs once.
template <class Space>
struct Deepen {
  typename Tasks<Space>::graph_type before;
  Kokkos::View<int*, Space> depths;

  KOKKOS_FUNCTION void operator()(Tag /*tag*/, int task) const {
    int deepest = 0;
    for (int k = before.row_map(task); k != before.row_map(task + 1); ++k) {
      deepest = Kokkos::max(deepest, depths(before.entries(k)));
    }
    depths(task) += deepest + 1;
  }
};

TYPED_TEST(WorkGraph, RunsEachTaskOnceAfterThoseThatItWaitsFor) {
  std::mt19937 random(1);
  // A reach of 1 gives chains, and a long one gives wide stages.
  for (const auto& [count, reach] : {std::pair(0, 1), {1, 1}, {300, 1}, {60, 3}, {400, 150}}) {
    std::vector<int> names(count);
    std::iota(names.begin(), names.end(), 0);
    std::ranges::shuffle(names, random);
    Rows after(count);
    Rows before(count);
    std::vector<int> expected(count, 1);
    for (int i = 1; i < count; ++i) {
      for (int edge = 0; edge != 2; ++edge) {
        const int earlier = names[i - 1 - random() % std::min(i, reach)];
        after[earlier].push_back(names[i]);
        before[names[i]].push_back(earlier);
        expected[names[i]] = std::max(expected[names[i]], expected[earlier] + 1);
      }
    }
    const Kokkos::WorkGraphPolicy<TypeParam, int, Tag> policy(graph_of<TypeParam>(after));
    for (int use = 0; use != 2; ++use) {
      const Kokkos::View<int*, TypeParam> depths("depths", count);
      Kokkos::parallel_for(policy, Deepen<TypeParam>{graph_of<TypeParam>(before), depths});
      EXPECT_EQ(to_vector(depths), expected) << count << " tasks, reach " << reach;
    }
  }
}

TEST(WorkGraphs, RefuseWhatCouldNeverFinish) {
  using Space = Kokkos::Serial;
  EXPECT_ERROR("task 1 can never run", Tasks<Space>{graph_of<Space>({{1}, {2}, {1}})});
  EXPECT_ERROR("row 1 names task 2", Tasks<Space>{graph_of<Space>({{1}, {2}})});
  EXPECT_ERROR("row 0 names task -1", Tasks<Space>{graph_of<Space>({{-1}})});
  const auto overrun = graph_of<Space>({{1}, {}});
  overrun.row_map(2) = 5;
  EXPECT_ERROR("must end within its 1 entries", Tasks<Space>{overrun});
}

/// Counts the visits to [3, 14) by RangePolicy in row 0, and by a loop over the bounds in row 1.
template <class Space>
struct VisitOnTeam {
  Kokkos::View<int[2][16], Space> visits;

  KOKKOS_FUNCTION void operator()(const typename Kokkos::TeamPolicy<Space>::member_type& team,
                                  int& errors) const {
    const Kokkos::RangePolicy range(team, 3, 14);
    Kokkos::parallel_for(range, [&](int i) { Kokkos::atomic_inc(&visits(0, i)); });
    int sum = 0;
    Kokkos::parallel_reduce(range, [](int i, int& part) { part += i; }, sum);
    errors += sum != 88 || range.begin() != 3 || range.end() != 14;

    const auto lanes = Kokkos::ThreadVectorRange(team, -2, 5);
    errors += lanes.start != -2 || lanes.end != 5 || lanes.increment != 1;
    const auto one = Kokkos::TeamThreadRange(team, 1);
    errors += one.start > one.end;
    const auto own = Kokkos::TeamThreadRange(team, 3, 14);
    if (Space::runs_on_host || team.team_rank() == 0) {
      for (int i = own.start; i != own.end; i += own.increment) Kokkos::atomic_inc(&visits(1, i));
    }
  }
};

TYPED_TEST(OnATeam, RangesCoverTheirIndicesOnce) {
  const VisitOnTeam<TypeParam> kernel{Kokkos::View<int[2][16], TypeParam>("visits")};
  const int threads = std::min(3, TypeParam().concurrency());
  int errors = -1;
  Kokkos::parallel_reduce(Kokkos::TeamPolicy<TypeParam>(1, threads), kernel, errors);
  EXPECT_EQ(errors, 0);
  const auto visits = cohort_test::on_host(kernel.visits);
  for (int i = 0; i != 16; ++i) {
    EXPECT_THAT((std::array{visits(0, i), visits(1, i)}), Each(int{i >= 3 && i < 14})) << i;
  }
}

using HostTeams = Kokkos::TeamPolicy<Kokkos::DefaultHostExecutionSpace>;

/// Takes one int as a team and eight as each thread, however they were asked for.
struct TakesScratchBothWays {
  bool sizes_its_own = false;

  std::size_t team_shmem_size(int threads) const {
    return sizes_its_own ? (1 + 8 * threads) * sizeof(int) : 0;
  }

  void operator()(const HostTeams::member_type& team, int& errors) const {
    auto* const shared = static_cast<int*>(team.team_scratch(0).get_shmem(sizeof(int)));
    auto* const own = static_cast<int*>(team.thread_scratch(0).get_shmem(8 * sizeof(int)));
    ASSERT_TRUE(shared != nullptr && own != nullptr);
    if (team.team_rank() == 0) *shared = -1;
    std::fill_n(own, 8, team.team_rank());
    team.team_barrier();
    errors += *shared != -1 || std::count(own, own + 8, team.team_rank()) != 8;
  }
};

TEST(HostScratch, ServesTeamsAndThreadsHoweverItWasAskedFor) {
  const auto errors_of = [](const HostTeams& policy, bool sizes_its_own) {
    int errors = -1;
    Kokkos::parallel_reduce(policy, TakesScratchBothWays{sizes_its_own}, errors);
    return errors;
  };
  for (const int threads : {1, Kokkos::DefaultHostExecutionSpace().concurrency()}) {
    const auto teams = [&] { return HostTeams(5, threads); };
    const auto per_team = Kokkos::PerTeam((1 + 8 * threads) * sizeof(int));
    EXPECT_EQ(errors_of(teams(), true), 0);
    EXPECT_EQ(errors_of(teams().set_scratch_size(0, per_team), false), 0);
    EXPECT_EQ(errors_of(teams().set_scratch_size(0, Kokkos::PerThread(9 * sizeof(int))), false), 0);
  }
}

using Space = Kokkos::DefaultExecutionSpace;

/// An order with state, in which the largest int does not come last.
struct NearerTo {
  int target;
  KOKKOS_FUNCTION bool operator()(int a, int b) const {
    return Kokkos::abs(a % 100 - target) < Kokkos::abs(b % 100 - target);
  }
};

template <class Reducer>
struct Offer {
  Kokkos::View<int*, Space> values;
  Reducer reducer;

  KOKKOS_FUNCTION void operator()(int i, typename Reducer::value_type& best) const {
    if constexpr (requires { best.val; }) {
      reducer.join(best, {values(i), i});
    } else {
      reducer.join(best, {values(i), values(i), i, i});
    }
  }
};

template <class Reducer>
auto search(const std::vector<int>& numbers) {
  using Value = typename Reducer::value_type;
  const auto values = to_view<Space>(numbers);
  Value result;
  const Reducer reducer(result, NearerTo{47});
  Kokkos::parallel_reduce(Kokkos::RangePolicy<Space>(0, values.size()),
                          Offer<Reducer>{values, reducer}, reducer);
  return result;
}

TEST(Reducers, SearchInTheOrderOfAComparator) {
  std::vector<int> numbers(1000, 40);
  numbers[310] = numbers[870] = 49;
  numbers[500] = 45;
  numbers[2] = numbers[640] = 99;
  using Host = Kokkos::HostSpace;
  const auto least = search<Kokkos::MinFirstLocCustomComparator<int, int, NearerTo, Host>>(numbers);
  EXPECT_THAT((std::array{least.val, least.loc}), ElementsAre(49, 310));
  const auto most = search<Kokkos::MaxFirstLocCustomComparator<int, int, NearerTo, Host>>(numbers);
  EXPECT_THAT((std::array{most.val, most.loc}), ElementsAre(99, 2));
  const auto both =
      search<Kokkos::MinMaxFirstLastLocCustomComparator<int, int, NearerTo, Host>>(numbers);
  EXPECT_THAT((std::array{both.min_val, both.min_loc, both.max_val, both.max_loc}),
              ElementsAre(49, 310, 99, 640));
}

struct TrueBelow600AndAt700 {
  KOKKOS_FUNCTION void operator()(int i, Kokkos::StdIsPartScalar<int>& ends,
                                  Kokkos::StdPartPointScalar<int>& point) const {
    if (i < 600 || i == 700) {
      ends.max_loc_true = Kokkos::max(ends.max_loc_true, i);
    } else {
      ends.min_loc_false = Kokkos::min(ends.min_loc_false, i);
      point.min_loc_false = Kokkos::min(point.min_loc_false, i);
    }
  }
};

TEST(Reducers, FindWhereAPredicateTurns) {
  Kokkos::StdIsPartScalar<int> ends;
  Kokkos::StdPartPointScalar<int> point;
  Kokkos::parallel_reduce(1000, TrueBelow600AndAt700(), Kokkos::StdIsPartitioned<int>(ends),
                          Kokkos::StdPartitionPoint<int>(point));
  EXPECT_THAT((std::array{ends.max_loc_true, ends.min_loc_false, point.min_loc_false}),
              ElementsAre(700, 600, 600));
}

template <template <class> class Comparison>
std::array<bool, 3> below_at_and_above() {
  return {Comparison<int>()(1, 2), Comparison<int>()(2, 2), Comparison<int>()(3, 2)};
}

TEST(Comparisons, MeanWhatTheySay) {
  EXPECT_THAT(below_at_and_above<Kokkos::less>(), ElementsAre(1, 0, 0));
  EXPECT_THAT(below_at_and_above<Kokkos::less_equal>(), ElementsAre(1, 1, 0));
  EXPECT_THAT(below_at_and_above<Kokkos::equal_to>(), ElementsAre(0, 1, 0));
  EXPECT_THAT(below_at_and_above<Kokkos::not_equal_to>(), ElementsAre(1, 0, 1));
  EXPECT_THAT(below_at_and_above<Kokkos::pod_not_equal_to>(), ElementsAre(1, 0, 1));
  EXPECT_THAT(below_at_and_above<Kokkos::greater_equal>(), ElementsAre(0, 1, 1));
  EXPECT_THAT(below_at_and_above<Kokkos::greater>(), ElementsAre(0, 0, 1));
}

// A hint is not taken for a work tag.
using Batch = Kokkos::Experimental::StaticBatchSize<4>;
static_assert(std::is_void_v<Kokkos::RangePolicy<Batch>::work_tag>);
static_assert(std::is_same_v<Kokkos::RangePolicy<Batch, Tag>::work_tag, Tag>);

using Property = Kokkos::Experimental::WorkItemProperty;
static_assert(((Property::HintLightWeight | Property::HintRegular) & Property::HintRegular) ==
              Property::HintRegular);
static_assert((Property::HintLightWeight & Property::HintRegular) != Property::HintRegular);

static_assert(!Kokkos::is_team_handle_v<const Kokkos::TeamPolicy<>::member_type&>);

}  // namespace
