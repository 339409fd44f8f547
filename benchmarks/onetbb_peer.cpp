// Plain loops and algorithms under oneTBB.
#include "algorithm_inputs.hpp"
#include "plain_rows.hpp"

#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/parallel_reduce.h>
#include <oneapi/tbb/parallel_scan.h>
#include <oneapi/tbb/parallel_sort.h>

#include <algorithm>
#include <execution>
#include <functional>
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

template <class T>
void scan(benchmark::State& state) {
  std::vector<T> in(size(state), 1), out = in;
  const auto body = [&](const Range& part, T sum, bool is_final) {
    for (int i = part.begin(); i != part.end(); ++i) {
      sum += in[i];
      if (is_final) out[i] = sum;
    }
    return sum;
  };
  time(state, [&] { tbb::parallel_scan(Range(0, size(state)), T(), body, std::plus()); });
}
ROW("scan", scan<long>, tiny, in_cache, in_memory);
ROW("inclusive_scan", scan<double>, million, 10 * million);

template <Order order, class Compare = std::less<>>
void sort(benchmark::State& state) {
  const auto original = values_in(order, size(state));
  auto values = original;
  for ([[maybe_unused]] auto round : state) {
    state.PauseTiming();
    values = original;
    state.ResumeTiming();
    tbb::parallel_sort(values, Compare());
  }
}
void sort_descending(benchmark::State& state) { sort<Order::random, std::greater<>>(state); }
ROW("sort/random", sort<Order::random>, million, 10 * million);
ROW("sort/sorted", sort<Order::sorted>, million);
ROW("sort/reversed", sort<Order::reversed>, million);
ROW("sort/few_values", sort<Order::few_values>, million);
ROW("sort_with_comparator", sort_descending, million);

// libstdc++ runs its parallel algorithms on oneTBB.

void copy_if(benchmark::State& state) {
  const auto from = values_in(Order::random, size(state));
  auto to = from;
  time(state, [&] {
    std::copy_if(std::execution::par_unseq, from.begin(), from.end(), to.begin(),
                 [](double x) { return x < 0.5; });
  });
}
ROW("copy_if", copy_if, million);

void min_element(benchmark::State& state) {
  const auto from = values_in(Order::random, size(state));
  time(state, [&] {
    benchmark::DoNotOptimize(std::min_element(std::execution::par_unseq, from.begin(), from.end()));
  });
}
ROW("min_element", min_element, million);

}  // namespace
