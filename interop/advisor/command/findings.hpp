// What is wrong with a kernel, and what to do about it. For .cpp files only.
#pragma once

#include <cohort/interop/advisor/command/run.hpp>

#include <string>
#include <vector>

namespace cohort::detail::advisor {

struct Finding {
  const char* name;  ///< As in the JSON, and as its section in docs/profiling.md.
  std::string what;
  std::string remedy;
};

/// In the order in which to mend them: one often causes those after it.
std::vector<Finding> findings_for(const Kernel& kernel, unsigned processor_vector_bits);

/// Whether the kernel's code went unjudged only because it ran too briefly.
bool lacks_samples(const Kernel& kernel);

}  // namespace cohort::detail::advisor
