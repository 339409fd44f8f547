// The commonest mistakes, one for each macro. With none defined, this compiles.
#include <cohort/cohort.hpp>
#if defined(PACK_IN_IF) || defined(PACK_SIGNATURE)
#include <cohort/simd.hpp>
#endif
#ifdef BYPASSED_LAYOUT
#include <cohort/mdspan.hpp>
#endif

struct Pair {
  double first, second;
  Pair& operator+=(const Pair& other);
};

struct ColumnMajor : cohort::LayoutLeft {
  using array_layout = ColumnMajor;
};

void use(const cohort::View<double**>& matrix, const cohort::View<double*>& vector) {
  const cohort::View<const double*> constant = vector;
  cohort::deep_copy(vector, constant);
#if defined(WRONG_SIGNATURE)
  cohort::parallel_for(10, [=](int i, int j) { matrix(i, j) = 1; });
#elif defined(WRONG_INDICES)
  matrix(1) = 1;
#elif defined(WRITE_TO_CONST)
  constant(1) = 1;
#elif defined(COPY_TO_CONST)
  cohort::deep_copy(constant, vector);
#elif defined(UNLIKE_RANKS)
  cohort::deep_copy(matrix, vector);
#elif defined(NINE_INDICES)
  const cohort::View<double*********> nine;
#elif defined(DERIVED_LAYOUT)
  const cohort::View<double**, ColumnMajor> derived;
#elif defined(BYPASSED_LAYOUT)
  const cohort::View<double*, cohort::layout_stride> custom;
  cohort::local_deep_copy(vector, custom);
#elif defined(NO_IDENTITY)
  Pair sum;
  cohort::parallel_reduce(10, [](int, Pair&) {}, cohort::Sum<Pair>(sum));
#elif defined(PACK_IN_IF)
  cohort::parallel_for(cohort::vectorized<double>(10), [=](cohort::simd_index<double> i) {
    if (vector(i) < 0) vector(i) = 0;
  });
#elif defined(PACK_SIGNATURE)
  double sum = 0;
  cohort::parallel_reduce(
      cohort::vectorized<double>(10), [](cohort::simd_index<double>, double&) {}, sum);
#else
  cohort::deep_copy(matrix, 0);
#endif
}
