// What the program's own kernels call, without COHORT_FUNCTION.
#include <cohort/cohort.hpp>

using Teams = cohort::TeamPolicy<>;

inline int unmarked_in_lambda() { return 1; }
inline int unmarked_in_template() { return 2; }
inline int unmarked_in_nested_lambda() { return 3; }

template <class T>
struct Store {
  T* to;
  COHORT_FUNCTION void operator()(int) const { *to = unmarked_in_template(); }
};

void launch(int* to) {
  cohort::parallel_for(1, COHORT_LAMBDA(int) { *to = unmarked_in_lambda(); });
  cohort::parallel_for(1, Store<int>{to});
  cohort::parallel_for(
      Teams(1, 1), COHORT_LAMBDA(const Teams::member_type& team) {
        cohort::parallel_for(cohort::TeamThreadRange(team, 1),
                             [&](int) { *to = unmarked_in_nested_lambda(); });
      });
}
