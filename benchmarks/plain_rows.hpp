// Rows in plain C++, for peers that differ only in how they share a range among threads.
// `Threads::run(count, body)` calls body(first, last) on each share, and Threads::sum adds up what
// those calls return.
#pragma once

#include "rows.hpp"

#include <vector>

namespace rows {

using Doubles = std::vector<double>;

/// With 16 accumulators, which is what makes it fast.
inline double dot_product(const double* x, const double* y, int count) {
  double lanes[16] = {};
  int i = 0;
  for (; i + 16 <= count; i += 16) {
#pragma GCC unroll 4
    for (int lane = 0; lane != 16; ++lane) lanes[lane] += x[i + lane] * y[i + lane];
  }
  double sum = 0;
  for (; i != count; ++i) sum += x[i] * y[i];
  for (const double lane : lanes) sum += lane;
  return sum;
}

template <class Threads>
void plain_triad(benchmark::State& state) {
  const int n = size(state);
  Doubles a(n, 1), b(n, 2), c(n, 3);
  Threads threads;
  time(state, [&] {
    threads.run(n, [&](int first, int last) {
      for (int i = first; i != last; ++i) a[i] = b[i] + 3 * c[i];
    });
  });
}

template <class Threads>
void plain_dot(benchmark::State& state) {
  const int n = size(state);
  const Doubles x(n, 1), y(n, 2);
  Threads threads;
  time(state, [&] {
    benchmark::DoNotOptimize(threads.sum(
        n, [&](int first, int last) { return dot_product(&x[first], &y[first], last - first); }));
  });
}

template <class Threads>
void plain_stencil_2d(benchmark::State& state) {
  const int n = size(state);
  Doubles in(static_cast<std::size_t>(n) * n, 1), out = in;
  Threads threads;
  time(state, [&] {
    threads.run(n - 2, [&, n](int first, int last) {
      for (long i = first + 1; i != last + 1; ++i) {
        for (long at = i * n + 1; at != i * n + n - 1; ++at) {
          out[at] = 0.25 * (in[at - n] + in[at + n] + in[at - 1] + in[at + 1]);
        }
      }
    });
  });
}

template <class Threads>
void plain_stencil_3d(benchmark::State& state) {
  const long n = size(state);
  Doubles in(n * n * n, 1), out = in;
  Threads threads;
  time(state, [&] {
    threads.run(size(state) - 2, [&, n](int first, int last) {
      for (long i = first + 1; i != last + 1; ++i) {
        for (long row = (i * n + 1) * n; row != (i * n + n - 1) * n; row += n) {
          for (long at = row + 1; at != row + n - 1; ++at) {
            out[at] = in[at - n * n] + in[at + n * n] + in[at - n] + in[at + n] + in[at - 1] +
                      in[at + 1] - 6 * in[at];
          }
        }
      }
    });
  });
}

template <class Threads>
void plain_matvec(benchmark::State& state) {
  const int n = size(state);
  Doubles a(static_cast<std::size_t>(n) * n, 1), x(n, 2), y(n);
  Threads threads;
  time(state, [&] {
    threads.run(n, [&](int first, int last) {
      for (long i = first; i != last; ++i) y[i] = dot_product(&a[i * n], x.data(), n);
    });
  });
}

}  // namespace rows

#define PLAIN_ROWS(Threads)                                                                        \
  ROW("triad", rows::plain_triad<Threads>, rows::tiny, rows::in_cache, rows::in_memory);           \
  ROW("dot", rows::plain_dot<Threads>, rows::tiny, rows::in_cache, rows::in_memory);               \
  ROW("stencil_2d", rows::plain_stencil_2d<Threads>, rows::plane_in_cache, rows::plane_in_memory); \
  ROW("stencil_3d", rows::plain_stencil_3d<Threads>, rows::cube_in_cache, rows::cube_in_memory);   \
  ROW("team_matvec", rows::plain_matvec<Threads>, 256)
