#include <cohort/cohort.hpp>

#include <cstdio>

double solve(int n);

void say_there_is_no_gpu() {
  // With CUDA, this call needs COHORT_ALLOW_HOST_CALLS.
  cohort::parallel_for(
      cohort::RangePolicy<cohort::Serial>(0, 1), COHORT_LAMBDA(int) {
        std::puts("The consumer links and starts. There is no GPU to run its kernels on.");
      });
}

int main(int argc, char** argv) {
  const cohort::ScopeGuard guard(argc, argv);
  if (cohort::DefaultExecutionSpace::device_count() == 0) {
    say_there_is_no_gpu();
    return 0;
  }
  return solve(10) == 2000 ? 0 : 1;
}
