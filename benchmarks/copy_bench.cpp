// deep_copy and resize.
#include "support.hpp"

#include <utility>

namespace {

using namespace rows;
using Kokkos::View;

void copy(benchmark::State& state) {
  const auto to = numbers<double>(size(state)), from = numbers<double>(size(state));
  time(state, [&] { Kokkos::deep_copy(to, from); });
}
ROW("copy", copy, tiny, in_cache, in_memory);

template <int Value>
void fill(benchmark::State& state) {
  const auto to = numbers<double>(size(state));
  time(state, [&] { Kokkos::deep_copy(to, Value); });
}
ROW("fill", fill<1>, tiny, in_cache, 100'003, in_memory);
ROW("fill_zero", fill<0>, in_cache, in_memory);

void change_layout(benchmark::State& state) {
  const int n = size(state);
  const auto to = filled<View<double**, Kokkos::LayoutLeft>>(n, n);
  const auto from = filled<View<double**, Kokkos::LayoutRight>>(n, n);
  time(state, [&] { Kokkos::deep_copy(to, from); });
}
ROW("change_layout", change_layout, 150, 512, 2000);

/// Two layers of a cube, across its contiguous index.
void pack_halo(benchmark::State& state) {
  const int n = size(state);
  const auto cube = filled<View<double***, Kokkos::LayoutRight>>(n, n, n);
  const auto face = Kokkos::subview(cube, Kokkos::ALL, Kokkos::ALL, std::pair(1, 3));
  const auto buffer = filled<View<double***, Kokkos::LayoutRight>>(n, n, 2);
  time(state, [&] { Kokkos::deep_copy(buffer, face); });
}
ROW("pack_halo", pack_halo, 60);

void resize(benchmark::State& state) {
  const int n = size(state);
  auto view = filled<View<double* [3]>>(n);
  time(state, [&] { Kokkos::resize(view, view.extent_int(0) == n ? n + n / 4 : n); });
}
ROW("resize", resize, 30'000);

void copy_interior(benchmark::State& state) {
  const int n = size(state);
  const auto to = filled<View<float***>>(n, n, n), from = filled<View<float***>>(n, n, n);
  const std::pair inside(1, n - 1);
  time(state, [&] {
    Kokkos::deep_copy(Kokkos::subview(to, inside, inside, inside),
                      Kokkos::subview(from, inside, inside, inside));
  });
}
ROW("copy_interior", copy_interior, 45);

void fill_column(benchmark::State& state) {
  const auto table = filled<View<double**, Kokkos::LayoutRight>>(size(state), 5);
  time(state, [&] { Kokkos::deep_copy(Kokkos::subview(table, Kokkos::ALL, 1), 1); });
}
ROW("fill_column", fill_column, 10'007);

void read_scalar(benchmark::State& state) {
  const View<int> flag("flag");
  time(state, [&] {
    int value = 0;
    Kokkos::deep_copy(value, flag);
    benchmark::DoNotOptimize(value);
  });
}
ROW("read_scalar", read_scalar, 1);

}  // namespace
