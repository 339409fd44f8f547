// What configure scripts link against to recognise Kokkos. They declare it themselves, and so never
// see the macro that renames the namespace.
#include <cohort/core/runtime/lifecycle.hpp>

#undef Kokkos

namespace Kokkos {

void initialize(int& argc, char* argv[]) { cohort::initialize(argc, argv); }
void finalize() { cohort::finalize(); }

}  // namespace Kokkos
