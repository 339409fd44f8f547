// What a kernel's samples show about its code. For .cpp files only.
#pragma once

#include <cohort/interop/advisor/command/run.hpp>

#include <map>
#include <string>
#include <vector>

namespace cohort::detail::advisor {

/// Each member counts samples. A sample's loop is the innermost around it, which is in a caller if
/// the sampled function has none.
struct Evidence {
  explicit Evidence(const std::vector<Sample>& samples);

  int all = 0;
  int in_dividing_loops = 0;
  int at_divisions = 0;
  int at_atomics = 0;
  int in_scalar_loops = 0;
  int in_vector_loops = 0;
  int in_baseline_loops = 0;  ///< See Instruction::is_baseline.
  int in_unoptimised_code = 0;
  /// By the name of the function that the kernel called.
  std::map<std::string, int> in_maths_library, in_allocator;
};

}  // namespace cohort::detail::advisor
