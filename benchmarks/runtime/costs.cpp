// What the pool, the tool hooks and exact sums cost.
#include <cohort/cohort.hpp>

#include <benchmark/benchmark.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <fstream>
#include <random>
#include <span>
#include <vector>

namespace {

using cohort::InitializationSettings;

constexpr cohort::HostSpace host;

/// One allocation and one free among range(0) live blocks, with a gap beside each. With `Scatter`,
/// the block freed is any of them, so that its bookkeeping is seldom in the cache.
template <bool Scatter>
void allocate_among(benchmark::State& state) {
  const cohort::ScopeGuard guard;
  std::minstd_rand random;
  const auto allocate = [&] { return host.allocate("block", 64 + random() % 960); };
  std::vector<void*> live(static_cast<std::size_t>(state.range(0))), gaps(live.size());
  for (std::size_t i = 0; i != live.size(); ++i) {
    live[i] = allocate();
    gaps[i] = allocate();
  }
  for (void* gap : gaps) host.deallocate(gap, 0);
  for ([[maybe_unused]] auto round : state) {
    void*& block = live[Scatter ? random() % live.size() : 0];
    host.deallocate(block, 0);
    block = allocate();
  }
  for (void* block : live) host.deallocate(block, 0);
}
BENCHMARK(allocate_among<false>)->Arg(1'000)->Arg(1'000'000)->Iterations(1'000'000);
BENCHMARK(allocate_among<true>)->Arg(1'000)->Arg(1'000'000)->Iterations(1'000'000);

double resident_bytes() {
  double mapped = 0;
  double resident = 0;
  std::ifstream("/proc/self/statm") >> mapped >> resident;
  return resident * static_cast<double>(sysconf(_SC_PAGESIZE));
}

/// Replaces blocks at random, with sizes spread evenly in the logarithm from 64 bytes to range(0).
void random_mix(benchmark::State& state) {
  const cohort::ScopeGuard guard;
  std::mt19937 random;
  std::uniform_real_distribution<> log_size(std::log(64), std::log(state.range(0)));
  std::vector<std::span<char>> blocks(static_cast<std::size_t>(state.range(1)));
  const double before = resident_bytes();
  double most = 0;
  for ([[maybe_unused]] auto round : state) {
    std::span<char>& block = blocks[random() % blocks.size()];
    host.deallocate(block.data(), block.size());
    const auto bytes = static_cast<std::size_t>(std::exp(log_size(random)));
    block = {static_cast<char*>(host.allocate("block", bytes)), bytes};
    std::memset(block.data(), 1, bytes);
    if (random() % 100 == 0) most = std::max(most, resident_bytes() - before);
  }
  state.counters["resident/peak"] =
      most / static_cast<double>(cohort::pool_stats(host).high_water_bytes);
  for (const std::span<char> block : blocks) host.deallocate(block.data(), block.size());
}
BENCHMARK(random_mix)->Args({16 << 20, 500})->Iterations(20'000);
BENCHMARK(random_mix)->Args({64 << 10, 20'000})->Iterations(500'000);

void hooks_of_a_launch(benchmark::State& state, const InitializationSettings& settings) {
  const cohort::ScopeGuard guard(settings);
  const double before = resident_bytes();
  for ([[maybe_unused]] auto round : state) {
    const cohort::detail::KernelScope scope(cohort::detail::KernelKind::parallel_for,
                                            "a kernel's label", "", 1);
    benchmark::ClobberMemory();
  }
  state.counters["resident growth"] = resident_bytes() - before;
}
constexpr int launches = 10'000'000;
BENCHMARK_CAPTURE(hooks_of_a_launch, no_tool, {})->Iterations(launches);
BENCHMARK_CAPTURE(hooks_of_a_launch, profile, InitializationSettings().set_profile(true))
    ->Iterations(launches);
BENCHMARK_CAPTURE(hooks_of_a_launch, trace, InitializationSettings().set_trace("/dev/null"))
    ->Iterations(launches);

/// Sums 256 MiB of doubles whose exponents span range(0) powers of two.
template <class Reducer>
void sum(benchmark::State& state) {
  using Value = typename Reducer::value_type;
  const cohort::ScopeGuard guard;
  const cohort::View<double*> terms("terms", 1 << 25);
  const auto spread = static_cast<unsigned>(state.range(0));
  cohort::parallel_for(
      terms.size(), COHORT_LAMBDA(unsigned i) {
        const unsigned hash = i * 2654435761U >> 8;
        terms(i) = std::ldexp(1 + 1e-3 * (hash % 997), static_cast<int>(hash % spread));
      });
  for ([[maybe_unused]] auto round : state) {
    Value total;
    cohort::parallel_reduce(
        terms.size(), COHORT_LAMBDA(int i, Value& partial) { partial += terms(i); },
        Reducer(total));
    benchmark::DoNotOptimize(total);
  }
}
BENCHMARK(sum<cohort::Sum<double>>)->Arg(30)->UseRealTime()->Unit(benchmark::kMillisecond);
BENCHMARK(sum<cohort::ExactSum<double>>)
    ->Arg(30)
    ->Arg(100)
    ->UseRealTime()
    ->Unit(benchmark::kMillisecond);

}  // namespace
