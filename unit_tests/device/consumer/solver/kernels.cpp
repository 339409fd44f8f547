// One kernel of each of the library's families.
#include <cohort/cohort.hpp>

#include <vector>

using Teams = cohort::TeamPolicy<>;

/// Lambdas for one side only: `__device__` ones on the GPU, and plain ones on the host.
bool counts_on_each_side(int n) {
  const cohort::View<int*> x("x", n);
  int scanned = 0;
  int reduced = 0;
  cohort::parallel_for(n, [=] __device__(int i) { x(i) = 1; });
  cohort::parallel_scan(n, [=] __device__(int i, int& sum, bool) { sum += x(i); }, scanned);
  cohort::parallel_reduce(
      Teams(1, cohort::AUTO),
      [=] __device__(const Teams::member_type& team, int& sum) {
        cohort::parallel_for(cohort::TeamThreadRange(team, n), [&](int i) { sum += x(i); });
      },
      reduced);
  const std::vector<int> ones(n, 1);
  int on_host = 0;
  cohort::parallel_reduce(
      cohort::RangePolicy<cohort::Serial>(0, n), [&](int i, int& sum) { sum += ones.at(i); },
      on_host);
  return scanned == n && reduced == n && on_host == n;
}

double solve(int n) {
  if (!counts_on_each_side(n)) return 0;
  const cohort::View<double***> u("u", n, n, n);
  const cohort::View<double***, cohort::LayoutRight> v("v", n, n, n);
  const cohort::View<double*> x("x", n);
  cohort::deep_copy(v, 1.0);
  cohort::deep_copy(u, v);
  cohort::parallel_for(
      cohort::MDRangePolicy({0, 0, 0}, {n, n, n}),
      COHORT_LAMBDA(int i, int j, int k) { u(i, j, k) += v(i, j, k); });
  cohort::parallel_for(
      Teams(n, cohort::AUTO, 4).set_scratch_size(0, cohort::PerTeam(sizeof(double))),
      COHORT_LAMBDA(const Teams::member_type& team) {
        double plane = 0;
        cohort::parallel_reduce(
            cohort::TeamThreadRange(team, n),
            [&](int j, double& sum) {
              double row = 0;
              cohort::parallel_reduce(
                  cohort::ThreadVectorRange(team, n),
                  [&](int i, double& part) { part += u(i, j, team.league_rank()); }, row);
              sum += row;
            },
            plane);
        auto* const shared = static_cast<double*>(team.team_shmem().get_shmem(sizeof(double)));
        cohort::single(cohort::PerTeam(team), [&] { x(team.league_rank()) = *shared = plane; });
      });
  cohort::parallel_scan(
      n, COHORT_LAMBDA(int i, double& sum, bool is_final) {
        sum += x(i);
        if (is_final) x(i) = sum;
      });
  double largest = 0;
  cohort::parallel_reduce(
      n, COHORT_LAMBDA(int i, double& most) { most = x(i) > most ? x(i) : most; },
      cohort::Max<double>(largest));
  return largest;
}
