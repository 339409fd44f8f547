// Plain loops and algorithms under oneTBB.
#include "plain_rows.hpp"

#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/parallel_reduce.h>
#include <oneapi/tbb/parallel_scan.h>
#include <oneapi/tbb/parallel_sort.h>

#include <functional>
#include <random>
#include <vector>

namespace {

using namespace rows;
using Range = tbb::blocked_range<int>;

struct TbbThreads {
  template <class Body>
  void run(int n, const Body& body) {
    tbb::parallel_for(
        Range(0, n), [&](const Range& part) { body(part.begin(), part.end()); },
        tbb::static_partitioner());
  }

  template <class Body>
  double sum(int n, const Body& body) {
    return tbb::parallel_reduce(
        Range(0, n), 0.0,
        [&](const Range& part, double total) { return total + body(part.begin(), part.end()); },
        std::plus(), tbb::static_partitioner());
  }
};

PLAIN_ROWS(TbbThreads);

void scan(benchmark::State& state) {
  std::vector<long> in(size(state), 1), out = in;
  const auto body = [&](const Range& part, long sum, bool is_final) {
    for (int i = part.begin(); i != part.end(); ++i) {
      sum += in[i];
      if (is_final) out[i] = sum;
    }
    return sum;
  };
  time(state, [&] { tbb::parallel_scan(Range(0, size(state)), 0L, body, std::plus()); });
}
ROW("scan", scan, tiny, in_cache, in_memory);

void sort(benchmark::State& state) {
  Doubles original(size(state));
  std::mt19937_64 random(1);
  for (double& value : original) value = std::generate_canonical<double, 53>(random);
  Doubles values;
  for ([[maybe_unused]] auto round : state) {
    state.PauseTiming();
    values = original;
    state.ResumeTiming();
    tbb::parallel_sort(values);
  }
}
ROW("sort/random", sort, 1'000'000);

}  // namespace
