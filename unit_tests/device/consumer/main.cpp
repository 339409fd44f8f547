#include <cohort/cohort.hpp>

#include <cstdio>

double solve(int n);

int main(int argc, char** argv) {
  const cohort::ScopeGuard guard(argc, argv);
  if (cohort::DefaultExecutionSpace::device_count() == 0) {
    std::puts("The consumer links and starts. There is no GPU to run its kernels on.");
    return 0;
  }
  return solve(10) == 2000 ? 0 : 1;
}
