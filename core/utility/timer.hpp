// A stopwatch.
#pragma once

#include <ctime>

namespace cohort {

/// Measures wall time on the host, from its construction or the last reset(). It does not fence.
class Timer {
 public:
  Timer() { reset(); }

  void reset() { start_ = now(); }

  double seconds() const {
    const timespec end = now();
    return static_cast<double>(end.tv_sec - start_.tv_sec) +
           1e-9 * static_cast<double>(end.tv_nsec - start_.tv_nsec);
  }

 private:
  // Not <chrono>, which every user of the main header would have to compile.
  static timespec now() {
    timespec time{};
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time;
  }

  timespec start_{};
};

}  // namespace cohort
