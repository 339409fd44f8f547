// Sorting brings in every library that Cohort itself links.
#include <Kokkos_Core.hpp>
#include <Kokkos_Sort.hpp>

#ifdef WITH_STATIC_CONCURRENCY
static_assert(std::is_same_v<decltype(Kokkos::Serial::concurrency()), int>);
#endif

#if defined(WITH_NATIVE_ARCH) && defined(__AVX2__) && !defined(KOKKOS_ARCH_AVX2) && \
    !defined(KOKKOS_ARCH_AVX512XEON)
#error "A native build does not name its vector instructions"
#endif

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard guard(argc, argv);
  const Kokkos::View<double*> values("values", 1000);
  Kokkos::parallel_for(1000, KOKKOS_LAMBDA(int i) { values(i) = 999 - i; });
  Kokkos::sort(values);
  long sum = 0;
  Kokkos::parallel_reduce(
      1000, KOKKOS_LAMBDA(int i, long& partial) { partial += values(i) == i ? i : 0; }, sum);
  printf("%s %ld\n", Kokkos::DefaultExecutionSpace::name(), sum);
}
