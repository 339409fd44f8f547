// The sizes and the timing loop that the benchmarks and their peers share.
#pragma once

#include <benchmark/benchmark.h>

namespace rows {

inline constexpr int tiny = 64;
inline constexpr int in_cache = 32'768;
inline constexpr int in_memory = 1 << 24;

inline constexpr int plane_in_cache = 200;
inline constexpr int plane_in_memory = 4000;
inline constexpr int cube_in_cache = 48;
inline constexpr int cube_in_memory = 250;

/// How often a row about synchronisation repeats it inside one launch.
inline constexpr int repeats = 1000;

inline int size(const benchmark::State& state) { return static_cast<int>(state.range(0)); }

/// Times `work` after one call that touches its memory.
template <class Work>
void time(benchmark::State& state, const Work& work) {
  work();
  for ([[maybe_unused]] auto round : state) work();
}

}  // namespace rows

/// Registers the row `name` at each of the sizes that follow.
#define ROW(name, function, ...) \
  BENCHMARK(function)->Name(name)->ArgsProduct({{__VA_ARGS__}})->UseRealTime()
