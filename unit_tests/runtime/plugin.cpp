// A shared object that uses Cohort, for a program that loads and closes it.
#include <cohort/cohort.hpp>

extern "C" long use_cohort(bool finalizes) {
  cohort::initialize(cohort::InitializationSettings().set_num_threads(2));
  cohort::push_finalize_hook([] {});
  long total = 0;
  cohort::parallel_reduce(
      cohort::RangePolicy<cohort::DefaultHostExecutionSpace>(0, 100000),
      [](long i, long& sum) { sum += i; }, total);
  if (finalizes) cohort::finalize();
  return total;
}
