// Repeats one kind of launch on the Threads space, for scripts/bench-scaling to count under
// callgrind. Each thread gets the same number of points, however many threads there are.
#include <cohort/cohort.hpp>

#include <valgrind/callgrind.h>

#include <cstdio>
#include <functional>
#include <map>
#include <string>
#include <thread>

namespace {

using cohort::Threads;
using Range = cohort::RangePolicy<Threads>;
using Teams = cohort::TeamPolicy<Threads>;

struct Wide {
  double at[32] = {};
  void operator+=(const Wide& other) {
    for (int k = 0; k != 32; ++k) at[k] += other.at[k];
  }
};

Range range() { return {0, 2000 * Threads().concurrency()}; }

template <class Value>
void reduce() {
  Value total{};
  cohort::parallel_reduce(range(), [](int, Value& part) { part += Value{}; }, total);
}

template <class Value>
void scan() {
  cohort::parallel_scan(range(), [](int, Value& part, bool) { part += 1; });
}

template <class Value>
void team_reduce() {
  cohort::parallel_for(Teams(1, Threads().concurrency()), [](const Teams::member_type& team) {
    Value total{};
    cohort::parallel_reduce(
        cohort::TeamThreadRange(team, team.team_size()), [](int, Value& part) { part += Value{}; },
        total);
  });
}

/// Callgrind runs one thread at a time, so each must yield to leave the others their pieces.
void dynamic_for() {
  using Dynamic = cohort::RangePolicy<Threads, cohort::Schedule<cohort::Dynamic>>;
  cohort::parallel_for(Dynamic(0, 8 * Threads().concurrency()),
                       [](int) { std::this_thread::yield(); });
}

const std::map<std::string, std::function<void()>> cases = {
    {"for", [] { cohort::parallel_for(range(), [](int) {}); }},
    {"for_dynamic", dynamic_for},
    {"reduce_long", reduce<long>},
    {"reduce_double", reduce<double>},
    {"reduce_256_bytes", reduce<Wide>},
    {"scan_long", scan<long>},
    {"scan_double", scan<double>},
    {"team_reduce_double", team_reduce<double>},
    {"team_reduce_256_bytes", team_reduce<Wide>}};

}  // namespace

/// Given a case and a count, launches it so often while callgrind counts. Otherwise lists the
/// cases.
int main(int argc, char** argv) {
  if (argc != 3) {
    for (const auto& [name, launch] : cases) std::puts(name.c_str());
    return 0;
  }
  const cohort::ScopeGuard guard;
  const auto& launch = cases.at(argv[1]);
  const int launches = std::stoi(argv[2]);
  launch();
  CALLGRIND_START_INSTRUMENTATION;
  for (int done = 0; done != launches; ++done) launch();
  CALLGRIND_STOP_INSTRUMENTATION;
}
