// Two-byte numbers beside float. Kokkos's half_t and bhalf_t are float on hosts.
#include "support.hpp"

namespace {

using namespace rows;

template <class T>
void triad(benchmark::State& state) {
  const int n = size(state);
  const auto a = numbers<T>(n), b = numbers<T>(n), c = numbers<T>(n);
  const T factor = 0.5;
  const auto kernel = KOKKOS_LAMBDA(int i) { a(i) = b(i) + factor * c(i); };
  time_kernels(state, [&] { Kokkos::parallel_for("triad", n, kernel); });
}

template <class T>
void sum(benchmark::State& state) {
  const auto x = numbers<T>(size(state));
  time_reduction<T>(state, size(state), KOKKOS_LAMBDA(int i, T& total) { total += x(i); });
}

template <class T>
void sort(benchmark::State& state) {
  const Kokkos::View<T*> input("input", size(state)), keys("keys", size(state));
  Kokkos::fill_random(input, Kokkos::Random_XorShift64_Pool<>(1), T(-1), T(1));
  time_kernels(state, [&] {
    Kokkos::deep_copy(keys, input);
    Kokkos::sort(keys);
  });
}

#define TYPE_ROWS(name, T)                           \
  ROW(name "_triad", triad<T>, in_cache, in_memory); \
  ROW(name "_sum", sum<T>, in_cache, in_memory);     \
  ROW(name "_sort", sort<T>, 1 << 20)

TYPE_ROWS("single", float);
TYPE_ROWS("half", Kokkos::Experimental::half_t);
TYPE_ROWS("bhalf", Kokkos::Experimental::bhalf_t);

}  // namespace
