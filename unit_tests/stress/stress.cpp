// Threads mix launches, packs, graphs, sweeps, nested partitions, scratch, allocation and
// exceptions at random, through many runs of Cohort, and check every result against a serial model.
//
// Usage: stress SECONDS SEED
#include "solver.hpp"

#include <cohort/graph.hpp>

#include <sys/resource.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <random>
#include <thread>
#include <vector>

namespace {

using namespace cohort;
using cohort_test::Planted;
using Numbers = View<long*, HostSpace>;

std::atomic<long> checks = 0;

void check(bool is_right, const char* what) {
  ++checks;
  if (!is_right) cohort::abort(what);
}

template <class Space>
class Actor {
 public:
  explicit Actor(unsigned seed) : random_(seed) {}

  /// `is_private` says that no other thread sends work to `space`, so its errors are ours.
  void act(const Space& space, bool is_private, int depth) {
    for (int step = 0; step != 6; ++step) {
      switch (below(depth < 2 ? 12 : 10)) {
        case 0:
          reduce_and_scan<Static>(space);
          break;
        case 1:
          reduce_and_scan<Dynamic>(space);
          break;
        case 2:
          use_teams(space);
          break;
        case 3:
          space.resize_scratch({.pool_reduce = below(9000), .team_shared = below(90'000)});
          break;
        case 4:
          space.release_scratch();
          break;
        case 5:
          if (is_private || space == Space()) throw_from_kernel(space);
          break;
        case 6:
          check(space.concurrency() > 0, "an instance has no threads");
          if (is_private) space.fence();
          break;
        case 7:
          replay_branches(space, is_private || space == Space());
          break;
        case 8:
        case 9:
          run_solver(space, is_private || space == Space());
          break;
        case 10:
          hand_between_partitions(space, depth);
          break;
        default:
          split_master(space, depth);
      }
    }
  }

 private:
  std::size_t below(std::size_t limit) { return random_() % limit; }
  int any_size() { return static_cast<int>(below(std::size_t{2} << below(16))); }

  static long term(long seed, long i) { return (seed + i) * 7919 % 1013; }

  /// The View is made without a global fence, which would take other actors' errors.
  Numbers queue_terms(const Space& space, int size, long seed) {
    const Numbers terms(view_alloc("terms", space), size);
    parallel_for(RangePolicy<Space>(space, 0, size), [=](int i) { terms(i) += term(seed, i); });
    return terms;
  }

  static long model_sum(int size, long seed) {
    long sum = 0;
    for (int i = 0; i != size; ++i) sum += term(seed, i);
    return sum;
  }

  template <class Kind>
  void reduce_and_scan(const Space& space) {
    const int size = any_size();
    const long seed = any_size();
    const Numbers terms = queue_terms(space, size, seed);
    const RangePolicy<Space, Schedule<Kind>> range(space, 0, size);
    double sum = -1;
    parallel_reduce(range, [=](int i, double& part) { part += double(terms(i)); }, sum);
    check(sum == double(model_sum(size, seed)), "a reduction is wrong");

    const auto prefix = [=](int i, double& part, bool is_final) {
      part += double(terms(i));
      if (is_final) terms(i) = static_cast<long>(part);
    };
    parallel_scan(range, prefix, sum);
    bool is_right = true;
    for (long i = 0, model = 0; i != size; ++i) is_right &= terms(i) == (model += term(seed, i));
    check(is_right, "a scan is wrong");
  }

  void use_teams(const Space& space) {
    using Teams = TeamPolicy<Space, Schedule<Dynamic>>;
    using Scratch = View<long*, typename Space::scratch_memory_space>;
    const int size = any_size() % 500;
    const int league = static_cast<int>(below(9));
    Teams teams(space, league, 1 + below(space.concurrency()));
    teams.set_scratch_size(1, PerTeam(Scratch::shmem_size(size)));
    const auto kernel = [=](const typename Teams::member_type& team, long& total) {
      const Scratch shared(team.team_scratch(1), size);
      parallel_for(TeamThreadRange(team, size),
                   [&](int i) { shared(i) = term(team.league_rank(), i); });
      team.team_barrier();
      long sum = 0;
      parallel_reduce(
          TeamThreadRange(team, size), [&](int i, long& part) { part += shared(size - 1 - i); },
          sum);
      single(PerTeam(team), [&] { total += sum; });
    };
    long total = -1;
    parallel_reduce(teams, kernel, total);
    for (int rank = 0; rank != league; ++rank) total -= model_sum(size, rank);
    check(total == 0, "a team kernel is wrong");
  }

  void throw_from_kernel(const Space& space) {
    const int size = 1 + any_size();
    const auto victim = static_cast<int>(below(size));
    const auto kernel = [=](int i, long&, bool) {
      if (i == victim) throw Planted();
    };
    check(throws_planted(space, [&] { parallel_scan(RangePolicy<Space>(space, 0, size), kernel); }),
          "an exception was lost");
  }

  static bool throws_planted(const Space& space, const std::function<void()>& send) {
    try {
      send();
      space.fence();
    } catch (const Planted&) {
      return true;
    }
    return false;
  }

  /// Branches that each fill an array and sum it, after which a task adds up the sums.
  void replay_branches(const Space& space, bool may_throw) {
    const int branches = 1 + static_cast<int>(below(4));
    const Numbers sums(view_alloc("sums", space), branches);
    const View<long, HostSpace> seed(view_alloc("seed", space));
    std::vector<int> sizes;
    long total = 0;
    const auto graph = create_graph(space, [&](const GraphNodeRef<Space>& root) {
      GraphNodeRef<Space> all = root;
      for (int branch = 0; branch != branches; ++branch) {
        const Numbers terms(view_alloc("terms", space), sizes.emplace_back(1 + any_size()));
        const auto fill = [=](int i) {
          if (seed() < 0 && branch == 0 && i == terms.extent_int(0) / 2) throw Planted();
          terms(i) = term(seed(), i);
        };
        const auto add = [=](int i, long& part) { part += terms(i); };
        all = when_all(all, root.then_parallel_for(terms.size(), fill)
                                .then_parallel_reduce(terms.size(), add, subview(sums, branch)));
      }
      all.then_host([&] { total = std::accumulate(sums.data(), sums.data() + branches, 0L); });
    });
    for (int round = 0; round != 4; ++round) {
      const long value = may_throw && below(4) == 0 ? -1 : any_size();
      deep_copy(space, seed, value);
      total = -1;
      long expected = value < 0 ? -1 : 0;
      for (const int size : sizes) expected += value < 0 ? 0 : model_sum(size, value);
      const bool has_thrown = throws_planted(space, [&] { graph.submit(space); });
      check(has_thrown == (value < 0) && total == expected, "a graph is wrong");
    }
  }

  /// Runs the library's chain twice, through any nesting of sweeps and graphs.
  void run_solver(const Space& space, bool may_throw) {
    // Unless its blocks are thin, a sweep takes only kernels that are this large.
    const bool is_large = space.concurrency() <= 2 && below(32) == 0;
    const int points = is_large ? 70'000 * space.concurrency() : any_size() % 2000;
    const auto solver = cohort_test::make_solver(space, static_cast<unsigned>(random_()), points);
    std::function<void()> send = [&] { solver->launch(); };
    const std::size_t layers = 1 + below(3);
    const std::size_t repeating_layer = below(layers);
    for (std::size_t layer = 0; layer != layers; ++layer) {
      if (layer == repeating_layer) send = [send] { send(), send(); };
      if (const std::size_t way = below(4); way == 0) {
        send = [&space, graph = capture(space, send)] { graph.submit(space); };
      } else if (way != 1) {
        send = [&, send] { sweep(space, solver->reach(), send); };
      }
    }
    if (may_throw && below(4) == 0) {
      solver->reset(true);
      check(throws_planted(space, send), "a solver's exception was lost");
      solver->reset(false);
    }
    send();
    space.fence();
    check(solver->is_right_after(2), "a solver is wrong");
  }

  void hand_between_partitions(const Space& space, int depth) {
    const auto parts = partition_space(space, std::vector<int>(2 + below(2), 1));
    const int size = any_size();
    long sum = -1;
    {
      const Numbers terms = queue_terms(parts[0], size, 5);
      parts[1].wait_for(parts[0]);
      host_task(parts[1], [&sum, terms] {
        sum = std::accumulate(terms.data(), terms.data() + terms.size(), 0L);
      });
    }
    act(parts.back(), true, depth + 1);
    parts[1].fence();
    check(sum == model_sum(size, 5), "work handed between partitions is wrong");
  }

  void split_master(const Space& space, int depth) {
    const auto seed = static_cast<unsigned>(random_());
    partition_master(
        space, [=](int id, int) { Actor(seed + id).act(Space(), true, depth + 1); },
        static_cast<int>(1 + below(3)));
  }

  std::mt19937 random_;
};

template <class Space>
void one_run(std::mt19937& random) {
  using enum detail::Sweeping;
  const ScopeGuard guard(InitializationSettings()
                             .set_num_threads(static_cast<int>(1 + random() % 9))
                             .set_pool_enabled(random() % 4 != 0)
                             .set_sweep(random() % 4 != 0 ? thin : on));
  const Space shared = partition_space(Space(), 1)[0];
  std::vector<std::jthread> threads;
  for (int k = 0; k != 3; ++k) {
    threads.emplace_back([&, seed = random()] {
      Actor<Space> actor(seed);
      actor.act(Space(), false, 0);
      actor.act(shared, false, 1);
    });
  }
}

long peak_kib() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) cohort::abort("Usage: stress SECONDS SEED");
  const double seconds = std::atof(argv[1]);
  std::mt19937 random(std::atoi(argv[2]));
  long runs = 0;
  long peak_at_half = 0;
  for (const Timer timer; timer.seconds() < seconds; ++runs) {
#ifdef COHORT_ENABLE_THREADS
    one_run<Threads>(random);
#endif
#ifdef COHORT_ENABLE_OPENMP
    one_run<OpenMP>(random);
#endif
    if (timer.seconds() < seconds / 2) peak_at_half = peak_kib();
  }
  std::printf("%ld rounds, %ld checks; peak memory %ld KiB at half time, %ld KiB at the end\n",
              runs, checks.load(), peak_at_half, peak_kib());
}
