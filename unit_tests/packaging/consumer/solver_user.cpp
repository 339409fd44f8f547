#include "solver.hpp"

int main() { return app::Kokkos::answer() == 42 ? 0 : 1; }
