// Graphs and captures: against separate launches, and what they keep, refuse and tell tools.
#include <support/spaces.hpp>

#include <cohort/algorithms/random.hpp>
#include <cohort/graph.hpp>

#include <algorithm>
#include <atomic>
#include <optional>
#include <random>
#include <thread>

namespace cohort_test {
namespace {

using namespace cohort;
using testing::Each;
using testing::ElementsAre;

// The host spaces share all of this code. Builds without OpenMP have Threads here.
using Host = DefaultHostExecutionSpace;
#if !defined(COHORT_DEVICE_SPACE)
using OneOfEach = testing::Types<Host>;
#elif defined(COHORT_ENABLE_EMULATOR)
using OneOfEach = testing::Types<Emulator, Host>;
#else
using OneOfEach = testing::Types<COHORT_DEVICE_SPACE>;
#endif
COHORT_TYPED_SUITE(Graphs, OneOfEach);

/// Kernels of every pattern, whose results change with the order of sums and with each rank.
template <class Space>
struct Mix {
  using Numbers = View<double*, Space>;
  using Team = typename TeamPolicy<Space>::member_type;
  struct Anywhere {};

  Numbers to, left, right;

  COHORT_FUNCTION double term(int i) const { return (left(i) + right(i) / 3 + i + 1) / 7; }

  COHORT_FUNCTION void operator()(int i) const {
    to(i) += term(i) + (Space::runs_on_host ? Space::engine::thread_index() : 0);
  }
  COHORT_FUNCTION void operator()(Anywhere, int i) const { to(i) += term(i); }
  COHORT_FUNCTION void operator()(int i, double& sum, bool is_final = false) const {
    sum += term(i);
    if (is_final) to(i) = sum;
  }
  COHORT_FUNCTION void operator()(const Team& team, double& sum) const {
    auto* const shared = static_cast<double*>(team.team_scratch(1).get_shmem(8 * team.team_size()));
    shared[team.team_rank()] = term(team.league_rank() + team.team_rank());
    team.team_barrier();
    sum += shared[(team.team_rank() + 1) % team.team_size()];
  }
};

/// A random graph, in which each node writes an array of its own from those of two earlier nodes.
template <class Space>
class RandomProgram {
 public:
  static constexpr int nodes = 14;
  static constexpr int length = Space::runs_on_host ? 5000 : 600;

  RandomProgram(const Space& space, unsigned seed) {
    std::mt19937 random(seed);
    const int threads = std::min(space.concurrency(), 64);
    const int sizes[] = {0, 1, 1, 2, 3, threads, 200, length};
    for (int k = 0; k != nodes; ++k) {
      const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
      calls_.push_back(
          {below(8), sizes[below(8)], 1 + below(std::min(threads, 3)), below(k + 1), below(k + 1)});
    }
    for (int k = 0; k <= nodes; ++k) arrays_.emplace_back("array", length);
  }

  void launch(const Space& space) const {
    for (int k = 0; k != nodes; ++k) launch(space, k);
  }

  Graph<Space> graph(const Space& space) const {
    return create_graph(space, [&](GraphNodeRef<Space> root) {
      std::vector made{root};
      for (int k = 0; k != nodes; ++k) {
        const auto ready = when_all(made[calls_[k].left], made[calls_[k].right]);
        made.push_back(ready.then_capture(space, [this, k](const Space& on) { launch(on, k); }));
      }
    });
  }

  std::vector<std::vector<double>> results() const {
    std::vector<std::vector<double>> all;
    for (const auto& array : arrays_) all.push_back(to_vector(array));
    return all;
  }

 private:
  struct Call {
    int pattern, size, team_size, left, right;
  };

  void launch(const Space& space, int k) const {
    const auto [pattern, size, team_size, left, right] = calls_[k];
    const Mix<Space> mix{arrays_[k + 1], arrays_[left], arrays_[right]};
    const RangePolicy<Space> range(space, 0, size);
    const auto total = subview(mix.to, 0);
    switch (pattern) {
      case 0:
        return parallel_for(
            RangePolicy<Space, Schedule<Dynamic>, typename Mix<Space>::Anywhere>(space, 0, size),
            mix);
      case 1:
        return parallel_reduce(range, mix, total);
      case 2:
        return parallel_scan(RangePolicy<Space>(space, 1, size), mix, total);
      case 3:
        return parallel_reduce(
            TeamPolicy<Space>(space, size % 11, team_size).set_scratch_size(1, PerTeam(64)), mix,
            total);
      case 4:
        return deep_copy(space, mix.to, mix.left);
      case 5:
        host_task(space, [] {});
        [[fallthrough]];
      default:
        return parallel_for(range, mix);
    }
  }

  std::vector<Call> calls_;
  std::vector<typename Mix<Space>::Numbers> arrays_;
};

TYPED_TEST(Graphs, RandomOnesHaveTheBitsOfSeparateLaunches) {
  const TypeParam whole;
  const TypeParam part = partition_space(whole, 3, 1)[0];
  for (unsigned seed = 0; seed != (TypeParam::runs_on_host ? 20 : 4); ++seed) {
    const RandomProgram<TypeParam> separate(part, seed), built(part, seed), captured(part, seed);
    const Graph<TypeParam> graphs[] = {built.graph(whole),
                                       capture(part, [&] { captured.launch(part); })};
    for (const TypeParam& space : {whole, whole, part, whole, part}) {
      separate.launch(space);
      for (const auto& graph : graphs) graph.submit(space);
      space.fence();
    }
    ASSERT_TRUE(built.results() == separate.results()) << "seed " << seed;
    ASSERT_TRUE(captured.results() == separate.results()) << "seed " << seed;
  }
}

/// Appends a digit to each element.
template <class Space>
struct Append {
  struct Twice {};
  View<double*, Space> to;
  int digit;

  COHORT_FUNCTION void operator()(int i = 0) const { to(i) = 10 * to(i) + digit; }
  COHORT_FUNCTION void operator()(Twice) const { (*this)(), (*this)(); }
};

TYPED_TEST(Graphs, HaveNodesOfEveryKind) {
  using Space = TypeParam;
  const Space space;
  const View<double*, Space> x("x", 3), y("y", 3), z("z", 3);
  const View<double, Space> sum("sum"), total("total");
  int host_calls = 0;
  const auto graph = create_graph<Space>([&](const auto& root) {
    const auto filled =
        root.then_deep_copy(x, 0.0)
            .then_parallel_for("one", 3, Append<Space>{x, 1})
            .then(Append<Space>{x, 2})
            .then_host("count", [&] { ++host_calls; })
            .then("twice", space, ThenPolicy<typename Append<Space>::Twice>(), Append<Space>{x, 3});
    const Mix<Space> mix{y, x, z};
    when_all(filled.then_parallel_reduce(3, mix, sum), filled.then_parallel_scan(3, mix, total),
             root)
        .then_deep_copy(z, x);
  });
  EXPECT_THAT(to_vector(x), Each(0));
  graph.submit();
  EXPECT_THAT(to_vector(z), ElementsAre(1233, 1, 1));
  EXPECT_DOUBLE_EQ(to_vector(y)[1], 1237 / 7.0);
  EXPECT_DOUBLE_EQ(on_host(sum)(), 1241 / 7.0);
  EXPECT_DOUBLE_EQ(on_host(total)(), 1241 / 7.0);
  EXPECT_EQ(host_calls, 1);
}

template <class Space>
struct LargeAppend : Append<Space> {
  char ballast[40'000] = {};
};

TYPED_TEST(Graphs, KeepTheirViewsUntilTheirLastSubmissionIsDone) {
  using Numbers = View<double*, TypeParam>;
  const TypeParam part = partition_space(TypeParam(), 1)[0];
  const Numbers x("x", 100);
  std::optional graph = capture(part, [&] {
    const Numbers temporary(view_alloc("temporary", part), 100);
    parallel_for(RangePolicy<TypeParam>(part, 0, 100), LargeAppend<TypeParam>{{temporary, 4}});
    deep_copy(x, temporary);
    parallel_for(RangePolicy<TypeParam>(0, 100), Append<TypeParam>{x, 2});
  });
  EXPECT_GT(x.use_count(), 1);
  const auto would_reuse_it = to_view<TypeParam>(std::vector(100, 9.0));
  graph->submit();
  graph->submit();
  graph.reset();
  EXPECT_THAT(to_vector(x), Each(42));
  EXPECT_THAT(to_vector(would_reuse_it), Each(9));
  EXPECT_EQ(x.use_count(), 1);
}

TYPED_TEST(Graphs, RefuseWhatCannotBeRecorded) {
  using Space = TypeParam;
  const Space space;
  const Space other = partition_space(space, 1)[0];
  const View<double*, Space> x("x", 3);
  const Mix<Space> mix{x, x, x};
  const RangePolicy<Space> range(0, 3);
  double value = 0;
  const auto refusal = [&](const std::function<void()>& step) {
    return error_of([&] { capture(space, step); });
  };
  const auto says = [](const char* what, const char* remedy) {
    return AllOf(testing::HasSubstr(what), testing::HasSubstr("cannot be recorded"),
                 testing::HasSubstr(remedy));
  };
  EXPECT_THAT(refusal([&] { parallel_reduce("dot", range, mix, value); }),
              says("dot", "View of rank 0"));
  EXPECT_THAT(refusal([&] { parallel_scan("sums", range, mix, value); }),
              says("sums", "View of rank 0"));
  EXPECT_THAT(refusal([&] { fence("step"); }), says("step", "fence can go"));
  EXPECT_THAT(refusal([&] { space.fence("step"); }), says("step", "fence can go"));
  EXPECT_THAT(refusal([&] { error_of([&] { space.fence(); }); }), says("ence", "fence can go"));
  EXPECT_THAT(refusal([&] { space.wait_for(other); }), says("wait_for", "before or after"));
  EXPECT_THAT(refusal([&] { deep_copy(value, subview(x, 0)); }),
              says("variable", "before or after"));
  EXPECT_THAT(refusal([&] { View<double*, Space>("y", 3); }), says("View", "view_alloc"));
  EXPECT_THAT(refusal([&] { parallel_for("far", RangePolicy<Space>(other, 0, 3), mix); }),
              says("far", "another instance"));
  EXPECT_THAT(refusal([&] { host_task(Serial(NewInstance()), [] {}); }),
              says("host_task", "another instance"));

  const Graph graph(space);
  const auto root = graph.root_node();
  EXPECT_ERROR("is a variable", root.then_parallel_reduce(range, mix, value));
  EXPECT_ERROR("different graphs", when_all(root, Graph(space).root_node()));
  EXPECT_ERROR("has no graph", GraphNodeRef<Space>().then_parallel_for(range, mix));
  root.then_parallel_for(range, Append<Space>{x, 5});
  graph.instantiate();
  EXPECT_ERROR("no more nodes", root.then_parallel_for(range, mix));
  graph.submit();
  EXPECT_THAT(to_vector(x), Each(5));
}

TYPED_TEST(Graphs, PassOnATasksExceptionAndRunAgain) {
  for (const TypeParam& space : {TypeParam(), partition_space(TypeParam(), 1)[0]}) {
    int calls = 0;
    const Graph graph(space);
    graph.root_node().then_host([&calls] {
      if (++calls == 1) throw std::runtime_error("the first time");
    });
    EXPECT_ERROR("the first time", graph.submit(), space.fence());
    graph.submit();
    space.fence();
    EXPECT_EQ(calls, 2);
  }
}

std::vector<std::string> kernels_seen;

TYPED_TEST(Graphs, ShowToolsTheirKernelsWhenTheyRun) {
  const View<double*, TypeParam> x("x", 3);
  const View<double, TypeParam> sum("sum");
  const auto note = [](const char* label, std::uint32_t, std::uint64_t*) {
    kernels_seen.emplace_back(label);
  };
  kernels_seen.clear();
  const auto recorded_unseen = capture(
      TypeParam(), [&] { parallel_for(RangePolicy<TypeParam>(0, 3), Append<TypeParam>{x, 2}); });
  Tools::set_begin_parallel_for_callback(note);
  Tools::set_begin_parallel_reduce_callback(note);
  const Graph<TypeParam> graph;
  graph.root_node()
      .then_parallel_for(3, Append<TypeParam>{x, 1})
      .then_parallel_reduce("sum", 3, Mix<TypeParam>{x, x, x}, sum);
  EXPECT_THAT(kernels_seen, testing::IsEmpty());
  graph.submit();
  graph.submit();
  recorded_unseen.submit();
  Tools::set_begin_parallel_for_callback(nullptr);
  Tools::set_begin_parallel_reduce_callback(nullptr);
  const auto append = testing::HasSubstr("Append");
  EXPECT_THAT(kernels_seen, ElementsAre(append, "sum", append, "sum", "a kernel without a label"));
  EXPECT_THAT(to_vector(x), Each(112));
}

TYPED_TEST(Graphs, LoseTheirNodesAtFinalize) {
  const auto held = std::make_shared<int>();
  const Graph<TypeParam> graph;
  {
    const View<double*, TypeParam> x("x", 3);
    graph.root_node().then_parallel_for(3, Append<TypeParam>{x, 1}).then_host([held] { ++*held; });
  }
  graph.submit();
  finalize();
  EXPECT_EQ(*held, 1);
  EXPECT_EQ(held.use_count(), 1);
  EXPECT_ERROR("finalize()", graph.submit());
  initialize();
  EXPECT_EQ(pool_stats(typename TypeParam::memory_space()).bytes_in_use, 0U);
  EXPECT_ERROR("make a new one", graph.submit());
}

#if !defined(COHORT_DEVICE_SPACE) || defined(COHORT_ENABLE_EMULATOR)

/// Whether `arrived` reaches `count`, to which the caller adds one.
bool meets(std::atomic<int>& arrived, int count) {
  ++arrived;
  for (const Timer timer; arrived < count && timer.seconds() < 20;) std::this_thread::yield();
  return arrived >= count;
}

TEST(HostGraphs, RunBranchesAtOnceWithScratchOfTheirOwn) {
  const int team_size = Host().concurrency() >= 4 ? 2 : 1;
  const int branches = std::min(Host().concurrency() / team_size, 3);
  std::atomic<int> arrived = 0, right = 0;
  const Graph<Host> graph;
  for (int branch = 0; branch != branches; ++branch) {
    const auto one_team = TeamPolicy<Host>(1, team_size).set_scratch_size(0, PerThread(8));
    graph.root_node().then_parallel_for(one_team, [&, branch](const auto& team) {
      int* const mine = static_cast<int*>(team.thread_scratch(0).get_shmem(sizeof(int)));
      *mine = branch;
      right += meets(arrived, branches * team_size) && *mine == branch &&
               Host::impl_hardware_thread_id() == team.team_rank();
    });
  }
  graph.submit();
  EXPECT_EQ(right, branches * team_size);
}

TEST(HostGraphs, StopAtAKernelsExceptionAndRunAgain) {
  const int size = 3000;
  const View<double*, Host> x("x", size), after("after", 1);
  const View<double, Host> sum("sum");
  int victim = 0;
  const auto scan = [&victim](int i, double& part, bool) {
    if (i == victim) throw std::runtime_error("planted");
    ++part;
  };
  const Graph<Host> graph;
  const auto root = graph.root_node();
  when_all(root.then_parallel_for(size, Mix<Host>{x, x, x}),
           root.then_parallel_scan(size, scan, sum))
      .then(Append<Host>{after, 1});
  for (const int index : {0, size / 2, size - 1}) {
    victim = index;
    after(0) = sum() = 0;
    EXPECT_ERROR("planted", graph.submit());
    EXPECT_EQ(after(0), 0);
    victim = -1;
    graph.submit();
    EXPECT_EQ(sum(), size);
    EXPECT_EQ(after(0), 1);
  }
}

TEST(HostGraphs, DrawTheRandomNumbersOfSeparateLaunches) {
  using Pool = Random_XorShift64_Pool<Host>;
  const auto draws = [](bool as_graph, bool is_chain) {
    const Pool pool(7);
    const View<unsigned**, Host> drawn("drawn", 6, 100);
    const Graph<Host> graph;
    auto node = graph.root_node();
    for (int k = 0; k != 6; ++k) {
      // A graph sees a pool that a functor holds, but not one that it points to.
      const auto draw = [drawn, k, own = is_chain ? std::nullopt : std::optional(pool),
                         &pool](int i) {
        const Pool& source = own ? *own : pool;
        auto generator = source.get_state();
        drawn(k, i) = generator.urand();
        source.free_state(generator);
      };
      const RangePolicy<Host> range(0, k % 3 == 2 ? 100 : 1);
      if (!as_graph) parallel_for(range, draw);
      node = (is_chain ? node : graph.root_node()).then_parallel_for(range, draw);
    }
    if (as_graph) graph.submit();
    return std::vector(drawn.data(), drawn.data() + drawn.size());
  };
  for (const bool is_chain : {false, true})
    EXPECT_EQ(draws(true, is_chain), draws(false, is_chain));
}

TEST(HostGraphs, JoinThousandsOfBranchesOneByOne) {
  const int branches = 3000;
  const View<double*, Host> x("x", branches), y("y", branches);
  const Graph<Host> graph;
  auto all = graph.root_node();
  for (int k = 0; k != branches; ++k) {
    const RangePolicy<Host> one(k, k + 1);
    all = when_all(all, graph.root_node().then_parallel_for(one, Append<Host>{x, 1}));
  }
  all.then_deep_copy(y, x);
  graph.submit();
  graph.submit();
  EXPECT_EQ(std::count(y.data(), y.data() + branches, 11), branches);
}

TEST(HostGraphs, ReplayASweepOnAnyInstance) {
  const int size = 40'000 * std::min(Host().concurrency(), 8);
  const View<double*, Host> x("x", size), y("y", size);
  const RangePolicy<Host> range(0, size);
  const auto graph = capture(Host(), [&] {
    sweep(Host(), 0, [&] {
      for (const int digit : {1, 2}) parallel_for(range, Append<Host>{x, digit});
      deep_copy(y, x);
    });
  });
  EXPECT_EQ(x(0), 0);
  graph.submit();
  graph.submit(partition_space(Host(), 1, 1)[1]);
  EXPECT_EQ(std::count(y.data(), y.data() + size, 1212), size);
}

TEST(HostGraphs, RunInsideCapturesKernelsAndTwoPartitionsAtOnce) {
  std::atomic<int> points = 0;
  const Graph<Host> inner;
  inner.root_node().then_parallel_for(100, [&points](int) { ++points; });
  const auto outer = capture(Host(), [&] { inner.submit(), inner.submit(); });
  EXPECT_EQ(points, 0);
  for (const Host& part : partition_space(Host(), 1, 1)) {
    for (int round = 0; round != 40; ++round) outer.submit(part);
  }
  parallel_for(RangePolicy<Host>(0, 2), [&](int) { outer.submit(); });
  EXPECT_EQ(points, 82 * 200);
}

#endif

#ifdef COHORT_ENABLE_EMULATOR

TEST(EmulatedGraphs, ShowAMissingEdgeWithinTwoSubmissions) {
  const View<double*, Emulator> x("x", 1);
  const Graph<Emulator> graph;
  for (const int digit : {1, 2}) graph.root_node().then(Append<Emulator>{x, digit});
  graph.submit();
  graph.submit();
  EXPECT_THAT(to_vector(x), Each(2112));
}

TEST(EmulatedGraphs, CaptureWhatAProgramPutsInTheStream) {
  const Emulator space = Emulator::on_device(device_id());
  const View<double*, Emulator> x("x", 1), y("y", 1);
  const auto graph = capture(space, [&] {
    parallel_for(RangePolicy<Emulator>(space, 0, 1), Append<Emulator>{x, 1});
    detail::vendor::copy({space.stream(), space.device_id()}, y.data(), x.data(), sizeof(double));
    parallel_for(RangePolicy<Emulator>(space, 0, 1), Append<Emulator>{y, 2});
  });
  EXPECT_EQ(graph.native_graph_exec(), nullptr);
  graph.submit();
  graph.submit(Emulator());
  EXPECT_NE(graph.native_graph_exec(), nullptr);
  EXPECT_THAT(to_vector(y), Each(112));
}

TEST(EmulatedGraphs, AreRightAfterAKernelHasFailed) {
  const View<int, SharedHostPinnedSpace> victim("victim");
  const View<int, Emulator> sum("sum");
  const Graph<Emulator> graph;
  const auto count = [victim](int i, int& part, bool) {
    if (i == victim()) throw std::runtime_error("planted");
    ++part;
  };
  graph.root_node().then_parallel_scan(30'000, count, sum);
  victim() = 20'000;
  EXPECT_ERROR("planted", graph.submit(), fence());
  victim() = -1;
  graph.submit();
  EXPECT_EQ(on_host(sum)(), 30'000);
}

#endif

}  // namespace
}  // namespace cohort_test
