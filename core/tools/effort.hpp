// What host launches ask of their threads. For .cpp files only.
#pragma once

#include <cstdint>

namespace cohort::detail {

/// Sums over any number of launches. Times are in nanoseconds.
struct Effort {
  Effort& operator+=(const Effort& more) {
    launches += more.launches;
    points += more.points;
    threads_used += more.threads_used;
    threads_at_hand += more.threads_at_hand;
    busy += more.busy;
    idle += more.idle;
    page_faults += more.page_faults;
    return *this;
  }

  double per_launch(std::uint64_t sum) const {
    return static_cast<double>(sum) / static_cast<double>(launches);
  }

  /// The part of the threads' time that they spent waiting for the slowest.
  double imbalance() const {
    return idle == 0 ? 0 : static_cast<double>(idle) / static_cast<double>(busy + idle);
  }

  std::uint64_t launches = 0;
  std::uint64_t points = 0;  ///< League ranks for teams. Copies and fills have none.
  std::uint64_t threads_used = 0;
  std::uint64_t threads_at_hand = 0;
  std::uint64_t busy = 0;  ///< Of all threads together, like `idle`.
  std::uint64_t idle = 0;
  std::uint64_t page_faults = 0;  ///< Those in brief launches are not counted.
};

}  // namespace cohort::detail
