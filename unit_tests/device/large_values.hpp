// A value that only a lock makes atomic, and kernels on it that each source file compiles apart.
#pragma once

#include <device/device.hpp>

#include <cstdint>

namespace cohort_test {

struct Triple {
  long x, y, z;

  COHORT_FUNCTION Triple operator+(const Triple& other) const {
    const Triple sum{x + other.x, y + other.y, z + other.z};
    cohort::memory_fence();  // A seeded emulator can then switch threads between read and write.
    return sum;
  }
  bool operator==(const Triple&) const = default;
};

/// Adds `term` to `sum` 1000 times, and notes which lock that takes.
template <class File>
void add_many(const Gpu& space, const Vector<Triple>& sum, Triple term, std::uintptr_t* lock) {
  cohort::parallel_for(
      Range(space, 0, 1000), COHORT_LAMBDA(int i) {
        cohort::atomic_add(&sum(0), term);
        if (i == 0) *lock = reinterpret_cast<std::uintptr_t>(cohort::detail::lock_of(&sum(0)));
      });
}

void add_many_in_another_file(const Gpu& space, const Vector<Triple>& sum, Triple term,
                              std::uintptr_t* lock);

}  // namespace cohort_test
