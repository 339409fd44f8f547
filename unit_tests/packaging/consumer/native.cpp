#include <cohort/cohort.hpp>

#include <cstdio>

int main(int argc, char** argv) {
  const cohort::ScopeGuard guard(argc, argv);
  long sum = 0;
  cohort::parallel_reduce(1000, COHORT_LAMBDA(int i, long& partial) { partial += i; }, sum);
  std::printf("%s %ld\n", cohort::DefaultExecutionSpace::name(), sum);
}
