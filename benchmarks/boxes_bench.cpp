// parallel_for and parallel_reduce over boxes.
#include "support.hpp"

namespace {

using namespace rows;
using Kokkos::LayoutLeft;
using Kokkos::LayoutRight;
using Kokkos::View;

template <int N, Kokkos::Iterate Order = Kokkos::Iterate::Default>
using Box = Kokkos::MDRangePolicy<Kokkos::Rank<N, Order, Order>>;

template <class Layout, Kokkos::Iterate Order>
void stencil_2d(benchmark::State& state) {
  const int n = size(state);
  const auto in = filled<View<double**, Layout>>(n, n), out = filled<View<double**, Layout>>(n, n);
  const auto kernel = KOKKOS_LAMBDA(int i, int j) {
    out(i, j) = 0.25 * (in(i - 1, j) + in(i + 1, j) + in(i, j - 1) + in(i, j + 1));
  };
  const Box<2, Order> inside({1, 1}, {n - 1, n - 1});
  time_kernels(state, [&] { Kokkos::parallel_for("stencil", inside, kernel); });
}
ROW("stencil_2d", (stencil_2d<LayoutRight, Kokkos::Iterate::Right>), 10, plane_in_cache,
    plane_in_memory);
ROW("stencil_2d_left", (stencil_2d<LayoutLeft, Kokkos::Iterate::Left>), 173);

void stencil_3d(benchmark::State& state) {
  const int n = size(state);
  const auto in = filled<View<double***>>(n, n, n), out = filled<View<double***>>(n, n, n);
  const auto kernel = KOKKOS_LAMBDA(int i, int j, int k) {
    out(i, j, k) = in(i - 1, j, k) + in(i + 1, j, k) + in(i, j - 1, k) + in(i, j + 1, k) +
                   in(i, j, k - 1) + in(i, j, k + 1) - 6 * in(i, j, k);
  };
  const Box<3> inside({1, 1, 1}, {n - 1, n - 1, n - 1});
  time_kernels(state, [&] { Kokkos::parallel_for("stencil", inside, kernel); });
}
ROW("stencil_3d", stencil_3d, cube_in_cache, cube_in_memory);

/// The fifth-order WENO value at the face between `c` and `d`.
KOKKOS_INLINE_FUNCTION double weno(double a, double b, double c, double d, double e) {
  const auto weight = [](double ideal, double curve, double slope) {
    const double roughness = 1e-6 + 13.0 / 12 * curve * curve + 0.25 * slope * slope;
    return ideal / (roughness * roughness);
  };
  const double left = weight(0.1, a - 2 * b + c, a - 4 * b + 3 * c);
  const double middle = weight(0.6, b - 2 * c + d, b - d);
  const double right = weight(0.3, c - 2 * d + e, 3 * c - 4 * d + e);
  return (left * (2 * a - 7 * b + 11 * c) + middle * (5 * c + 2 * d - b) +
          right * (2 * c + 5 * d - e)) /
         (6 * (left + middle + right));
}

/// A kernel that is too large for compilers to inline by themselves.
void large_kernel(benchmark::State& state) {
  const int n = size(state);
  const auto u = filled<View<double**>>(n, n), rate = filled<View<double**>>(n, n);
  const auto kernel = KOKKOS_LAMBDA(int i, int j) {
    const auto face = [&](int p, int q, int dp, int dq) {
      return weno(u(p - 2 * dp, q - 2 * dq), u(p - dp, q - dq), u(p, q), u(p + dp, q + dq),
                  u(p + 2 * dp, q + 2 * dq));
    };
    rate(i, j) = face(i - 1, j, 1, 0) - face(i, j, 1, 0) + face(i, j - 1, 0, 1) - face(i, j, 0, 1);
  };
  time_kernels(state,
               [&] { Kokkos::parallel_for("advect", Box<2>({3, 3}, {n - 2, n - 2}), kernel); });
}
ROW("weno_advection", large_kernel, 133);

void short_rows(benchmark::State& state) {
  const int n = size(state);
  const auto x = filled<View<double**>>(n, 3), v = filled<View<double**>>(n, 3);
  const auto kernel = KOKKOS_LAMBDA(int i, int d) { x(i, d) += 0.01 * v(i, d); };
  time_kernels(state, [&] { Kokkos::parallel_for("move", Box<2>({0, 0}, {n, 3}), kernel); });
}
ROW("rows_of_three", short_rows, 10'007);

void rank_4(benchmark::State& state) {
  const int n = size(state);
  const auto a = filled<View<float****>>(5, n, n, n), b = filled<View<float****>>(5, n, n, n);
  const auto kernel = KOKKOS_LAMBDA(int v, int i, int j, int k) {
    a(v, i, j, k) = 2 * b(v, i, j, k);
  };
  const Box<4> box({0, 0, 0, 0}, {5, n, n, n});
  time_kernels(state, [&] { Kokkos::parallel_for("rank 4", box, kernel); });
}
ROW("rank_4", rank_4, 27);

void rank_6(benchmark::State& state) {
  const int n = size(state);
  const auto a = filled<View<double******>>(n, n, n, n, n, n);
  const auto kernel = KOKKOS_LAMBDA(int i, int j, int k, int l, int m, int p) {
    a(i, j, k, l, m, p) = i + p;
  };
  const Box<6> box({0, 0, 0, 0, 0, 0}, {n, n, n, n, n, n});
  time_kernels(state, [&] { Kokkos::parallel_for("rank 6", box, kernel); });
}
ROW("rank_6", rank_6, 6);

void tiled_transpose(benchmark::State& state) {
  const int n = size(state);
  const auto in = filled<View<double**>>(n, n), out = filled<View<double**>>(n, n);
  const auto kernel = KOKKOS_LAMBDA(int i, int j) { out(i, j) = in(j, i); };
  const Box<2> tiles({0, 0}, {n, n}, {32, 32});
  time_kernels(state, [&] { Kokkos::parallel_for("transpose", tiles, kernel); });
}
ROW("tiled_transpose", tiled_transpose, 1531, 3000, 4096);

void rank_5(benchmark::State& state) {
  const int n = size(state);
  const auto a = filled<View<double*****>>(n, 5, 4, 4, 4),
             b = filled<View<double*****>>(n, 5, 4, 4, 4);
  const auto kernel = KOKKOS_LAMBDA(int e, int v, int i, int j, int k) {
    a(e, v, i, j, k) = b(e, v, i, j, k) + b(e, 0, i, j, k);
  };
  const Box<5> box({0, 0, 0, 0, 0}, {n, 5, 4, 4, 4});
  time_kernels(state, [&] { Kokkos::parallel_for("rank 5", box, kernel); });
}
ROW("rank_5", rank_5, 150);

/// Views whose contiguous index is not the policy's fastest.
void against_the_grain(benchmark::State& state) {
  const int n = size(state);
  const auto a = filled<View<double**, LayoutLeft>>(n, n),
             b = filled<View<double**, LayoutLeft>>(n, n);
  const auto kernel = KOKKOS_LAMBDA(int i, int j) { a(i, j) = 2 * b(i, j); };
  const Box<2, Kokkos::Iterate::Right> box({0, 0}, {n, n});
  time_kernels(state, [&] { Kokkos::parallel_for("across", box, kernel); });
}
ROW("against_the_grain", against_the_grain, 150, 2001);

/// One layer of a cube, across its contiguous index.
void ghost_face(benchmark::State& state) {
  const int n = size(state);
  const auto u = filled<View<double***>>(n, n, n);
  const auto kernel = KOKKOS_LAMBDA(int i, int j, int k) { u(i, j, k) = u(i, j, n - 2 - k); };
  const Box<3> face({0, 0, 0}, {n, n, 1});
  time_kernels(state, [&] { Kokkos::parallel_for("face", face, kernel); });
}
ROW("ghost_face", ghost_face, 67);

void norm_3d(benchmark::State& state) {
  const int n = size(state);
  const auto u = filled<View<double***>>(n, n, n);
  time_reduction<double>(
      state, Box<3>({0, 0, 0}, {n, n, n}),
      KOKKOS_LAMBDA(int i, int j, int k, double& sum) { sum += u(i, j, k) * u(i, j, k); });
}
ROW("norm_3d", norm_3d, 13, 45);

void norm_of_short_rows(benchmark::State& state) {
  const int n = size(state);
  const auto v = filled<View<double**>>(n, 3);
  time_reduction<double>(
      state, Box<2>({0, 0}, {n, 3}),
      KOKKOS_LAMBDA(int i, int d, double& sum) { sum += v(i, d) * v(i, d); });
}
ROW("norm_rows_of_three", norm_of_short_rows, 10'007);

}  // namespace
