#include <device/large_values.hpp>

namespace cohort_test {

struct AnotherFile;

void add_many_in_another_file(const Gpu& space, const Vector<Triple>& sum, Triple term,
                              std::uintptr_t* lock) {
  add_many<AnotherFile>(space, sum, term, lock);
}

}  // namespace cohort_test
