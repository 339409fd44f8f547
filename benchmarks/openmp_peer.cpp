// Plain loops under OpenMP.
#include "plain_rows.hpp"

#include <omp.h>

namespace {

struct OpenMPThreads {
  template <class Body>
  static auto on_share(long n, const Body& body) {
    const long rank = omp_get_thread_num();
    const long threads = omp_get_num_threads();
    return body(static_cast<int>(n * rank / threads), static_cast<int>(n * (rank + 1) / threads));
  }

  template <class Body>
  void run(int n, const Body& body) {
#pragma omp parallel
    on_share(n, body);
  }

  template <class Body>
  double sum(int n, const Body& body) {
    double total = 0;
#pragma omp parallel reduction(+ : total)
    total += on_share(n, body);
    return total;
  }
};

PLAIN_ROWS(OpenMPThreads);

}  // namespace
