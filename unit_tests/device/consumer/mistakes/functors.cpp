// What Cohort calls in a kernel, without COHORT_FUNCTION.
#include <cohort/cohort.hpp>

using Teams = cohort::TeamPolicy<>;
using Team = Teams::member_type;

// clang names the line of a declaration, and nvcc its class.
// clang-format off
struct UnmarkedFor { void operator()(int) const {} };
struct UnmarkedBox { void operator()(cohort::ParallelForTag, int, int) const {} };
struct UnmarkedTeam { void operator()(const Team&) const {} };
struct UnmarkedReduce { void operator()(int, int&) const {} };
struct UnmarkedScan { void operator()(int, int&, bool) const {} };
struct UnmarkedNestedFor { void operator()(int) const {} };
struct UnmarkedNestedReduce { void operator()(int, int&) const {} };
struct UnmarkedNestedScan { void operator()(int, int&, bool) const {} };
struct UnmarkedSingle { void operator()() const {} };
struct UnmarkedAddition { int count; void operator+=(const UnmarkedAddition&) {} };
struct UnmarkedJoin { void join(int&, const int&) const {}
  COHORT_FUNCTION void operator()(int, int&) const {}
};
// clang-format on

void launch() {
  int total = 0;
  UnmarkedAddition sum;
  cohort::parallel_for(1, UnmarkedFor());
  cohort::parallel_for(
      cohort::MDRangePolicy<cohort::Rank<2>, cohort::ParallelForTag>({0, 0}, {1, 1}),
      UnmarkedBox());
  cohort::parallel_for(Teams(1, 1), UnmarkedTeam());
  cohort::parallel_reduce(1, UnmarkedReduce(), total);
  cohort::parallel_reduce(1, UnmarkedJoin(), total);
  cohort::parallel_reduce(1, COHORT_LAMBDA(int, UnmarkedAddition&){}, sum);
  cohort::parallel_scan(1, UnmarkedScan());
  cohort::parallel_for(
      Teams(1, 1), COHORT_LAMBDA(const Team& team) {
        int part = 0;
        cohort::parallel_for(cohort::TeamThreadRange(team, 1), UnmarkedNestedFor());
        cohort::parallel_reduce(cohort::ThreadVectorRange(team, 1), UnmarkedNestedReduce(), part);
        cohort::parallel_scan(cohort::TeamThreadRange(team, 1), UnmarkedNestedScan());
        cohort::single(cohort::PerTeam(team), UnmarkedSingle());
      });
}
